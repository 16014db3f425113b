"""`uncurse review`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.fitting.options import FitOptions


@groups.reporting(FitOptions)
def command(
    plan: Annotated[Path, typer.Argument(help="The .json file that `plan` wrote.")],
    history: Annotated[
        Path, typer.Argument(help="The whole history, into the plan's window; or a model fitted to it.")
    ],
    holdout: Annotated[
        Path | None, typer.Option(help="The .json file that `lift` wrote, of geos kept off the plan.")
    ] = None,
    **options: Any,
) -> Any:
    """Say whether a plan was followed, whether its promise came true, and what to do with the rest."""
    from uncurse.tracking.reviewing import review

    return review(plan, history, holdout=holdout, **options)

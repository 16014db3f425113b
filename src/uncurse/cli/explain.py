"""`uncurse explain`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.fitting.options import FitOptions


@groups.reporting(FitOptions)
def command(
    model: Annotated[Path, typer.Argument(help="A model from `fit`, or a history to fit first.")],
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(
            help="Two spans, such as 2023-01-01..2023-03-31, 2024-03 or 2024. By default, the last year "
            "against the one before.",
            metavar="A..B C..D",
        ),
    ] = None,
    **options: Any,
) -> Any:
    """Explain why the outcome changed between two spans."""
    from uncurse.tracking.explaining import explain

    return explain(model, compare, **options)

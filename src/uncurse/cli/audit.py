"""`uncurse audit`."""

from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.fitting.options import FitOptions
from uncurse.planning.settings import Settings


@groups.reporting(Settings, FitOptions)
def command(
    source: groups.SourceFile,
    refits: Annotated[int, typer.Option(help="How many simulated histories to fit and plan.")] = 100,
    scheduler: Annotated[
        str | None, typer.Option(help="Run them on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    **options: Any,
) -> Any:
    """Refit simulated histories to see how much of the claimed uplift arrives."""
    from uncurse.api import audit

    return audit(source, refits=refits, scheduler=scheduler, **options)

"""`uncurse design`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.experiments.options import DesignOptions

PanelFile = Annotated[Path, typer.Argument(help="A table of the outcome by date and geo.", metavar="PANEL")]


@groups.reporting(DesignOptions)
def command(
    panel: PanelFile,
    periods: Annotated[int, typer.Option(help="How many of the panel's periods the test runs.")],
    **options: Any,
) -> Any:
    """Design a geo test: which geos, and how much money. Its CSV is the media buyer's sheet."""
    from uncurse.experiments.designing import design

    return design(panel, periods, **options)

"""`uncurse design`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.cli.output import AsJson, Output, deliver
from uncurse.experiments.options import DesignOptions

PanelFile = Annotated[Path, typer.Argument(help="A table of the outcome by date and geo.", metavar="PANEL")]


@groups.taking(DesignOptions)
def command(
    panel: PanelFile,
    periods: Annotated[int, typer.Option(help="How many of the panel's periods the test runs.")],
    as_json: AsJson = False,
    output: Output = None,
    **options: Any,
) -> None:
    """Design a geo test: which geos, and how much money. Its CSV is the media buyer's sheet."""
    from uncurse.experiments.designing import design

    inputs = [panel, options.get("model"), options.get("plan")]
    deliver(lambda: design(panel, periods, **options), as_json=as_json, output=output, inputs=inputs)

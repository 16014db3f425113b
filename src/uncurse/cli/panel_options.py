"""The options that say how a panel is read, which `design` and `lift` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

PanelFile = Annotated[Path, typer.Argument(help="A table of the outcome by date and geo.", metavar="PANEL")]


def _panel(help_text: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(help=help_text, metavar=metavar, rich_help_panel="Reading the panel")


def geos_option(help_text: str) -> Any:
    return typer.Option(help=help_text, metavar="A,B", rich_help_panel="Geos")


def reading(
    date: Annotated[str | None, _panel("The date, or YEAR,WEEK. Roles that are not given are found.")] = None,
    geo: Annotated[str | None, _panel("The geo.")] = None,
    outcome: Annotated[str | None, _panel('Revenue, a count such as orders, or "gross - discount".')] = None,
    spend_columns: Annotated[str | None, _panel("Each channel's spend, if the panel has it.", "A,B")] = None,
    where: Annotated[list[str] | None, _panel("Keep only these rows; repeatable.", "COLUMN=VALUE")] = None,
    cadence: Annotated[str | None, _panel("Add shorter rows up.", "weekly|monthly")] = None,
    blank_spend: Annotated[str | None, _panel("Read every blank spend as no spend.", "zero")] = None,
    keep: Annotated[
        str | None, _panel("Take as written: zero outcomes, partial periods.", "zeros,partial")
    ] = None,
) -> None:
    """The options that `panels.PANEL_OPTIONS` names."""

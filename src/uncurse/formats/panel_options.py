"""How the user asks for a panel to be read."""

from dataclasses import dataclass
from typing import Annotated, Any

from uncurse.formats.tables.options import TableOptions
from uncurse.options import Option

_PANEL = "Reading the panel"


@dataclass(frozen=True, kw_only=True)
class PanelOptions(TableOptions):
    """How a table is read as a panel."""

    date: Annotated[
        Any, Option("The date, or YEAR,WEEK. Roles that are not given are found.", _PANEL, "COLUMN")
    ] = None
    geo: Annotated[str | None, Option("The geo.", _PANEL, "COLUMN")] = None
    outcome: Annotated[
        str | None, Option("What the test should move, as for a history.", _PANEL, "COLUMN")
    ] = None
    spend_columns: Annotated[Any, Option("Each channel's spend, if the panel has it.", _PANEL, "A,B")] = None
    where: Annotated[Any, Option("Keep only these rows; repeatable.", _PANEL, "COLUMN=VALUE", list[str])] = (
        None
    )
    cadence: Annotated[str | None, Option("Add shorter rows up.", _PANEL, "weekly|monthly")] = None
    blank_spend: Annotated[str | None, Option("Read every blank spend as no spend.", _PANEL, "zero")] = None
    keep: Annotated[
        Any, Option("Take zero outcomes or partial periods as written.", _PANEL, "zeros,partial")
    ] = None

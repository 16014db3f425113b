"""How the user asks for a table to be read."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from uncurse.errors import InputError
from uncurse.options import Option, Options, flag_of

_TABLES = "Tables"


@dataclass(frozen=True, kw_only=True)
class TableOptions(Options):
    """The keywords of `read_table`."""

    encoding: Annotated[str, Option("Text encoding.", _TABLES)] = "utf-8"
    date_order: Annotated[str | None, Option("dmy, mdy or ymd, where dates leave it open.", _TABLES)] = None
    decimal: Annotated[str | None, Option("point or comma, where numbers leave it open.", _TABLES)] = None
    sheet: Annotated[str | None, Option("The sheet of a workbook.", _TABLES)] = None

    def spelling(self) -> dict[str, Any]:
        """The options that also hold for a second file, such as a typed plan: all but the sheet."""
        return {name: value for name, value in TableOptions.among(self.given()).items() if name != "sheet"}

    def require_use(self, *tables: Any) -> None:
        """Refuse the options that bear on none of the tables that are read. None stands for no table."""
        given = TableOptions.among(self.given())
        if given and all(table is None for table in tables):
            raise InputError(
                f"{flag_of(next(iter(given)))} is for reading a table, and none is read. Leave it out."
            )
        if "encoding" in given and not any(map(_is_text_file, tables)):
            raise InputError("--encoding is for a text file, such as a CSV, and none is read. Leave it out.")


def _is_text_file(table: Any) -> bool:
    return isinstance(table, str | PathLike) and Path(table).suffix.lower() not in (".xlsx", ".parquet")

"""`uncurse choose`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.choosing.options import ChooseOptions
from uncurse.cli import groups
from uncurse.errors import InputError
from uncurse.formats.tables.options import TableOptions


def roles(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"--column {pair} names no role. Write it like --column group={pair}.")
    return dict(pair.split("=", 1) for pair in pairs or ())


@groups.reporting(ChooseOptions, TableOptions)
def command(
    estimates: Annotated[
        Path, typer.Argument(help="A table of name, estimate, se or name, successes, trials.")
    ],
    **options: Any,
) -> Any:
    """Pick the best of several estimates, and say what it is really worth."""
    from uncurse.choosing.choose import choose
    from uncurse.formats.tables.number_spellings import parse_number, spelling_of
    from uncurse.formats.tables.table import read_table

    reading, given = TableOptions.among(options), ChooseOptions.among(options)
    tables = TableOptions(**reading)
    matrices = {key: given[key] for key in ("covariance", "correlation", "prior_correlation") if key in given}
    files = {key: Path(each) for key, each in matrices.items() if not spelling_of(str(each))}
    tables.require_use(estimates, *files.values())
    for key, each in matrices.items():
        given[key] = read_table(each, **tables.spelling()) if key in files else parse_number(str(each))
    given["columns"] = roles(given.get("columns"))
    return choose(read_table(estimates, **reading), **given)

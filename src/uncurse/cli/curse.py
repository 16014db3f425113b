"""`uncurse curse`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.choosing.options import STUDY, CurseOptions, PortfolioOptions
from uncurse.cli import groups
from uncurse.cli.choose import roles
from uncurse.errors import InputError
from uncurse.formats.tables.options import TableOptions
from uncurse.options import flag_of


@groups.reporting(CurseOptions, PortfolioOptions, TableOptions)
def command(
    portfolio: Annotated[
        Path | None, typer.Argument(help="Past decisions: a table of group, name and estimate.")
    ] = None,
    noise: Annotated[
        list[float] | None,
        groups.money_option(
            "Each estimate's error; 1 by default. For a portfolio, shares of each value; repeatable."
        ),
    ] = None,
    options: Annotated[int | None, typer.Option(help="How many options.", rich_help_panel=STUDY)] = None,
    value: Annotated[
        list[float] | None, groups.money_option("Instead, a true value. Repeatable.", STUDY)
    ] = None,
    **given: Any,
) -> Any:
    """Say how much picking the best estimate will disappoint, before a study or over past decisions."""
    study, past, reading = (kind.among(given) for kind in (CurseOptions, PortfolioOptions, TableOptions))
    if (portfolio is not None) + (options is not None) + bool(value) != 1:
        raise InputError("Give one of: --options N, true values with --value, or a table of past decisions.")
    TableOptions(**reading).require_use(portfolio)
    if portfolio is None:
        from uncurse.choosing.curse import curse

        sign = -1 if past.pop("lower_is_better", False) else 1
        if any(past.values()) or len(noise or ()) > 1:
            raise InputError(
                "--status-quo, --column, --seed and a repeated --noise need a table of past decisions."
            )
        which = [sign * each for each in value or ()] if options is None else options
        return curse(which, noise=noise[0] if noise else None, **study)
    if study:
        raise InputError(f"{flag_of(next(iter(study)))} is for a planned study. Leave it out here.")
    from uncurse.choosing.portfolio import portfolio_curse
    from uncurse.formats.tables.table import read_table

    past["columns"] = roles(past.get("columns"))
    return portfolio_curse(read_table(portfolio, **reading), noise=noise or None, **past)

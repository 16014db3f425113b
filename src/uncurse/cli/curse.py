"""`uncurse curse`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.cli.choose import Columns, LowerIsBetter, roles
from uncurse.cli.output import AsJson, Output, Seed, deliver
from uncurse.errors import InputError
from uncurse.formats.tables.options import TableOptions
from uncurse.options import flag_of

_STUDY = "Before a study"


@groups.taking(TableOptions)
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
    options: Annotated[int | None, typer.Option(help="How many options.", rich_help_panel=_STUDY)] = None,
    value: Annotated[
        list[float] | None, groups.money_option("Instead, a true value. Repeatable.", _STUDY)
    ] = None,
    spread: Annotated[float | None, groups.money_option("The true values' SD; 0 by default.", _STUDY)] = None,
    correlation: Annotated[float | None, typer.Option(help="Between errors.", rich_help_panel=_STUDY)] = None,
    true_correlation: Annotated[
        float | None, typer.Option(help="Between true values.", rich_help_panel=_STUDY)
    ] = None,
    top: Annotated[int | None, typer.Option(help="How many are picked.", rich_help_panel=_STUDY)] = None,
    status_quo: Annotated[
        str | None, typer.Option(help="In a portfolio, the option to count gains from.")
    ] = None,
    lower_is_better: LowerIsBetter = False,
    column: Columns = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    output: Output = None,
    **reading: Any,
) -> None:
    """Say how much picking the best estimate will disappoint, before a study or over past decisions."""
    given = {"spread": spread, "correlation": correlation, "true_correlation": true_correlation, "top": top}
    study: dict[str, Any] = {key: setting for key, setting in given.items() if setting is not None}
    if (portfolio is not None) + (options is not None) + bool(value) != 1:
        raise InputError("Give one of: --options N, true values with --value, or a table of past decisions.")
    TableOptions(**reading).require_use(portfolio)
    if portfolio is None:
        from uncurse.choosing.curse import curse

        if status_quo or column or seed or len(noise or ()) > 1:
            raise InputError(
                "--status-quo, --column, --seed and a repeated --noise need a table of past decisions."
            )
        which = [-each if lower_is_better else each for each in value or ()] if options is None else options
        study["noise"] = noise[0] if noise else 1.0
        deliver(lambda: curse(which, **study), as_json=as_json, output=output, inputs=[])
        return
    if study:
        raise InputError(f"{flag_of(next(iter(study)))} is for a planned study. Leave it out here.")
    from uncurse.choosing.portfolio import NOISE_SHARES, portfolio_curse
    from uncurse.formats.tables.table import read_table

    settings: dict[str, Any] = {"status_quo": status_quo, "lower_is_better": lower_is_better, "seed": seed}
    deliver(
        lambda: portfolio_curse(
            read_table(portfolio, **reading), noise=noise or NOISE_SHARES, columns=roles(column), **settings
        ),
        as_json=as_json,
        output=output,
        inputs=[portfolio],
    )

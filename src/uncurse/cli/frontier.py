"""`uncurse frontier`."""

import re
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.errors import InputError
from uncurse.fitting.options import FitOptions
from uncurse.planning.settings import Settings


@groups.reporting(Settings, FitOptions)
def command(
    source: groups.SourceFiles,
    points: Annotated[
        int | None,
        typer.Option(help="How many budgets, in even steps over what the rules allow; 50 by default."),
    ] = None,
    budgets: Annotated[str | None, typer.Option(help="The budgets instead, such as 1M,1.5M,2M.")] = None,
    **options: Any,
) -> Any:
    """Trace response, shadow price and allocation against the budget, and find where spend stops paying."""
    from uncurse.api import frontier

    if budgets and re.search(r",0\d", budgets):
        raise InputError(
            f"Commas separate the budgets, so {budgets!r} is unclear. Write them like 1M,1.5M,2M."
        )
    levels = None if budgets is None else [groups.amount(text, is_total=True) for text in budgets.split(",")]
    return frontier(groups.one_or_several(source), levels, points=points, **options)

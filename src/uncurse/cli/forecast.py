"""`uncurse forecast`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.fitting.options import FitOptions
from uncurse.planning.settings import Settings


@groups.reporting(Settings, FitOptions)
def command(
    model: Annotated[Path, typer.Argument(help="A model file, or a history to fit first.")],
    plan: Annotated[
        str | None,
        typer.Argument(
            help="A plan's .json file, a table of channel and spend, a table with a row per future date, or "
            "the word best. By default, today's plan.",
            metavar="[SPEND]",
        ),
    ] = None,
    target: Annotated[float | None, groups.money_option("Give the chance of reaching this total.")] = None,
    budget: Annotated[
        float | None, groups.money_option("Forecast the best plan for this budget.", is_total=True)
    ] = None,
    **options: Any,
) -> Any:
    """Forecast the whole outcome under a plan, by period and in total."""
    from uncurse.tracking.forecasting import forecast

    columns = options.pop("spend", None)
    return forecast(model, plan, target=target, budget=budget, spend_columns=columns, **options)

"""`uncurse score`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.fitting.options import FitOptions
from uncurse.planning.settings import Settings


@groups.reporting(Settings, FitOptions)
def command(
    source: groups.SourceFile,
    plan: Annotated[
        Path,
        typer.Argument(
            help="A table of channel and spend, and optionally geo or period; or a plan's workbook."
        ),
    ],
    budget: Annotated[
        float | None,
        groups.money_option("The budget to judge it by; its own total by default.", is_total=True),
    ] = None,
    plan_sheet: Annotated[
        str | None,
        typer.Option(
            help="The plan's sheet. --sheet names it too, unless SOURCE is a workbook.",
            rich_help_panel="Tables",
        ),
    ] = None,
    **options: Any,
) -> Any:
    """Value a typed plan against today's and the best, and list the rules that it breaks."""
    from uncurse.api import score

    columns = options.pop("spend", None)
    return score(source, plan, budget=budget, spend_columns=columns, plan_sheet=plan_sheet, **options)

"""`uncurse score`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.cli.fit_options import fitting
from uncurse.cli.output import AsJson, Output, deliver


@groups.taking(groups.planning, fitting, groups.tables)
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
    as_json: AsJson = False,
    output: Output = None,
    **options: Any,
) -> None:
    """Value a typed plan against today's and the best, and list the rules that it breaks."""
    from zipfile import is_zipfile

    from uncurse.api import score

    if plan_sheet is None and not (source.is_file() and is_zipfile(source)):
        plan_sheet = options.pop("sheet")
    columns = options.pop("spend")
    deliver(
        lambda: score(source, plan, budget=budget, spend_columns=columns, plan_sheet=plan_sheet, **options),
        as_json=as_json,
        output=output,
        inputs=groups.input_files(source, plan, **options),
    )

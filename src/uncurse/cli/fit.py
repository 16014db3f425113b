"""`uncurse fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.cli.output import AsJson, deliver
from uncurse.errors import InputError
from uncurse.fitting.options import FitOptions


@groups.taking(FitOptions)
def command(
    history: Annotated[Path, typer.Argument(help="A table of spend and outcome by date.", metavar="HISTORY")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Save the model as .nc, or a report as .html, .xlsx, .csv or .json.",
            rich_help_panel="Output",
        ),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Fit a marketing mix model to a history."""
    from uncurse.fitting.fit import fit
    from uncurse.formats.atomic import require_new_output
    from uncurse.model.fitted import REPORT_SUFFIXES, FittedModel

    inputs = groups.input_files(history, options.get("lift_tests"))
    if history.suffix.lower() == ".nc":
        raise InputError(f"{history} is a fitted model. Give `fit` its history, or run `uncurse plan` on it.")
    if output and output.suffix.lower() not in (".nc", *REPORT_SUFFIXES):
        raise InputError(
            f"Cannot write {output}: end it in .nc for the model, or {', '.join(REPORT_SUFFIXES)}."
        )
    saved = output if output and output.suffix.lower() == ".nc" else None
    if saved:
        require_new_output(saved, inputs)

    def compute() -> FittedModel:
        model = fit(history, **options)
        if saved:
            model.save(saved)
        return model

    deliver(compute, as_json=as_json, output=None if saved else output, inputs=inputs)

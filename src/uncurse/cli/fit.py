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
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            help="Save the model as .nc, or a report as .html, .xlsx, .csv or .json; repeatable.",
            metavar="FILE",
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
    outputs = output or []
    for path in outputs:
        if path.suffix.lower() not in (".nc", *REPORT_SUFFIXES):
            raise InputError(
                f"Cannot write {path}: end it in .nc for the model, or {', '.join(REPORT_SUFFIXES)}."
            )
        require_new_output(path, inputs)
    reports = [path for path in outputs if path.suffix.lower() != ".nc"]

    def compute() -> FittedModel:
        model = fit(history, **options)
        for path in outputs:
            if path not in reports:
                model.save(path)
        return model

    deliver(compute, as_json=as_json, outputs=reports, inputs=inputs)

"""`uncurse choose`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.cli.output import AsJson, Level, Output, Seed, deliver
from uncurse.errors import InputError
from uncurse.formats.tables.options import TableOptions

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        help="Your column for a role, such as group=year. Repeatable.",
        metavar="ROLE=NAME",
        rich_help_panel="Tables",
    ),
]
LowerIsBetter = Annotated[bool, typer.Option("--lower-is-better", help="As for costs.")]


def roles(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"--column {pair} names no role. Write it like --column group={pair}.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def _option(panel: str, help_text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel=panel, **settings)


@groups.taking(TableOptions)
def command(
    estimates: Annotated[
        Path, typer.Argument(help="A table of name, estimate, se or name, successes, trials.")
    ],
    top: Annotated[int, typer.Option(min=1, help="How many options to pick.")] = 1,
    lower_is_better: LowerIsBetter = False,
    status_quo: Annotated[
        str | None, typer.Option(help="A known value, or an option's name, to beat.")
    ] = None,
    bootstrap: Annotated[
        bool, typer.Option("--bootstrap", help="Also give the bootstrap's correction.")
    ] = False,
    crossfit: Annotated[bool, typer.Option("--crossfit", help="Also cross-fit; needs counts.")] = False,
    seed: Seed = 0,
    prior: Annotated[
        str | None, _option("Prior", "Learn it as robust (the default), normal, plug-in or nonparametric.")
    ] = None,
    prior_mean: Annotated[
        float | None, groups.money_option("What you expected an option to be worth.", "Prior")
    ] = None,
    prior_sd: Annotated[
        float | None, groups.money_option("How far true values stray from that.", "Prior")
    ] = None,
    prior_correlation: Annotated[
        str | None, _option("Prior", "Between true values: a number or a table.")
    ] = None,
    correlation: Annotated[str | None, _option("Errors", "Between errors: a number or a table.")] = None,
    covariance: Annotated[Path | None, _option("Errors", "A table of the errors' covariances.")] = None,
    interval_level: Annotated[float, _option("Errors", "The level of the table's low and high.")] = 0.95,
    column: Columns = None,
    level: Level = 0.9,
    as_json: AsJson = False,
    output: Output = None,
    **reading: Any,
) -> None:
    """Pick the best of several estimates, and say what it is really worth."""
    from uncurse.choosing.choose import choose
    from uncurse.choosing.result import Choice
    from uncurse.formats.tables.number_spellings import parse_number, spelling_of
    from uncurse.formats.tables.table import read_table

    matrices = {"covariance": covariance, "correlation": correlation, "prior_correlation": prior_correlation}

    tables = TableOptions(**reading)

    def number_or_table(given: str | Path) -> Any:
        is_number = isinstance(given, str) and spelling_of(given)
        return parse_number(str(given)) if is_number else read_table(given, **tables.spelling())

    def compute() -> Choice:
        return choose(
            read_table(estimates, **reading),
            columns=roles(column),
            interval_level=interval_level,
            prior=prior,
            prior_mean=prior_mean,
            prior_sd=prior_sd,
            lower_is_better=lower_is_better,
            top=top,
            status_quo=status_quo,
            bootstrap=bootstrap,
            crossfit=crossfit,
            level=level,
            seed=seed,
            **{key: number_or_table(given) for key, given in matrices.items() if given is not None},
        )

    inputs = groups.input_files(estimates, **matrices)
    tables.require_use(*(path for path in inputs if not spelling_of(str(path))))
    deliver(compute, as_json=as_json, output=output, inputs=inputs)

"""Options that several commands share, each written once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli.output import DateOrder, Decimal, Encoding, Level, Seed, Sheet
from uncurse.errors import InputError

Command = Callable[..., None]
SourceFile = Annotated[
    Path, typer.Argument(help="A model file, a curve table, or a history to fit first.", metavar="SOURCE")
]


def taking(*groups: Command) -> Callable[[Command], Command]:
    """Give a command the parameters of each group, which reach it through its `**options`."""

    def decorate(command: Command) -> Command:
        parameters = {
            name: parameter.replace(kind=parameter.KEYWORD_ONLY)
            for function in (command, *groups)
            for name, parameter in inspect.signature(function).parameters.items()
            if parameter.kind is not parameter.VAR_KEYWORD
        }
        command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
        command.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
        return command

    return decorate


def amount(text: str, *, is_total: bool = False) -> float:
    """An amount as people type it: 2000000, 2,000,000 or 2M. A total cannot be "10%" or "+200k"."""
    from uncurse.formats.tables.number_spellings import parse_money, parse_number

    try:
        return parse_money(str(text)) if is_total else parse_number(str(text))
    except InputError as error:
        raise typer.BadParameter(str(error)) from error


def money_option(help_text: str, panel: str | None = None, *, is_total: bool = False) -> Any:
    def parse(text: str) -> float:
        return amount(text, is_total=is_total)

    return typer.Option(help=help_text, parser=parse, metavar="AMOUNT", rich_help_panel=panel)


def _window(help_text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Window", show_default=False, **settings)


def _decision(help_text: str, **settings: Any) -> Any:
    return typer.Option(help=help_text, rich_help_panel="Decision", show_default=False, **settings)


def planning(
    range: Annotated[
        tuple[float, float] | None,
        _decision(
            "Bounds as multiples of current spend; 0.5 2 by default, scaled with the budget.",
            metavar="LOW HIGH",
        ),
    ] = None,
    rules: Annotated[Path | None, _decision("A TOML file of bounds, groups, prices and a goal.")] = None,
    by: Annotated[str | None, _decision("Split by channel (the default), geo, period or month.")] = None,
    objective: Annotated[str | None, _decision("mean (the default), cvar10, p10 or uplift-cvar10.")] = None,
    value_per_unit: Annotated[
        float | None, money_option("What one unit of outcome is worth.", "Decision")
    ] = None,
    best_frequency: Annotated[
        bool,
        typer.Option("--best-frequency", help="Buy reach at its best frequency.", rich_help_panel="Decision"),
    ] = False,
    holdout: Annotated[str | None, _decision("crossfit (the default) or split.")] = None,
    pool: Annotated[
        bool | None,
        typer.Option(
            "--pool/--no-pool",
            help="Shrink marginal returns together first; the default for an imported posterior.",
            rich_help_panel="Decision",
            show_default=False,
        ),
    ] = None,
    pool_prior: Annotated[
        tuple[float, float] | None,
        _decision("The 90% range of marginal ROAS to shrink toward.", metavar="LOW HIGH"),
    ] = None,
    test_precision: Annotated[
        float | None, _decision("A lift test's standard error, as a share of the return; 0.2 by default.")
    ] = None,
    time_limit: Annotated[
        float | None, _decision("About how many seconds proofs may take; 20 by default.")
    ] = None,
    periods: Annotated[int | None, _window("Periods to plan; a year by default.")] = None,
    start: Annotated[
        str | None, _window("When the window opens; by default, where the history ends.", metavar="DATE")
    ] = None,
    today: Annotated[
        str | None,
        _window(
            "The plan to compare with; by default, last year's calendar at today's level.",
            metavar="last-year|FILE",
        ),
    ] = None,
    history: Annotated[bool, _window("Replay the fitted history instead.", "--history")] = False,
    pattern: Annotated[
        str | None, _window("flat, or a table with a column per channel; by default, last year's.")
    ] = None,
    discount_rate: Annotated[
        float | None, _window("Yearly rate at which later outcomes are discounted.")
    ] = None,
    level: Level = 0.9,
    seed: Seed = 0,
) -> None:
    """The options of `Settings`."""


def tables(
    encoding: Encoding = "utf-8", date_order: DateOrder = None, decimal: Decimal = None, sheet: Sheet = None
) -> None:
    """The options of `read_table`."""


def input_files(*given: Any, **options: Any) -> list[Path | None]:
    """Every argument that may name a file that is read."""
    return [Path(value) for value in (*given, *options.values()) if isinstance(value, str | Path)]

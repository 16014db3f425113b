"""What a command is made from: the flags of option classes, and the delivery of its result."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from uncurse.cli.output import AsJson, Output, deliver
from uncurse.errors import InputError
from uncurse.options import Amount, Option, Options, flag_of

Command = Callable[..., Any]
Group = type[Options] | Command  # a function lends its parameters, for options that only commands have
_SOURCE = "A model file, a curve table, or a history to fit first."
SourceFile = Annotated[Path, typer.Argument(help=_SOURCE, metavar="SOURCE")]
SourceFiles = Annotated[
    list[Path], typer.Argument(help=f"{_SOURCE} Several share one budget.", metavar="SOURCE")
]


def reporting(*groups: Group) -> Callable[[Command], Command]:
    """Make a command of a function that returns a result. It also takes `groups`, `--json` and `-o`."""

    def decorate(compute: Command) -> Command:
        @wraps(compute)
        def command(*, as_json: bool, output: list[Path] | None, **given: Any) -> None:
            deliver(
                lambda: compute(**given), as_json=as_json, outputs=output or (), inputs=input_files(**given)
            )

        return taking(*groups, _outputs)(command)

    return decorate


def _outputs(as_json: AsJson = False, output: Output = None) -> None:
    """Where the result goes."""


def taking(*groups: Group) -> Callable[[Command], Command]:
    """Give a command the flags of each group. Those of a class reach its `**options` if typed."""

    def decorate(run: Command) -> Command:
        parameters: dict[str, inspect.Parameter] = {}
        for group in (run, *groups):
            parameters |= {
                name: each for name, each in parameters_of(group).items() if name not in parameters
            }
        written = {
            name for group in (run, *groups) if inspect.isfunction(group) for name in parameters_of(group)
        }

        @wraps(run)
        def command(**given: Any) -> None:
            run(**{name: value for name, value in given.items() if value is not None or name in written})

        command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
        command.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
        return command

    return decorate


def parameters_of(group: Group) -> dict[str, inspect.Parameter]:
    """A group's options as Typer reads them."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    if isinstance(group, type) and issubclass(group, Options):
        return {
            name: inspect.Parameter(
                name, keyword, default=None, annotation=_flag(name, kind, option, getattr(group, name))
            )
            for name, (kind, option) in group.declared().items()
            if option.section
        }
    return {
        name: parameter.replace(kind=keyword)
        for name, parameter in inspect.signature(group).parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD
    }


def _flag(name: str, kind: Any, option: Option, default: Any) -> Any:
    plain = [each for each in (bool, int, float) if each in (kind, *get_args(kind))]
    typed_as = option.typed_as or next(iter(plain), str)
    shows_default = default is not None and typed_as is not bool
    help_text = f"{option.help} Default: {default}." if shows_default else option.help
    if typed_as is Amount:
        return Annotated[float | None, money_option(help_text, option.section)]
    flag = option.flag or flag_of(name)
    if typed_as is bool and default is not False:
        flag = f"{flag}/--no-{flag.removeprefix('--')}"
    info = typer.Option(flag, help=help_text, metavar=option.metavar, rich_help_panel=option.section)
    return Annotated[typed_as | None, info]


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


def one_or_several(sources: list[Path]) -> Path | list[Path]:
    return sources[0] if len(sources) == 1 else sources


def input_files(*given: Any, **options: Any) -> list[Path | None]:
    """Every path, and any text that names a file, as that of --today can. Most text is no file's name."""
    values = [
        each
        for value in (*given, *options.values())
        for each in (value if isinstance(value, list) else [value])
    ]
    is_file = os.path.isfile  # `Path.is_file` raises on text too long for a name
    return [
        Path(value)
        for value in values
        if isinstance(value, Path) or (isinstance(value, str) and is_file(value))
    ]

"""Where the commands depart from Typer's parsing and help."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

from uncurse.errors import InputError


class Program(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


class Subcommand(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that is given twice, of which Typer would silently keep the last."""
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(typed).items():
            if count > 1 and isinstance(option, TyperOption) and not _is_repeatable(option):
                flags = " or ".join([*option.opts, *option.secondary_opts])
                way_out = ", with commas between the names" * ("," in (option.metavar or ""))
                raise InputError(f"{flags} is given {count} times. Give it once{way_out}.")
        return super().parse_args(ctx, args)


def _is_repeatable(option: TyperOption) -> bool:
    return bool(option.multiple or (option.is_flag and not option.secondary_opts))


def _with_bare_switches(parameters: list[Any]) -> list[Any]:
    """Help would show a switch as if it took a value."""
    for each in parameters:
        if isinstance(each, TyperOption) and each.is_flag:
            each.metavar = ""
    return parameters

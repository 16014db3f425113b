"""The entry point. Commands import what they need when they run, so `--help` loads nothing heavy."""

import io
import sys

import typer

from uncurse.cli import choose, curse, frontier, plan, score
from uncurse.errors import UncurseError

app = typer.Typer(
    help="Plan a marketing budget, with numbers that hold up.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (plan, score, frontier, choose, curse):
    app.command(module.__name__.rpartition(".")[2])(module.command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale lacks is spelled out
    try:
        app()
    except UncurseError as error:
        from uncurse.report.console import plain

        print(f"Error: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)

"""The entry point. Commands import what they need when they run, so `--help` loads nothing heavy."""

import errno
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, NoReturn

import typer

from uncurse import __version__, progress
from uncurse.cli import (
    audit,
    choose,
    curse,
    design,
    explain,
    fit,
    forecast,
    frontier,
    lift,
    plan,
    review,
    score,
    serve,
    simulate,
)
from uncurse.cli.parsing import Program, Subcommand
from uncurse.errors import UncurseError
from uncurse.formats.atomic import discard_drafts

app = typer.Typer(
    cls=Program,
    help="Plan a marketing budget, with numbers that hold up.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (
    plan,
    score,
    frontier,
    fit,
    audit,
    design,
    lift,
    forecast,
    explain,
    review,
    choose,
    curse,
    simulate,
):
    app.command(module.__name__.rpartition(".")[2], cls=Subcommand)(module.command)
app.command("app", cls=Subcommand)(serve.command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"uncurse {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """The options of the program itself."""


def main() -> None:
    _stand_in_for_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale lacks is spelled out
    try:
        with _stopping_at_once(), progress.one_notice():
            try:
                app()
            finally:
                sys.stdout.flush()
    except UncurseError as error:
        _fail(error.with_flags)
    except MemoryError:
        _fail("This needs more memory than is free. Use fewer draws, channels or geos, or a larger machine.")
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EPIPE):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try the same write again as it ends
        if error.errno == errno.EPIPE:  # a reader such as `head` has had enough; Typer and Rich end so too
            sys.exit(1)
        way_out = "Send it somewhere else" if error.errno == errno.EBADF else "Free some space"
        _fail(f"Cannot write the output: {error.strerror}. {way_out}.")


def _stand_in_for_closed_streams() -> None:
    """Python has None for a stream that was closed at the start, as by `>&-`."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", closefd=False))


def _fail(message: str) -> NoReturn:
    from uncurse.report.text import plain

    print(f"Error: {plain(message)}", file=sys.stderr)
    sys.exit(2)


@contextmanager
def _stopping_at_once() -> Iterator[None]:
    """A KeyboardInterrupt would wait for other threads, and the compiler's callbacks swallow one."""
    heeded = [each for each in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(each) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, _stop) for number in heeded}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _stop(number: int, _: object) -> None:
    discard_drafts()
    if sys.stderr.isatty():
        os.write(2, b"\x1b[?25h\n")  # a progress bar hides the cursor
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)

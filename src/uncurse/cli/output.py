"""The output options that every command shares."""

import argparse
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.", rich_help_panel="Output")]
Output = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        help="Also write a .html, .xlsx, .csv or .json file; repeatable.",
        metavar="FILE",
        rich_help_panel="Output",
    ),
]


def deliver(
    compute: Callable[[], Any], *, as_json: bool, outputs: Sequence[Path], inputs: list[Path | None]
) -> None:
    """Check the outputs' names, then compute a result, write it and print it."""
    from uncurse.report import files
    from uncurse.report.provenance import Run

    for output in outputs:
        files.check_output(output, inputs)
    result = compute()
    for output in outputs:
        files.write(result, output, run=Run(_command(), [path for path in inputs if path]))
    if as_json:
        sys.stdout.writelines(files.json_text(result))
    else:
        from uncurse.report.terminal.console import show

        show(result)


def _command() -> str:
    """The command line, less the options that only say where the result goes."""
    outputs = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    outputs.add_argument("-o", "--output")
    outputs.add_argument("--json", action="store_true")
    return shlex.join(["uncurse", *outputs.parse_known_args()[1]])

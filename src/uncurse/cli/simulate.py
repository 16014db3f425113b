"""`uncurse simulate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.cli.output import AsJson
from uncurse.errors import InputError
from uncurse.fitting.world_options import WorldOptions


@groups.taking(WorldOptions)
def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write the history to.")],
    truth: Annotated[
        Path | None, typer.Option(help="Also write next year's true curves, as a CSV that `score` takes.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that are already there.")
    ] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Write a history whose true returns are known."""
    from uncurse.fitting.worlds import simulate
    from uncurse.formats.atomic import replacing, require_new_output
    from uncurse.formats.histories.writing import history_table
    from uncurse.report.terminal.console import show

    for path in filter(None, (output, truth)):
        require_new_output(path, ())
        if path.suffix.lower() != ".csv" or (truth and truth.resolve() == output.resolve()):
            raise InputError(f"Cannot write {path}: give each output a name of its own that ends in .csv.")
    world = simulate(**options)
    tables = {output: history_table(world.history)} | ({truth: world.curve_table()} if truth else {})
    contents = {path: table.to_csv(index=False).encode() for path, table in tables.items()}
    for path, content in contents.items():
        if not overwrite and _holds_other(path, content):
            raise InputError(
                f"{path} is already there, and may be real data. Choose another name, or give --overwrite."
            )
    for path, content in contents.items():
        with replacing(path) as draft:
            draft.write_bytes(content)
    if as_json:
        print(json.dumps(world.to_dict(), indent=2))
    else:
        show(world)


def _holds_other(path: Path, content: bytes) -> bool:
    """Whether writing would lose something. Running the same command again does not."""
    try:
        return path.is_file() and path.read_bytes() not in (b"", content)
    except OSError:
        return True

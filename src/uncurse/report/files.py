"""Writing a result to a file, in the format that its suffix names."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from uncurse.errors import InputError
from uncurse.formats.atomic import replacing, require_new_output
from uncurse.formats.formula_marks import marked
from uncurse.names import listed
from uncurse.report.provenance import Run

if TYPE_CHECKING:
    import pandas as pd

    from uncurse.choosing.result import Choice


class Writable(Protocol):
    """What every command returns."""

    def to_dict(self) -> dict[str, Any]: ...

    def table(self) -> "pd.DataFrame": ...


def json_text(result: Writable) -> Iterable[str]:
    """A result's JSON in pieces, for a file or standard output. A choice can be too large to build whole."""
    if type(result).__name__ == "Choice":
        from uncurse.report.choice_json import json_pieces

        return json_pieces(cast("Choice", result))
    return json.dumps(result.to_dict(), indent=2, allow_nan=False), "\n"


def _write_json(result: Writable, path: Path, run: Run) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json_text(result))


def _write_page(result: Writable, path: Path, run: Run) -> None:
    from uncurse.report.exhibiting import full_document
    from uncurse.report.html import page

    path.write_text(page(full_document(result, run)), encoding="utf-8")


def _write_workbook(result: Writable, path: Path, run: Run) -> None:
    from uncurse.report.exhibiting import full_document
    from uncurse.report.workbook import write_workbook

    write_workbook(full_document(result, run), path)


def _write_csv(result: Writable, path: Path, run: Run) -> None:
    table = result.table()
    texts = table.select_dtypes(exclude=["number", "bool"])
    table.assign(**{str(name): cells.map(marked) for name, cells in texts.items()}).to_csv(path, index=False)


_WRITERS: dict[str, Callable[[Writable, Path, Run], None]] = {
    ".html": _write_page,
    ".xlsx": _write_workbook,
    ".csv": _write_csv,
    ".json": _write_json,
}


def check_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output that cannot be written, before any work is done."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"Cannot write {path.name}: the formats are {listed(_WRITERS)}. Use one as its ending."
        )
    inputs = list(inputs)
    require_new_output(path, inputs)
    if path.is_file() and any(inputs):
        from uncurse.formats.loading import is_part_of

        for source in filter(None, inputs):
            if is_part_of(source, path):
                raise InputError(
                    f"The output {path} belongs to the input {source}. Choose another name for the output."
                )


def write(result: Writable, path: str | Path, *, run: Run | None = None) -> None:
    """Write a result to a file, whole or not at all. The suffix picks the format.

    A page or workbook records `run`, the command and input files behind the result.
    """
    path = Path(path)
    check_output(path, ())
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](result, draft, run or Run())

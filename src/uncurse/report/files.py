"""Writing a result to a file, in the format that its suffix names."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from uncurse.errors import InputError
from uncurse.formats.atomic import replacing, require_new_output
from uncurse.names import listed

if TYPE_CHECKING:
    import pandas as pd


class Result(Protocol):
    """What every command returns."""

    def to_dict(self) -> dict[str, Any]: ...

    def table(self) -> "pd.DataFrame": ...


def as_json(result: Result) -> str:
    return json.dumps(result.to_dict(), indent=2, allow_nan=False)


def _write_json(result: Result, path: Path) -> None:
    path.write_text(as_json(result) + "\n", encoding="utf-8")


def _write_csv(result: Result, path: Path) -> None:
    result.table().map(_inert).to_csv(path, index=False)


def _inert(cell: Any) -> Any:
    """Mark text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


_WRITERS: dict[str, Callable[[Any, Path], None]] = {".json": _write_json, ".csv": _write_csv}


def check_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output that cannot be written, before any work is done."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"Cannot write {path.name}: the formats are {listed(_WRITERS)}. Use one as its ending."
        )
    require_new_output(path, inputs)


def write(result: Result, path: str | Path) -> None:
    """Write a result to a file, whole or not at all. The suffix picks the format."""
    path = Path(path)
    check_output(path, ())
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](result, draft)

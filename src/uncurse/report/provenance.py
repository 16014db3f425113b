"""What a reader needs to repeat a run."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uncurse import __version__
from uncurse.report.grid import Figure, known


@dataclass(frozen=True)
class Run:
    """The command line and the files that it read, where a result came from one."""

    command: str | None = None
    inputs: Sequence[Path] = ()

    def figures(self) -> list[Figure]:
        files = [
            Figure("Input file", path.name, note=f"SHA-256 {_digest(path)}")
            for path in dict.fromkeys(self.inputs)
            if path.is_file()
        ]
        return known([Figure("Command", self.command), *files, Figure("Made by", f"uncurse {__version__}")])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

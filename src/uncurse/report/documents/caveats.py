"""What a source says about itself, sorted into the places that a document has for it."""

from collections.abc import Sequence
from typing import TypedDict

from uncurse.response.source import Source
from uncurse.spoken import Spoken


class Caveats(TypedDict):
    warnings: list[str]
    adjustments: list[str]
    notes: list[str]


def caveats(source: Source, channels: Sequence[str]) -> Caveats:
    spoken = Spoken(channels)

    def said(sentences: Sequence[str]) -> list[str]:
        """A sentence about the file's columns keeps their names."""
        return [each if "column" in each else spoken.within(each) for each in sentences]

    return Caveats(
        warnings=said(source.doubts),
        adjustments=said(source.adjustments),
        notes=said([note for note in source.notes if note not in source.adjustments]),
    )

"""Results that hold estimates, as plain values for JSON and as tables."""

from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from uncurse.inference.estimate import Estimate

if TYPE_CHECKING:
    import pandas as pd


def as_plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        return value.to_dict()
    if is_dataclass(value):
        return {field.name: as_plain(getattr(value, field.name)) for field in fields(value) if field.repr}
    if isinstance(value, dict):
        return {key: as_plain(item) for key, item in value.items()}
    return [as_plain(item) for item in value] if isinstance(value, tuple | list) else value


def as_frame(rows: list[dict[str, Any]]) -> "pd.DataFrame":
    """Rows as a table. An estimate's mean keeps its name, and its other parts get a suffix."""
    import pandas as pd

    def flat(row: dict[str, Any]) -> dict[str, Any]:
        cells = {key: value if isinstance(value, dict) else {"mean": value} for key, value in row.items()}
        return {
            key if part == "mean" else f"{key}_{part}": cell
            for key, parts in cells.items()
            for part, cell in parts.items()
        }

    frame = pd.DataFrame([flat(row) for row in rows])
    return frame.drop(
        columns=[label for label in ("geo", "period") if label in frame and frame[label].isna().all()]
    )

"""Finding the series that are sums of others."""

from collections.abc import Sequence

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.histories.vocabulary import names_a_total

_TOLERANCE = 2e-3
_MOST_TO_COMBINE = 80  # among more series than this, only the total of all is sought


def sums_among(names: Sequence[str], series: FloatArray) -> dict[str, list[str]]:
    """By each series that is the sum of two or more others, those others. The first axis follows `names`."""
    values = np.nan_to_num(series).reshape(len(names), -1)
    parts: list[int] = []
    found = {}
    # From small to large, so that a total is explained by its parts and not by its subtotals.
    for at in np.argsort(values.sum(axis=1), kind="stable").tolist():
        is_candidate = len(names) <= _MOST_TO_COMBINE or len(parts) >= len(names) - 3
        if is_candidate and (terms := _terms(values[at], values[parts])):
            found[names[at]] = [names[i] for i in sorted(parts[term] for term in terms)]
        elif values[at].any():
            parts.append(at)
    return found


def _terms(total: FloatArray, others: FloatArray) -> list[int]:
    """Which of the others add up to the total, if two or more do. Each may have been rounded."""
    is_whole = (total % 1 == 0).all() and total.max() > 500
    tolerance = _TOLERANCE * np.abs(total) + (2.0 if is_whole else 1e-5 * total.max())
    below = np.flatnonzero((others <= total + tolerance).mean(axis=1) >= 0.95)
    if len(below) < 2 or len(np.unique(total)) < 6:
        return []

    def adds_up(chosen: np.ndarray) -> bool:
        agrees = np.abs(others[chosen].sum(axis=0) - total) <= tolerance
        return len(chosen) > 1 and agrees[total != 0].mean() >= 0.95

    chosen = below
    if not adds_up(chosen):
        chosen = below[np.linalg.lstsq(others[below].T, total)[0] > 0.5]
    return chosen.tolist() if adds_up(chosen) else []


def named_total(names: Sequence[str], series: FloatArray) -> str | None:
    """The largest series, if it is called a total and is about the sum of the others or more."""
    sizes = np.nansum(series.reshape(len(names), -1), axis=1)
    at = int(sizes.argmax())
    is_total = len(names) > 1 and names_a_total(names[at]) and sizes[at] >= 0.6 * (sizes.sum() - sizes[at])
    return names[at] if is_total else None

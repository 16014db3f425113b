"""How much more or less the treated geos spent than they would have without the test."""

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.data.panel import Panel
from uncurse.experiments.shares import recent_size


def spend_change(
    spend: FloatArray, panel: Panel, test: slice, treated: BoolArray, control: BoolArray, share: FloatArray
) -> tuple[float, float]:
    """The change over the test's periods, and the spend that was expected.

    Without the test, the treated geos would have kept their usual proportion to the control geos' spend.
    For a channel that is new, that is their proportion of the outcome, `share`.
    """
    before, during = recent_size(spend[: test.start], panel.period_days), spend[test].sum(axis=0)
    if before[control].any():
        expected = during[control].sum() * before[treated].sum() / before[control].sum()
    elif before[treated].any():
        expected = before[treated].sum() * len(spend[test])
    else:
        expected = during[control].sum() * share[treated].sum() / share[control].sum()
    return float(during[treated].sum() - expected), float(expected)


def tested_channel(changes: dict[str, tuple[float, float]]) -> str | None:
    """The channel whose spend clearly changed the most, given each one's `spend_change`."""
    moved = {name: abs(change) for name, (change, usual) in changes.items() if abs(change) > 0.15 * usual}
    ranked = np.sort([0.0, 0.0, *moved.values()])
    return max(moved, key=moved.__getitem__) if ranked[-1] > 2 * ranked[-2] else None

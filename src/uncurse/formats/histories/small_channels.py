"""Channels that are too small to measure, which are fitted and planned as one."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from uncurse.data.history import History
from uncurse.names import folded, listed

GROUP = "small channels"
_LARGEST_SHARE = 0.005


def with_small_channels_grouped(history: History, *, spared: Collection[str] = ()) -> History:
    """With the channels that have under 0.5% of the spend, then and now, added up to one.

    Among more than twenty channels, the limit is a tenth of an even share. A channel with a lift test
    is measured by it, and so stays apart, as do the `spared`.
    """
    names, per_year = list(history.spend), history.cadence.per_year
    if len(names) < 3 or GROUP in map(folded, history.media):
        return history
    spend = np.array([values.sum(axis=1) for values in history.spend.values()])
    limit = min(_LARGEST_SHARE, 0.1 / len(names))
    is_small = np.ones(len(names), bool)
    for n_periods, multiple in ((len(history.dates), 1), (per_year, 2), (max(1, per_year // 4), 2)):
        totals = spend[:, -n_periods:].sum(axis=1)
        is_small &= totals <= multiple * limit * totals.sum()
    measured = {*spared, *(test.channel for test in history.lift_tests)}
    small = [name for name, flag in zip(names, is_small, strict=True) if flag and name not in measured]
    if len(small) < 2:
        return history
    together = np.sum([history.spend[name] for name in small], axis=0)
    note = (
        f"{listed(small, most=12)} are too small to measure, with {together.sum() / spend.sum():.2%} of the "
        f"spend between them, so they are planned as one channel, {GROUP!r}. To keep them apart, give "
        "--keep small."
    )
    described = zip(names, history.roles["channels"], strict=True)
    channels = (*(words for name, words in described if name not in small), GROUP)
    return replace(
        history,
        spend={name: values for name, values in history.spend.items() if name not in small}
        | {GROUP: together},
        exposure={name: values for name, values in history.exposure.items() if name not in small},
        roles={**history.roles, "channels": channels, GROUP: tuple(small)},
        notes=(*history.notes, note),
    )

"""Channels that are too small to measure, which are fitted and planned as one."""

from collections.abc import Collection, Sequence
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
    share = sum(history.spend[name].sum() for name in small) / spend.sum()
    note = (
        f"{listed(small, most=12)} are too small to measure, with {share:.2%} of the spend between them, so "
        f"they are planned as one channel, {GROUP!r}. To keep them apart, give --keep small."
    )
    return replace(grouped(history, small), notes=(*history.notes, note))


def grouped(history: History, members: Sequence[str]) -> History:
    """With these channels' spend added up to one channel, `GROUP`."""
    described = zip(history.spend, history.roles.get("channels", history.spend), strict=True)
    channels = (*(words for name, words in described if name not in members), GROUP)
    apart = {name: values for name, values in history.spend.items() if name not in members}
    return replace(
        history,
        spend=apart | {GROUP: np.sum([history.spend[name] for name in members], axis=0)},
        exposure={name: values for name, values in history.exposure.items() if name not in members},
        roles={**history.roles, "channels": channels, GROUP: tuple(members)},
    )

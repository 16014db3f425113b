"""A plan that the user gives as today's, which default bounds and the uplift then refer to."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, ratio
from uncurse.errors import InputError
from uncurse.names import figure, folded, listed, match
from uncurse.response.arms import Arms, Grouping


def with_stated_today(arms: Arms, stated: Mapping[str, float]) -> Arms:
    """`stated` has a total for each arm, or for each channel, which keeps its split over geos or periods."""
    channels = {folded(name) for name in arms.channels}
    is_split = any(" / " in name and folded(name) not in channels for name in stated)
    if is_split and len(arms.labels) == 1:
        raise InputError(
            "The plan given with --today is split by geo or period, and this plan is not. Add the same "
            "--by, or give one total for each channel."
        )
    groups = Grouping(arms.names) if is_split else arms.by_channel
    current = _totals(stated, groups.names)[groups.of_arm] * _shares(arms, groups)
    outside = (current < arms.least * (1 - 1e-9)) | (current > arms.most * (1 + 1e-9))
    if outside.any():
        arm = int(outside.argmax())
        covered = f"its curve covers spends of {figure(arms.least[arm])} to {figure(arms.most[arm])}"
        raise InputError(
            f"The plan given with --today spends {figure(current[arm])} on {arms.names[arm]!r}, but "
            f"{covered if arms.most[arm] else 'it has no history of spend'}. Correct the plan."
        )
    runs = (arms.by_channel.total(current) > 0)[arms.by_channel.of_arm]
    floor = None if arms.floor is None else arms.floor * runs
    return replace(arms, current=current, usual=current, floor=floor)


def _totals(stated: Mapping[str, float], names: tuple[str, ...]) -> FloatArray:
    totals = {match(name, names, kind="--today row"): amount for name, amount in stated.items()}
    if missing := [repr(name) for name in names if name not in totals]:
        raise InputError(
            f"The plan given with --today has no spend for {listed(missing)}. Add a row for each, with 0 if "
            "it gets nothing."
        )
    return np.array([totals[name] for name in names], dtype=float)


def _shares(arms: Arms, groups: Grouping) -> FloatArray:
    """Each arm's part of its group: as it is now, or even where the group has no spend."""
    shares = np.zeros(len(arms))
    for weights in (arms.current, arms.usual, (arms.most > 0).astype(float), np.ones(len(arms))):
        if weights is not None:
            is_shared = (groups.total(shares) > 0)[groups.of_arm]
            shares = np.where(is_shared, shares, ratio(weights, groups.total(weights)[groups.of_arm]))
    return shares

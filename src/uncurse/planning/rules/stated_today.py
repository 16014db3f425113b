"""A plan that the user gives as today's, which default bounds and the uplift then refer to."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, ratio
from uncurse.errors import InputError
from uncurse.names import folded, match
from uncurse.planning.rules.typed_plans import in_order_of, require_covered
from uncurse.response.arms import Arms, Grouping

_TITLE = "The plan given with --today"


def with_stated_today(arms: Arms, stated: Mapping[str, float]) -> Arms:
    """`stated` has a total for each arm, or for each channel, which keeps its split over geos or periods."""
    channels = {folded(name) for name in arms.channels}
    is_split = any(" / " in name and folded(name) not in channels for name in stated)
    if is_split and len(arms.labels) == 1:
        raise InputError(
            f"{_TITLE} is split by geo or period, and this plan is not. Add the same "
            "--by, or give one total for each channel."
        )
    groups = Grouping(arms.names) if is_split else arms.by_channel
    rows = [(match(name, groups.names, kind="--today row"), amount) for name, amount in stated.items()]
    current = in_order_of(groups.names, rows, _TITLE)[groups.of_arm] * _shares(arms, groups)
    require_covered(arms, current, _TITLE)
    runs = (arms.by_channel.total(current) > 0)[arms.by_channel.of_arm]
    floor = None if arms.floor is None else arms.floor * runs
    return replace(arms, current=current, usual=current, floor=floor)


def _shares(arms: Arms, groups: Grouping) -> FloatArray:
    """Each arm's part of its group: as it is now, or even where the group has no spend."""
    shares = np.zeros(len(arms))
    for weights in (arms.current, arms.usual, (arms.most > 0).astype(float), np.ones(len(arms))):
        if weights is not None:
            is_shared = (groups.total(shares) > 0)[groups.of_arm]
            shares = np.where(is_shared, shares, ratio(weights, groups.total(weights)[groups.of_arm]))
    return shares

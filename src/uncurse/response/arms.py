"""The things that money can go to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray, IntArray


class Grouping:
    """Arms grouped by one of their labels. `names` are in order of appearance, and `of_arm` indexes them."""

    def __init__(self, labels: Sequence[str]) -> None:
        number = {name: index for index, name in enumerate(dict.fromkeys(labels))}
        self.names = tuple(number)
        self.of_arm: IntArray = np.array([number[label] for label in labels])

    def total(self, values: FloatArray, how: np.ufunc = np.add) -> FloatArray:
        """Each group's sum, or other reduction, of values whose last axis runs over arms."""
        if len(self.names) == len(self.of_arm):
            return values
        order = np.argsort(self.of_arm, kind="stable")
        return how.reduceat(values[..., order], np.flatnonzero(np.diff(self.of_arm[order], prepend=-1)), -1)

    @cached_property
    def members(self) -> FloatArray:
        """1 where an arm is in a group, shape (group, arm)."""
        return 1.0 * (self.of_arm == np.arange(len(self.names))[:, None])


@dataclass(frozen=True, eq=False, repr=False)
class Arms:
    """Names and spend levels, one entry per arm. All money is a total over the window.

    Attributes
    ----------
    channels, geos, periods
        Each arm's labels. `geos` and `periods` are empty where money is not split that way.
    current
        Today's plan, or None where it is not known.
    usual
        What default bounds are multiples of: `current`, or for an arm that is dark in the window,
        its average over a window's length of today's year.
    least, most
        The spends between which the curve is defined.
    observed
        The most that the arm can get without passing its highest spend in any observed period.
    floor
        Where arms are periods: a small spend for those whose curve is vertical at zero, and else 0. Such
        an arm is always worth some money, and a climb cannot work with the slope that it has at none.
    """

    channels: tuple[str, ...]
    current: FloatArray | None
    usual: FloatArray | None
    least: FloatArray
    most: FloatArray
    observed: FloatArray
    geos: tuple[str, ...] = ()
    periods: tuple[str, ...] = ()
    floor: FloatArray | None = None

    def __len__(self) -> int:
        return len(self.channels)

    def extrapolated(self, spend: FloatArray) -> list[bool]:
        """For each arm, whether a plan passes the highest spend observed."""
        return (spend > self.observed * (1 + 1e-9)).tolist()

    def by_name(self, values: FloatArray) -> dict[str, float]:
        return dict(zip(self.names, values.tolist(), strict=True))

    def moved(self, spend: FloatArray) -> float:
        """The money that a plan takes from some arms' current spend and gives to others."""
        assert self.current is not None
        change = spend - self.current
        return float(min(change[change > 0].sum(), -change[change < 0].sum())) + 0.0

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """Each arm's "channel", and its "geo" or "period" where money is split that way."""
        every = {"channel": self.channels, "geo": self.geos, "period": self.periods}
        return {kind: given for kind, given in every.items() if given}

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name for each arm: "tv", or "tv / north"."""
        return tuple(map(" / ".join, zip(*self.labels.values(), strict=True)))

    @cached_property
    def by_channel(self) -> Grouping:
        return Grouping(self.channels)

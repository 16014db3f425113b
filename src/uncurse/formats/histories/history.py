"""A history in memory: what was spent, what came of it, and what else moved it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.response.dates import Cadence, cadence_of


@dataclass(frozen=True)
class LiftTest:
    """An experiment's measure of what some spend brought.

    Attributes
    ----------
    first, last
        The first and last period in which spend differed, as positions in the history.
    spend
        Positive for money that is part of the history's spend in those periods; negative for money
        that was withheld, and so is not in the history.
    lift, se
        The outcome that the money brought (or, withheld, lost), carry-over included, and its standard error.
    geos
        Positions of the geos where it ran; empty for all of them.
    """

    channel: str
    first: int
    last: int
    spend: float
    lift: float
    se: float
    geos: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Evenly spaced periods with no gaps. Every series has shape (period, geo).

    Attributes
    ----------
    spend
        Money, by channel.
    exposure
        Impressions, for the channels that have them. They then drive the outcome in place of spend.
    organic
        Unpaid media, which carries over and saturates but is not planned.
    controls
        Other drivers, taken as linear. A category is one 0/1 series for each level but the commonest.
    geos
        Names along the geo axis; empty for a national history, whose geo axis has length 1.
    population
        Shape (geo,). Without it, a geo's size is its mean outcome.
    roles
        Each role with the columns that play it, in words, for the user to check.
    """

    dates: DateArray
    outcome: FloatArray
    spend: Mapping[str, FloatArray]
    exposure: Mapping[str, FloatArray] = field(default_factory=dict)
    organic: Mapping[str, FloatArray] = field(default_factory=dict)
    controls: Mapping[str, FloatArray] = field(default_factory=dict)
    geos: tuple[str, ...] = ()
    population: FloatArray | None = None
    lift_tests: tuple[LiftTest, ...] = ()
    outcome_name: str = "revenue"
    is_money: bool = True
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return (
            f"History({self.outcome_name}: {len(self.spend)} channels, {len(self.geos) or 1} geos, "
            f"{self.dates[0]} to {self.dates[-1]})"
        )

    @property
    def cadence(self) -> Cadence:
        return cadence_of(self.dates)

    @property
    def period_days(self) -> float:
        """The mean length of a period."""
        cadence = self.cadence
        return cadence.days or cadence.months * 365.25 / 12

    @property
    def media(self) -> dict[str, FloatArray]:
        """What drives the outcome: each paid channel's exposure or else its spend, then organic media."""
        return {**self.spend, **self.exposure, **self.organic}

    @property
    def sizes(self) -> FloatArray:
        """Each geo's share of the market."""
        sizes = np.abs(self.outcome).mean(axis=0) if self.population is None else self.population
        sizes = np.maximum(sizes, 1e-6 * sizes.max())
        return sizes / sizes.sum()

    def head(self, n_periods: int) -> "History":
        """The history as it stood after `n_periods`."""

        def cut(series: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
            return {name: values[:n_periods] for name, values in series.items()}

        return replace(
            self,
            dates=self.dates[:n_periods],
            outcome=self.outcome[:n_periods],
            spend=cut(self.spend),
            exposure=cut(self.exposure),
            organic=cut(self.organic),
            controls=cut(self.controls),
            lift_tests=tuple(test for test in self.lift_tests if test.last < n_periods),
        )

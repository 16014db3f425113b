"""A history in memory: what was spent, what came of it, and what else moved it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from uncurse.arrays import BoolArray, DateArray, FloatArray
from uncurse.response.dates import Cadence, cadence_of


@dataclass(frozen=True)
class LiftTest:
    """An experiment's measure of what some spend brought.

    Attributes
    ----------
    first, last
        The first and last period in which spend differed, as positions in the history. They may lie before
        or after it.
    spend
        Positive for money that is part of the history's spend in those periods; negative for money
        that was withheld, and so is not in the history.
    lift, se
        The outcome that the money brought (or, withheld, lost), carry-over included, and its standard error.
    geos
        Positions of the geos where it ran; empty for all of them.
    share
        For a test in some regions of a national history, their share of the outcome.
    """

    channel: str
    first: int
    last: int
    spend: float
    lift: float
    se: float
    geos: tuple[int, ...] = ()
    share: float = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Evenly spaced periods. Every series has shape (period, geo).

    Attributes
    ----------
    outcome
        NaN where it was not recorded or the geo was not open. No other series holds NaN.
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
    notes
        What was left out or read in a special way, each with the option that undoes it.
    country
        The ISO 3166 code, such as "GB", where the table names one country or its currency.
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
    country: str | None = None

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
        return self.cadence.period_days

    @property
    def media(self) -> dict[str, FloatArray]:
        """What drives the outcome: each paid channel's exposure or else its spend, then organic media."""
        return {**self.spend, **self.exposure, **self.organic}

    @property
    def observed(self) -> BoolArray:
        """Where the outcome is known, shape (period, geo)."""
        return ~np.isnan(self.outcome)

    @property
    def sizes(self) -> FloatArray:
        """Each geo's share of the market."""
        sizes = self.population
        if sizes is None:
            sizes = np.nansum(np.abs(self.outcome), axis=0) / np.maximum(self.observed.sum(axis=0), 1)
        sizes = np.maximum(sizes, 1e-6 * sizes.max() or 1.0)
        return sizes / sizes.sum()

    def date_of(self, position: int) -> np.datetime64:
        """The date of a period, which may lie before or after the history."""
        if position < 0:
            return self.cadence.before(self.dates, -position)[0]
        if position < len(self.dates):
            return self.dates[position]
        return self.cadence.after(self.dates, position + 1 - len(self.dates))[-1]

    def with_series(self, change: Callable[[FloatArray], FloatArray]) -> "History":
        """The history with `change` applied to each of its series."""

        def changed(series: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
            return {name: change(values) for name, values in series.items()}

        return replace(
            self,
            outcome=change(self.outcome),
            spend=changed(self.spend),
            exposure=changed(self.exposure),
            organic=changed(self.organic),
            controls=changed(self.controls),
        )

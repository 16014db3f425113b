"""The geos of a design's cells, and how precisely each cell can be read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.data.panel import Panel
from uncurse.errors import InputError
from uncurse.experiments.assignment import CONTROL, Room
from uncurse.experiments.dynamics import YEAR
from uncurse.experiments.geos import Stretch, named, require_evidence, require_past
from uncurse.experiments.power import Precision, choose_geos, choosing_periods, measure
from uncurse.experiments.shares import recent_size
from uncurse.formats.histories.channel_names import find_channel
from uncurse.names import listed


@dataclass(frozen=True, eq=False)
class Group:
    """A cell's geos, the outcome expected of them without the test, and the precision of its reading."""

    geos: BoolArray
    expected: float
    precision: Precision

    @property
    def error(self) -> float:
        """The standard error of the lift."""
        return self.precision.standard_error * self.expected


@dataclass(frozen=True, eq=False)
class Ground:
    """Where and when a test may run. It starts with the panel's period `start`, which is still to come."""

    panel: Panel
    start: int
    periods: int
    must_treat: BoolArray
    never_treat: BoolArray
    excluded: BoolArray
    max_share: float
    seed: int

    @cached_property
    def stretch(self) -> Stretch:
        return Stretch.of(self.panel, min(self.start, len(self.panel.dates)), 0, self.must_treat)

    @property
    def taking_part(self) -> BoolArray:
        return self.stretch.is_usable & ~self.excluded

    @property
    def n_choosing(self) -> int:
        return choosing_periods(self.stretch.n_past, self.periods)

    def check(self) -> None:
        require_past(min(self.start, len(self.panel.dates)), self.periods, self.panel, times=2)
        require_past(self.stretch.n_past, self.periods, self.panel, times=2)
        if (barred := self.must_treat & (self.never_treat | ~self.taking_part)).any():
            raise InputError(
                f"{listed(named(barred, self.panel))} must be treated, but is also barred, or has too little "
                "recent data. Take it out of --must-treat."
            )
        if (forced := self.stretch.share[self.must_treat].sum()) > self.max_share:
            raise InputError(
                f"The geos that must be treated have {forced:.1%} of the {self.panel.outcome_name}, above "
                f"--max-share {self.max_share:g}. Raise it, or name fewer."
            )

    def cells(self, n_cells: int) -> list[BoolArray] | None:
        """The geos of each cell, or None if there is no room for so many cells."""
        part, share = self.taking_part, self.stretch.share
        if part.sum() <= n_cells:
            return None
        fixed, totals = np.full(len(part), CONTROL), np.zeros(n_cells)
        for geo in sorted(np.flatnonzero(self.must_treat), key=lambda geo: -share[geo]):
            fixed[geo] = totals.argmin()
            totals[fixed[geo]] += share[geo]
        room = Room(fixed[part], ~self.never_treat[part], n_cells, self.max_share / share[part].sum())
        outcome, rng = self.stretch.outcome[:, part], np.random.default_rng(self.seed)
        fixed[part] = choose_geos(outcome, self.periods, self.panel.period_days, room, rng)
        cells = [fixed == cell for cell in range(n_cells)]
        return cells if all(cell.any() for cell in cells) and (fixed[part] == CONTROL).any() else None

    def groups(self, cells: list[BoolArray], cooldown: int) -> list[Group]:
        """Each cell measured on the periods that did not choose it, as far as those hold a whole test."""
        outcome, n_test = self.stretch.outcome, self.periods + cooldown
        require_past(len(outcome), n_test, self.panel, times=2)
        controls = outcome[:, self.taking_part & ~np.any(cells, axis=0)]
        first, groups = min(self.n_choosing, len(outcome) - n_test), []
        for geos in cells:
            precision = measure(outcome[:, geos], controls, n_test, self.panel.period_days, first=first)
            require_evidence(precision.spread.freedom, controls.shape[1])
            groups.append(Group(geos, self.stretch.share[geos].sum() * self._national(n_test), precision))
        return groups

    def spend_shares(self, channel: str | None) -> FloatArray:
        """Each geo's share of a channel's spend: as in the panel, or else its share of the outcome."""
        usual = self.usual_spend(channel)
        return self.stretch.share if usual is None else usual / usual.sum()

    def usual_spend(self, channel: str | None) -> FloatArray | None:
        """What each geo would spend on a channel over the test, at its recent level, if the panel says."""
        if not channel or not (column := find_channel(channel, self.panel.spend)):
            return None
        usual = recent_size(self.panel.spend[column][: self.start], self.panel.period_days) * self.periods
        return usual if usual.any() else None

    def _national(self, n_test: int) -> float:
        """The outcome expected in all geos: the recent level, times last year's season."""
        total, days = self.stretch.outcome.sum(axis=1), self.panel.period_days
        year = round(YEAR / days / 7) * 7 if days == 1 else round(YEAR / days)
        level, then = float(recent_size(total, days)), self.start - self.stretch.first - year
        if len(total) < 1.1 * year or then + n_test > len(total) or not recent_size(total[:-year], days) > 0:
            return level * n_test
        season = total[then : then + n_test].mean() / recent_size(total[:-year], days)
        return level * n_test * float(np.clip(season, 0.2, 5))

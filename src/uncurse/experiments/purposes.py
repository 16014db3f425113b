"""What each cell is for, and the money in it: as asked, as a plan needs, or as a model advises."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.errors import InputError
from uncurse.experiments.changes import default_multiples
from uncurse.experiments.layout import Ground, Group
from uncurse.experiments.options import DesignOptions
from uncurse.experiments.results import TODAY

if TYPE_CHECKING:
    from uncurse.experiments.worth import Appraiser, Trial
    from uncurse.formats.saved_plans import SavedPlan

_MOST_CELLS = 5


@dataclass(frozen=True, eq=False)
class Change:
    """A channel's spend over the test in every geo: as usual, and the change. Either may be unknown."""

    channel: str | None
    usual: FloatArray | None
    change: FloatArray | None


@dataclass(frozen=True, eq=False)
class Purpose:
    channel: str | None
    group: Group
    changes: Sequence[Change]
    cost: float | None = None
    value: float | None = None
    promised_lift: float | None = None


def room_for(ground: Ground, n_cells: int) -> list[BoolArray]:
    if (cells := ground.cells(n_cells)) is None:
        raise InputError(
            f"There is no room for {n_cells} treated cell{'s' * (n_cells > 1)} and a control within "
            f"--max-share {ground.max_share:g}. Raise it, allow more geos, or test fewer channels."
        )
    return cells


def as_asked(
    ground: Ground, channels: Sequence[str | None], groups: Sequence[Group], given: DesignOptions
) -> list[Purpose]:
    """Without a model: a share of the panel's own spend, or else the money that makes a return detectable."""
    usuals = [ground.usual_spend(channel) for channel in channels]
    totals = np.array(
        [0.0 if usual is None else usual[g.geos].sum() for usual, g in zip(usuals, groups, strict=True)]
    )
    roas = given.roas or (1.0 if ground.panel.is_money else None)
    needed = np.array([group.precision.detectable(given.level) * group.expected for group in groups])
    if totals.all():
        spends = (default_multiples(totals, given.kind) - 1) * totals
        if given.roas:
            spends *= (needed / given.roas / np.abs(spends)).max()
    elif roas or given.spend:
        spends = needed / (roas or 1.0) * (-1 if given.kind == "go-dark" else 1)
    else:
        return [
            Purpose(name, g, [Change(name, None, None)]) for name, g in zip(channels, groups, strict=True)
        ]
    if given.spend:
        spends *= abs(given.spend) / np.abs(spends).sum()
    room = [total / -spend for total, spend in zip(totals, spends, strict=True) if spend < 0 < total]
    spends *= min(1.0, given.cost_cap / np.abs(spends).sum(), *room)
    purposes = []
    for channel, group, usual, total, spend in zip(channels, groups, usuals, totals, spends, strict=True):
        split = (ground.spend_shares(channel) if total else ground.stretch.share) * group.geos
        purposes.append(
            Purpose(channel, group, [Change(channel, usual, spend * split / split.sum())], abs(spend))
        )
    return purposes


def kept_on_today(ground: Ground, plan: "SavedPlan", group: Group, coverage: float) -> Purpose:
    """The cell that stays on today's plan while all other geos take up the new one."""
    part = coverage * ground.periods * ground.panel.period_days / plan.days
    today, changes = plan.totals("current_spend"), []
    for channel, planned in plan.totals("spend").items():
        split = part * ground.spend_shares(channel)
        changes.append(Change(channel, planned * split, (today[channel] - planned) * split * group.geos))
    forgone = plan.expected_uplift.mean * part * float(ground.stretch.share[group.geos].sum())
    return Purpose(TODAY, group, changes, cost=max(forgone, 0.0), promised_lift=-forgone)


@dataclass(frozen=True, eq=False)
class Adviser:
    """Chooses a test by a model. `n_kept` cells, which come last, are set aside for another purpose."""

    ground: Ground
    appraiser: "Appraiser"
    given: DesignOptions
    coverage: float
    n_kept: int

    def advise(self, asked: Sequence[int]) -> tuple[list[Purpose], list[Group], int]:
        """The test of the `asked` channels, or of the best ones; the groups set aside; and the cooldown."""
        if asked:
            return self._purposes(*self._appraised(asked, room_for(self.ground, len(asked) + self.n_kept)))
        cells = room_for(self.ground, 1 + self.n_kept)
        singles = [
            self._appraised([channel], cells) for channel in np.flatnonzero(self.appraiser.usual).tolist()
        ]
        if not singles:
            raise InputError("No channel has any spend in the test's periods. Choose others with --start.")
        singles.sort(key=lambda each: -each[0].net)
        best, leading = singles[0], [trial.channels[0] for trial, *_ in singles[:_MOST_CELLS]]
        for n_cells in range(2, len(leading) + 1):
            if (more := self.ground.cells(n_cells + self.n_kept)) is None:
                break
            several = [
                self._appraised(channels, more)
                for channels in combinations(leading[: max(n_cells, 3)], n_cells)
            ]
            best = max(best, *several, key=lambda each: each[0].net)
            if len(best[0].channels) < n_cells - 1:
                break
        return self._purposes(*best)

    def _appraised(self, channels: Sequence[int], cells: list[BoolArray]) -> tuple["Trial", list[Group], int]:
        ground, cooldown, days = self.ground, self.given.cooldown, self.ground.panel.period_days
        if cooldown is None:
            wanted = math.ceil(self.appraiser.cooldown_days(channels, ground.periods * days) / days - 0.05)
            cooldown = max(min(wanted, ground.stretch.n_past // 2 - ground.periods), 0)
        groups = ground.groups(cells, cooldown)
        shares, errors = self._shares(channels, groups), np.array([g.error for g in groups[: len(channels)]])
        return (
            self.appraiser.best(channels, shares, errors, self.given.kind, self.given.cost_cap),
            groups,
            cooldown,
        )

    def _shares(self, channels: Sequence[int], groups: Sequence[Group]) -> FloatArray:
        splits = [self.ground.spend_shares(self.appraiser.channels[channel]) for channel in channels]
        shares = [split[group.geos].sum() for split, group in zip(splits, groups, strict=False)]
        return self.coverage * np.maximum(shares, 1e-12)

    def _purposes(
        self, trial: "Trial", groups: list[Group], cooldown: int
    ) -> tuple[list[Purpose], list[Group], int]:
        """The test's value is shared among its cells in proportion to what each would be worth alone."""
        shares, purposes = self._shares(trial.channels, groups), []
        alone = [
            self.appraiser.trial(
                [channel], trial.multiples[[at]], shares[[at]], np.array([groups[at].error])
            ).value
            for at, channel in enumerate(trial.channels)
        ]
        values = trial.value * (np.array(alone) + 1e-12) / (np.array(alone) + 1e-12).sum()
        for at, channel in enumerate(trial.channels):
            name = self.appraiser.channels[channel]
            usual = self.coverage * self.appraiser.usual[channel] * self.ground.spend_shares(name)
            change = Change(name, usual, (trial.multiples[at] - 1) * usual * groups[at].geos)
            purposes.append(Purpose(name, groups[at], [change], trial.costs[at], values[at], trial.lifts[at]))
        return purposes, groups[len(purposes) :], cooldown

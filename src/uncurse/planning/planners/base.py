"""Choosing plans on a subset of the draws. Every way of valuing a plan goes through this interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray
from uncurse.inference.folds import Folds
from uncurse.planning.planners.objective import Objective
from uncurse.planning.planners.tabulation import Tabulation, Tabulations
from uncurse.response.by_period import PeriodSurface
from uncurse.response.surface import Surface
from uncurse.solver.local import LocalModel
from uncurse.solver.region import Region

NEGLIGIBLE = 1e-9  # today's plan is kept unless another beats it by this share of the response


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """What is maximized.

    Attributes
    ----------
    today
        Today's plan, if it is known and lies on this surface.
    today_total
        Each draw's total under today's plan; zeros if there is none.
    price
        Outcome that each unit of spend must return; it is charged against the total.
    tabulations
        Shared with every task that is made from this one.
    """

    surface: Surface
    objective: Objective
    folds: Folds
    today: FloatArray | None
    today_total: FloatArray
    time_limit: float
    price: float = 0.0
    tabulations: Tabulations = field(default_factory=Tabulations)

    def net(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        """What the objective is a statistic of, for each draw, and its slopes (draw, arm)."""
        totals, slopes = self.surface.total(spend, draws)
        if self.price:
            totals, slopes = totals - self.price * spend.sum(axis=-1), slopes - self.price
        return (totals - self.today_total[draws] if self.objective.of_uplift else totals), slopes

    def mean_of(self, draws: IntArray, weights: FloatArray) -> tuple["Task", IntArray, FloatArray]:
        """A task, draws and weights that give the same weighted mean, from as few draws as will do."""
        draws, weights = draws[weights > 0], weights[weights > 0]
        mean = self.surface.mean_of(draws, weights) if isinstance(self.surface, PeriodSurface) else None
        if mean is None:
            return self, draws, weights
        today_total = np.full(mean.n_draws, weights @ self.today_total[draws])
        task = replace(self, surface=mean, today_total=today_total)
        return task, np.arange(mean.n_draws), np.full(mean.n_draws, 1 / mean.n_draws)

    def keeps_today(self, region: Region) -> bool:
        return self.today is not None and region.allows(self.today)


@dataclass(frozen=True, eq=False, repr=False)
class Optimum:
    """A plan, the objective's local model there, and the proven relative gap, if any."""

    model: LocalModel
    gap: float | None
    smoothed: tuple[int, ...] = ()  # arms whose mean curve was smoothed first

    @property
    def spend(self) -> FloatArray:
        return self.model.spend[0]


class Planner(ABC):
    """Solves a task over any region inside the bounds that it was built for."""

    task: Task
    tabulation: Tabulation | None = None  # where the surface is a sum of curves

    @abstractmethod
    def best(self, region: Region, start: FloatArray, sample: BoolArray, *, prove: bool = True) -> Optimum:
        """The best plan on one set of folds, to full precision. `start` is an allowed plan."""

    def near_best(self, region: Region, start: FloatArray, sample: BoolArray) -> LocalModel:
        """As `best`, but unproven, and only precise enough to value."""
        return self.several(region, start, sample[None])[0]

    @abstractmethod
    def several(self, region: Region, start: FloatArray, samples: BoolArray) -> list[LocalModel]:
        """The best plan on each set of folds (sample, fold), in batches. `start` is near those plans."""

    @abstractmethod
    def per_draw(
        self, region: Region, start: FloatArray, draws: IntArray
    ) -> tuple[FloatArray, FloatArray, bool]:
        """Each given draw's own best plan (draw, arm), its total there, and whether all are proven."""


def relative_gap(bound: float, value: float, size: float) -> float:
    return max(bound - value, 0.0) / abs(size) if size else float(np.clip(bound - value, 0.0, 1.0))

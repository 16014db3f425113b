"""Limits and a range, as the solver's region."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.planning.rules.limits import Limit
from uncurse.planning.rules.ranges import Range
from uncurse.response.arms import Arms
from uncurse.solver.feasibility import extreme_plan
from uncurse.solver.region import Region


@dataclass(frozen=True, eq=False, repr=False)
class Constraints:
    """Everything that restricts a plan, apart from its budget.

    Attributes
    ----------
    shares_of_spend
        Whether shares are of what is spent, as where the budget is an outcome, and not of the budget.
    caps_raises
        Whether a cap on money moved falls on what arms gain. It always does under a smaller budget.
    """

    arms: Arms
    limits: tuple[Limit, ...]
    range: Range
    shares_of_spend: bool = False
    caps_raises: bool = False

    def openings(self, budget: float) -> Iterator[tuple["Constraints", Region, FloatArray]]:
        """The parts of what is allowed that hold a plan, each with the plan in it that spends the most.

        Money moved is the lesser of what arms lose and what they gain, so a cap on it has two parts.
        """
        region = self.region(budget)
        both = region.pivot is not None and not region.caps_raises
        for part in (self, replace(self, caps_raises=True))[: 1 + both]:
            region = region if part is self else part.region(budget)
            if (plan := extreme_plan(region)) is not None:
                yield part, region, plan

    def region(self, budget: float) -> Region:
        arms, floor = self.arms, self.range.floor
        box, rows = self._bounds(budget)
        matrix = np.array([np.frombuffer(weights) for weights in rows]).reshape(len(rows), len(arms))
        row_lower, row_upper, row_least = np.array(list(rows.values())).reshape(len(rows), 3).T
        row_lower = np.maximum(row_lower, np.where(row_least > 0, 0.0, -np.inf))
        # The solver needs finite bounds, so each arm gets one a little above what the budget allows.
        room = 1.001 * budget or 1e-3 * float((arms.most if arms.usual is None else arms.usual).sum())
        upper = np.minimum(box[1], np.maximum(room, box[0]))
        lower = np.maximum(box[0], np.minimum(floor * min(1.0, room / (floor.sum() * 1e3 or 1.0)), upper))
        region = Region(lower, upper, box[2], budget, matrix, row_lower, row_upper, row_least).settled()
        max_moved = min((limit.amount for limit in self.limits if limit.side == "moved"), default=None)
        if arms.current is None or max_moved is None:
            return region
        raises = self.caps_raises or budget < arms.current.sum() * (1 - 1e-12)
        return replace(region, pivot=arms.current, max_moved=max_moved, caps_raises=bool(raises))

    def _bounds(self, budget: float) -> tuple[FloatArray, dict[bytes, FloatArray]]:
        """The lower bound, upper bound and on-minimum of each arm (3, arm), and of each weighted sum."""
        arms, bounds = self.arms, self.range
        box = np.array([arms.least, np.minimum(arms.most, bounds.ceiling), np.zeros(len(arms))])
        rows: dict[bytes, FloatArray] = defaultdict(lambda: np.array([-np.inf, np.inf, 0.0]))
        if arms.periods:
            for weights, low, high in zip(bounds.on.members, bounds.lower, bounds.upper, strict=True):
                rows[weights.tobytes()][:2] = low or -np.inf, high
        else:
            box[0], box[1] = np.maximum(box[0], bounds.lower), np.minimum(box[1], bounds.upper)
        for limit in self.limits:
            if limit.side == "moved":
                continue
            if limit.is_share and self.shares_of_spend:
                _tighten(rows[(limit.weights - limit.amount).tobytes()], limit.side, 0.0)
            elif limit.only_arm is not None:
                _tighten(box[:, limit.only_arm], limit.side, limit.money(budget))
            elif limit.side == "max" and not limit.amount and limit.weights.min() >= 0:
                box[1, limit.weights > 0] = 0.0
            else:
                _tighten(rows[limit.weights.tobytes()], limit.side, limit.money(budget))
        return box, rows

    def changed(self, limit: Limit, by: float, budget: float) -> "Constraints":
        """These constraints with more money, or less, in one limit."""
        moved = replace(limit, amount=limit.amount + (by / (budget or 1.0) if limit.is_share else by))
        return replace(self, limits=tuple(moved if other is limit else other for other in self.limits))


def _tighten(bounds: FloatArray, side: str, amount: float) -> None:
    if side in ("min", "fixed"):
        bounds[0] = max(bounds[0], amount)
    if side in ("max", "fixed"):
        bounds[1] = min(bounds[1], amount)
    if side == "on":
        bounds[2] = max(bounds[2], amount)

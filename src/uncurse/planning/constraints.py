"""Limits and a range, as the solver's region."""

from dataclasses import dataclass, replace

import numpy as np

from uncurse.planning.limits import Limit
from uncurse.planning.ranges import Range
from uncurse.response.arms import Arms
from uncurse.solver.region import Region


@dataclass(frozen=True, eq=False, repr=False)
class Constraints:
    """Everything that restricts a plan, apart from its budget."""

    arms: Arms
    limits: tuple[Limit, ...]
    range: Range

    def region(self, budget: float, *, shares_of_spend: bool = False) -> Region:
        """The allowed plans. Shares are of `budget`, or of whatever is spent if `shares_of_spend`."""
        arms, n = self.arms, len(self.arms)
        # Each entry is a lower bound, an upper bound and an on-minimum.
        box = np.array([arms.least, np.minimum(arms.most, self.range.ceiling), np.zeros(n)])
        rows: dict[bytes, list[float]] = {}
        if self.range.members is None:
            box[0], box[1] = np.maximum(box[0], self.range.lower), np.minimum(box[1], self.range.upper)
        else:
            for weights, low, high in zip(
                self.range.members, self.range.lower, self.range.upper, strict=True
            ):
                rows[weights.tobytes()] = [low or -np.inf, high, 0.0]
        max_cut = np.inf
        for limit in self.limits:
            if limit.side == "moved":
                max_cut = min(max_cut, limit.amount - limit.level(np.full(n, np.inf), arms, budget))
            elif limit.is_share and shares_of_spend:
                _tighten(
                    rows.setdefault((limit.weights - limit.amount).tobytes(), [-np.inf, np.inf, 0.0]),
                    limit.side,
                    0.0,
                )
            elif limit.only_arm is not None:
                _tighten(box[:, limit.only_arm], limit.side, limit.money(budget))
            elif limit.side == "max" and not limit.amount and limit.weights.min() >= 0:
                box[1, limit.weights > 0] = 0.0
            else:
                _tighten(
                    rows.setdefault(limit.weights.tobytes(), [-np.inf, np.inf, 0.0]),
                    limit.side,
                    limit.money(budget),
                )
        matrix = np.array([np.frombuffer(weights) for weights in rows]).reshape(len(rows), n)
        row_lower, row_upper, row_least = np.array(list(rows.values())).reshape(len(rows), 3).T
        row_lower = np.maximum(row_lower, np.where(row_least > 0, 0.0, -np.inf))
        # The solver needs finite bounds, so each arm gets one a little above what the budget allows.
        upper = np.minimum(box[1], np.maximum(1.001 * budget, box[0]))
        pivot = arms.current if np.isfinite(max_cut) else None
        return Region(
            box[0], upper, box[2], budget, matrix, row_lower, row_upper, row_least, pivot, max_cut
        ).settled()

    def changed(self, limit: Limit, by: float, budget: float) -> "Constraints":
        """These constraints with more money, or less, in one limit."""
        moved = replace(limit, amount=limit.money(budget) + by, is_share=False)
        return replace(self, limits=tuple(moved if other is limit else other for other in self.limits))


def _tighten(bounds: "list[float] | np.ndarray", side: str, amount: float) -> None:
    if side in ("min", "fixed"):
        bounds[0] = max(bounds[0], amount)
    if side in ("max", "fixed"):
        bounds[1] = min(bounds[1], amount)
    if side == "on":
        bounds[2] = max(bounds[2], amount)

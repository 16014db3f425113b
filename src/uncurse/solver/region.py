"""The plans that the rules allow."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uncurse.arrays import FloatArray, IntArray

Indices = NDArray[np.uint32]  # unsigned, so that kernels need not allow for counting from the end


class Rows(NamedTuple):
    """Constraints as equations for the kernels: `sum(weight * column) = target` in each row.

    The variables are the arms, then one slack per row. A column is a variable clipped to
    `floor .. ceiling`. Most variables are one column; under a cap on money moved, an arm is two, one
    on each side of its pivot, and only one of them enters that cap's row.
    """

    variable: IntArray
    floor: FloatArray
    ceiling: FloatArray
    start: Indices  # where each column's entries begin in `row` and `weight`
    row: Indices
    weight: FloatArray
    target: FloatArray
    size: FloatArray  # the magnitude of each row's terms, which tolerances refer to


@dataclass(frozen=True, eq=False, repr=False)
class Region:
    """Bounds on arms and on weighted sums of them, and a budget that need not be spent in full.

    Attributes
    ----------
    lower, upper
        Finite bounds, shape (arm,).
    least, row_least
        Where positive, the arm or the sum must be zero or at least this much.
    matrix, row_lower, row_upper
        Weights of shape (row, arm), and bounds on each sum, which may be infinite.
    pivot, max_moved, caps_raises
        Arms may fall below their pivots, or if `caps_raises` rise above them, by `max_moved` in total.
    """

    lower: FloatArray
    upper: FloatArray
    least: FloatArray
    budget: float
    matrix: FloatArray
    row_lower: FloatArray = field(default_factory=lambda: np.empty(0))
    row_upper: FloatArray = field(default_factory=lambda: np.empty(0))
    row_least: FloatArray = field(default_factory=lambda: np.empty(0))
    pivot: FloatArray | None = None
    max_moved: float = np.inf
    caps_raises: bool = False

    @classmethod
    def box(cls, lower: FloatArray, upper: FloatArray, budget: float) -> "Region":
        return cls(lower, upper, np.zeros(len(lower)), budget, np.empty((0, len(lower))))

    @property
    def is_box(self) -> bool:
        """Whether only the budget ties the arms together."""
        return not len(self.matrix) and self.pivot is None

    @property
    def has_switches(self) -> bool:
        """Whether anything must be off or at least a minimum, which makes the region non-convex."""
        return bool((self.least > self.lower).any() or (self.row_least > np.maximum(self.row_lower, 0)).any())

    @cached_property
    def money(self) -> float:
        """The size of a plan, which tolerances on spend refer to."""
        return float(min(self.budget or np.inf, np.abs(self.upper).sum())) or 1.0

    def moved(self, spend: FloatArray) -> float:
        if self.pivot is None:
            return 0.0
        return float(np.maximum(spend - self.pivot if self.caps_raises else self.pivot - spend, 0).sum())

    def allows(self, spend: FloatArray) -> bool:
        tolerance = 1e-9 * self.money
        levels = np.concatenate([spend, self.matrix @ spend])
        lower, upper, least = self.stacked()
        return bool(
            ((levels >= lower - tolerance) & (levels <= upper + tolerance)).all()
            and ((levels <= tolerance) | (levels >= least - tolerance)).all()
            and spend.sum() <= self.budget + tolerance
            and self.moved(spend) <= self.max_moved + tolerance
        )

    def stacked(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Lower bound, upper bound and on-minimum of each arm, then of each row."""
        return (
            np.concatenate([self.lower, self.row_lower]),
            np.concatenate([self.upper, self.row_upper]),
            np.concatenate([self.least, self.row_least]),
        )

    def bounded(self, lower: FloatArray, upper: FloatArray) -> "Region":
        """This region with other `stacked` bounds."""
        n = len(self.lower)
        return replace(self, lower=lower[:n], upper=upper[:n], row_lower=lower[n:], row_upper=upper[n:])

    def settled(self) -> "Region":
        """This region with each switch that its bounds decide written into them."""
        lower, upper, least = self.stacked()
        lower = np.where((least > 0) & (lower > 0), np.maximum(lower, least), lower)
        upper = np.where(upper < least, np.minimum(upper, 0.0), upper)
        # Bounds that cross only by rounding, as a share and an amount can, are taken to meet.
        return self.bounded(
            np.where((lower > upper) & (lower <= upper + 1e-12 * np.abs(upper)), upper, lower), upper
        )

    def switched_as(self, spend: FloatArray) -> "Region":
        """The convex part of this region in which the same things are on as in `spend`."""
        if not self.has_switches:
            return self
        lower, upper, least = self.stacked()
        on = np.concatenate([spend, self.matrix @ spend]) > least / 2
        switch = least > 0
        lower, upper = (
            np.where(switch & on, np.maximum(lower, least), lower),
            np.where(switch & ~on, 0.0, upper),
        )
        return self.bounded(lower, upper).unswitched()

    def unswitched(self) -> "Region":
        """This region without its on-minimums."""
        return replace(self, least=np.zeros_like(self.least), row_least=np.zeros_like(self.row_least))

    def extended(
        self, lower: FloatArray, upper: FloatArray, rows: FloatArray, at_most: FloatArray
    ) -> "Region":
        """This region with more variables, which the budget does not count, and `rows` put first."""
        zeros = np.zeros(len(lower))
        own = np.vstack([self.matrix, np.ones(len(self.lower))])
        return Region(
            np.append(self.lower, lower),
            np.append(self.upper, upper),
            np.append(self.least, zeros),
            np.inf,
            np.vstack([rows, np.hstack([own, np.zeros((len(own), len(lower)))])]),
            np.concatenate([np.full(len(rows), -np.inf), self.row_lower, [-np.inf]]),
            np.concatenate([at_most, self.row_upper, [self.budget]]),
            np.concatenate([np.zeros(len(rows)), self.row_least, [0.0]]),
            None if self.pivot is None else np.append(self.pivot, zeros - np.inf),
            self.max_moved,
            self.caps_raises,
        )

    @property
    def n_prices(self) -> int:
        return max(self.standard_form[0].shape[1] - len(self.lower), 1)

    @cached_property
    def standard_form(self) -> tuple[FloatArray, Rows | None]:
        """The variables' lower bounds, upper bounds and on-minimums, shape (3, variable), and the rows.

        Rows come in the order: `matrix`, the budget, the cap on moves. A box has none.
        """
        if self.is_box:
            return np.array([self.lower, self.upper, self.least]), None
        n = len(self.lower)
        matrix = np.vstack([self.matrix, np.ones(n)]) if np.isfinite(self.budget) else self.matrix
        extra = len(matrix) - len(self.matrix)
        size = np.abs(matrix) @ np.maximum(np.abs(self.lower), np.abs(self.upper))
        slacks = np.array(
            [
                np.maximum(np.append(self.row_lower, [-np.inf] * extra), -2 * size),
                np.minimum(np.append(self.row_upper, [self.budget] * extra), 2 * size),
                np.append(self.row_least, [0.0] * extra),
            ]
        )
        variable, floor, ceiling = np.arange(n), np.full(n, -np.inf), np.full(n, np.inf)
        target = np.zeros(len(matrix))
        if self.pivot is not None:
            split = np.flatnonzero(self.pivot > self.lower)
            pivot = self.pivot[split]
            ceiling[split] = pivot
            cuts = np.zeros(n + len(split))
            cuts[split] = -1.0
            target = np.append(matrix[:, split] @ pivot, -pivot.sum())
            counted = np.flatnonzero(np.isfinite(self.pivot))
            if self.caps_raises:  # what arms gain is what they lose, plus the change in their total
                cuts[counted] += 1.0
                cuts[n:] = 1.0
                target[-1] += pivot.sum() + self.pivot[counted].sum()
            matrix = np.vstack([np.hstack([matrix, matrix[:, split]]), cuts])
            variable, floor = np.append(variable, split), np.append(floor, pivot)
            ceiling = np.append(ceiling, np.full(len(split), np.inf))
            size = np.append(size, np.maximum(self.pivot, self.upper)[counted].sum())
            slacks = np.column_stack([slacks, [-size[-1], min(self.max_moved, 2 * size[-1]), 0.0]])
        m = len(matrix)
        columns = np.vstack([matrix.T, -np.eye(m)])
        column, row = np.nonzero(columns)
        rows = Rows(
            np.append(variable, n + np.arange(m)),
            np.append(floor, np.full(m, -np.inf)),
            np.append(ceiling, np.full(m, np.inf)),
            np.searchsorted(column, np.arange(len(columns) + 1)).astype(np.uint32),
            row.astype(np.uint32),
            columns[column, row],
            target,
            np.where(size > 0, size, self.money),
        )
        return np.hstack([[self.lower, self.upper, self.least], slacks]), rows

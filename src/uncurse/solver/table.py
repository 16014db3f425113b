"""Curves as the solver takes them."""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray
from uncurse.numerics.compiling import kernel
from uncurse.numerics.spline import between


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Curves given by value and slope at knots, and read between them by `numerics.spline`.

    Attributes
    ----------
    knots
        Increasing spends that cover each arm's bounds, shape (problem or 1, arm, knot). A repeated
        knot is padding.
    value, slope
        Shape (problem, arm, knot).
    """

    knots: FloatArray
    value: FloatArray
    slope: FloatArray

    def __getitem__(self, problems: slice | IntArray) -> "Table":
        return Table(
            self.knots[problems] if len(self.knots) > 1 else self.knots,
            self.value[problems],
            self.slope[problems],
        )

    def less(self, price: float) -> "Table":
        """The curves net of a price on spend."""
        return Table(self.knots, self.value - price * self.knots, self.slope - price)

    @property
    def typical_slope(self) -> float:
        spans = np.abs(self.knots[0]).max(axis=1).sum()
        return float(np.abs(self.value[:8]).max(axis=(0, 2)).sum() / (spans or 1.0)) or 1.0

    def concave_arms(self) -> BoolArray:
        """Which arms are concave in every problem, up to rounding."""
        width = np.diff(self.knots)
        rise, slack = np.diff(self.value), 1e-12 * np.abs(self.value).max(axis=2, keepdims=True)
        bent = (self.slope[..., :-1] * width >= rise - slack) & (rise >= self.slope[..., 1:] * width - slack)
        return bent.all(axis=(0, 2))

    def read(self, spend: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Value and slope (problem, arm, point) at spends (problem or 1, arm, point) inside the knots."""
        value, slope = np.empty((2, len(self.value), *spend.shape[1:]))
        _read(
            *(np.require(part, float, "CW") for part in (self.knots, self.value, self.slope, spend)),
            value,
            slope,
        )
        return value, slope


@kernel
def _read(
    knots: FloatArray,
    values: FloatArray,
    slopes: FloatArray,
    spend: FloatArray,
    value: FloatArray,
    slope: FloatArray,
) -> None:
    for problem in range(len(values)):
        for arm in range(values.shape[1]):
            x, y, rate = knots[min(problem, len(knots) - 1), arm], values[problem, arm], slopes[problem, arm]
            k = 0
            for point in range(spend.shape[2]):
                at = spend[min(problem, len(spend) - 1), arm, point]
                k = k if x[k] <= at else 0
                while k + 1 < len(x) and x[k + 1] <= at:
                    k += 1
                gain, here = 0.0, rate[k]
                if k + 1 < len(x) and at > x[k]:
                    gain, here = between(at - x[k], x[k + 1] - x[k], y[k + 1] - y[k], rate[k], rate[k + 1])
                value[problem, arm, point], slope[problem, arm, point] = y[k] + gain, here

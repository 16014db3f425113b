"""Curves as the solver takes them."""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray
from uncurse.numerics import spline


@dataclass(frozen=True, eq=False, repr=False)
class SplineTable:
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

    def less(self, price: float) -> "SplineTable":
        """The curves net of a price on spend."""
        return SplineTable(self.knots, self.value - price * self.knots, self.slope - price)

    @property
    def typical_slope(self) -> float:
        spans = np.abs(self.knots[0]).max(axis=1).sum()
        return float(np.abs(self.value[:8]).max(axis=(0, 2)).sum() / (spans or 1.0)) or 1.0

    def concave_arms(self) -> BoolArray:
        """Which arms are concave in every problem, up to rounding."""
        width = np.diff(self.knots)
        rise, tolerance = np.diff(self.value), 1e-12 * np.abs(self.value).max(axis=2, keepdims=True)
        bent = (self.slope[..., :-1] * width >= rise - tolerance) & (
            rise >= self.slope[..., 1:] * width - tolerance
        )
        return bent.all(axis=(0, 2))

    def read(self, spend: FloatArray, problems: IntArray | None = None) -> tuple[FloatArray, FloatArray]:
        """Value and slope (problem, arm, point) at spends (problem or 1, arm, point) inside the knots."""
        rows = np.arange(len(self.value)) if problems is None else problems
        return spline.read(self.knots, self.value, self.slope, spend, rows)

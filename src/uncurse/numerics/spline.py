"""The one interpolant: Schumaker's (1983) quadratic spline.

Between two knots, the slope runs in a straight line to one bend and on to the next knot. The bend is
placed so that slopes are continuous and concave or convex data stay so.
"""

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import borrowing_kernel, inlined


@inlined
def bend(secant: float, first: float, last: float) -> tuple[float, float]:
    """Where an interval bends, as a share of its width, and the slope there.

    `first` and `last` are the slopes at its ends and `secant` is its average slope.
    """
    above, below = first - secant, secant - last
    total = abs(above) + abs(below)
    share = abs(below) / total if total > 0.0 else 0.5
    if above * below >= 0.0:
        return share, secant
    return share, secant - share * above + (1.0 - share) * below


@inlined
def _between(offset: float, width: float, rise: float, first: float, last: float) -> tuple[float, float]:
    """The gain over the left knot, and the slope, at an `offset` strictly inside an interval."""
    share, middle = bend(rise / width, first, last)
    if offset < share * width:
        slope = first + (middle - first) * offset / (share * width)
        return 0.5 * offset * (first + slope), slope
    left = width - offset
    slope = last + (middle - last) * left / max((1.0 - share) * width, 1e-300)
    return rise - 0.5 * left * (last + slope), slope


def read(
    knots: FloatArray, values: FloatArray, slopes: FloatArray, spend: FloatArray, rows: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Value and slope, each (row, arm, point), of the splines in the given rows of a table.

    `values` and `slopes` are (row, arm, knot). `knots`, and `spend` (row, arm, point), may have one row
    for all. A repeated knot is padding, and outside its knots a spline goes on in a straight line.
    """
    value, slope = np.empty((2, len(rows), *spend.shape[1:]))
    knots, values, slopes, spend = (
        np.require(part, float, ["C", "W"]) for part in (knots, values, slopes, spend)
    )
    _read(knots, values, slopes, spend, rows, value, slope, np.empty(spend.shape[1:], np.int64))
    return value, slope


@borrowing_kernel
def _read(
    knots: FloatArray,
    values: FloatArray,
    slopes: FloatArray,
    spend: FloatArray,
    rows: IntArray,
    value: FloatArray,
    slope: FloatArray,
    interval: IntArray,
) -> None:
    n_knots = knots.shape[2]
    for i, row in enumerate(rows):
        grid, plan = min(row, len(knots) - 1), min(i, len(spend) - 1)
        for arm in range(spend.shape[1]):
            for point in range(spend.shape[2]):
                at = spend[plan, arm, point]
                if plan == i or len(knots) > 1:
                    low, size = 0, n_knots
                    while size > 1:
                        half = size // 2
                        low, size = low + half * (knots[grid, arm, low + half] <= at), size - half
                    interval[arm, point] = low
                k = interval[arm, point]
                offset, here = at - knots[grid, arm, k], slopes[row, arm, k]
                gain = offset * here
                if offset > 0.0 and k + 1 < n_knots:
                    width, rise = (
                        knots[grid, arm, k + 1] - knots[grid, arm, k],
                        values[row, arm, k + 1] - values[row, arm, k],
                    )
                    gain, here = _between(offset, width, rise, here, slopes[row, arm, k + 1])
                value[i, arm, point], slope[i, arm, point] = values[row, arm, k] + gain, here

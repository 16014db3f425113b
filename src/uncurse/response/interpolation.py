"""Reading value and slope off sampled curves, keeping the samples' shape."""

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import helper, inlined, kernel
from uncurse.numerics.spline import between

_STRAIGHT = 1e-9  # secants this close, relatively, lie on one line


def stencils(grid: FloatArray, counts: IntArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """For each knot: up to four neighbours, 1 / their distances, and Lagrange weights at the knot.

    A slope is the limit of the secants to neighbouring knots, so it is found by interpolating them.
    Each array has shape (arm, point, 4); a missing neighbour has weight 0.
    """
    point, count = np.arange(grid.shape[1])[None, :, None], counts[:, None, None]
    start = np.clip(point - 2, 0, np.maximum(count - 5, 0))
    neighbours = start + np.arange(4)
    neighbours += neighbours >= point
    real = (neighbours < count) & (point < count)
    neighbours = np.where(real, neighbours, 0)
    distance = np.where(real, grid[np.arange(len(grid))[:, None, None], neighbours] - grid[:, :, None], 1.0)
    weights = real.astype(float)
    for j in range(4):
        for k in set(range(4)) - {j}:
            both = real[..., j] & real[..., k]
            gap = np.where(both, distance[..., k] - distance[..., j], 1.0)
            weights[..., j] *= np.where(both, distance[..., k] / gap, 1.0)
    return neighbours, 1 / distance, weights


@inlined
def _straight(secant: float, other: float) -> bool:
    return abs(secant - other) <= _STRAIGHT * abs(secant)


@inlined
def _end_slope(secant: float, inner: float, concave: bool) -> float:
    """The slope at an end of the grid, from the last secant and the slope at the next knot in."""
    if concave and secant > 0.0 and inner > 0.0:
        return min(secant * secant / inner, 4.0 * secant)  # exact for x / (x + k)
    slope = 2.0 * secant - inner
    return slope if slope * secant > 0.0 else 0.0


@helper
def _knot_slopes(
    y: FloatArray,
    x: FloatArray,
    n: int,
    stencil: tuple[IntArray, FloatArray, FloatArray],
    arm: int,
    start: int,
    stop: int,
    slopes: FloatArray,
) -> None:
    """Fill `slopes[start:stop]` for a curve of `n` knots."""
    neighbours, nearness, weights = stencil
    for i in range(max(min(start, n - 2), 1), min(max(stop, 2), n - 1)):
        left, right = (y[i] - y[i - 1]) / (x[i] - x[i - 1]), (y[i + 1] - y[i]) / (x[i + 1] - x[i])
        before = (y[i - 1] - y[i - 2]) / (x[i - 1] - x[i - 2]) if i > 1 else np.nan
        after = (y[i + 2] - y[i + 1]) / (x[i + 2] - x[i + 1]) if i < n - 2 else np.nan
        if _straight(right, after):
            slopes[i] = right
        elif _straight(left, before):
            slopes[i] = left
        elif left * right <= 0.0:
            slopes[i] = 0.0
        else:
            direct, reciprocal, rising = 0.0, 0.0, True
            for j in range(4):
                if weights[arm, i, j] != 0.0:
                    secant = (y[neighbours[arm, i, j]] - y[i]) * nearness[arm, i, j]
                    direct += weights[arm, i, j] * secant
                    reciprocal += weights[arm, i, j] / secant
                    rising &= secant > 0.0
            # Saturating curves are close to x / (x + k), whose reciprocal secants are a straight line.
            slope = 1.0 / reciprocal if rising and left > right else direct
            if not min(left, right) < slope < max(left, right):
                slope = 2.0 * left * right / (left + right)
            flatter, beyond = (left, before) if abs(left) < abs(right) else (right, after)
            # A flat stretch between two steep ones would dip if the slopes at its ends were larger.
            dips = beyond / flatter > 1.0 and abs(slope) > 2.0 * abs(flatter)
            slopes[i] = 2.0 * flatter if dips else slope
    if start == 0:
        secant = (y[1] - y[0]) / (x[1] - x[0])
        slopes[0] = _end_slope(secant, slopes[1], secant > slopes[1]) if n > 2 else secant
    if stop == n:
        secant = (y[n - 1] - y[n - 2]) / (x[n - 1] - x[n - 2])
        slopes[n - 1] = _end_slope(secant, slopes[n - 2], slopes[n - 2] > secant) if n > 2 else secant


@kernel
def interpolate(
    grid: FloatArray,
    counts: IntArray,
    stencil: tuple[IntArray, FloatArray, FloatArray],
    samples: FloatArray,
    spend: FloatArray,
    draws: IntArray,
    value: FloatArray,
    slope: FloatArray,
) -> None:
    """Fill `value` and `slope`, each (draw, arm, point), at spends that increase along the last axis.

    Outside its grid a curve continues in a straight line. A response at zero spend is left out.
    """
    slopes = np.empty(grid.shape[1])
    n_points = spend.shape[2]
    interval = np.empty(n_points, np.int64)
    for arm in range(grid.shape[0]):
        x, n = grid[arm], counts[arm]
        for d in range(len(draws)):
            plan = d if len(spend) > 1 else 0
            if plan == d:
                for p in range(n_points):
                    low, high = 0, n - 1
                    while high - low > 1:
                        middle = (low + high) // 2
                        low, high = (middle, high) if x[middle] <= spend[plan, arm, p] else (low, middle)
                    interval[p] = low
            y = samples[draws[d], arm]
            _knot_slopes(y, x, n, stencil, arm, interval[0], interval[n_points - 1] + 2, slopes)
            carried_in = y[0] if x[0] == 0.0 else 0.0
            for p in range(n_points):
                i = interval[p]
                offset, width = spend[plan, arm, p] - x[i], x[i + 1] - x[i]
                if offset <= 0.0:
                    gain, here = offset * slopes[i], slopes[i]
                else:
                    gain, here = between(offset, width, y[i + 1] - y[i], slopes[i], slopes[i + 1])
                    gain += here * max(offset - width, 0.0)
                value[d, arm, p] = (y[i] - carried_in) + gain
                slope[d, arm, p] = here

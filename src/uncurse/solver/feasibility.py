"""Whether any plan is allowed, and how much or little can be spent."""

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.solver.region import Region
from uncurse.solver.separable import maximize
from uncurse.solver.table import SplineTable


def extreme_plan(region: Region, sign: float = 1.0) -> FloatArray | None:
    """An allowed plan that spends the most (or, with `sign` -1, the least), or None if there is none."""
    lower, upper, _ = region.stacked()
    if (lower > upper).any() or region.lower.sum() > region.budget * (1 + 1e-10):
        return None
    if region.is_box and not region.has_switches:
        room = region.upper - region.lower
        share = np.clip((region.budget - region.lower.sum()) / (room.sum() or 1.0), 0, 1)
        return region.lower + room * share * (sign > 0)
    knots = np.column_stack([region.lower, region.upper])[None]
    found = maximize(
        SplineTable(knots, sign * knots, np.full_like(knots, sign)), region, region.lower, scale=1.0
    )
    if np.isfinite(found.value[0]) and region.allows(found.spend[0]):
        return found.spend[0]
    return _by_highs(region, sign)


def _by_highs(region: Region, sign: float) -> FloatArray | None:
    """A refusal must be certain, so it comes from a mixed-integer program.

    The variables are the arms, each arm's move from its pivot, and one 0-or-1 switch per on-minimum.
    """
    from scipy import optimize, sparse

    n, unit = len(region.lower), region.money / 1e4  # HiGHS's absolute tolerances become about 1e-10
    lower, upper, least = (bounds / unit for bounds in region.stacked())
    levels = sparse.vstack([sparse.eye_array(n), sparse.csr_array(region.matrix)], format="csr")
    switched = np.flatnonzero(least > 0)
    highest = (abs(levels) @ upper[:n])[switched]
    pivot = np.zeros(n) if region.pivot is None else region.pivot / unit
    ones, identity = sparse.csr_array(np.ones((1, n))), sparse.eye_array(n)
    side = -1.0 if region.caps_raises else 1.0
    blocks = [
        ([levels, None, None], lower, upper),
        ([ones, None, None], [-np.inf], [region.budget / unit]),
        ([side * identity, identity, None], side * pivot, np.full(n, np.inf)),
        ([None, ones, None], [0], [region.max_moved / unit]),
    ]
    for ends, (low, high) in ((least[switched], (0, np.inf)), (highest, (-np.inf, 0))):
        switches = sparse.csr_array(-np.diag(ends))
        blocks.append(([levels[switched], None, switches], np.full(len(ends), low), np.full(len(ends), high)))
    rows, lows, highs = zip(*blocks, strict=True)
    counts = [n, n, len(switched)]
    result = optimize.milp(
        np.repeat([-sign, 0, 0], counts),
        constraints=optimize.LinearConstraint(
            sparse.block_array(rows), np.concatenate(lows), np.concatenate(highs)
        ),
        integrality=np.repeat([0, 0, 1], counts),
        bounds=optimize.Bounds(0, np.repeat([np.inf, np.inf, 1], counts)),
    )
    return None if result.x is None else np.clip(result.x[:n] * unit, region.lower, region.upper)

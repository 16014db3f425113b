"""The global optimum of a sum of tabulated curves."""

from dataclasses import dataclass

import numba
import numpy as np

from uncurse.arrays import FloatArray
from uncurse.numerics.aside import compile_aside
from uncurse.parallel import in_order
from uncurse.solver.branching import search, workspace
from uncurse.solver.region import Region
from uncurse.solver.row_prices import FIRM
from uncurse.solver.table import SplineTable

_WEAK = 1e-4  # the first pull on curves that need none
_SECONDS_IN_A_RUN = 0.02  # problems are shared among the cores in runs of about this length


@dataclass(frozen=True, eq=False, repr=False)
class Solutions:
    """For each problem: the plan (arm,), its value, a proven bound on the best value, and the row prices.

    Rows are ordered as in `Region.standard_form`; a box has one price, the budget's.
    """

    spend: FloatArray
    value: FloatArray
    bound: FloatArray
    prices: FloatArray


def maximize(
    table: SplineTable,
    region: Region,
    start: FloatArray,
    *,
    tolerance: float = 1e-7,
    precision: float = 1e-11,
    seconds: float = 1.0,
    scale: float | None = None,
    prices: FloatArray | None = None,
    is_curved: bool = False,
) -> Solutions:
    """Solve each problem to a relative `tolerance`, giving up after about `seconds` in all.

    `start`, of shape (arm,) or (problem, arm), is an allowed plan. It comes back with a value of -inf
    where no other was found. `scale` is a typical slope, `precision` the share of it to which
    slopes must meet their prices under rows, and `prices` a first guess. Saying that the table
    `is_curved`, with no straight runs or convex stretches, saves steps where that is so.
    """
    limits, rows = region.standard_form
    n_problems, n_arms, _ = table.value.shape
    plans = np.zeros((n_problems, limits.shape[1]))
    plans[:, :n_arms] = start
    if rows is not None:
        plans[:, n_arms : n_arms + len(region.matrix)] = start @ region.matrix.T
        if np.isfinite(region.budget):
            plans[:, n_arms + len(region.matrix)] = start.sum(axis=-1)
    scale = scale or table.typical_slope
    duals = np.zeros((n_problems, region.n_prices))
    if region.is_box or np.isfinite(region.budget):
        duals[:, len(region.matrix)] = 0.5 * scale
    if prices is not None and prices.shape[1] == region.n_prices:
        duals[:] = prices
    results = np.empty((n_problems, 2))
    max_nodes = 1 + int(min(seconds / n_problems / seconds_per_node(region), 1e15))
    knots, value, slope = (
        np.require(part, float, ["C", "W"]) for part in (table.knots, table.value, table.slope)
    )
    strength = _WEAK if is_curved else FIRM
    settings = limits, rows, float(region.budget), scale, tolerance, precision, strength, max_nodes
    size = 1 + int(_SECONDS_IN_A_RUN / seconds_per_node(region))

    def solve(first: int) -> None:
        run = slice(first, first + size)
        own_knots = knots[run] if len(knots) > 1 else knots
        space = workspace(plans.shape[1], duals.shape[1], knots.shape[2])
        search(own_knots, value[run], slope[run], *settings, plans[run], duals[run], results[run], space)

    list(in_order(solve, range(0, n_problems, size), compiled=True))
    spend = plans[:, :n_arms]  # rounding, or a vertical start, can leave a trace in an arm that gets nothing
    spend = np.where(spend - region.lower <= 1e-13 * region.money, region.lower, spend)
    return Solutions(spend, results[:, 0], results[:, 1], duals)


def seconds_per_node(region: Region) -> float:
    """A rough cost, by which a time limit becomes a count, so that one input always gives one plan."""
    per_arm = 2e-7 if region.is_box else 5e-7 * (1 + len(region.matrix) / 10)
    return per_arm * (len(region.lower) + 10)


def _solve_a_box() -> None:
    """Run the solver as every plan without rules does."""
    knots = np.array([[[0.0, 1.0]]])
    maximize(
        SplineTable(knots, knots, np.ones_like(knots)), Region.box(np.zeros(1), np.ones(1), 1.0), np.zeros(1)
    )


compile_aside(search, _solve_a_box, lambda signature: numba.none in signature)

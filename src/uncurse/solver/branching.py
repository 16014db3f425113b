"""Branch and bound on concave envelopes (Udell and Boyd, sigmoidal programming).

The envelopes' optimum bounds the true one and is itself a plan. Only as many arms as there are rows
end up under a straight run of their envelope, so few branches close the gap; concave curves need none.
"""

from typing import Any

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import borrowing_kernel, helper
from uncurse.solver.budget_price import clear_budget
from uncurse.solver.polyline import SPEND, envelop, put, read, trace
from uncurse.solver.region import Rows
from uncurse.solver.row_prices import WORK_ROWS, clear_rows

# An open branch: the variable and its new limits, the bound from its parent, and its depth.
_VARIABLE, _LOWER, _UPPER, _BOUND, _DEPTH = range(5)
_FEW_NODES = 20


@helper
def _note(stack: FloatArray, at: int, variable: int, lower: float, upper: float) -> int:
    stack[at, _VARIABLE], stack[at, _LOWER], stack[at, _UPPER] = variable, lower, upper
    return at + 1


@helper
def _inspect(
    lines: FloatArray,
    counts: IntArray,
    hulls: FloatArray,
    sizes: IntArray,
    limits: FloatArray,
    spend: FloatArray,
) -> tuple[float, float, int, bool]:
    """A plan's true value, the envelopes' excess over it, the variable to branch on, and whether that
    variable breaks its on-minimum."""
    value, excess, chosen, largest, broken = 0.0, 0.0, 0, -1.0, False
    for variable in range(len(spend)):
        level, least = spend[variable], limits[2, variable]
        worth = read(lines, counts, variable, level)[1]
        inside = limits[0, variable] < level < limits[1, variable]
        flattery = max(read(hulls, sizes, variable, level)[1] - worth, 0.0) if inside else 0.0
        value, excess = value + worth, excess + flattery
        breaks = 1e-10 * least < level < (1.0 - 1e-10) * least
        if (breaks and not broken) or (breaks == broken and flattery > largest):
            chosen, largest, broken = variable, flattery, breaks
    return value, excess, chosen, broken


@helper
def _outranks(lines: FloatArray, counts: IntArray, root: FloatArray, one: int, other: int) -> bool:
    """Whether `one` has the same limits as `other` and is nowhere flatter; equals rank by position.

    Swapping their spends then never hurts, so some best plan gives `one` at least as much.
    """
    for side in range(3):
        if root[side, one] != root[side, other]:
            return False
    steeper = one < other
    for arm in (one, other):
        for k in range(counts[arm]):
            spend = min(max(lines[arm, k, SPEND], root[0, one]), root[1, one])
            lead = read(lines, counts, one, spend)[0] - read(lines, counts, other, spend)[0]
            if lead < 0.0:
                return False
            steeper |= lead > 0.0
    return steeper


def workspace(n_variables: int, n_rows: int, n_knots: int) -> tuple[Any, ...]:
    """The arrays that `search` works in."""
    n, m, max_depth = n_variables, n_rows, 60 * n_variables + 60
    lines, counts = np.empty((n, 2 * n_knots, 3)), np.empty(n, np.int64)
    hulls, sizes = np.empty((n, 4 * n_knots + 4, 3)), np.empty(n, np.int64)
    limits, spend, prices = np.empty((3, n)), np.empty(n), np.empty(m)
    work, system = np.zeros((WORK_ROWS, 2 * n)), np.empty((m + 2, m))
    branches, trail = np.empty((max_depth + 2, 5)), np.empty((max_depth + n, 3))
    return lines, counts, hulls, sizes, limits, spend, prices, work, system, branches, trail


@borrowing_kernel
def search(
    knots: FloatArray,
    value: FloatArray,
    slope: FloatArray,
    root: FloatArray,
    rows: Rows | None,
    budget: float,
    scale: float,
    tolerance: float,
    precision: float,
    strength: float,
    max_nodes: int,
    plans: FloatArray,
    duals: FloatArray,
    results: FloatArray,
    space: tuple[Any, ...],
) -> None:
    """Solve each problem in a table.

    `plans` (problem, variable) and `duals` (problem, row) hold first guesses and receive the answers;
    `results` (problem, 2) receives the plan's value, -inf if none was found, and a bound on the best.
    """
    lines, counts, hulls, sizes, limits, spend, prices, work, system, branches, trail = space
    n, m, max_depth = len(spend), len(prices), len(branches) - 2
    for slack in range(knots.shape[1], n):
        counts[slack] = put(
            lines, slack, put(lines, slack, 0, root[0, slack], 0.0, 0.0), root[1, slack], 0.0, 0.0
        )
    for problem in range(len(value)):
        trace(knots[min(problem, len(knots) - 1)], value[problem], slope[problem], lines, counts)
        for variable in range(n):
            for side in range(3):
                limits[side, variable] = root[side, variable]
            spend[variable] = plans[problem, variable]
            envelop(lines, counts, limits, variable, hulls, sizes)
        best, proven, enough, n_open, depth, nodes = -np.inf, -np.inf, -np.inf, 0, 0, 0
        while True:
            nodes += 1
            for row in range(m):
                prices[row] = duals[problem, row]
            if rows is None:
                bound = clear_budget(hulls, sizes, budget, spend, prices, work)
                holds = bound > -np.inf
            else:
                bound, holds = clear_rows(
                    hulls, sizes, rows, scale, precision, strength, enough, spend, prices, work, system
                )
            worth, excess, variable, broken = _inspect(lines, counts, hulls, sizes, limits, spend)
            if holds and not broken and worth > best:
                best, enough = worth, worth + tolerance * abs(worth)
                for i in range(n):
                    plans[problem, i] = spend[i]
                for row in range(m):
                    duals[problem, row] = prices[row]
            loose = broken or excess > tolerance * abs(worth)
            if holds and loose and bound > enough and depth < max_depth:
                level, lower, upper = spend[variable], limits[0, variable], limits[1, variable]
                below, above = (0.0, limits[2, variable]) if broken else (level, level)
                for side in range(2):  # the nearer side is pushed last, so that it is tried first
                    high = (side == 1) == (level > 0.5 * (above if broken else lower + upper))
                    branches[n_open, _BOUND], branches[n_open, _DEPTH] = bound, depth
                    n_open = _note(
                        branches, n_open, variable, above if high else lower, upper if high else below
                    )
            else:
                proven = max(proven, bound)
            spent = nodes >= (max_nodes if best > -np.inf else 10 * max_nodes + max_depth)
            while n_open and (spent or branches[n_open - 1, _BOUND] <= enough):
                n_open -= 1
                proven = max(proven, branches[n_open, _BOUND])
            if not n_open:
                break
            n_open -= 1
            while depth > branches[n_open, _DEPTH]:
                depth -= 1
                variable = int(trail[depth, _VARIABLE])
                limits[0, variable], limits[1, variable] = trail[depth, _LOWER], trail[depth, _UPPER]
                envelop(lines, counts, limits, variable, hulls, sizes)
            variable, lower, upper = (
                int(branches[n_open, _VARIABLE]),
                branches[n_open, _LOWER],
                branches[n_open, _UPPER],
            )
            raised = lower > limits[0, variable]
            # Alike arms would multiply the tree, so once it grows, a limit passes on to those that it must.
            ordered = rows is None and nodes > _FEW_NODES
            for other in range(0 if ordered else variable, n if ordered else variable + 1):
                low, high = limits[0, other], limits[1, other]
                narrows = low < lower <= high if raised else low <= upper < high
                better, worse = (other, variable) if raised else (variable, other)
                if other == variable or (narrows and _outranks(lines, counts, root, better, worse)):
                    depth = _note(trail, depth, other, low, high)
                    limits[0, other], limits[1, other] = (lower, high) if raised else (low, upper)
                    envelop(lines, counts, limits, other, hulls, sizes)
        results[problem, 0], results[problem, 1] = best, max(proven, best)

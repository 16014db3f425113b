"""Concave curves under several constraints: find one price per row.

This is the proximal point method (Rockafellar 1976). Each round pulls the variables toward where the
last round left them, which makes demands continuous in the prices even for straight curves, and
Newton's method on the prices clears the rows. The pull weakens from round to round. An iteration
costs one pass over the arms and one Cholesky factor the size of the rows.
"""

import math

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import helper, inlined, summing_kernel
from uncurse.solver.polyline import SPEND, VALUE, profit_slope, read, respond
from uncurse.solver.region import Rows

# Rows of the work array, which has one entry per column.
_CENTRE, _PULL, _COST, _TREND, _LEVEL, _GIVE, _BEFORE, _VERTEX, _FROM, _TO, _LEAST, _RATE = range(12)
WORK_ROWS = 12
FIRM, _WEAKEST_PULL = 0.1, 1e-7  # a first pull that suits any curves, and the last
_BOLD_STEPS = 20  # after which a first pull that is less than firm is given up
_PAST = 1 + 1e-6  # a step that is cut short at a kink ends just beyond it
_LONG_COLUMN = 16  # entries
_LEAST_DESCENT = 0.05  # of Newton's own step, for a shortened one to be taken


@helper
def _charge(rows: Rows, prices: FloatArray, work: FloatArray, into: int) -> None:
    """What each column pays per unit at these row prices."""
    for column in range(len(rows.variable)):
        cost = 0.0
        for entry in range(rows.start[column], rows.start[column + 1]):
            cost += rows.weight[entry] * prices[rows.row[entry]]
        work[into, column] = cost


@inlined
def _locate(
    hulls: FloatArray, sizes: IntArray, variable: int, work: FloatArray, column: int, cost: float
) -> None:
    """Note the range of costs around this one over which a column's demand is a straight line.

    Most steps stay inside it, and then read only the work array, which fits in cache as the hulls do not.
    """
    centre, pull = work[_CENTRE, column], work[_PULL, column]
    level, rate, k = respond(hulls, sizes, variable, cost, centre, pull, int(work[_VERTEX, column]))
    edge = profit_slope(hulls, variable, k, 0.0, centre, pull)
    if cost > edge and k == 0:
        work[_FROM, column], work[_TO, column] = edge, np.inf
    else:
        below = (
            -np.inf if k == sizes[variable] - 1 else profit_slope(hulls, variable, k + 1, 0.0, centre, pull)
        )
        work[_FROM, column], work[_TO, column] = below, edge
    work[_VERTEX, column], work[_RATE, column] = k, rate
    work[_LEAST, column] = level - rate * (edge - cost)


@helper
def _demand(
    hulls: FloatArray, sizes: IntArray, rows: Rows, work: FloatArray, step: float
) -> tuple[float, float]:
    """Set each column's level a `step` along the trend; return the dual's change in slope, and curvature."""
    change, curvature = 0.0, 0.0
    for column in range(len(rows.variable)):
        trend = work[_TREND, column]
        cost = work[_COST, column] + step * trend
        if not work[_FROM, column] < cost <= work[_TO, column]:
            _locate(hulls, sizes, rows.variable[column], work, column, cost)
        level, give = work[_LEAST, column], work[_RATE, column]
        level += give * (work[_TO, column] - cost) if give > 0.0 else 0.0
        if not rows.floor[column] <= level <= rows.ceiling[column]:
            level, give = min(max(level, rows.floor[column]), rows.ceiling[column]), 0.0
        work[_LEVEL, column], work[_GIVE, column] = level, give
        change, curvature = change + trend * (level - work[_BEFORE, column]), curvature + give * trend * trend
    return change, curvature


@helper
def _excess(rows: Rows, work: FloatArray, excess: FloatArray) -> float:
    """By how much each row is over its target; returns the worst, relative to the row's size."""
    for row in range(len(excess)):
        excess[row] = -rows.target[row]
    for column in range(len(rows.variable)):
        for entry in range(rows.start[column], rows.start[column + 1]):
            excess[rows.row[entry]] += rows.weight[entry] * work[_LEVEL, column]
    worst = 0.0
    for row in range(len(excess)):
        worst = max(worst, abs(excess[row]) / rows.size[row])
    return worst


@summing_kernel
def _cholesky_solve(matrix: FloatArray, right: FloatArray, out: FloatArray) -> None:
    """Solve in place from the lower triangle, with enough added to the diagonal to outweigh rounding.

    Rows that share no arm, such as geos' totals, begin with zeros. These stay zero, and are passed over.
    """
    for i in range(len(out)):
        first = 0
        while first < i and matrix[i, first] == 0.0:
            first += 1
        out[i] = first
        for j in range(first, i + 1):
            taken = 0.0
            for k in range(np.uint32(max(out[i], out[j])), np.uint32(j)):  # unsigned, for SIMD
                taken += matrix[i, k] * matrix[j, k]
            left = matrix[i, j] - taken
            matrix[i, j] = left / matrix[j, j] if j < i else math.sqrt(max(left, 0.0) + 1e-13 * matrix[i, i])
    for i in range(len(out)):
        taken = 0.0
        for k in range(i):
            taken += matrix[i, k] * out[k]
        out[i] = (right[i] - taken) / matrix[i, i]
    for i in range(len(out) - 1, -1, -1):
        out[i] /= matrix[i, i]
        for k in range(i):
            out[k] -= matrix[i, k] * out[i]


@helper
def _newton(rows: Rows, work: FloatArray, ridge: float, system: FloatArray) -> float:
    """Solve for the change in prices, and return the dual's descent along it.

    `system` holds the matrix, then the excess, then that change.
    """
    m = len(rows.size)
    for i in range(m):
        for j in range(i + 1):
            system[i, j] = ridge * rows.size[i] if i == j else 0.0
    for column in range(len(rows.variable)):
        work[_BEFORE, column] = work[_LEVEL, column]
        if work[_GIVE, column] > 0.0:
            first, end = rows.start[column], rows.start[column + 1]
            is_dense = end > first + _LONG_COLUMN and rows.row[end - 1] + first + 1 == rows.row[first] + end
            for entry in range(first, end):
                weighted, into = work[_GIVE, column] * rows.weight[entry], system[rows.row[entry]]
                if is_dense:  # as under a tail's bands; adjacent rows let this loop use SIMD
                    into, weights = into[rows.row[first] :], rows.weight[first : entry + 1]
                    for other in range(len(weights)):
                        into[other] += weighted * weights[other]
                else:
                    for other in range(first, np.uint32(entry + 1)):
                        into[rows.row[other]] += weighted * rows.weight[other]
    _cholesky_solve(system, system[m], system[m + 1])
    descent = 0.0
    for i in range(m):
        descent += system[m, i] * system[m + 1, i]
    return descent


@helper
def _stop_at_slacks(
    rows: Rows, work: FloatArray, first_slack: int, descent: float, system: FloatArray
) -> float:
    """Cut each price's change short where its row would cease to bind, and return the new `descent`.

    A line search would stop all prices at the first such point, and so free one row in each step.
    """
    m, kept = len(rows.size), descent
    for is_final in (False, True):  # first see what the cuts would leave
        for column in range(len(rows.variable)):
            if rows.variable[column] < first_slack or work[_GIVE, column] > 0.0:
                continue
            row, cost = rows.row[rows.start[column]], work[_COST, column]
            trend = rows.weight[rows.start[column]] * system[m + 1, row]
            room = (work[_TO, column] if trend > 0.0 else work[_FROM, column]) - cost
            if abs(trend) > _PAST * abs(room) > 0.0:
                cut = system[m + 1, row] * (1.0 - _PAST * room / trend)
                if is_final:
                    system[m + 1, row] -= cut
                else:
                    kept -= system[m, row] * cut
        if kept < _LEAST_DESCENT * descent:
            return descent
    return kept


@helper
def _line_search(hulls: FloatArray, sizes: IntArray, rows: Rows, work: FloatArray, descent: float) -> float:
    """A step near the dual's minimum along the trend, where its slope is piecewise linear."""
    short, long, step = 0.0, np.inf, 1.0
    for attempt in range(60):
        change, curvature = _demand(hulls, sizes, rows, work, step)
        left = descent + change
        if (
            -1e-4 * descent <= left <= 0.6 * descent
            or (long == np.inf and left > 0.0 and attempt > 5)
            or attempt == 59
        ):
            break
        short, long = (step, long) if left > 0.0 else (short, step)
        guess = step + left / curvature
        if long == np.inf:
            step = min(guess, 8.0 * step)
        else:
            step = (
                guess
                if short < guess < long and attempt % 3 != 2
                else (0.5 * (short + long) if short else 0.2 * long)
            )
    return step


@helper
def _dual_bound(
    hulls: FloatArray, sizes: IntArray, rows: Rows, work: FloatArray, prices: FloatArray
) -> float:
    """The Lagrangian's maximum: no allowed plan is worth more, whatever the prices."""
    bound = 0.0
    for row in range(len(prices)):
        bound += prices[row] * rows.target[row]
    for column in range(len(rows.variable)):
        variable, floor = rows.variable[column], rows.floor[column]
        level = respond(hulls, sizes, variable, work[_COST, column], 0.0, 0.0, int(work[_VERTEX, column]))[0]
        level = min(max(level, floor), rows.ceiling[column])
        bound += read(hulls, sizes, variable, level)[1] - work[_COST, column] * level
        if floor > -np.inf:
            bound -= read(hulls, sizes, variable, floor)[1]
    return bound


@helper
def _drift(rows: Rows, work: FloatArray) -> float:
    """The strongest pull on any column: how far its slope may be from its price."""
    drift = 0.0
    for column in range(len(rows.variable)):
        drift = max(drift, work[_PULL, column] * abs(work[_LEVEL, column] - work[_CENTRE, column]))
    return drift


@helper
def clear_rows(
    hulls: FloatArray,
    sizes: IntArray,
    rows: Rows,
    scale: float,
    precision: float,
    strength: float,
    cutoff: float,
    spend: FloatArray,
    prices: FloatArray,
    work: FloatArray,
    system: FloatArray,
) -> tuple[float, bool]:
    """Improve `spend` and `prices` in place; return a bound on the value, and whether the rows hold.

    `scale` is a typical slope. The pull starts at `strength` of that and the search ends when it is under
    `precision` of it, or early once the bound is under `cutoff`.
    """
    m, n_columns = len(prices), len(rows.variable)
    worst_value = 0.0
    for variable in range(len(sizes)):
        worst_value += min(hulls[variable, 0, VALUE], hulls[variable, sizes[variable] - 1, VALUE])
    for column in range(n_columns):
        work[_LEVEL, column] = min(
            max(spend[rows.variable[column]], rows.floor[column]), rows.ceiling[column]
        )
        work[_TREND, column] = work[_BEFORE, column] = 0.0
    _charge(rows, prices, work, _COST)
    error, most_steps = np.inf, 100 if strength >= FIRM else _BOLD_STEPS
    for _ in range(60):
        for column in range(n_columns):
            variable = rows.variable[column]
            width = hulls[variable, sizes[variable] - 1, SPEND] - hulls[variable, 0, SPEND]
            work[_CENTRE, column], work[_TO, column] = work[_LEVEL, column], -np.inf
            work[_PULL, column] = (
                strength * max(scale, 1e-3 * abs(work[_COST, column])) / width if width > 0.0 else 0.0
            )
        _demand(hulls, sizes, rows, work, 0.0)
        # Early rounds only steer, and late ones cannot resolve spends below the rounding in a price.
        exact = max(1e-12, 4e-16 / strength)
        tolerance = 1e-3 * strength if strength > 2e-3 else exact
        error, steps = _excess(rows, work, system[m]), 0
        while error > exact and steps < most_steps:
            if error <= tolerance and _drift(rows, work) > precision * scale:
                break
            steps += 1
            # The ridge keeps a price from moving by more than a typical slope in one step.
            descent = _newton(rows, work, error / scale, system)
            descent = _stop_at_slacks(rows, work, len(sizes) - m, descent, system)
            _charge(rows, system[m + 1], work, _TREND)
            step = _line_search(hulls, sizes, rows, work, descent)
            for row in range(m):
                prices[row] += step * system[m + 1, row]
            _charge(rows, prices, work, _COST)
            error = _excess(rows, work, system[m])
            if steps % 8 == 0:
                bound = _dual_bound(hulls, sizes, rows, work, prices)
                if bound < worst_value - scale * rows.size[0]:
                    return -np.inf, False
                if bound < cutoff:
                    return bound, False
        was_too_bold, most_steps = steps == most_steps == _BOLD_STEPS, 100
        if was_too_bold:
            strength = FIRM
        elif _drift(rows, work) <= precision * scale or (steps == 100 and error > 1e-6):
            break
        else:
            strength = max(strength * (0.01 if steps <= 3 else 0.1), _WEAKEST_PULL)
    bound = _dual_bound(hulls, sizes, rows, work, prices)
    if error > 1e-15:  # one last step, taken in the spends themselves, removes the rounding
        _newton(rows, work, 1e-9 / scale, system)
        _charge(rows, system[m + 1], work, _TREND)
        for column in range(n_columns):
            work[_LEVEL, column] -= work[_GIVE, column] * work[_TREND, column]
    for column in range(n_columns):
        variable, floor = rows.variable[column], rows.floor[column]
        lowest, highest = hulls[variable, 0, SPEND], hulls[variable, sizes[variable] - 1, SPEND]
        level = min(max(min(max(work[_LEVEL, column], lowest), highest), floor), rows.ceiling[column])
        work[_LEVEL, column] = level
        spend[variable] = (
            level if floor == -np.inf else min(max(spend[variable] + (level - floor), lowest), highest)
        )
    return bound, _excess(rows, work, system[m]) <= 1e-10

"""The solver's form of a curve: its slope as a polyline in spend, and that curve's concave envelope.

A set of polylines is an array (variable, vertex, 3) of spend, slope and value, with a vertex count
for each variable. Two vertices at one spend are a kink; two with one slope are a straight run.
"""

import math

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import helper, inlined
from uncurse.numerics.spline import bend

SPEND, SLOPE, VALUE = range(3)


@inlined
def put(lines: FloatArray, arm: int, at: int, spend: float, slope: float, value: float) -> int:
    """Write a vertex and return the position after it."""
    slope = slope if abs(slope) > 1e-200 else 0.0  # dividing by a difference of smaller ones would overflow
    lines[arm, at, SPEND], lines[arm, at, SLOPE], lines[arm, at, VALUE] = spend, slope, value
    return at + 1


@helper
def trace(
    knots: FloatArray, value: FloatArray, slope: FloatArray, lines: FloatArray, counts: IntArray
) -> None:
    """Turn a table (arm, knot) into polylines. A repeated knot is padding."""
    for arm in range(len(knots)):
        n = put(lines, arm, 0, knots[arm, 0], slope[arm, 0], value[arm, 0])
        for k in range(1, knots.shape[1]):
            width, first = knots[arm, k] - knots[arm, k - 1], slope[arm, k - 1]
            if width > 0.0:
                share, middle = bend((value[arm, k] - value[arm, k - 1]) / width, first, slope[arm, k])
                spend = min(knots[arm, k - 1] + share * width, knots[arm, k])
                n = put(
                    lines, arm, n, spend, middle, value[arm, k - 1] + 0.5 * share * width * (first + middle)
                )
                n = put(lines, arm, n, knots[arm, k], slope[arm, k], value[arm, k])
        counts[arm] = n


@inlined
def _along(lines: FloatArray, arm: int, k: int, spend: float) -> tuple[float, float]:
    """Slope and value at a spend between vertices k and k + 1."""
    start, first = lines[arm, k, SPEND], lines[arm, k, SLOPE]
    if spend >= lines[arm, k + 1, SPEND]:
        return lines[arm, k + 1, SLOPE], lines[arm, k + 1, VALUE]
    slope = first + (lines[arm, k + 1, SLOPE] - first) * (spend - start) / (lines[arm, k + 1, SPEND] - start)
    return slope, lines[arm, k, VALUE] + 0.5 * (spend - start) * (first + slope)


@inlined
def read(lines: FloatArray, counts: IntArray, arm: int, spend: float) -> tuple[float, float]:
    """Slope (from the right) and value at a spend, which is clipped to the polyline."""
    low, high = 0, counts[arm] - 1
    if high == 0 or spend < lines[arm, 0, SPEND]:
        return lines[arm, 0, SLOPE], lines[arm, 0, VALUE]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if lines[arm, middle, SPEND] <= spend else (low, middle)
    return _along(lines, arm, low, spend)


@inlined
def profit_slope(hulls: FloatArray, arm: int, k: int, price: float, centre: float, pull: float) -> float:
    return hulls[arm, k, SLOPE] - price - pull * (hulls[arm, k, SPEND] - centre)


@inlined
def respond(
    hulls: FloatArray, counts: IntArray, arm: int, price: float, centre: float, pull: float, near: int
) -> tuple[float, float, int]:
    """The spend that maximizes `value - price * spend - pull / 2 * (spend - centre)^2` on a concave curve.

    Also returns how fast that spend falls as the price rises, and the vertex before it, which the next
    call passes as `near` to start its search. A tie goes to the largest spend.
    """
    last = counts[arm] - 1
    k = min(near, last)
    here = profit_slope(hulls, arm, k, price, centre, pull)
    after = here
    if here < 0.0:
        while here < 0.0 and k > 0:
            k -= 1
            after, here = here, profit_slope(hulls, arm, k, price, centre, pull)
        if here < 0.0:
            return hulls[arm, 0, SPEND], 0.0, 0
    else:
        while after >= 0.0 and k < last:
            k += 1
            here, after = after, profit_slope(hulls, arm, k, price, centre, pull)
        if after >= 0.0:
            return hulls[arm, last, SPEND], 0.0, last
        k -= 1
    give = (hulls[arm, k + 1, SPEND] - hulls[arm, k, SPEND]) / (here - after)
    if here < -after:
        return hulls[arm, k, SPEND] + give * here, give, k
    return hulls[arm, k + 1, SPEND] + give * after, give, k


@inlined
def _best_on_arc(
    start: float, end: float, first: float, last: float, value: float, price: float
) -> tuple[float, float]:
    """Spend and value where a concave arc, worth `value` at its start, has the most profit at a price."""
    if price <= last:
        return end, value + 0.5 * (end - start) * (first + last)
    if price >= first:
        return start, value
    run = (end - start) * (first - price) / (first - last)
    return start + run, value + 0.5 * run * (first + price)


@helper
def _append_arc(
    hulls: FloatArray, arm: int, n: int, end: float, first: float, last: float, closing: float
) -> int:
    """Extend an envelope of `n` vertices by a concave arc that is steeper than its last vertex.

    The two are joined by their common tangent: the price at which both earn the same profit. Vertices
    whose slope is under that price are dropped; after that the profits differ by a quadratic.
    """
    start, value = hulls[arm, n - 1, SPEND], hulls[arm, n - 1, VALUE]
    left, price, left_value, lead = start, 0.0, value, 0.0
    kept = n
    while kept > 0:
        spend, slope, worth = (
            hulls[arm, kept - 1, SPEND],
            hulls[arm, kept - 1, SLOPE],
            hulls[arm, kept - 1, VALUE],
        )
        right, right_value = _best_on_arc(start, end, first, last, value, slope)
        ahead = (right_value - worth) - slope * (right - spend)
        if kept < n and (ahead <= 0.0 or slope >= first):
            break
        left, price, left_value, lead = spend, slope, worth, max(ahead, 0.0)
        kept -= 1
    ceiling, left_give = first, 0.0
    if kept > 0 and hulls[arm, kept - 1, SLOPE] > price:
        ceiling = min(first, hulls[arm, kept - 1, SLOPE])
        left_give = (left - hulls[arm, kept - 1, SPEND]) / (hulls[arm, kept - 1, SLOPE] - price)
    right = _best_on_arc(start, end, first, last, value, price)[0]
    for _ in range(2):  # first while the tangent touches the arc's end, then along the arc
        at_end = price < last
        right_give = 0.0 if at_end or first == last else (end - start) / (first - last)
        room = (min(last, ceiling) if at_end else ceiling) - price
        apart, closing_rate = right - left, left_give - right_give
        root = apart + math.sqrt(max(apart * apart + 2.0 * closing_rate * lead, 0.0))
        step = min(2.0 * lead / root, room) if root > 0.0 else 0.0
        lead = max(lead - step * (apart + 0.5 * closing_rate * step), 0.0)
        left_value -= left_give * step * (price + 0.5 * step)
        left, right = left - left_give * step, max(right - right_give * step, start)
        price = (min(last, ceiling) if at_end else ceiling) if step == room else price + step
        if step < room or not at_end:
            break
    if kept > 0:
        left = max(left, hulls[arm, kept - 1, SPEND])
    n = put(hulls, arm, kept, left, price, left_value)
    if right < end:
        n = put(hulls, arm, n, right, price, left_value + price * (right - left))
        return put(hulls, arm, n, end, min(last, price), closing)
    return put(hulls, arm, n, end, price, closing)


@helper
def envelop(
    lines: FloatArray, counts: IntArray, limits: FloatArray, arm: int, hulls: FloatArray, sizes: IntArray
) -> None:
    """Write the concave envelope of one curve over the spends that `limits` (3, variable) allows."""
    lower, upper, least = limits[0, arm], limits[1, arm], limits[2, arm]
    if least > 0.0:
        lower, upper = (max(lower, least) if lower > 0.0 else lower), (upper if upper >= least else 0.0)
    slope, value = read(lines, counts, arm, lower)
    n = put(hulls, arm, 0, lower, slope, value)
    start = lower
    if lower < least <= upper:  # nothing between zero and the minimum is allowed, so a chord spans it
        start, reached = least, read(lines, counts, arm, least)[1]
        chord = (reached - value) / (least - lower)
        n = put(hulls, arm, put(hulls, arm, 0, lower, chord, value), least, chord, reached)
    for k in range(counts[arm] - 1):
        end = min(lines[arm, k + 1, SPEND], upper)
        if end <= start:
            continue
        first = lines[arm, k, SLOPE] if start == lines[arm, k, SPEND] else _along(lines, arm, k, start)[0]
        last, value = _along(lines, arm, k, end)
        if last > first:  # convex, so its chord stands for it
            first = last = 0.5 * (first + last)
        if n == 1:
            hulls[arm, 0, SLOPE] = first
        if first > hulls[arm, n - 1, SLOPE]:
            n = _append_arc(hulls, arm, n, end, first, last, value)
        else:
            if first < hulls[arm, n - 1, SLOPE]:
                n = put(hulls, arm, n, start, first, hulls[arm, n - 1, VALUE])
            n = put(hulls, arm, n, end, last, value)
        start = end
    sizes[arm] = n

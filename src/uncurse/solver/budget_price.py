"""Concave curves under one budget: find the price at which demands add up to it."""

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import helper
from uncurse.solver.polyline import SLOPE, SPEND, read, respond

_ULPS = 4.5e-16


@helper
def clear_budget(
    hulls: FloatArray, sizes: IntArray, budget: float, spend: FloatArray, prices: FloatArray, work: FloatArray
) -> float:
    """Write the best spend and its price (`prices[0]`, also the first guess); return its value.

    The value is -inf where the lower bounds pass the budget. Money is left over only where every arm
    that has room would lose outcome with it.
    """
    n = len(sizes)
    cheap, dear, too_much, too_little = 0.0, 0.0, 0.0, 0.0
    for arm in range(n):
        work[0, arm], work[1, arm] = (
            respond(hulls, sizes, arm, 0.0, 0.0, 0.0, sizes[arm])[0],
            hulls[arm, 0, SPEND],
        )
        too_much, too_little = too_much + work[0, arm], too_little + work[1, arm]
        dear = max(dear, hulls[arm, 0, SLOPE] * (1.0 + _ULPS))
    if too_little > budget * (1.0 + 1e-10):
        return -np.inf
    # Newton's method inside a bracket, whose two plans are kept in `work`, above each arm's last vertex.
    price = prices[0]
    for step in range(300):
        if (
            too_much <= budget * (1.0 + 1e-14)
            or too_little >= budget * (1.0 - 1e-14)
            or dear - cheap <= 2 * _ULPS * dear
        ):
            break
        if not cheap < price < dear or (step > 8 and step % 2 == 0):
            # Halve the arm that is least settled. On a straight run this lands on its price at once.
            widest = 0
            for arm in range(n):
                if work[0, arm] - work[1, arm] > work[0, widest] - work[1, widest]:
                    widest = arm
            price = read(hulls, sizes, widest, 0.5 * (work[0, widest] + work[1, widest]))[0]
            price = min(max(price, cheap * (1.0 + _ULPS), 1e-300), dear * (1.0 - _ULPS))
        total, give = 0.0, 0.0
        for arm in range(n):
            spend[arm], rate, work[2, arm] = respond(hulls, sizes, arm, price, 0.0, 0.0, int(work[2, arm]))
            total, give = total + spend[arm], give + rate
        side = 0 if total > budget else 1
        cheap, too_much, dear, too_little = (
            (price, total, dear, too_little) if side == 0 else (cheap, too_much, price, total)
        )
        for arm in range(n):
            work[side, arm] = spend[arm]
        if dear <= 1e-300:
            break
        price += (total - budget) / give
    share = 1.0 if too_much <= budget else max(budget - too_little, 0.0) / max(too_much - too_little, 1e-300)
    prices[0] = cheap if share > 0.5 else dear
    value = 0.0
    for arm in range(n):
        spend[arm] = work[0, arm] if share == 1.0 else work[1, arm] + share * (work[0, arm] - work[1, arm])
        value += read(hulls, sizes, arm, spend[arm])[1]
    return value

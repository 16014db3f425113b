"""A quadratic model's optimum where each rule bounds the total of its own run of adjacent arms.

That is the default for a plan by period, where a channel's periods are such a run. Each run takes what it
wants at the budget's price, within its bounds, so no system of prices has to be solved.
"""

from typing import NamedTuple

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import helper, summing_helper, summing_kernel
from uncurse.solver.region import Region

_EXACT, _ALLOWED = 1e-14, 1e-11  # of a plan's money: the miss that is sought, and the most that is accepted


class Runs(NamedTuple):
    """Run `r` holds the arms from `edges[r]` up to `edges[r + 1]`, and may total `least[r]` to `most[r]`."""

    edges: IntArray
    least: FloatArray
    most: FloatArray
    lower: FloatArray
    upper: FloatArray


def runs_of(region: Region) -> Runs | None:
    """None if the region is anything more than runs under one budget."""
    if region.has_switches or region.pivot is not None:
        return None
    members, n_arms = region.matrix == 1, len(region.lower)
    first, end = members.argmax(axis=1), n_arms - members[:, ::-1].argmax(axis=1)
    edges = np.unique([0, n_arms, *first, *end])
    run = np.searchsorted(edges, first)
    is_plain = (members == (region.matrix != 0)).all() and (members.sum(axis=1) == end - first).all()
    if not is_plain or (edges[run + 1] != end).any():
        return None
    least, most = np.full(len(edges) - 1, -np.inf), np.full(len(edges) - 1, np.inf)
    np.maximum.at(least, run, region.row_lower)
    np.minimum.at(most, run, region.row_upper)
    lower, upper = (np.require(bound, float, ["C", "W"]) for bound in (region.lower, region.upper))
    return Runs(edges, least, most, lower, upper)


@summing_helper
def _demand(
    runs: Runs,
    run: int,
    spend: FloatArray,
    slope: FloatArray,
    give: FloatArray,
    price: float,
    plan: FloatArray,
) -> tuple[float, float]:
    """Write a run's best spends at a price; return their total, and how fast it falls as the price rises."""
    total, rate = 0.0, 0.0
    for arm in range(np.uint64(runs.edges[run]), np.uint64(runs.edges[run + 1])):  # unsigned, for SIMD
        wanted = spend[arm] + (slope[arm] - price) * give[arm]
        level = min(max(wanted, runs.lower[arm]), runs.upper[arm])
        plan[arm] = level
        total += level
        rate += give[arm] if level == wanted else 0.0
    return total, rate


@helper
def _next_price(price: float, excess: float, rate: float, cheap: float, dear: float, reach: float) -> float:
    """Newton's step if it stays in the bracket; else its middle, or `reach` into an open end."""
    guess = price + excess / rate
    if cheap < guess < dear:
        return guess
    return 0.5 * (cheap + dear) if dear - cheap < np.inf else price + np.sign(excess) * reach


@summing_kernel
def clear_runs(
    runs: Runs,
    budget: float,
    money: float,
    scale: float,
    spend: FloatArray,
    slope: FloatArray,
    give: FloatArray,
    plans: FloatArray,
) -> bool:
    """Fill `plans` (problem, arm); False if some limit could not be met to rounding.

    `give` is the inverse of the curvature, and `scale` a typical slope.
    """
    n_runs, holds = len(runs.least), True
    wanted = np.empty(n_runs)
    for problem in range(len(plans)):
        own = spend[problem], slope[problem], give[problem]
        price, cheap, dear, reach, excess = scale, -1e-300, np.inf, scale, 0.0
        for _ in range(200):
            excess, rate = -budget, 0.0
            for run in range(n_runs):
                wanted[run], falls = _demand(runs, run, *own, price, plans[problem])
                taken = min(max(wanted[run], runs.least[run]), runs.most[run])
                excess, rate = excess + taken, rate + (falls if taken == wanted[run] else 0.0)
            excess = max(excess, 0.0) if price == 0.0 else excess  # money may be left over
            cheap, dear = (price, dear) if excess > 0.0 else (cheap, price)
            untried = cheap < 0.0 and not price + excess / rate > 0.0
            following = 0.0 if untried else _next_price(price, excess, rate, cheap, dear, reach)
            if abs(excess) <= _EXACT * money or not cheap < following < dear:
                break
            price, reach = following, 4 * reach
        holds &= abs(excess) <= _ALLOWED * money
        for run in range(n_runs):
            target = min(max(wanted[run], runs.least[run]), runs.most[run])
            own_price, cheap, dear, reach, excess = price, -np.inf, np.inf, scale, 0.0
            for _ in range(200 if target != wanted[run] else 0):
                total, rate = _demand(runs, run, *own, own_price, plans[problem])
                excess = total - target
                cheap, dear = (own_price, dear) if excess > 0.0 else (cheap, own_price)
                following = _next_price(own_price, excess, rate, cheap, dear, reach)
                if abs(excess) <= _EXACT * money or not cheap < following < dear:
                    break
                own_price, reach = following, 4 * reach
            holds &= abs(excess) <= _ALLOWED * money
    return holds

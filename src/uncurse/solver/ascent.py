"""Climbing smooth objectives to a local optimum, many at once, with only values and slopes."""

from collections.abc import Callable

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.solver.local import LocalModel
from uncurse.solver.region import Region
from uncurse.solver.runs import runs_of

# Given plans (problem, arm) and which problems they belong to: values (problem,) and slopes (problem, arm).
Evaluate = Callable[[FloatArray, IntArray], tuple[FloatArray, FloatArray]]

_MEMORY = 6  # where arms interact, a step need only beat the worst of this many earlier values


def probe(spend: FloatArray, region: Region) -> FloatArray:
    """A small step in every arm at once, over which slopes are differenced.

    For a sum of curves that gives each one's curvature. Where arms interact it gives the Hessian's
    row sums, a diagonal that is safe to step by.
    """
    reach = np.minimum(region.upper - region.lower, region.money)
    return 1e-6 * (np.abs(spend) + 0.01 * np.where(reach > 0, reach, region.money / spend.shape[-1]))


def stretch(step: FloatArray, slope_change: FloatArray, curvature: FloatArray) -> FloatArray:
    """The Barzilai–Borwein factor that makes a diagonal curvature right along the last step."""
    modelled = (np.maximum(curvature, 0) * step**2).sum(axis=-1)
    seen = np.clip(-(slope_change * step).sum(axis=-1), 0.01 * modelled, 10 * modelled)
    return np.divide(seen, modelled, out=np.ones_like(modelled), where=modelled > 0)


def firmer(damping: FloatArray, step: FloatArray, promised: FloatArray) -> FloatArray:
    """Extra curvature after a step failed: enough to cut it to about a third."""
    return np.maximum(4 * damping, 4 * np.abs(promised) / np.maximum((step**2).sum(axis=-1), 1e-300))


def ascend(
    evaluate: Evaluate,
    start: FloatArray,
    region: Region,
    *,
    separable: bool,
    tolerance: float,
    max_steps: int,
) -> tuple[LocalModel, FloatArray]:
    """Improve allowed plans (problem, arm) until a step promises less than `tolerance` of the value.

    Returns the model at each final plan, and its value. A sum of curves takes secant steps arm by arm,
    which converge superlinearly; otherwise this is a scaled spectral projected gradient method.
    """
    live = np.arange(len(start))
    spend = start.copy()
    value, slope = evaluate(spend, live)
    curvature, prices = np.empty_like(spend), None
    best, best_value = LocalModel(spend.copy(), slope.copy(), curvature), value.copy()
    recent = np.tile(value, (1 if separable else _MEMORY, 1))
    factor, damping = np.ones(len(start)), np.zeros(len(start))
    stale = live  # the problems whose curvature is due to be probed
    runs = None if separable else runs_of(region)
    for count in range(max_steps):
        if len(stale):
            nudge = probe(spend[stale], region)
            probed = (slope[stale] - evaluate(spend[stale] + nudge, stale)[1]) / nudge
            curvature[stale] = probed if separable else _evened(probed, spend[stale], slope[stale])
        metric = np.maximum(curvature[live], 0) * factor[live, None] + damping[live, None]
        model = LocalModel(spend[live], slope[live], metric)
        found = None if runs is None else model.best_in_runs(region, runs)
        # Where the metric is only a guide, a rough step serves as well as an exact one.
        found = found or model.best(region, prices, 1e-11 if separable else 0.03)
        going = found.value > tolerance * np.abs(value[live])
        live, trial, promised, prices = (
            live[going],
            found.spend[going],
            found.value[going],
            found.prices[going],
        )
        if not len(live):
            break
        new_value, new_slope = evaluate(trial, live)
        step, change = trial - spend[live], new_slope - slope[live]
        better = new_value >= recent[:, live].min(axis=0) - 1e-14 * np.abs(new_value)
        damping[live] = np.where(better, damping[live] / 8, firmer(damping[live], step, promised))
        if separable:
            moved = (np.abs(step) > probe(trial, region)) & better[:, None]
            curvature[live] = np.divide(-change, step, out=curvature[live], where=moved)
            stale = live[:0]
        else:
            factor[live] = stretch(step, change, curvature[live])
            is_uneven = np.abs(change).max(axis=1) > np.abs(slope[live]).mean(axis=1)
            stale = live[is_uneven | (count % 8 == 1)]
        kept = live[better]
        spend[kept], value[kept], slope[kept] = trial[better], new_value[better], new_slope[better]
        recent[count % len(recent), live] = value[live]
        record = kept[value[kept] >= best_value[kept] - 1e-14 * np.abs(value[kept])]
        best.spend[record], best.slope[record], best_value[record] = (
            spend[record],
            slope[record],
            value[record],
        )
    return best, best_value


def _evened(curvature: FloatArray, spend: FloatArray, slope: FloatArray) -> FloatArray:
    """Row sums can cancel where some periods are convex, so they are kept positive and away from zero."""
    size = np.abs(curvature)
    return np.maximum(
        size, 0.02 * np.abs(slope) / np.maximum(spend, spend.mean(axis=1, keepdims=True) + 1e-300)
    )

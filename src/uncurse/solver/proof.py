"""Branch and bound around a local solver, for objectives that are not a sum of curves."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.solver.local import LocalModel, nearest
from uncurse.solver.region import Region


@dataclass(frozen=True, eq=False, repr=False)
class Summit:
    """A local optimum: the model there, its value, and weights on the draws that bound the objective."""

    model: LocalModel
    value: float
    weights: FloatArray

    @property
    def spend(self) -> FloatArray:
        return self.model.spend[0]


def highest(summits: Iterable[Summit]) -> Summit:
    return max(summits, key=lambda summit: summit.value)


def prove(
    first: Summit,
    region: Region,
    climb: Callable[[FloatArray, Region], Summit],
    relax: Callable[[Summit, Region], tuple[float, FloatArray]],
    *,
    spatial: bool,
    tolerance: float,
    max_nodes: int,
) -> tuple[Summit, float]:
    """The best summit found, and a bound on every allowed plan's value.

    `relax` gives a bound over a region and the plan that attains it. A region is split between that
    plan and its summit: where one is on and the other off, or, if `spatial`, where they differ most.
    The search ends when the bound is within `tolerance` of the best value.
    """
    best, closed, count = first, -np.inf, 0
    heap = [(-np.inf, count, region, first.spend)]
    while heap and -heap[0][0] > best.value + tolerance and count < max_nodes:
        inherited, _, part, near = heapq.heappop(heap)
        count += 1
        start = nearest(near, part)
        if start is None:
            continue
        summit = first if part is region else climb(start, part)
        bound, rival = relax(summit, part)
        if (
            bound > max(best.value, summit.value) + tolerance
            and (allowed := nearest(rival, part)) is not None
        ):
            best = highest([best, climb(allowed, part)])
        best, bound = highest([best, summit]), min(bound, -inherited)
        halves = _split(part, summit.spend, rival, spatial) if bound > best.value + tolerance else []
        for side, half in enumerate(halves):
            heapq.heappush(
                heap, (-bound, 2 * count + side, half, rival if half.allows(rival) else summit.spend)
            )
        closed = closed if halves else max(closed, bound)
    return best, max(closed, best.value, -heap[0][0] if heap else -np.inf)


def _split(region: Region, one: FloatArray, other: FloatArray, spatial: bool) -> list[Region]:
    lower, upper, least = region.stacked()
    levels = np.array([np.concatenate([plan, region.matrix @ plan]) for plan in (one, other)])
    tolerance = 1e-9 * region.money
    undecided = (lower <= 0) & (least > 0) & (upper >= least)
    disputed = undecided & (levels.min(axis=0) < least - tolerance) & (levels.max(axis=0) > tolerance)
    apart = np.abs(one - other)
    if disputed.any():
        at = int(np.argmax(disputed * least))
        below, above = 0.0, least[at]
    elif spatial and apart.max() > tolerance:
        at = int(apart.argmax())
        below = above = levels[:, at].mean()
    else:
        return []
    here = np.arange(len(lower)) == at
    return [
        region.bounded(lower, np.where(here, below, upper)),
        region.bounded(np.where(here, above, lower), upper),
    ]

"""Whether a plan at which all draws tie, as they do in uplift at today's plan, is a summit of their tail.

Every direction from there has its own worst draws, so bands of ranks say nothing and a climb only creeps.
But the tail is at most the mean over any direction's worst draws, and a few such cuts settle the question
(Kelley's method).
"""

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.solver.local import STEEPEST, LocalModel
from uncurse.solver.region import Region
from uncurse.solver.tail import Tail, TailModel

_MOST_ARMS, _MOST_CUTS = 40, 160
_LEAST_GAIN = 1e-12  # of the outcome at stake


def weights_at_summit(tail: Tail, spend: FloatArray, slopes: FloatArray, region: Region) -> FloatArray | None:
    """Weights that the tail allows on the draws of `slopes`, under which no small move from `spend` gains.

    None if some move raises the tail, or if that could not be ruled out.
    """
    if len(spend) > _MOST_ARMS or not spend.any():
        return None
    region, mean = region.switched_as(spend), slopes.mean(axis=0)
    scale = LocalModel(spend[None], mean[None], np.zeros((1, 1))).scale
    if np.abs(mean[region.upper > region.lower]).max(initial=0) > STEEPEST * scale:
        return None
    curvature = scale / (spend + 0.1 * spend.mean())  # which keeps each move tried near the last
    raises = slopes - (slopes @ spend / spend.sum())[:, None]  # of one arm, at the cost of all
    cuts = [tail.weights(sign * gains) for gains in raises.T for sign in (1, -1)]
    tilts = [cut @ slopes - mean for cut in cuts]
    while len(cuts) < _MOST_CUTS:
        ranks = np.arange(len(cuts) + 1)
        bands = Tail(1), ranks[:-1], ranks, np.zeros(len(cuts)), np.array(tilts)
        worst_cut = TailModel(spend[None], mean[None], curvature[None], *bands)
        found = worst_cut.best(region)
        if np.isinf(found.value[0]):
            return None
        if found.value[0] <= _LEAST_GAIN * scale * region.money:
            return worst_cut.weights(found.prices, len(cuts)) @ np.array(cuts)
        gains = slopes @ (found.spend[0] - spend)
        cuts.append(tail.weights(gains))
        if cuts[-1] @ gains > 0:
            return None
        tilts.append(cuts[-1] @ slopes - mean)
    return None

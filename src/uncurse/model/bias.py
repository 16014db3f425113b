"""The biases that a channel may have where its spend follows demand.

What a history measures is a channel's return plus a bias. The bias is a partial correlation of spend with
demand that nobody recorded, so in units of the noise it grows with the root of the history's length, just as
the evidence does: more periods never shrink it.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.model.priors import Priors

HABITS = np.arange(-2.0, 3.0)  # shifts in a business's log odds, in SDs

# Each kind of bias: the direction that it takes, its chance, and its usual size as r / sqrt(1 - r²).
_SIGN_CHANCES, _OWN_CHANCE = np.array([0.35, 0.2, 0.15, 0.3]), 0.65
_SIGN_SIZES, _OWN_SIZES = {0.25: 0.6, 0.9: 0.4}, {0.15: 0.4, 0.4: 0.4, 0.8: 0.2}
_SIZE_SD = 0.6  # as a share of the usual size


@dataclass(frozen=True, eq=False)
class Biases:
    """By kind. The last direction is the channel's own effect, from which no data can tell a bias."""

    direction: IntArray
    chance: FloatArray
    size: FloatArray
    size_sd: FloatArray


def biases() -> Biases:
    signs = [(1 - _OWN_CHANCE) * chance for chance in _SIGN_CHANCES]
    options = [*((chance, _SIGN_SIZES) for chance in signs), (_OWN_CHANCE, _OWN_SIZES)]
    rows = [(i, chance * p, size) for i, (chance, sizes) in enumerate(options) for size, p in sizes.items()]
    direction, chance, size = np.array(rows).T
    return Biases(direction.astype(np.int64), chance / NormalDist().cdf(1 / _SIZE_SD), size, _SIZE_SD * size)


def by_habit(chances: FloatArray, priors: Priors, signs: FloatArray | float = 0.0) -> FloatArray:
    """Each channel's chance of following demand, shape (habit, channel). `signs` add to its log odds."""
    log_odds = np.log(chances / (1 - chances)) + signs
    return 1 / (1 + np.exp(-log_odds - priors.follows_spread * HABITS[:, None]))

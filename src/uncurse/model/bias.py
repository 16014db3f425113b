"""The biases that a channel may have where its spend follows demand.

What a history measures is a channel's return plus a bias. The bias is a partial correlation of spend with
demand that nobody recorded, so in units of the noise it grows with the root of the history's length, just as
the evidence does: more periods never shrink it.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.model.priors import Priors

HABITS = np.arange(-2.0, 3.0)  # shifts in a business's log odds, in SDs

# The chance of each direction that a bias can take: four signs of demand, then the channel's own effect.
_DIRECTIONS = (0.11, 0.06, 0.04, 0.09, 0.7)
# Its sizes, as r / sqrt(1 - r²): the chance, mean and SD of each. One along the effect is mostly upward, but
# spend that runs ahead of a promotion, or behind last week's sales, can also read too low.
_ALONG_A_SIGN = ((0.7, 0.2, 0.17), (0.3, 0.8, 0.5))
_ALONG_THE_EFFECT = ((0.5, 0.07, 0.18), (0.35, 0.2, 0.35), (0.15, 0.8, 0.6))
_USUAL_CHANNELS, _LEAST_RUNNING = 6, 0.15


@dataclass(frozen=True, eq=False)
class Biases:
    """By kind. The last direction is the channel's own effect, from which no data can tell a bias."""

    direction: IntArray
    chance: FloatArray
    size: FloatArray
    size_sd: FloatArray


def biases() -> Biases:
    sizes = [_ALONG_A_SIGN] * (len(_DIRECTIONS) - 1) + [_ALONG_THE_EFFECT]
    rows = [(i, _DIRECTIONS[i] * chance, *size) for i, kinds in enumerate(sizes) for chance, *size in kinds]
    direction, chance, size, size_sd = np.array(rows).T
    return Biases(direction.astype(np.int64), chance, size, size_sd)


def room_for_bias(series: Iterable[FloatArray], n_channels: int) -> FloatArray:
    """For each medium's series (period, geo), how large its bias can be, as a share of the usual size.

    There is only so much unrecorded demand, so each of many channels can share little with it. And flights,
    which are booked ahead, leave less room than a budget that is always on.
    """
    running = np.array([(x[x.any(axis=1).argmax() :] > 0).mean() for x in series])
    return np.sqrt(min(1.0, _USUAL_CHANNELS / n_channels) * np.maximum(running, _LEAST_RUNNING))


def as_stated(channels: Iterable[str], followers: Collection[str]) -> FloatArray:
    """The chances, shaped as `by_habit`'s, where the user has said which channels follow demand."""
    return np.tile([float(name in followers) for name in channels], (len(HABITS), 1))


def by_habit(chances: FloatArray, priors: Priors, signs: FloatArray | float = 0.0) -> FloatArray:
    """Each channel's chance of following demand, shape (habit, channel). `signs` add to its log odds."""
    log_odds = np.log(chances / (1 - chances)) + signs
    return 1 / (1 + np.exp(-log_odds - priors.follows_spread * HABITS[:, None]))

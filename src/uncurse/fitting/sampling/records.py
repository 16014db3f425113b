"""The arrays that the compiled chains read and write. They know nothing of curves, geos or dates.

The log posterior of a state is the sum of:

- minus half the squared length of `outcome`, less each medium's return times its candidate's column, less its
  bias times that bias's direction;
- each medium's lift tests and stated ROAS range;
- the priors in `Beliefs`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uncurse.arrays import BoolArray, FloatArray, IntArray

# Where each of the parameters that all media share stands in `State.shared`.
LEVEL, LOG_SPREAD, BUSINESS_SCALE, HABIT = range(4)
NO_BIAS = -1


class Evidence(NamedTuple):
    """What the history and the user say. Rows have independent standard normal errors.

    A medium's directions are its `signs` of demand, which have length 1, and last its own candidate's column.
    """

    outcome: FloatArray  # (row,)
    columns: NDArray[np.float32]  # (medium, candidate, row): the effect at a marginal return of 1
    squares: FloatArray  # (medium, candidate): each column's squared length
    signs: NDArray[np.float32]  # (medium, sign, row)
    overlap: FloatArray  # (medium, candidate, direction): a column's length along each direction
    test_score: FloatArray  # (medium, candidate), as is the rest: lift tests are normal in the return
    test_information: FloatArray
    share: FloatArray  # of the outcome, at a marginal return of 1
    log_roas: FloatArray  # the average ROAS at a marginal return of 1, over the middle of the stated range
    roas_precision: FloatArray  # (medium,): 0 where no range is stated


class Beliefs(NamedTuple):
    """The priors. Pairs are as in `Priors`, but with the logarithm of a median."""

    is_pooled: BoolArray  # (medium,)
    own_level: FloatArray  # (medium, 2): the prior of one that is not pooled
    offset: FloatArray  # (medium,): of its usual log return from the level
    level: tuple[float, float]
    spread: tuple[float, float]
    least_spread: float
    outlier: tuple[float, float]
    dead: tuple[float, float]
    most_media: tuple[float, float]
    log_business: FloatArray  # (business scale,)
    log_candidate: FloatArray  # (business scale, candidate)
    n_saturations: int
    n_concave: int
    log_habit: FloatArray  # (habit,): how far the business as a whole lets spend follow demand
    follows: FloatArray  # (habit, medium): the chance of some bias
    bias_direction: IntArray  # (kind of bias,)
    bias_chance: FloatArray  # (kind of bias,): given that there is one
    bias_mean: FloatArray  # (medium, kind of bias): its size is normal
    bias_variance: FloatArray


class Guide(NamedTuple):
    """What to propose. It changes the chains' path and not the posterior."""

    cumulative: FloatArray  # (medium, candidate)
    log_chance: FloatArray
    partners: IntArray  # (medium, some): the media whose effects are most like its own


class State(NamedTuple):
    """One draw, or with a first axis more, many. All but `shared` are by medium."""

    candidate: IntArray
    returns: FloatArray  # marginal; exactly 0 for a medium that does nothing
    bias_kind: IntArray
    bias: FloatArray  # in SDs of the noise
    shared: FloatArray

    def each(self, change: Callable[[np.ndarray], np.ndarray]) -> "State":
        return State._make(map(change, self))

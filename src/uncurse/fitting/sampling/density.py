"""The compiled parts of the log posterior that `records` states."""

import math

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.sampling.records import (
    BUSINESS_SCALE,
    LEVEL,
    LOG_SPREAD,
    NO_BIAS,
    Beliefs,
    Evidence,
    State,
)
from uncurse.numerics.compiling import borrowing_helper, summing_helper
from uncurse.numerics.elementary import exp

NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)


@summing_helper
def dot(a: np.ndarray, b: FloatArray) -> float:
    total = 0.0
    for t in range(len(a)):
        total += np.float64(a[t]) * b[t]
    return total


@summing_helper
def _add(target: FloatArray, factor: float, source: np.ndarray) -> None:
    for t in range(len(target)):
        target[t] += factor * source[t]


@borrowing_helper
def add_medium(
    evidence: Evidence, beliefs: Beliefs, state: State, i: int, sign: float, rows: FloatArray
) -> None:
    """Add `sign` times what a medium and its bias explain."""
    k, along_own = state.candidate[i], state.returns[i]
    if state.bias_kind[i] != NO_BIAS:
        direction = beliefs.bias_direction[state.bias_kind[i]]
        if direction < evidence.signs.shape[1]:
            _add(rows, sign * state.bias[i], evidence.signs[i, direction])
        else:
            along_own += state.bias[i] / evidence.overlap[i, k, direction]
    _add(rows, sign * along_own, evidence.columns[i, k])


@borrowing_helper
def pool_of(beliefs: Beliefs, state: State, i: int) -> tuple[float, float]:
    """The mean and SD of a medium's log return, unless it is an outlier or does nothing."""
    if beliefs.is_pooled[i]:
        spread = beliefs.least_spread + math.exp(state.shared[LOG_SPREAD])
        return state.shared[LEVEL] + beliefs.offset[i], spread
    return beliefs.own_level[i, 0], beliefs.own_level[i, 1]


@borrowing_helper
def return_density(value: float, level: float, spread: float, outlier: tuple[float, float]) -> float:
    """Of a return above zero."""
    gap, wide = math.log(value) - level, math.hypot(spread, outlier[1])
    usual = (1 - outlier[0]) / spread * exp(-0.5 * (gap / spread) ** 2)
    return (usual + outlier[0] / wide * exp(-0.5 * (gap / wide) ** 2)) * NORMAL_PEAK / value + 1e-300


@borrowing_helper
def log_stated(evidence: Evidence, i: int, k: int, value: float) -> float:
    """The evidence of lift tests and of a stated range, which bias does not reach."""
    total = value * (evidence.test_score[i, k] - 0.5 * value * evidence.test_information[i, k])
    if evidence.roas_precision[i] > 0:
        total -= 0.5 * evidence.roas_precision[i] * (math.log(value + 1e-300) + evidence.log_roas[i, k]) ** 2
    return total


@borrowing_helper
def log_plausible(share: float, most_media: tuple[float, float]) -> float:
    return -0.5 * (max(share - most_media[0], 0.0) / most_media[1]) ** 2


@borrowing_helper
def log_prior(evidence: Evidence, beliefs: Beliefs, state: State) -> float:
    """All but the history's likelihood, and but the odds of which media are dead or biased."""
    business = int(state.shared[BUSINESS_SCALE])
    total, share = beliefs.log_business[business], 0.0
    total -= 0.5 * ((state.shared[LEVEL] - beliefs.level[0]) / beliefs.level[1]) ** 2
    total -= 0.5 * ((state.shared[LOG_SPREAD] - beliefs.spread[0]) / beliefs.spread[1]) ** 2
    for i in range(len(state.returns)):
        k, value, kind = state.candidate[i], state.returns[i], state.bias_kind[i]
        total += beliefs.log_candidate[business, k] + log_stated(evidence, i, k, value)
        share += value * evidence.share[i, k]
        if value > 0:
            level, spread = pool_of(beliefs, state, i)
            total += math.log(return_density(value, level, spread, beliefs.outlier))
        if kind != NO_BIAS:
            total -= 0.5 * (state.bias[i] - beliefs.bias_mean[i, kind]) ** 2 / beliefs.bias_variance[i, kind]
    return total + log_plausible(share, beliefs.most_media)

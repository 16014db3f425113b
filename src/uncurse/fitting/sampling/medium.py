"""The update of one medium given the rest. Its bias is integrated out while its curve and return move."""

import math
from typing import NamedTuple

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.sampling.chance import accepts, any_step, choose, choose_from
from uncurse.fitting.sampling.density import (
    NORMAL_PEAK,
    add_medium,
    dot,
    log_plausible,
    log_stated,
    pool_of,
    return_density,
)
from uncurse.fitting.sampling.records import BUSINESS_SCALE, HABIT, NO_BIAS, Beliefs, Evidence, Guide, State
from uncurse.numerics.compiling import borrowing_helper
from uncurse.numerics.elementary import exp

# After valuing where it stands, an update tries a new curve and return, then a new curve, then a new return.
_STAY, _BOTH, _CURVE, _RETURN = range(4)
# A new return is zero, or from the prior, or else near what the evidence would have without any bias.
_TRY_ZERO, _TRY_PRIOR = 0.1, 0.4


class _Work(NamedTuple):
    """One update's figures, by kind of bias but for `scores`."""

    scores: FloatArray  # by direction: the residual's length along it
    odds: FloatArray  # each kind's weight, and last that of none
    kept: FloatArray  # the share of a surprise that the bias takes, which is also its posterior variance
    chance: FloatArray  # its prior chance, less what its width costs


N_WORK_ROWS = len(_Work._fields)


@borrowing_helper
def update_medium(
    evidence: Evidence,
    beliefs: Beliefs,
    guide: Guide,
    state: State,
    i: int,
    residual: FloatArray,
    spare: FloatArray,
    rng: np.random.Generator,
) -> None:
    """`residual` is what the state leaves of the outcome, and stays so. `spare` holds a `_Work`."""
    add_medium(evidence, beliefs, state, i, 1.0, residual)
    work = _Work(spare[0], spare[1], spare[2], spare[3])
    follows = beliefs.follows[int(state.shared[HABIT]), i]
    for kind in range(len(beliefs.bias_chance)):
        work.kept[kind] = 1 - 1 / (1 + beliefs.bias_variance[i, kind])
        work.chance[kind] = follows * beliefs.bias_chance[kind] * math.sqrt(1 - work.kept[kind])
    for j in range(evidence.signs.shape[1]):
        work.scores[j] = dot(evidence.signs[i, j], residual)
    level, spread = pool_of(beliefs, state, i)
    dead, others_share = _given_the_others(evidence, beliefs, state, i)
    log_candidate = beliefs.log_candidate[int(state.shared[BUSINESS_SCALE])]
    k, value, score = state.candidate[i], state.returns[i], math.nan
    height = proposed = 0.0
    for move in range(_RETURN + 1):
        new_k, new_value, correction = k, value, 0.0
        if move == _BOTH or (move == _CURVE and rng.random() < 0.5):
            new_k = choose_from(guide.cumulative[i], rng)
            correction = guide.log_chance[i, k] - guide.log_chance[i, new_k]
        elif move == _CURVE:
            neighbour = (int(3 * rng.random()) - 1) * beliefs.n_saturations + int(3 * rng.random()) - 1
            new_k = (k + neighbour) % len(log_candidate)
        elif move == _RETURN:
            correction = any_step(0.04, rng)
            new_value = value * math.exp(correction)
        new_score = dot(evidence.columns[i, new_k], residual) if move == _STAY or new_k != k else score
        mean, sd = _likely_return(evidence, i, new_k, new_score, level, spread)
        if move == _BOTH:
            new_value = _new_return(mean, sd, level, spread, beliefs.outlier, rng)
        prior, new_proposed = dead, _TRY_ZERO
        if new_value > 0:
            density = return_density(new_value, level, spread, beliefs.outlier)
            folded = exp(-0.5 * ((new_value - mean) / sd) ** 2) + exp(-0.5 * ((new_value + mean) / sd) ** 2)
            prior = (1 - dead) * density
            new_proposed = _TRY_PRIOR * density + (1 - _TRY_ZERO - _TRY_PRIOR) * NORMAL_PEAK * folded / sd
        if move == _BOTH:
            correction += math.log(proposed / new_proposed)
        new_height = (
            math.log(prior)
            + log_candidate[new_k]
            + log_plausible(others_share + new_value * evidence.share[i, new_k], beliefs.most_media)
            + log_stated(evidence, i, new_k, new_value)
            + new_value * (new_score - 0.5 * new_value * evidence.squares[i, new_k])
            + _weigh_biases(evidence, beliefs, i, new_k, new_value, new_score, follows, work)
        )
        if move == _STAY or accepts(new_height - height + correction, rng):
            k, value, score, height, proposed = new_k, new_value, new_score, new_height, new_proposed
    _weigh_biases(evidence, beliefs, i, k, value, score, follows, work)
    kind = choose(work.odds, rng)
    state.candidate[i], state.returns[i], state.bias_kind[i], state.bias[i] = k, value, NO_BIAS, 0.0
    if kind < len(beliefs.bias_chance):
        mean = _bias_given(evidence, beliefs, i, k, value, kind, work)[1]
        state.bias_kind[i], state.bias[i] = kind, mean + math.sqrt(work.kept[kind]) * rng.standard_normal()
    add_medium(evidence, beliefs, state, i, -1.0, residual)


@borrowing_helper
def _given_the_others(evidence: Evidence, beliefs: Beliefs, state: State, i: int) -> tuple[float, float]:
    """The chance that a medium does nothing, and the share of the outcome that the others bring."""
    n_dead, n_alike, share = beliefs.dead[0] * beliefs.dead[1], beliefs.dead[1], 0.0
    for other in range(len(state.returns)):
        if other != i:
            share += state.returns[other] * evidence.share[other, state.candidate[other]]
            if beliefs.is_pooled[i] and beliefs.is_pooled[other]:
                n_dead, n_alike = n_dead + (state.returns[other] == 0), n_alike + 1
    return n_dead / n_alike, share


@borrowing_helper
def _likely_return(
    evidence: Evidence, i: int, k: int, score: float, level: float, spread: float
) -> tuple[float, float]:
    """A normal that is somewhat wider than the return's posterior would be without any bias."""
    typical = math.exp(level)
    weak = (typical * (0.3 + 1.5 * spread)) ** -2
    precision = evidence.squares[i, k] + evidence.test_information[i, k] + weak
    return (score + evidence.test_score[i, k] + weak * typical) / precision, 1.2 / math.sqrt(precision)


@borrowing_helper
def _new_return(
    mean: float,
    sd: float,
    level: float,
    spread: float,
    outlier: tuple[float, float],
    rng: np.random.Generator,
) -> float:
    which, z = rng.random(), rng.standard_normal()
    if which < _TRY_ZERO:
        return 0.0
    if which < _TRY_ZERO + _TRY_PRIOR:
        return math.exp(level + z * (math.hypot(spread, outlier[1]) if rng.random() < outlier[0] else spread))
    return abs(mean + sd * z)


@borrowing_helper
def _weigh_biases(
    evidence: Evidence,
    beliefs: Beliefs,
    i: int,
    k: int,
    value: float,
    score: float,
    follows: float,
    work: _Work,
) -> float:
    """Fill in the odds, and return the log of what bias multiplies the likelihood by."""
    odds, n_kinds, own = work.odds, len(beliefs.bias_chance), evidence.signs.shape[1]
    work.scores[own] = score / evidence.overlap[i, k, own]
    top = 0.0 if follows < 1 else -math.inf
    for kind in range(n_kinds):
        odds[kind] = _bias_given(evidence, beliefs, i, k, value, kind, work)[0] if follows > 0 else 0.0
        top = max(top, odds[kind])
    for kind in range(n_kinds):
        odds[kind] = work.chance[kind] * exp(odds[kind] - top)
    total = odds[n_kinds] = (1 - follows) * exp(-top)
    for kind in range(n_kinds):
        total += odds[kind]
    return top + math.log(total)


@borrowing_helper
def _bias_given(
    evidence: Evidence, beliefs: Beliefs, i: int, k: int, value: float, kind: int, work: _Work
) -> tuple[float, float]:
    """One kind's log evidence, but for its chance; and its posterior mean."""
    direction = beliefs.bias_direction[kind]
    seen = work.scores[direction] - value * evidence.overlap[i, k, direction]
    surprise = seen - beliefs.bias_mean[i, kind]
    mean = beliefs.bias_mean[i, kind] + work.kept[kind] * surprise
    return 0.5 * (seen**2 - (1 - work.kept[kind]) * surprise**2), mean

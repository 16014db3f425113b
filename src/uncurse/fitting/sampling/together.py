"""Updates of what media share, and of several media at once.

One at a time, media could only creep along what the data leave open: their common level, their spread, their
common saturation, and the split between two that rise and fall together.
"""

import math

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.sampling.chance import accepts, any_step, choose
from uncurse.fitting.sampling.density import add_medium, dot, log_prior, pool_of
from uncurse.fitting.sampling.records import (
    BUSINESS_SCALE,
    HABIT,
    LEVEL,
    LOG_SPREAD,
    NO_BIAS,
    Beliefs,
    Evidence,
    Guide,
    State,
)
from uncurse.numerics.compiling import borrowing_helper

# The level and the spread move first alone, then with the returns in tow (Yu and Meng, 2011).
_ALONE, _IN_TOW, _SATURATION = 2, 4, 8
_FARTHEST = 50.0  # a log Jacobian beyond which a move is refused before it can overflow


@borrowing_helper
def update_together(
    evidence: Evidence,
    beliefs: Beliefs,
    guide: Guide,
    state: State,
    trial: State,
    residual: FloatArray,
    changed: FloatArray,
    rng: np.random.Generator,
) -> None:
    """`trial` and `changed` are space to work in, shaped like `state` and `residual`."""
    prior, misfit = log_prior(evidence, beliefs, state), dot(residual, residual)
    for move in range(_SATURATION + (1 + len(state.returns)) // 2):
        copy_state(state, trial)
        correction = 0.0
        if move < _IN_TOW:
            trial.shared[(LEVEL, LOG_SPREAD)[move % 2]] += any_step(0.1, rng) * (1 + move % 2)
            correction = 0.0 if move < _ALONE else _tow(evidence, beliefs, state, trial, rng.random() < 0.6)
        elif move < _SATURATION:
            _shift_saturation(beliefs, trial, (0.0, 0.8, 1.0, 1.0)[int(4 * rng.random())], rng)
        elif not _trade(evidence, guide, trial, rng):
            continue
        if not abs(correction) < _FARTHEST:
            continue
        new_prior, new_misfit = log_prior(evidence, beliefs, trial), misfit
        if move >= _ALONE:
            _copy(residual, changed)
            for i in range(len(state.returns)):
                if trial.returns[i] != state.returns[i] or trial.candidate[i] != state.candidate[i]:
                    add_medium(evidence, beliefs, state, i, 1.0, changed)
                    add_medium(evidence, beliefs, trial, i, -1.0, changed)
            new_misfit = dot(changed, changed)
        if accepts(new_prior - prior - 0.5 * (new_misfit - misfit) + correction, rng):
            copy_state(trial, state)
            prior, misfit = new_prior, new_misfit
            if move >= _ALONE:
                _copy(changed, residual)


@borrowing_helper
def update_habit(beliefs: Beliefs, state: State, weights: FloatArray, rng: np.random.Generator) -> None:
    """A bias that one channel shows, as against its lift tests, raises the odds of the others'."""
    for habit in range(len(weights)):
        weights[habit] = math.exp(beliefs.log_habit[habit])
        for i in range(len(state.returns)):
            follows = beliefs.follows[habit, i]
            weights[habit] *= 1 - follows if state.bias_kind[i] == NO_BIAS else follows
    state.shared[HABIT] = choose(weights, rng)


@borrowing_helper
def copy_state(source: State, target: State) -> None:
    for i in range(len(source.returns)):
        target.candidate[i], target.returns[i] = source.candidate[i], source.returns[i]
        target.bias_kind[i], target.bias[i] = source.bias_kind[i], source.bias[i]
    _copy(source.shared, target.shared)


@borrowing_helper
def _copy(source: FloatArray, target: FloatArray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@borrowing_helper
def _tow(evidence: Evidence, beliefs: Beliefs, state: State, trial: State, bias_gives_way: bool) -> float:
    """Keep each pooled return's place in the pool as that moves. Return the log Jacobian."""
    correction = 0.0
    for i in range(len(state.returns)):
        if beliefs.is_pooled[i] and state.returns[i] > 0:
            level, spread = pool_of(beliefs, state, i)
            new_level, new_spread = pool_of(beliefs, trial, i)
            log_return = math.log(state.returns[i])
            change = new_level + (log_return - level) * new_spread / spread - log_return
            trial.returns[i] *= math.exp(change)
            correction += change + math.log(new_spread / spread)
            if bias_gives_way and state.bias_kind[i] != NO_BIAS:
                along = evidence.overlap[i, state.candidate[i], beliefs.bias_direction[state.bias_kind[i]]]
                trial.bias[i] -= (trial.returns[i] - state.returns[i]) * along
    return correction


@borrowing_helper
def _shift_saturation(beliefs: Beliefs, trial: State, following: float, rng: np.random.Generator) -> None:
    """Move the business's scale around its grid, and with the chance `following` each concave curve's."""
    n_scales, shift = len(beliefs.log_business), (-2, -1, 1, 2)[int(4 * rng.random())]
    trial.shared[BUSINESS_SCALE] = (int(trial.shared[BUSINESS_SCALE]) + shift) % n_scales
    for i in range(len(trial.returns)):
        saturation = trial.candidate[i] % beliefs.n_saturations
        if saturation < beliefs.n_concave and rng.random() < following:
            trial.candidate[i] += (saturation + shift) % n_scales - saturation % n_scales


@borrowing_helper
def _trade(evidence: Evidence, guide: Guide, trial: State, rng: np.random.Generator) -> bool:
    """Pass some effect from one medium to another that is like it. False if they cannot."""
    i = int(len(trial.returns) * rng.random())
    j = guide.partners[i, int(guide.partners.shape[1] * rng.random())]
    if i == j or trial.returns[i] == 0 or trial.returns[j] == 0:
        return False
    first = math.sqrt(evidence.squares[i, trial.candidate[i]])
    second = math.sqrt(evidence.squares[j, trial.candidate[j]])
    passed = any_step(0.1, rng) * 0.5 * (trial.returns[i] * first + trial.returns[j] * second)
    trial.returns[i] += passed / first
    trial.returns[j] -= passed / second
    return min(trial.returns[i], trial.returns[j]) > 0

"""Running the chains: a Gibbs sampler with Metropolis steps, since forms, zeros and biases are discrete."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.sampling.density import add_medium
from uncurse.fitting.sampling.medium import N_WORK_ROWS, update_medium
from uncurse.fitting.sampling.records import NO_BIAS, Beliefs, Evidence, Guide, State
from uncurse.fitting.sampling.together import copy_state, update_habit, update_together
from uncurse.numerics.compiling import kernel
from uncurse.parallel import in_order
from uncurse.progress import steps

_SWEEPS_AT_ONCE = 2000  # between these an interrupt is heard, and the progress bar moves


@dataclass(frozen=True, eq=False)
class Target:
    """A posterior to sample. Chains start around the returns `near`."""

    evidence: Evidence
    beliefs: Beliefs
    guide: Guide
    near: FloatArray


def sample(
    target: Target,
    seeds: Sequence[Sequence[int]],
    *,
    tune: int,
    draws: int,
    sweeps: int,
    cores: int | None = None,
) -> State:
    """A chain for each seed, shaped (chain, draw, ...), with `sweeps` updates of everything to a draw."""
    rngs = [np.random.default_rng(seed) for seed in seeds]
    states = [_start(target, rng) for rng in rngs]
    kept = states[0].each(lambda part: np.empty((len(seeds), tune + draws, *part.shape), part.dtype))
    stride = max(1, _SWEEPS_AT_ONCE // sweeps)

    def advance(first: int, chain: int) -> None:
        out, state = kept.each(lambda part: part[chain, first : first + stride]), states[chain]
        _advance(
            target.evidence,
            target.beliefs,
            target.guide,
            state,
            state.each(np.copy),
            sweeps,
            rngs[chain],
            out,
        )

    firsts, chains = range(0, tune + draws, stride), range(len(seeds))
    for first in steps(firsts, "Fitting", len(firsts)):
        work = partial(advance, first)
        list(map(work, chains) if cores == 1 else in_order(work, chains, compiled=True, is_slow=True))
    return kept.each(lambda part: part[:, tune:])


def _start(target: Target, rng: np.random.Generator) -> State:
    beliefs, n_media = target.beliefs, len(target.near)
    candidates = (target.guide.cumulative[:, :-1] < rng.random((n_media, 1))).sum(axis=1)
    shared = [np.log(np.median(target.near)), beliefs.spread[0], beliefs.log_business.argmax(), 0]
    returns = target.near * rng.lognormal(0, 0.5, n_media)
    return State(candidates, returns, np.full(n_media, NO_BIAS), np.zeros(n_media), np.array(shared, float))


@kernel
def _advance(
    evidence: Evidence,
    beliefs: Beliefs,
    guide: Guide,
    state: State,
    trial: State,
    sweeps: int,
    rng: np.random.Generator,
    out: State,
) -> None:
    residual, changed = np.empty(len(evidence.outcome)), np.empty(len(evidence.outcome))
    spare, habits = np.empty((N_WORK_ROWS, len(beliefs.bias_chance) + 1)), np.empty(len(beliefs.log_habit))
    for draw in range(len(out.returns)):
        for row in range(len(residual)):  # afresh, so that rounding does not build up
            residual[row] = evidence.outcome[row]
        for i in range(len(state.returns)):
            add_medium(evidence, beliefs, state, i, -1.0, residual)
        for _ in range(sweeps):
            for i in range(len(state.returns)):
                update_medium(evidence, beliefs, guide, state, i, residual, spare, rng)
            update_habit(beliefs, state, habits, rng)
            update_together(evidence, beliefs, guide, state, trial, residual, changed, rng)
        kept = State(
            out.candidate[draw], out.returns[draw], out.bias_kind[draw], out.bias[draw], out.shared[draw]
        )
        copy_state(state, kept)

"""Two corrections of the raw winner's estimate that need no prior and give no interval."""

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.choosing.candidates import Candidates, Criteria
from uncurse.choosing.ranking import contenders, over_draws
from uncurse.choosing.shrinkage.normal import NormalPosterior
from uncurse.errors import InputError
from uncurse.formats.estimates import Estimates

_MOST_TRIALS = 10**9 - 1  # of NumPy's hypergeometric sampler


def bootstrapped(candidates: Candidates, criteria: Criteria) -> float:
    """The winner's estimate less its expected error, were the study repeated with the estimates as true."""
    estimates, rng = candidates.estimates, criteria.rng()
    repeats = NormalPosterior.around(estimates, candidates.noise)
    options = contenders(repeats, estimates, 1, rng)

    def errors(draws: FloatArray) -> FloatArray:
        return draws.max(axis=0) - estimates[options][draws.argmax(axis=0)]

    optimism = np.concatenate(list(over_draws(errors, repeats, options, criteria.n_groups, rng))).mean()
    value = candidates.sign * float(estimates[0] - optimism)
    return min(max(value, 0.0), 1.0) if candidates.is_rate else value


def cross_fitted(by_group: list[Candidates], data: Estimates, criteria: Criteria) -> list[float]:
    """Each group's rate, picked on a random four fifths of the trials and valued on the rest; averaged."""
    if data.successes is None or data.trials is None:
        raise InputError(
            "Cross-fitting splits the trials, so it needs successes and trials. Try --bootstrap."
        )
    if (faulty := (data.trials < 2) | (data.trials > _MOST_TRIALS)).any():
        place = data.table.place(int(faulty.argmax()))
        raise InputError(
            f"Cross-fitting needs from 2 to {_MOST_TRIALS:,} trials, unlike {place}. Try --bootstrap."
        )
    is_flipped = by_group[0].sign < 0
    good = data.trials - data.successes if is_flipped else data.successes
    rates = [_held_out_rate(good[each.rows], data.trials[each.rows], criteria) for each in by_group]
    return [1 - rate for rate in rates] if is_flipped else rates


def _held_out_rate(successes: FloatArray, trials: FloatArray, criteria: Criteria) -> float:
    n_splits = min(max(1_000_000 // (len(trials) * criteria.n_groups), 20), 20_000)
    rng = criteria.rng()
    hits, held = successes.astype(np.int64), np.maximum(trials // 5, 1).astype(np.int64)
    values = []
    for block in np.array_split(np.arange(n_splits), min(n_splits, 1 + n_splits * len(hits) // 2_000_000)):
        held_hits = rng.hypergeometric(hits, trials.astype(np.int64) - hits, held, (len(block), len(hits)))
        rates = (hits - held_hits) / (trials - held)
        # Ties share: breaking them by the options' order would let the held-out trials in.
        is_picked = rates == rates.max(axis=1, keepdims=True)
        values.append((is_picked * held_hits / held).sum(axis=1) / is_picked.sum(axis=1))
    return float(np.concatenate(values).mean())

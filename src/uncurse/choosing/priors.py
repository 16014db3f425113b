"""Each group's posterior, under the prior that the user states or has learned from the table."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from uncurse.arrays import LARGEST, FloatArray
from uncurse.choosing.candidates import Candidates
from uncurse.choosing.covariance import given_correlation
from uncurse.choosing.rates import BetaPosterior
from uncurse.choosing.shrinkage.normal import plug_in, under_prior
from uncurse.choosing.shrinkage.posterior import Noise, OptionPosterior, Pending
from uncurse.errors import InputError
from uncurse.formats.estimates import Estimates

LEARNED = ("robust", "normal", "plug-in", "nonparametric")
_FEWEST_NONPARAMETRIC = 200


class Belief(NamedTuple):
    """A stated prior, with a mean and a deviation for each row of the table."""

    means: FloatArray
    sds: FloatArray
    correlation: Any


def _either(column: FloatArray | None, option: float | None, data: Estimates, what: str) -> FloatArray | None:
    if option is None:
        return column
    if column is not None:
        raise InputError(f"The prior {what} is given both as a column and as an option. Keep one.")
    if not (0 if what == "sd" else -LARGEST) <= option <= LARGEST:
        raise InputError(f"The prior {what} cannot be {option:g}. Give it in the units of the estimates.")
    return np.full(len(data.names), float(option))


def stated_belief(data: Estimates, mean: float | None, sd: float | None, correlation: Any) -> Belief | None:
    """The prior in the table's columns or in the options, if there is one."""
    means, sds = _either(data.prior_mean, mean, data, "mean"), _either(data.prior_sd, sd, data, "sd")
    if means is None and sds is None and correlation is None:
        return None
    if means is None or sds is None:
        raise InputError("A prior of your own needs a mean and an sd. Give both --prior-mean and --prior-sd.")
    return Belief(means, sds, correlation)


def learned(by_group: list[Candidates], prior: str, seed: int) -> Iterable[Pending]:
    """Each group's posterior under one of the `LEARNED` priors."""
    if prior == "plug-in":
        return (partial(plug_in, candidates.values, candidates.value_noise) for candidates in by_group)
    from uncurse.choosing.shrinkage.learned import shrink_groups, shrink_nonparametric  # loads numba

    values, noises = [p.values for p in by_group], [p.value_noise for p in by_group]
    if prior != "nonparametric":
        return shrink_groups(values, noises, heavy_tails=prior == "robust", seed=seed)
    if min(map(len, values)) < _FEWEST_NONPARAMETRIC or any(noise.matrix is not None for noise in noises):
        raise InputError(
            f"A nonparametric prior needs at least {_FEWEST_NONPARAMETRIC} options in each group, and errors "
            "that are independent or share a control. Leave out --prior to use the default."
        )
    return (partial(shrink_nonparametric, *group) for group in zip(values, noises, strict=True))


def stated(candidates: Candidates, data: Estimates, belief: Belief) -> OptionPosterior:
    """The posterior under a normal prior, or with counts under the beta prior that has its moments."""
    mean, sd = belief.means[candidates.rows], belief.sds[candidates.rows]
    if data.successes is None or data.trials is None:
        prior = Noise(sd**2)
        if belief.correlation is not None:
            in_table_order = sd[np.argsort(candidates.order)]
            matrix = given_correlation(
                belief.correlation, candidates.names, in_table_order, "prior correlation"
            )
            prior = candidates.sorted_noise(matrix)
        return under_prior(candidates.values, candidates.value_noise, candidates.sign * mean, prior)
    if belief.correlation is not None:
        raise InputError("A prior correlation needs normal errors. Give the rates as estimate and se.")
    if (is_wide := ~(sd**2 < mean * (1 - mean))).any():
        raise InputError(
            f"No rate has a prior mean of {mean[is_wide][0]:g} with a prior sd of {sd[is_wide][0]:g}. "
            "With counts, give both as fractions, such as 0.05 and 0.01."
        )
    weight = 1 / np.maximum(sd**2 / (mean * (1 - mean)), 1e-14) - 1
    successes, trials = data.successes[candidates.rows], data.trials[candidates.rows]
    return BetaPosterior(weight * mean + successes, weight * (1 - mean) + trials - successes, candidates.sign)

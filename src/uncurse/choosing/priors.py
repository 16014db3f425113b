"""Each group's posterior, under the prior that the user states or has learned from the table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.choosing.covariance import given_correlation
from uncurse.choosing.problem import Problem
from uncurse.errors import InputError
from uncurse.inference.pooling_normal import plug_in, under_prior
from uncurse.inference.pooling_types import Noise, Posterior

LEARNED = ("robust", "normal", "plug-in", "nonparametric")
FEWEST_NONPARAMETRIC = 200


def learned(problems: list[Problem], prior: str, seed: int) -> Iterable[Posterior]:
    if prior == "plug-in":
        return (plug_in(problem.values, problem.value_noise) for problem in problems)
    from uncurse.inference.pooling import pool_groups, pool_nonparametric  # loads numba

    values, noises = [p.values for p in problems], [p.value_noise for p in problems]
    if prior != "nonparametric":
        return pool_groups(
            values, noises, trend=problems[0].is_rate, heavy_tails=prior == "robust", seed=seed
        )
    if min(map(len, values)) < FEWEST_NONPARAMETRIC or any(noise.matrix is not None for noise in noises):
        raise InputError(
            f"A nonparametric prior needs at least {FEWEST_NONPARAMETRIC} options in each group, and errors "
            "that are independent or share a control. Leave out --prior to use the default."
        )
    return map(pool_nonparametric, values, noises)


def stated(problem: Problem, means: FloatArray, sds: FloatArray, correlation: Any) -> Posterior:
    """`means` and `sds` have an entry for each row of the table."""
    mean, sd = means[problem.rows], sds[problem.rows]
    if problem.is_rate:
        if (is_wide := ~(sd**2 < mean * (1 - mean))).any():
            raise InputError(
                f"No rate has a prior mean of {mean[is_wide][0]:g} with a prior sd of {sd[is_wide][0]:g}. "
                "With counts, give both as fractions, such as 0.05 and 0.01."
            )
        # The normal angle whose rate has this mean, and to first order this deviation.
        sd = sd / (2 * np.sqrt(mean * (1 - mean)))
        mean = np.clip(0.5 - (0.5 - mean) * np.exp(2 * sd**2), 0, 1)
    prior = Noise(sd**2)
    if correlation is not None:
        in_table_order = sd[np.argsort(problem.order)]
        prior = problem.sorted_noise(
            given_correlation(correlation, problem.names, in_table_order, "prior correlation")
        )
    return under_prior(problem.values, problem.value_noise, problem.value_of(mean), prior)

"""`choose`: which option to pick, and what it is really worth."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.choosing import priors
from uncurse.choosing.decision import Question, decide, prior_free
from uncurse.choosing.notes import notes_on
from uncurse.choosing.problem import Problem, problems_of
from uncurse.choosing.resampling import MOST_TRIALS, bootstrap_optimism, cross_fitted_rate
from uncurse.choosing.result import Choice
from uncurse.errors import InputError
from uncurse.formats.estimates import Estimates, read_estimates
from uncurse.formats.tables.table import parse_number, read_table
from uncurse.inference.estimate import require_level
from uncurse.names import folded, match


def choose(
    estimates: Any,
    *,
    columns: Mapping[str, str] | None = None,
    interval_level: float = 0.95,
    covariance: Any = None,
    correlation: Any = None,
    prior: str | None = None,
    prior_mean: float | None = None,
    prior_sd: float | None = None,
    prior_correlation: Any = None,
    lower_is_better: bool = False,
    top: int = 1,
    status_quo: float | str | None = None,
    bootstrap: bool = False,
    crossfit: bool = False,
    level: float = 0.9,
    seed: int = 0,
) -> Choice:
    """Rank options by what they are worth once the luck in their estimates is allowed for.

    Parameters
    ----------
    estimates
        A path, a DataFrame, a dict of columns or the result of `read_table`, with `name` and either
        `estimate, se`, or `low, high`, or `successes, trials`. Optional columns are `group`,
        `control_se`, `prior_mean` and `prior_sd`.
    columns
        Other names for those columns, such as `{"group": "year"}`.
    interval_level
        The level of the intervals in `low` and `high`.
    covariance, correlation
        Of the errors: an array in the rows' order, or a table with a column for each name. One number
        is the correlation of every pair.
    prior
        How to learn the prior from the table: "robust" (the default), "normal", "plug-in" or
        "nonparametric".
    prior_mean, prior_sd, prior_correlation
        A prior of your own for the true values, in place of a learned one: normal, or beta with counts.
    top
        How many options to pick.
    status_quo
        A known value, or an option's name, that must be beaten.
    bootstrap, crossfit
        Also correct the raw winner in these ways. Cross-fitting needs counts.

    Examples
    --------
    >>> table = {"name": ["lucky", "proven"], "estimate": [60, 50], "se": [8, 0]}
    >>> group = choose(table, prior_mean=47, prior_sd=3).group
    >>> group.naive_choice, group.choice, round(group.expected_disappointment, 1)
    ('lucky', 'proven', 11.4)
    """
    require_level(level)
    if not isinstance(top, Integral) or top < 1:
        raise InputError(f"Cannot pick the top {top}. Give a whole number, 1 or more.")
    data = read_estimates(read_table(estimates), columns=columns, interval_level=interval_level)
    belief = _belief(data, prior_mean, prior_sd, prior_correlation)
    if belief and prior is not None:
        raise InputError(
            f"A prior is stated, so it cannot also be learned as {prior!r}. Give one or the other."
        )
    prior = "stated" if belief else match(prior or "robust", priors.LEARNED, kind="prior")
    sign, as_angles = -1 if lower_is_better else 1, data.trials is not None and not belief
    problems = problems_of(
        data, sign=sign, as_angles=as_angles, covariance=covariance, correlation=correlation
    )
    question = Question(level, top, _status_quo(data, status_quo), len(problems), seed)
    others = _other_corrections(data, problems, question, bootstrap=bootstrap, crossfit=crossfit)
    posteriors = (
        (priors.stated(each, data, belief) for each in problems)
        if belief
        else priors.learned(problems, prior, seed)
    )
    parts = zip(problems, posteriors, prior_free(problems, question), others, strict=True)
    groups = tuple(decide(problem, posterior, question, *rest) for problem, posterior, *rest in parts)
    notes = (*notes_on(problems, groups, prior), *data.notes)
    return Choice(level, groups, prior, lower_is_better, problems[0].is_rate, question.status_quo, notes)


def _status_quo(data: Estimates, given: float | str | None) -> float | str | None:
    """An option's name, or a number. Lifts over a shared control have to beat zero."""
    if given is None:
        return None if data.control_se is None else 0.0
    if isinstance(given, str):
        if folded(given) in map(folded, data.names):
            return given
        try:
            given = parse_number(given)
        except InputError:
            return match(given, list(dict.fromkeys(data.names)), kind="option")  # type: ignore[arg-type]
    if not math.isfinite(given) or (data.trials is not None and not 0 <= given <= 1):
        raise InputError(
            f"The status quo cannot be {given:g}. Give a value, which with counts is from 0 to 1."
        )
    return float(given)


def _either(column: FloatArray | None, option: float | None, data: Estimates, what: str) -> FloatArray | None:
    if option is None:
        return column
    if column is not None:
        raise InputError(f"The prior {what} is given both as a column and as an option. Keep one.")
    if not (0 if what == "sd" else -1e30) <= option <= 1e30:
        raise InputError(f"The prior {what} cannot be {option:g}. Give it in the units of the estimates.")
    return np.full(len(data.names), float(option))


def _belief(data: Estimates, mean: float | None, sd: float | None, correlation: Any) -> priors.Belief | None:
    means, sds = _either(data.prior_mean, mean, data, "mean"), _either(data.prior_sd, sd, data, "sd")
    if means is None and sds is None and correlation is None:
        return None
    if means is None or sds is None:
        raise InputError("A prior of your own needs a mean and an sd. Give both --prior-mean and --prior-sd.")
    return priors.Belief(means, sds, correlation)


def _other_corrections(
    data: Estimates, problems: list[Problem], question: Question, *, bootstrap: bool, crossfit: bool
) -> list[dict[str, float]]:
    found: list[dict[str, float]] = [{} for _ in problems]
    if crossfit:
        if data.successes is None or data.trials is None:
            raise InputError(
                "Cross-fitting splits the trials, so it needs successes and trials. Try --bootstrap."
            )
        if (faulty := (data.trials < 2) | (data.trials > MOST_TRIALS)).any():
            place = data.table.place(int(faulty.argmax()))
            raise InputError(
                f"Cross-fitting needs from 2 to {MOST_TRIALS:,} trials, unlike {place}. Try --bootstrap."
            )
        good = data.successes if problems[0].sign > 0 else data.trials - data.successes
        for problem, values in zip(problems, found, strict=True):
            rate = cross_fitted_rate(
                good[problem.rows], data.trials[problem.rows], len(problems), question.rng()
            )
            values["crossfit"] = rate if problem.sign > 0 else 1 - rate
    if bootstrap:
        for problem, values in zip(problems, found, strict=True):
            optimism = bootstrap_optimism(problem.estimates, problem.noise, len(problems), question.rng())
            value = problem.sign * float(problem.estimates[0] - optimism)
            values["bootstrap"] = min(max(value, 0.0), 1.0) if problem.is_rate else value
    return found

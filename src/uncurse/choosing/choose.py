"""`choose`: which option to pick, and what it is really worth."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from uncurse.choosing import priors
from uncurse.choosing.candidates import Criteria, candidates_of
from uncurse.choosing.decision import decide, prior_free
from uncurse.choosing.notes import notes_on
from uncurse.choosing.options import ChooseOptions
from uncurse.choosing.resampling import cross_fitted
from uncurse.choosing.result import Choice
from uncurse.errors import InputError, naming_keywords
from uncurse.formats.estimates import Estimates, read_estimates
from uncurse.formats.tables.number_spellings import parse_number
from uncurse.formats.tables.table import read_table
from uncurse.inference.estimate import require_level
from uncurse.names import folded, match
from uncurse.parallel import in_batches


@naming_keywords
def choose(estimates: Any, **options: Any) -> Choice:
    """Rank options by what they are worth once the luck in their estimates is allowed for.

    Parameters
    ----------
    estimates
        A path, a DataFrame, a dict of columns or the result of `read_table`, with `name` and either
        `estimate, se`, or `low, high`, or `successes, trials`. Optional columns are `group`,
        `control_se`, `prior_mean` and `prior_sd`.
    **options
        The fields of `ChooseOptions`.

    Examples
    --------
    >>> table = {"name": ["lucky", "proven"], "estimate": [60, 50], "se": [8, 0]}
    >>> group = choose(table, prior_mean=47, prior_sd=3).group
    >>> group.naive_choice, group.choice, round(group.expected_disappointment, 1)
    ('lucky', 'proven', 11.4)
    """
    given = ChooseOptions.of(options)
    level, prior, seed = given.level, given.prior, given.seed
    require_level(level)
    data = read_estimates(read_table(estimates), columns=given.columns, interval_level=given.interval_level)
    belief = priors.stated_belief(data, given.prior_mean, given.prior_sd, given.prior_correlation)
    if belief and prior is not None:
        raise InputError(
            f"A prior is stated, so it cannot also be learned as {prior!r}. Give one or the other."
        )
    prior = "stated" if belief else match(prior or "robust", priors.LEARNED, kind="prior")
    sign, as_angles = -1 if given.lower_is_better else 1, data.trials is not None and not belief
    by_group = candidates_of(
        data, sign=sign, as_angles=as_angles, covariance=given.covariance, correlation=given.correlation
    )
    if prior == "nonparametric":  # which may find several clusters, each with its own centre
        by_group = [replace(each, common_rate=None) for each in by_group]
    status_quo = _status_quo(data, given.status_quo)
    criteria = Criteria(level, given.top, status_quo, given.bootstrap, len(by_group), seed)
    rates = cross_fitted(by_group, data, criteria) if given.crossfit else [None] * len(by_group)
    posteriors = (
        (partial(priors.stated, each, data, belief) for each in by_group)
        if belief
        else priors.learned(by_group, prior, seed)
    )
    parts = zip(by_group, posteriors, prior_free(by_group, criteria), rates, strict=True)
    groups = tuple(in_batches(lambda part: decide(criteria, *part), parts, len(by_group)))
    notes = (*notes_on(by_group, groups, prior, criteria), *data.notes)
    return Choice(level, groups, prior, given.lower_is_better, by_group[0].is_rate, status_quo, notes)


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

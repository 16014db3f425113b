"""Fitting the built-in model to a table or to a history in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.data.history import History
from uncurse.errors import InputError, naming_keywords
from uncurse.fitting.options import FitOptions
from uncurse.formats.histories.options import HistoryOptions
from uncurse.formats.model_limits import require_small_array, require_within_limits
from uncurse.formats.tables.options import TableOptions
from uncurse.inference.convergence import describe_convergence
from uncurse.inference.estimate import require_level
from uncurse.model.baseline.calendar import country_code
from uncurse.model.fitted import FittedModel
from uncurse.model.settings import FitSettings, ModelOptions
from uncurse.model.trust import graded
from uncurse.options import flag_of, stated
from uncurse.parallel import single_threaded_blas
from uncurse.response.source import Source

_SHORTEST = {"day": 56, "week": 26}
_SHORTEST_OTHERWISE = 18
_SPARE_ROWS = 8


@naming_keywords
def fit(source: Any, options: FitOptions | None = None, **keywords: Any) -> FittedModel:
    """Fit the built-in marketing mix model.

    Parameters
    ----------
    source
        A history: the path of a CSV, Excel or Parquet file, or a DataFrame.
    options, **keywords
        A `FitOptions`, or its fields as keywords, or both, where a keyword takes the place of the field.

    Returns
    -------
    FittedModel
        What `optimize`, `score`, `frontier` and `audit` take, with each channel's returns and the checks.

    Examples
    --------
    >>> import uncurse
    >>> model = uncurse.fit("examples/history.csv")
    >>> model.channel_names[:2]
    ('search_spend', 'tv_spend')
    """
    if not isinstance(options, FitOptions | None):
        raise InputError(f"`options` must be an `uncurse.FitOptions`, not a {type(options).__name__}.")
    given = (options.given() if options else {}) | stated(keywords, FitOptions)
    require_level(level := given.get("level", FitOptions.level))
    return fit_history(*prepare(source, **given), level=level)


def prepare(source: Any, **keywords: Any) -> tuple[History, FitSettings]:
    """Read a source and `fit`'s keywords. A `History` is taken as it is."""
    from uncurse.formats.histories.channel_names import channel_named, stated_followers
    from uncurse.formats.histories.lift_tests import read_lift_tests
    from uncurse.formats.histories.small_channels import with_small_channels_grouped
    from uncurse.formats.tables.table import read_table

    options = FitOptions.of(keywords)
    history = _history(source, options)
    if options.lift_tests is not None:
        history = read_lift_tests(read_table(options.lift_tests, **options.spelling()), history)
    ranges = _ranges(options.roas_priors or {})
    priors = {channel_named(name, history.spend): ends for name, ends in ranges.items()}
    if not isinstance(source, History) and not options.keeps("small"):
        history = with_small_channels_grouped(history, spared=priors)
    if options.country is not None:
        history = replace(history, country=country_code(options.country))
    followers = stated_followers(options.follows_demand, history.spend)
    return history, FitSettings(
        **ModelOptions.among(options.given()), roas_priors=priors, follows_demand=followers
    )


def _history(source: Any, options: FitOptions) -> History:
    from uncurse.formats.histories.reading import read_history
    from uncurse.formats.tables.table import Table, read_table

    roles, spelling = HistoryOptions.among(options.given()), TableOptions.among(options.given())
    if isinstance(source, History):
        options.require_use(options.lift_tests)
        if roles:
            raise InputError(
                f"{flag_of(next(iter(roles)))} is for a table, and this history is read already."
            )
        return source
    # The commands that plan have opened the table already, to see what it holds.
    if isinstance(source, Table):
        return read_history(source, verb="plan", table_options=spelling, **roles)
    options.require_use(source, options.lift_tests)
    return read_history(read_table(source, **spelling), table_options=spelling, **roles)


def _ranges(given: Mapping[str, Sequence[float]] | Sequence[str] | str) -> dict[str, tuple[float, float]]:
    """Ranges by channel, from a mapping or from the command line's "tv=1:3"."""
    try:
        if isinstance(given, Mapping):
            return {name: (float(low), float(high)) for name, (low, high) in given.items()}
        parts = (str.rpartition(text, "=") for text in ([given] if isinstance(given, str) else given))
        return {name: (float(low), float(high)) for name, _, ends in parts for low, high in [ends.split(":")]}
    except (TypeError, ValueError):
        raise InputError(
            f"A ROAS prior is a channel and a range, such as tv=1.5:4 or {{'tv': (1.5, 4)}}, not {given!r}."
        ) from None


def fit_history(history: History, settings: FitSettings, *, level: float = 0.9) -> FittedModel:
    """Fit a history in memory. The result depends on nothing but the history and the settings."""
    _require_fittable(history, settings)
    # Importing these loads the compiler, which bad input should not have to wait for.
    from uncurse.fitting.diagnosis import diagnose
    from uncurse.fitting.posterior import sample_posterior

    with single_threaded_blas():
        posterior = sample_posterior(history, settings)
        diagnostics, added = diagnose(posterior), posterior.contributions
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    if not posterior.has_converged:
        names, draws = posterior.parameters
        warnings, notes = describe_convergence(draws, names)
    roles = "; ".join(f"{role}: {', '.join(columns)}" for role, columns in history.roles.items())
    notes = (
        *[f"The columns were read as {roles}."] * bool(roles),
        *history.notes,
        *diagnostics.findings,
        *notes,
    )
    source = Source(
        "uncurse",
        history.outcome_name,
        history.is_money,
        settings.chains,
        is_pooled=settings.pooling,
        notes=notes,
        warnings=warnings,
        checks=diagnostics.checks(history.cadence.name),
        adjustments=history.notes,
        prob_follows_demand=posterior.prob_follows_demand,
    )
    n_lead_in = posterior.inputs.forms.n_lags - 1
    multiplier = np.pad(posterior.media.multiplier, (n_lead_in, 0), mode="edge")
    model = FittedModel(
        posterior.channels[: len(history.spend)],
        np.concatenate([history.cadence.before(history.dates, n_lead_in), history.dates]),
        source,
        history.geos,
        n_lead_in,
        multiplier=multiplier[None, None] if np.ptp(multiplier) else None,
        multiplier_recurs=True,
        history=history,
        settings=settings,
        diagnostics=diagnostics,
        baseline=posterior.expected - np.sum(list(added.values()), axis=0),
        contributions=added,
        level=level,
    )
    return graded(model)


def _require_fittable(history: History, settings: FitSettings) -> None:
    n_periods, n_geos = int(history.observed.any(axis=1).sum()), history.outcome.shape[1]
    unit = history.cadence.name
    if not history.spend:
        raise InputError("No channel has any spend, so there is nothing to fit. Check --spend.")
    seen = np.ma.masked_invalid(history.outcome)
    if not np.ma.filled(seen.max(axis=0) - seen.min(axis=0), 0).any():
        raise InputError(
            f"The outcome {history.outcome_name!r} never changes. Choose another with --outcome."
        )
    fewest = max(
        _SHORTEST.get(unit, _SHORTEST_OTHERWISE),
        len(history.controls) + len(history.media) // n_geos + _SPARE_ROWS,
    )
    if n_periods < fewest:
        raise InputError(
            f"The history has {n_periods} {unit}s, and {len(history.media)} media and "
            f"{len(history.controls)} controls need at least {fewest}; two years is better. Add earlier "
            "rows, or use shorter periods."
        )
    if (settings.max_lag or 0) > n_periods // 2:
        raise InputError(f"--max-lag can be at most half of the history, which is {n_periods // 2} {unit}s.")
    n_draws = settings.chains * settings.draws
    require_within_limits(
        "The fit", channels=len(history.media), geos=n_geos, periods=n_periods, draws=n_draws
    )
    require_small_array("The fit", (n_draws, len(history.media), n_geos))

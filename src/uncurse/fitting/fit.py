"""Fitting the built-in model to a table or to a history in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.data.history import History
from uncurse.errors import InputError
from uncurse.formats.model_limits import require_small_array, require_within_limits
from uncurse.inference.convergence import describe_convergence
from uncurse.inference.estimate import require_level
from uncurse.model.baseline.calendar import country_code
from uncurse.model.fitted import FittedModel
from uncurse.model.settings import (
    FIT_OPTIONS,
    MODEL_OPTIONS,
    ROLE_OPTIONS,
    TABLE_OPTIONS,
    FitSettings,
    spelling_options,
)
from uncurse.model.trust import graded
from uncurse.names import match
from uncurse.parallel import single_threaded_blas
from uncurse.response.source import Source

_SHORTEST = {"day": 56, "week": 26}
_SHORTEST_OTHERWISE = 18
_SPARE_ROWS = 8


def fit(source: Any, *, level: float = 0.9, **options: Any) -> FittedModel:
    """Fit the built-in marketing mix model.

    Parameters
    ----------
    source
        A history: the path of a CSV, Excel or Parquet file, or a DataFrame.
    level
        The probability inside each interval.
    date, outcome, geo, channel : str
        The columns of the date, the outcome, the geo, and (with one row per date and channel) the channel.
        The date may be "year,week", and the outcome a sum or difference such as "gross - discount".
    spend, controls, organic : list of str, or names joined by commas
        Names, or patterns such as "mdsp_*". Any role that is not given is found from the columns' names
        and behaviour; "auto" among the controls adds the others to those that are found.
    exposure : list of str
        Pairs such as "tv_spend=tv_impressions", or "none" to model spend itself.
    where : dict, or list of str
        The rows to keep: `{"brand": "A"}`, or "brand=A" and "geo!=Total".
    cadence : str
        "weekly" or "monthly", to add shorter rows up.
    blank_spend : str
        "zero" reads every blank spend as no spend, even where the table leaves that open.
    national : list of str
        The channels whose national spend is repeated in each geo, or "none".
    keep : list of str
        What to take as written: "zeros" in the outcome, "partial" first and last periods, "small" channels.
    lift_tests : path or DataFrame
        With the columns channel, start, end, spend, lift, se, and optionally geo and share.
    roas_priors : dict
        By channel, the `(low, high)` that you are 90% sure holds its average outcome per unit of spend.
    carryover, saturation : str
        "geometric" or "delayed", and "concave", "s-shaped" or "tanh". By default the forms are averaged.
    follows_demand : list of str
        The channels whose spend reacts to sales, or "none" or "all". By default this is inferred.
    country : str
        Whose holidays to allow for, such as "US". By default the table's, or else the data choose.
    max_lag : int
        The longest carry-over, in periods.
    pooling : bool
        False gives each channel's marginal return its own prior.
    draws, tune, chains, seed : int
        Draws kept and spent on tuning in each chain. The same seed gives the same model.
    encoding, decimal, date_order, sheet
        As for `read_table`.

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
    require_level(level)
    history, settings = prepare(source, **options)
    return fit_history(history, settings, level=level)


def prepare(source: Any, **options: Any) -> tuple[History, FitSettings]:
    """Read a source and `fit`'s options. A `History` is taken as it is."""
    from uncurse.formats.histories.channel_names import channel_named, stated_followers
    from uncurse.formats.histories.lift_tests import read_lift_tests
    from uncurse.formats.histories.options import HistoryOptions
    from uncurse.formats.histories.reading import read_history
    from uncurse.formats.histories.small_channels import with_small_channels_grouped
    from uncurse.formats.tables.table import Table, read_table

    known = [*FIT_OPTIONS, *TABLE_OPTIONS, "seed"]
    given = {match(name, known, kind="option"): value for name, value in options.items() if value is not None}

    def among(names: Sequence[str]) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    settings, history = FitSettings(**among((*MODEL_OPTIONS, "seed"))), source
    if not isinstance(history, History):
        table = read_table(source, **among(TABLE_OPTIONS))
        # The commands that plan have opened the table already, to see what it holds.
        verb = "plan" if isinstance(source, Table) else "fit"
        history = read_history(table, verb=verb, table_options=among(TABLE_OPTIONS), **among(ROLE_OPTIONS))
    if "lift_tests" in given:
        tests = read_table(given["lift_tests"], **spelling_options(given))
        history = read_lift_tests(tests, history)
    ranges = _ranges(given.get("roas_priors", {}))
    priors = {channel_named(name, history.spend): ends for name, ends in ranges.items()}
    if not isinstance(source, History) and not HistoryOptions(**among(ROLE_OPTIONS)).keeps("small"):
        history = with_small_channels_grouped(history, spared=priors)
    if "country" in given:
        history = replace(history, country=country_code(given["country"]))
    followers = stated_followers(given.get("follows_demand"), history.spend)
    return history, replace(settings, roas_priors=priors, follows_demand=followers)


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

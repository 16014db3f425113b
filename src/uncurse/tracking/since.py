"""A saved plan set against the history since: the same channels, on the same dates."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.data.history import History, LiftTest
from uncurse.errors import InputError
from uncurse.fitting.fit import fit_history, prepare
from uncurse.formats.histories.channel_names import find_channel
from uncurse.formats.histories.roles import spend_columns
from uncurse.formats.histories.small_channels import GROUP, grouped
from uncurse.formats.loading import load_model
from uncurse.formats.saved_plans import SavedFit, TrackedPlan
from uncurse.formats.tables.options import TableOptions
from uncurse.formats.tables.table import Table, read_table
from uncurse.model.fitted import FittedModel
from uncurse.model.settings import FitSettings
from uncurse.names import folded, listed
from uncurse.options import flag_of


@dataclass(frozen=True, eq=False)
class Since:
    """The plan's window on the refitted model's history.

    Attributes
    ----------
    names
        The model's name for each of the plan's channels.
    dates, first, n_passed
        The window's periods, the first one's position in the history, and how many have passed.
    planned, today
        By the plan's channel, spend in each of the window's periods.
    """

    plan: TrackedPlan
    model: FittedModel
    names: dict[str, str]
    dates: DateArray
    first: int
    n_passed: int
    planned: dict[str, FloatArray]
    today: dict[str, FloatArray]

    @property
    def passed(self) -> slice:
        return slice(self.first, self.first + self.n_passed)

    def spent(self, channel: str) -> FloatArray:
        """In each period that has passed."""
        if channel not in self.names:
            return np.zeros(self.n_passed)
        return np.asarray(self.model.history.spend[self.names[channel]][self.passed].sum(axis=1))


def since(plan: TrackedPlan, source: Any, options: dict[str, Any]) -> Since:
    """`source` is a history, which is fitted as the plan's was, or a model that has been."""
    if plan.settings.get("history"):
        raise InputError("This plan replays the past, so it promised nothing. Plan without --history.")
    model = None if isinstance(source, History) else load_model(source)
    if model is None:
        history, settings = _prepared(plan, source, options)
        _placed(plan, history)  # so that a mistake does not wait for the fit
        model = fit_history(history, settings, level=plan.level)
    elif not isinstance(model, FittedModel):
        raise InputError(
            f"A review needs the outcome, which is not read from {model.source.tool}. Give the history."
        )
    elif options:
        raise InputError(
            f"{flag_of(next(iter(options)))} is for a history, and this is a model. Leave it out."
        )
    names, dates, first, n_passed = _placed(plan, model.history)
    if plan.record:
        spends = plan.record.spend, plan.record.current_spend
        planned, today = ({name: np.array(money) for name, money in each.items()} for each in spends)
    else:
        planned, today = (
            _spread(plan, field, model.history, names, dates, first) for field in ("spend", "current_spend")
        )
    return Since(plan, model, names, dates, first, n_passed, planned, today)


def _prepared(plan: TrackedPlan, source: Any, options: dict[str, Any]) -> tuple[History, FitSettings]:
    fit = plan.record.fit if plan.record else None
    reading: dict[str, Any] = {}
    if not isinstance(source, History):
        table = read_table(source, **TableOptions.among(options))
        reading = _read_as_before(plan, table, fit.roles if fit else {})
    history, settings = prepare(source, **reading | options)
    if fit is None:
        return history, settings
    if members := [name for name in fit.roles.get(GROUP, ()) if name in history.spend]:
        history = grouped(history, members)
    _placed(plan, history)
    if "lift_tests" not in options:
        history = replace(history, lift_tests=_earlier_tests(fit, history))
    try:
        earlier = FitSettings.from_dict({name: v for name, v in fit.settings.items() if name != "priors"})
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The plan's record of its fit is damaged ({error}). Give the file as saved."
        ) from None
    changed = {name: getattr(settings, name) for name in options if name in FitSettings.names()}
    return replace(history, country=history.country or fit.country), replace(earlier, **changed)


def _read_as_before(plan: TrackedPlan, table: Table, roles: dict[str, list[str]]) -> dict[str, Any]:
    """The roles that the plan shows, wherever the table has those columns."""
    channels = [*dict.fromkeys(arm.channel for arm in plan.channels), *roles.get(GROUP, ())]
    reading: dict[str, Any] = {"keep": "small"} if GROUP not in channels or GROUP in roles else {}
    if table.find(plan.outcome) or all(map(table.find, re.split(" [+-] ", plan.outcome))):
        reading["outcome"] = plan.outcome
    columns = [
        name for name in channels if name != GROUP and (table.find(name) or name not in plan.new_channels)
    ]
    if reading.get("keep") and all(map(table.find, columns)) and not _has_more_spend(table, columns, roles):
        reading["spend"] = columns
    for role in ("controls", "organic"):
        if roles and all(map(table.find, roles.get(role, ()))):
            reading[role] = roles.get(role) or "none"
    return reading


def _has_more_spend(table: Table, channels: list[str], roles: dict[str, list[str]]) -> bool:
    """Whether a column that the plan's fit did not see is named as spend, as a new channel's would be."""
    # A role may describe its column, as in "total_spend (the sum of ...)".
    seen = [folded(text) + " (" for texts in (channels, *roles.values()) for text in texts]
    return any(
        not any(text.startswith(folded(column) + " (") for text in seen)
        for column in spend_columns(table.columns)
    )


def _earlier_tests(fit: SavedFit, history: History) -> tuple[LiftTest, ...]:
    shift = round((np.datetime64(fit.first) - history.dates[0]).astype(float) / history.period_days)
    return tuple(replace(test, first=test.first + shift, last=test.last + shift) for test in fit.lift_tests)


def _placed(plan: TrackedPlan, history: History) -> tuple[dict[str, str], DateArray, int, int]:
    """The history's name for each channel, the window's dates, its first position, and the periods passed."""
    opens, closes = np.datetime64(plan.window.first), np.datetime64(plan.window.last)
    unit = history.cadence.name
    last = history.dates[history.observed.any(axis=1)][-1]
    if last < opens:
        raise InputError(
            f"The history ends on {last}, before the plan starts on {opens}, so there is nothing to review "
            "yet. Give a history that runs into the plan's window."
        )
    if history.dates[0] >= opens:
        raise InputError(
            f"The history starts on {history.dates[0]}, and the plan on {opens}. Give the whole history, "
            "with the rows from before the plan, since the model is fitted again."
        )
    days_left = max(int((closes - last).astype(int)), 1)
    every = np.append(history.dates, history.cadence.after(history.dates, days_left))
    dates = every[(every >= opens) & (every <= closes)]
    if opens not in dates or closes not in dates or (plan.record and len(plan.record.dates) != len(dates)):
        near = history.dates[np.searchsorted(history.dates, opens) - 1 :][:2]
        raise InputError(
            f"The plan's periods, from {opens} to {closes}, do not line up with the history's {unit}s, "
            f"such as {listed(map(str, near))}. Date the history as it was; --cadence adds days up."
        )
    if plan.source == "uncurse" and folded(plan.outcome) != folded(history.outcome_name):
        raise InputError(
            f"The plan is for {plan.outcome!r}, and this history's outcome is {history.outcome_name!r}. Name "
            "the column as it was."
        )
    first, n_passed = int(np.searchsorted(history.dates, opens)), int((dates <= last).sum())
    return _channels(plan, history), dates, first, n_passed


def _channels(plan: TrackedPlan, history: History) -> dict[str, str]:
    """A channel that was new in the plan may still have no spend."""
    names = {}
    for channel in dict.fromkeys(arm.channel for arm in plan.channels):
        if found := find_channel(channel, history.spend):
            names[channel] = found
        elif channel not in plan.new_channels:
            raise InputError(
                f"The plan's channel {channel!r} is not in the history, which has "
                f"{listed(history.spend, most=12)}. If it was renamed, give its column the old name."
            )
    return names


def _spread(
    plan: TrackedPlan, field: str, history: History, names: dict[str, str], dates: DateArray, first: int
) -> dict[str, FloatArray]:
    """For a plan without a record: its totals, flighted as they were a year earlier."""
    year = np.arange(max(first - history.cadence.per_year, 0), first)
    spread = {name: np.zeros(len(dates)) for name in names}
    for arm in plan.channels:
        inside = np.char.startswith(dates.astype(str), arm.period or "")
        shares = np.resize(history.spend[names[arm.channel]][year].sum(axis=1), len(dates)) * inside
        shares = shares if shares.any() and plan.settings.get("pattern") != "flat" else 1.0 * inside
        spread[arm.channel] += getattr(arm, field) * shares / (shares.sum() or 1.0)
    return spread

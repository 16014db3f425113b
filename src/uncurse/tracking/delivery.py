"""What a plan delivered, by the refitted model, by a geo holdout, and by sales against their forecast."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from uncurse.arrays import FloatArray, ratio
from uncurse.errors import InputError
from uncurse.formats.saved_geo_tests import SavedLift
from uncurse.inference.estimate import Estimate
from uncurse.model.effects import multiplier_of
from uncurse.names import folded
from uncurse.response.arrivals import arrivals, some_draws
from uncurse.tracking.since import Since

_NUDGE = 1e-3
# A plan leans on the model where it errs most, and leaves the spends that it has seen. In worlds of known
# truth, the gain strays from the posterior mean by this many times the posterior's spread.
_STRAY = 1.3


def elapsed_share(since: Since, among: slice) -> float:
    """The share of the plan's change in spend that falls in some of its periods."""
    moved = np.sum([np.abs(since.planned[name] - since.today[name]) for name in since.planned], axis=0)
    moved = moved if moved.any() else np.ones(len(moved))
    return float(moved[among].sum() / moved.sum())


def gain_by_model(since: Since) -> FloatArray:
    """Draws of what the spend so far brings over today's plan, with the carry-over still to come."""
    return _gain_over(since, 0.0, _bought)


def gain_off_plan(since: Since, followed: float) -> FloatArray:
    """Draws of the part of that gain that is due to spend which the plan did not ask for, or went without.

    `followed` is the share of the planned change that was made, which is the plan's own doing.
    """
    return _gain_over(since, followed, _bought_as_spent)


def _gain_over(since: Since, share: float, buy: Callable[[Since, str, FloatArray], FloatArray]) -> FloatArray:
    """What the spend so far brings over today's plan with a share of the planned change."""
    gain = np.zeros(len(some_draws(since.model)))
    planned = {name: channel for channel, name in since.names.items()}
    for channel in since.model.channels:
        name = channel.name
        today, plan = (
            spend[planned[name]] if name in planned else np.zeros(len(since.dates))
            for spend in (since.today, since.planned)
        )
        actual = channel.media[since.model.n_lead_in :][since.passed]
        otherwise = buy(since, name, (today + share * (plan - today))[: since.n_passed])
        gain += _response(since, name, actual, today.mean()) - _response(since, name, otherwise, today.mean())
    return np.asarray(gain.mean() + _STRAY * (gain - gain.mean()))


def marginal_return(since: Since, channel: str) -> FloatArray | None:
    """Draws of the return on a little more of the planned spend, over the plan's whole window."""
    if channel not in since.names:
        return None
    name, after = since.names[channel], since.today[channel].mean()
    money = since.planned[channel]
    extra = _NUDGE * (money if money.any() else np.full(len(money), since.model.history.spend[name].mean()))
    less, more = (
        _response(since, name, _bought(since, name, each), after) for each in (money, money + extra)
    )
    return np.asarray((more - less) / extra.sum())


def _bought(since: Since, name: str, money: FloatArray) -> FloatArray:
    """The media (period, geo) that money buys, at the window's prices and the year before's geo split."""
    history = since.model.history
    spend, media = history.spend[name], history.media[name]
    year = slice(max(since.first - history.cadence.per_year, 0), since.first)
    split = spend[year].sum(axis=0) + 1e-9 * spend.sum(axis=0)
    per_money = ratio(*(each[since.passed].sum(axis=0) + 1e-9 * each.sum(axis=0) for each in (media, spend)))
    rates = np.tile(per_money, (len(money), 1))
    paid = spend[since.passed][: len(money)]
    np.divide(media[since.passed][: len(money)], paid, out=rates[: len(paid)], where=paid > 0)
    return np.asarray(money[:, None] * split / split.sum() * rates)


def _bought_as_spent(since: Since, name: str, money: FloatArray) -> FloatArray:
    """The same for the periods that have passed, with the geo split of each that had any spend."""
    history = since.model.history
    spent = history.spend[name][since.passed].sum(axis=1)
    rescaled = history.media[name][since.passed] * ratio(money, spent)[:, None]
    return np.where(spent[:, None] > 0, rescaled, _bought(since, name, money))


def _response(since: Since, name: str, media: FloatArray, after: float) -> FloatArray:
    """All that a channel adds from the window's start, if spend goes on at `after` once `media` end."""
    model = since.model
    channel = model.channels[model.channel_names.index(name)]
    n_tail, opens = channel.carryover.n_lags - 1, model.n_lead_in + since.first
    tail = np.tile(_bought(since, name, np.array([after])), (n_tail, 1))
    rows = np.concatenate([channel.media[opens - n_tail : opens], media, tail])
    known = multiplier_of(model)[:, 0]
    coming = np.resize(known[-model.history.cadence.per_year :], len(rows))
    multiplier = np.concatenate([known, coming])[since.first :][: len(rows) - n_tail]
    return arrivals(channel, rows.T, None, some_draws(model))[:, n_tail:] @ multiplier


def gain_by_holdout(since: Since, lift: SavedLift) -> Estimate:
    """The national uplift that the holdout measured, carried over to all the periods that have passed."""
    if lift.plan_uplift is None:
        raise InputError(
            "This geo test kept no geos on today's plan, so it does not measure the plan. Design one with "
            "`uncurse design --plan`; a test of one channel goes into --lift-tests."
        )
    if since.plan.source == "uncurse" and folded(lift.outcome) != folded(since.plan.outcome):
        raise InputError(
            f"The holdout measures {lift.outcome!r}, and the plan is for {since.plan.outcome!r}."
        )
    # Where the panel is daily and the plan weekly, a test may cover part of a period.
    edges = np.append(since.dates, since.model.history.cadence.after(since.dates, 1))
    start, end = np.datetime64(lift.start), np.datetime64(lift.end) + 1
    covered = np.diff(np.clip(edges, start, end)) / np.diff(edges)
    share = sum(part * elapsed_share(since, slice(i, i + 1)) for i, part in enumerate(covered) if part)
    if not share or start < edges[0] - (edges[1] - edges[0]) or end > edges[-1] + (edges[1] - edges[0]):
        raise InputError(
            f"The holdout ran from {lift.start} to {lift.end}, which is not while the plan changed spend, "
            f"between {since.dates[0]} and {since.dates[-1]}. Give this plan's own holdout."
        )
    found = lift.plan_uplift.times(float(elapsed_share(since, slice(since.n_passed)) / share))
    z_plan, z_lift = (NormalDist().inv_cdf((1 + level) / 2) for level in (since.plan.level, lift.level))
    low, high = (found.mean + (each - found.mean) * z_plan / z_lift for each in (found.low, found.high))
    return Estimate(found.mean, low, high)


def gain_by_sales(since: Since, actual: float) -> Estimate | None:
    """The outcome so far, less what was forecast under today's plan."""
    if not (since.plan.record and since.plan.record.current_forecast_so_far):
        return None
    expected = since.plan.record.current_forecast_so_far[since.n_passed - 1]
    return Estimate(actual - expected.mean, actual - expected.high, actual - expected.low)

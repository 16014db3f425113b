"""The signs in a history that a channel's spend follows demand."""

import numpy as np

from uncurse.arrays import FloatArray, ratio
from uncurse.data.history import History
from uncurse.formats.histories.channel_names import chances_by_name
from uncurse.model.baseline.timeframe import Timeframe, filtered
from uncurse.model.bias import by_habit
from uncurse.model.priors import Priors
from uncurse.model.shared_surprises import DARK, shared_surprises, unit

_LEVEL_DAYS, _SHARP_DAYS = 182.0, 42.0
_SPREAD = 0.45  # what is left of a surprise in demand a week away
_SPIKE_DAYS = 8.4
_IN_STEP = 0.8  # the percent by which spend rises with each percent of sales
# The changes in spend's ratio to sales, over the changes in sales, under which it is a commission.
_TIED = 0.6

# Spend that rises with the demand which we can see, now or some weeks on, likely does with the rest too
# (Altonji, Elder and Taber, 2005). These are the chances of each lead, and the correlation where it does.
_LEADS, _SEEN_CORRELATION = np.array([0.5, 0.2, 0.15, 0.15]), (0.3, 0.2)
_SHOWS_IF_FOLLOWS, _SHOWS_IF_NOT, _SHARED_BY_THE_REST = 0.45, 0.05, 0.3


def signs_of_demand(spend: FloatArray, frame: Timeframe) -> FloatArray:
    """The shapes (sign, geo, period) that unrecorded demand would have if it drove this spend (period, geo).

    They are spend's surprises as they come; spread both ways, as lasting demand is; ahead of the spend, as
    when budgets follow last week's sales; and their sharpest part. None lingers after the spend, as an
    advertisement's effect does.
    """
    running = (spend.T > 0).astype(float)
    logs = np.log(ratio(spend.T, frame.smoothed(spend.T, _LEVEL_DAYS, running)) + DARK)
    surprise = (logs - frame.smoothed(logs, _LEVEL_DAYS, running)) * running * frame.loading * frame.swing
    weeks = np.arange(len(spend)) * min(frame.period_days / 7, 1.0)
    fading = np.pad(_SPREAD**weeks, (len(spend) - 1, 0))
    ahead, behind = filtered(surprise, fading[::-1]), filtered(surprise, fading)
    return np.array(
        [surprise, ahead + behind - surprise, ahead, surprise - frame.smoothed(surprise, _SPIKE_DAYS)]
    )


def is_tied_to_sales(spend: FloatArray, history: History) -> bool:
    """Whether spend is all but a fixed share of the outcome, which then cannot show what it brings."""
    usable = (spend > 0) & (np.nan_to_num(history.outcome) > 0)
    pairs = usable[1:] & usable[:-1]
    spent, sold = (np.diff(np.log(np.where(usable, x, 1.0)), axis=0)[pairs] for x in (spend, history.outcome))
    if pairs.sum() <= 10:
        return False
    # No advertisement is so strong that sales move one for one with it, so noisy books need not hide that.
    moves_in_step = np.cov(spent, sold)[0, 1] > _IN_STEP * sold.var()
    return bool((spent - sold).std() < (1.0 if moves_in_step else _TIED) * sold.std())


def untied(media: FloatArray) -> FloatArray:
    """Media (period, geo) with only what sales did not set: when and where it ran."""
    return (media > 0) * ratio(media.sum(axis=0), (media > 0).sum(axis=0))


def chances_of_following(history: History, frame: Timeframe, known: FloatArray, priors: Priors) -> FloatArray:
    """By habit and channel, before the fit. `known` is the demand that calendar and controls explain."""
    spend = np.array([each.sum(axis=1) for each in history.spend.values()])
    shown = np.log(_tracking(spend, frame, known))
    signs = shown + _SHARED_BY_THE_REST * shown.mean() + shared_surprises(spend, frame.period_days)
    return by_habit(chances_by_name(history.spend, priors), priors, signs)


def _tracking(spend: FloatArray, frame: Timeframe, known: FloatArray) -> FloatArray:
    """For each channel's spend (channel, period), how much likelier its course is if it follows demand."""

    def sharp(series: FloatArray) -> FloatArray:
        return series - frame.smoothed(series, _SHARP_DAYS)

    def ahead(first: FloatArray, second: FloatArray, lag: int) -> FloatArray:
        return (first[..., : max(len(known) - lag, 0)] * second[..., lag:]).sum(axis=-1)

    demand, week = sharp(known / frame.size), max(1, round(7 / frame.period_days))
    demand = unit(np.tanh(demand / (2 * demand.std() + 1e-12)))  # so that one peak does not decide
    spend = unit(sharp(np.log(ratio(spend, frame.smoothed(spend, _LEVEL_DAYS)) + DARK)))
    # Bartlett's variance of the correlation between two unrelated series.
    overlap = sum(ahead(spend, spend, lag) * ahead(demand, demand, lag) for lag in range(1, 4 * week + 1))
    by_chance = np.maximum(1 + 2 * overlap, 0.7) / len(known)
    if_shown = by_chance + _SEEN_CORRELATION[1] ** 2
    found = np.array([ahead(spend, demand, lead * week) for lead in range(len(_LEADS))])
    log_ratio = found**2 / by_chance - (found - _SEEN_CORRELATION[0]) ** 2 / if_shown
    factor = _LEADS @ np.exp(np.minimum(log_ratio / 2, 50)) * np.sqrt(by_chance / if_shown)
    return (1 + _SHOWS_IF_FOLLOWS * (factor - 1)) / (1 + _SHOWS_IF_NOT * (factor - 1))

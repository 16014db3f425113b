"""A plan period by period: what is spent, what media bring, and the whole outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from uncurse.arrays import DateArray, FloatArray, IntArray, ratio
from uncurse.model.fitted import FittedModel
from uncurse.planning.problem import Origin, Problem, rules_of
from uncurse.planning.surfaces import window_of
from uncurse.response.arms import Arms, Grouping
from uncurse.response.arrivals import arrivals, repeated, some_draws
from uncurse.response.dates import cadence_of
from uncurse.response.flighting import Flighting
from uncurse.response.model import MediaModel
from uncurse.response.timeline import Timeline
from uncurse.response.window import Calendar


@dataclass(frozen=True, eq=False, repr=False)
class Rollout:
    """Spend over a future window, nationally.

    Attributes
    ----------
    spend
        By channel, shape (period,).
    media
        Draws of what all paid media add, carry-over from before the window included, shape (draw, period).
    after
        Draws of all that media add in the periods after the window, while carry-over lasts, shape (draw,).
    controls
        The future values of those controls that are known, shape (period,).
    """

    model: MediaModel
    dates: DateArray
    spend: Mapping[str, FloatArray]
    media: FloatArray
    after: FloatArray
    controls: Mapping[str, FloatArray] = field(default_factory=dict)

    @property
    def n_skipped(self) -> int:
        """The periods between the model's history and the window."""
        past = self.model.dates
        coming = cadence_of(past).after(past, int((self.dates[0] - past[-1]).astype(int)))
        return int(np.searchsorted(coming, self.dates[0]))

    @cached_property
    def baseline(self) -> FloatArray | None:
        """Draws of the rest of the outcome, which pair with those of `media`. Only our own model has them."""
        from uncurse.model.outlook import baseline_ahead

        if not isinstance(self.model, FittedModel):
            return None
        return baseline_ahead(self.model, self.n_skipped + len(self.dates), self.controls)[
            :, self.n_skipped :
        ]

    @cached_property
    def outcome(self) -> FloatArray | None:
        """Draws of the whole outcome. One that has never been negative is not forecast to be."""
        if (baseline := self.baseline) is None:
            return None
        assert isinstance(self.model, FittedModel)
        outcome = baseline + self.media
        if np.nanmin(self.model.history.outcome) < 0:
            return outcome
        clipped = np.maximum(outcome, 0)
        return clipped * ratio(np.maximum(outcome.mean(axis=0), 0), clipped.mean(axis=0))


def has_rollout(origin: Origin) -> bool:
    """Whether the problem is of one model whose channels add up, over a future window."""
    model = origin.source
    return isinstance(model, MediaModel) and model.log_link_baseline is None and not origin.settings.history


def rollout_of(problem: Problem, spend: FloatArray) -> Rollout:
    """Each channel's part is scaled to the planner's figure, so prices and pooling count as they do there."""
    return _rolled_out(problem, spend, problem.task.surface.evaluate(spend)[0])


def todays_rollout(problem: Problem) -> Rollout:
    """Today's plan, which buys at today's frequencies where the problem's plans do not."""
    assert problem.arms.current is not None, "a model knows today's plan"
    assert problem.today_response is not None
    return _rolled_out(problem, problem.arms.current, problem.today_response)


def _rolled_out(problem: Problem, spend: FloatArray, by_arm: FloatArray) -> Rollout:
    """`by_arm` is the response to `spend`, shape (draw, arm)."""
    model, arms, rules = problem.origin.source, problem.arms, rules_of(problem.settings)
    assert isinstance(model, MediaModel)
    calendar = Calendar(model, window_of(model, problem.settings, rules.channels if rules else {}))
    draws, n_periods = some_draws(model), len(calendar.dates)
    inside = slice(calendar.n_before, calendar.n_before + n_periods)
    responses = arms.by_channel.total(by_arm)
    known = {channel.name: channel for channel in model.channels}
    money, media, after = {}, np.zeros((len(draws), n_periods)), np.zeros(len(draws))
    for name, response in zip(arms.by_channel.names, responses.T, strict=True):
        own = np.array(arms.channels) == name
        wanted = response[draws] + response.mean() - response[draws].mean()
        if name not in known:  # it has no history, and so no carry-over
            slots = _slots(arms, calendar.dates)
            totals = spend[own] if arms.periods else spend[own].sum(keepdims=True)
            money[name] = (totals / np.bincount(slots))[slots]
            media += wanted[:, None] * ratio(money[name], money[name].sum())
            continue
        bought = _bought(calendar.flighting(known[name], by_geo=bool(arms.geos)), spend[own], arms, calendar)
        line = calendar.timeline(known[name], bought.media, bought.frequency, np.zeros(1))
        anyway = arriving(line, draws, planned=False)
        added = arriving(line, draws) - anyway
        scale = ratio(response[draws], added @ line.worth)
        scale *= ratio(wanted.mean(keepdims=True), response[draws].mean(keepdims=True))
        money[name] = bought.spend.sum(axis=1)
        arrived = anyway + added * scale[:, None]
        media += arrived[:, inside]
        after += arrived[:, inside.stop :].sum(axis=1)
    return Rollout(model, calendar.dates, money, repeated(media), repeated(after))


def arriving(line: Timeline, draws: IntArray, *, planned: bool = True) -> FloatArray:
    """In each row of a timeline whose pattern is the media bought in the window, shape (draw, row)."""
    return arrivals(line.channel, line.past + planned * line.pattern, line.multiplier, draws, line.frequency)


def _slots(arms: Arms, dates: DateArray) -> IntArray:
    """Which of a channel's arms pays for each period. Arms that are months have shorter labels."""
    length = len(arms.periods[0]) if arms.periods else 0
    return Grouping([str(date)[:length] for date in dates]).of_arm


def _bought(usual: Flighting, totals: FloatArray, arms: Arms, calendar: Calendar) -> Flighting:
    """A channel's flighting, scaled to its arms' totals. A month in which it was dark buys evenly."""
    spend, media, frequency = usual.spend, usual.media, usual.frequency
    if arms.geos:
        scale = ratio(totals, spend.sum(axis=0))
    else:
        slots, even = _slots(arms, calendar.dates), usual.following(np.ones(len(spend)))
        is_dark = (np.bincount(slots, spend.sum(axis=1)) == 0)[slots, None]
        pairs = (even.spend, spend), (even.media, media), (even.frequency, frequency)
        spend, media, frequency = (np.where(is_dark, *pair) for pair in pairs)
        scale = ratio(totals, np.bincount(slots, spend.sum(axis=1)).astype(float))[slots, None]
    return Flighting(spend * scale, media * scale, frequency, usual.current, usual.usual)

"""From a model and a planning window to the curves that the planner sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from uncurse.arrays import DateArray, FloatArray, IntArray, ratio
from uncurse.errors import InputError, UnsupportedModel
from uncurse.response.arms import Arms
from uncurse.response.dates import cadence_of
from uncurse.response.flighting import Flighting, year_earlier
from uncurse.response.model import Channel, MediaModel
from uncurse.response.model_curves import ModelCurves
from uncurse.response.sizes import require_plannable
from uncurse.response.source import Source
from uncurse.response.timeline import Timeline
from uncurse.response.today import Today, today_of

MAX_YEARS = 10


@dataclass(frozen=True)
class Window:
    """When a plan's money is spent, and on what terms.

    Attributes
    ----------
    periods
        Length of a future window; None for a year.
    start
        A future window opens with the first period dated on or after this day; None for the next period.
    last_year
        Today's plan is last year's spend as it was, and not at today's level.
    is_today_stated
        Today's plan will be replaced by the user's own, so the notes do not describe it.
    history
        Replay the fitted history instead.
    flat
        Spread every channel evenly, not as it was flighted.
    patterns, prices
        By channel, one number per period: shares of its spend, and multiples of its past prices.
    frequencies
        By reach-and-frequency channel, the one frequency to buy at.
    discount_rate
        Yearly rate at which later outcomes are discounted to the window's first period.
    """

    periods: int | None = None
    start: np.datetime64 | None = None
    last_year: bool = False
    is_today_stated: bool = False
    history: bool = False
    flat: bool = False
    patterns: Mapping[str, Sequence[float]] = field(default_factory=dict)
    prices: Mapping[str, Sequence[float]] = field(default_factory=dict)
    frequencies: Mapping[str, float] = field(default_factory=dict)
    discount_rate: float = 0.0


class Calendar:
    """A window placed on a model's dates.

    Rows run over `n_before` earlier periods, the window's own `dates`, and a tail for carry-over. Between
    the history and the window today's plan goes on, and in the tail so does its average rate.
    """

    dates: DateArray

    def __init__(self, model: MediaModel, window: Window) -> None:
        if model.log_link_baseline is not None:
            raise UnsupportedModel("The model has a log link, so it has no separate curve for each channel.")
        self.model, self.window = model, window
        self._observed = np.arange(model.n_lead_in, len(model.dates))
        # A replay repeats whatever dates were fitted, so it asks for no cadence unless it discounts.
        per_year = cadence_of(model.dates).per_year if window.discount_rate or not window.history else 1
        self._year = self._observed[-per_year:]
        self._per_year, self._n_skipped = per_year, 0
        if window.history:
            self.dates, self.n_before, n_tail = model.dates[model.n_lead_in :], model.n_lead_in, 0
        else:
            n_periods = per_year if window.periods is None else window.periods
            if not 1 <= n_periods <= MAX_YEARS * per_year:
                raise InputError(
                    f"A window of {n_periods} periods cannot be planned. Give 1 to {MAX_YEARS * per_year}."
                )
            self._n_skipped = _periods_before(window.start, model.dates)
            self.dates = cadence_of(model.dates).after(model.dates, self._n_skipped + n_periods)[-n_periods:]
            n_tail = max(channel.carryover.n_lags for channel in model.channels) - 1
            self.n_before = min(n_tail, len(model.dates) + self._n_skipped)
        discount = (1 + window.discount_rate) ** (-np.arange(len(self.dates) + n_tail) / per_year)
        self._worth = np.concatenate([np.zeros(self.n_before), discount])
        self._multiplier = (
            np.ones((1, 1, 1)) if model.multiplier is None else model.multiplier.astype(float, copy=False)
        )
        if model.multiplier is not None and model.multiplier_recurs:
            self._multiplier = self._multiplier[:, :, self.like_rows]
        elif model.multiplier is not None and not window.history:
            self._multiplier = self._multiplier[:, :, self._year[0] :].mean(axis=2, keepdims=True)

    @property
    def span(self) -> tuple[str, str]:
        return str(self.dates[0]), str(self.dates[-1])

    @property
    def like_rows(self) -> IntArray:
        """The period of the history that each row repeats: itself, or the one a year earlier."""
        if self.window.history:
            return np.arange(len(self._worth))
        return self._year[self._steps % len(self._year)]

    @property
    def _steps(self) -> IntArray:
        """How many periods lie between the history and each row of a future window; negative within it."""
        return np.arange(len(self._worth)) - self.n_before + self._n_skipped

    @cached_property
    def _today(self) -> Today:
        if self.window.last_year or self.window.history:
            return Today(self.model.channels)
        return today_of(self.model, self._per_year)

    def _now(self, channel: Channel) -> Channel:
        return self._today.channels[self.model.channels.index(channel)]

    def flighting(self, channel: Channel, *, by_geo: bool) -> Flighting:
        """How a channel buys in the window."""
        window = self.window
        if window.history:
            flighting = Flighting.repeating(channel, self._observed)
        else:
            rows = self.like_rows[self.n_before :][: len(self.dates)]
            now = self._now(channel)
            flighting = year_earlier(channel, now, self._year, self._observed, rows, by_geo=by_geo)
        if channel.name in window.patterns:
            flighting = flighting.following(self._per_period(window.patterns, channel, "pattern"))
        elif window.flat:
            flighting = flighting.following(np.ones(len(self.dates)))
        if channel.name in window.frequencies:
            flighting = flighting.at_frequency(window.frequencies[channel.name])
        return flighting

    def timeline(
        self, channel: Channel, pattern: FloatArray, frequency: FloatArray, lead_in: FloatArray
    ) -> Timeline:
        """Lay out a channel, given media per unit of spend and frequency, each (period, geo).

        A replay scales the lead-in with the plan, as Meridian does, by the factor `lead_in` (geo,).
        """
        if channel.name in self.window.prices:
            pattern = pattern / self._per_period(self.window.prices, channel, "price")[:, None]
        media, usual_frequency = self._unplanned(channel)
        scaled, end = lead_in * self.window.history, self.n_before + len(self.dates)
        rows = np.array([media * (scaled == 0), media * scaled, usual_frequency])
        rows[:, self.n_before : end] = np.zeros_like(pattern), pattern, frequency
        past, pattern, frequency = np.ascontiguousarray(rows.transpose(0, 2, 1))
        return Timeline(channel, past, pattern, frequency, self._worth, self._multiplier, end)

    def _unplanned(self, channel: Channel) -> tuple[FloatArray, FloatArray]:
        """Media and frequency in every row, were there no plan: the history's, and after it today's.

        The tail is even. Were it flighted, a weekly plan would load its last week ahead of each dark spell.
        """
        now = self._now(channel)
        coming = Flighting.repeating(now, self.like_rows)
        if self.window.history:
            return coming.media, coming.frequency
        past = Flighting.repeating(channel, self._steps[self._steps < 0])
        even = Flighting.repeating(now, self._year).following(np.ones(len(self._year)))
        first, end = len(past.media), self.n_before + len(self.dates)
        coming.media[:first], coming.frequency[:first] = past.media, past.frequency
        coming.media[end:], coming.frequency[end:] = even.media[0], even.frequency[0]
        return coming.media, coming.frequency

    def peak_spend(self, channel: Channel, *, by_geo: bool) -> FloatArray:
        """Each arm's highest spend in any observed period."""
        return _by_arm(channel.spend[self._observed], by_geo).max(axis=0)

    def source(self) -> Source:
        """The model's source, with notes on the window's conventions."""
        model, window, notes = self.model, self.window, []
        changes = () if window.is_today_stated else self._today.changes
        if window.history:
            lead_in = (
                ", its lead-in included,"
                if model.n_lead_in and model.source.tool.startswith("Meridian")
                else ""
            )
            notes.append(
                f"The fitted history is replayed as {model.source.tool} counts it: each channel's past "
                f"pattern{lead_in} is scaled at constant prices, and carry-over after the last date is not "
                "counted."
            )
        else:
            if not window.is_today_stated:
                notes += changes or [self._repeating()]
            if self._n_skipped:
                notes.append(
                    f"Until the window opens on {self.dates[0]}, spend is taken to go on as it does."
                )
            notes.append(
                "Carry-over into and out of the window is counted. After it, each channel is taken to go on "
                "at today's average rate."
            )
            if model.multiplier is not None and model.multiplier_recurs:
                notes.append("Media bring more when demand is high. The window repeats last year's demand.")
            elif model.multiplier is not None:
                notes.append(
                    "The effect of media, or the value of an outcome, varies over time in this model. The "
                    "window takes its mean over the last year."
                )
        if window.flat:
            notes.append(
                "Spend is spread evenly in both plans, which flatters a channel that runs in bursts."
            )
        if window.discount_rate:
            notes.append(f"Outcomes are discounted at {window.discount_rate:.1%} a year to {self.dates[0]}.")
        adjustments = (*model.source.adjustments, *changes)
        return replace(model.source, notes=(*model.source.notes, *notes), adjustments=adjustments)

    def _repeating(self) -> str:
        is_short = len(self._year) < self._per_year
        today = "the whole history, which is under a year" if is_short else "a year earlier"
        note = f"Today's plan repeats the spend of {today}."
        if is_short and not self.window.last_year:
            note += " That cannot tell a change from the season; if spend has changed, give --today FILE."
        return note

    def _per_period(self, given: Mapping[str, Sequence[float]], channel: Channel, name: str) -> FloatArray:
        values = np.asarray(given[channel.name], dtype=float)
        if len(values) != len(self.dates):
            raise InputError(
                f"The {name} of {channel.name!r} has {len(values)} numbers, but the window has "
                f"{len(self.dates)} periods, {' to '.join(self.span)}. Give one number per period, or "
                "change --periods."
            )
        return values


def _periods_before(start: np.datetime64 | None, dates: DateArray) -> int:
    """How many periods pass between a history and the first that is dated on or after `start`."""
    if start is None:
        return 0
    cadence = cadence_of(dates)
    coming = cadence.after(dates, MAX_YEARS * cadence.per_year)
    if not dates[-1] < start <= coming[-1]:
        raise InputError(
            f"The window cannot start on {start}: the history runs to {dates[-1]}. Give a --start from "
            f"{coming[0]} to {coming[-1]}, or --history to replay the past."
        )
    return int(np.searchsorted(coming, start))


def curves_of(model: MediaModel, window: Window, *, by_geo: bool = False) -> ModelCurves:
    """One curve per channel, keeping its split over geos, or one per channel and geo."""
    if by_geo and not model.geos:
        raise InputError("This model has no geos, so it cannot be planned by geo. Leave out --by geo.")
    n_arms = len(model.channels) * (len(model.geos) if by_geo else 1)
    require_plannable(model.n_draws, n_arms, fewer_arms="plan by channel" if by_geo else "join some channels")
    calendar = Calendar(model, window)
    timelines, levels = [], []
    for channel in model.channels:
        flighting = calendar.flighting(channel, by_geo=by_geo)
        spend = _by_arm(flighting.spend, by_geo)
        total = spend.sum(axis=0)
        per_unit = ratio(np.ones(1), total)
        timelines.append(
            calendar.timeline(channel, flighting.media * per_unit, flighting.frequency, per_unit)
        )
        observed = total * ratio(calendar.peak_spend(channel, by_geo=by_geo), spend.max(axis=0))
        most = np.where(total > 0, np.inf, 0.0)
        levels.append([_by_arm(flighting.current, by_geo), _by_arm(flighting.usual, by_geo), most, observed])
    current, usual, most, observed = np.concatenate(levels, axis=1)
    geos = model.geos if by_geo else ()
    channels = tuple(name for name in model.channel_names for _ in geos or [None])
    arms = Arms(channels, current, usual, np.zeros_like(most), most, observed, geos * len(model.channels))
    return ModelCurves(timelines, arms, n_draws=model.n_draws, source=calendar.source(), dates=calendar.span)


def replay(model: MediaModel, *, by: str = "channel") -> ModelCurves:
    """Curves over the fitted history, by "channel" or "geo", whose figures equal the source tool's."""
    return curves_of(model, Window(history=True), by_geo=by == "geo")


def _by_arm(values: FloatArray, by_geo: bool) -> FloatArray:
    return values if by_geo else values.sum(axis=-1, keepdims=True)

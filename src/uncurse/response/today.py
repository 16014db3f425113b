"""What the business does today: last year's calendar at today's level, with the channels that now run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from uncurse.arrays import BoolArray, DateArray, FloatArray, IntArray
from uncurse.names import amount, listed
from uncurse.response.model import Channel, MediaModel
from uncurse.response.spend_gaps import Gaps
from uncurse.response.spend_levels import levels, matters

_DARK = 0.02  # of a channel's usual spend in a period, under which it counts as off
_MOST_GROWTH = 4.0  # beyond which a period was too small to show the channel's calendar
_GEO_CAUTION = 2  # times as long a gap, since many geos give many chances of a false alarm
_MOST_DESCRIBED = 5


@dataclass(frozen=True)
class Today:
    """A model's channels with their last year as it would be bought today, and sentences on any changes."""

    channels: tuple[Channel, ...]
    changes: tuple[str, ...] = ()


_FOUND: WeakKeyDictionary[MediaModel, dict[int, Today]] = WeakKeyDictionary()  # every window asks again


def today_of(model: MediaModel, per_year: int) -> Today:
    """A steady channel comes back as it is, as do all unless there is over a year to show the season."""
    found = _FOUND.setdefault(model, {})
    if per_year not in found:
        found[per_year] = _read_off(model, per_year)
    return found[per_year]


def _read_off(model: MediaModel, per_year: int) -> Today:
    dates = model.dates[model.n_lead_in :]
    if per_year < 4 or len(dates) <= per_year:
        return Today(model.channels)
    records = [_Record.of(channel.spend[model.n_lead_in :], per_year) for channel in model.channels]
    in_step = [None not in record.starts and None not in record.stops for record in records]
    found = levels([record.running for record in records], per_year, in_step)
    channels, changes = [], []
    for channel, record, level in zip(model.channels, records, found, strict=True):
        year, events = record.running[-per_year:], record.events(dates, model.geos)
        if None not in record.stops and matters(year, level):
            events.append(f"now runs at a {'higher' if year @ level > year.sum() else 'lower'} level")
        else:
            level = np.ones(per_year)
        channels.append(_bought_today(channel, record, level) if events else channel)
        if events:
            before, after = (each.spend[-per_year:].sum() for each in (channel, channels[-1]))
            changes.append(_Change(channel.name, listed(events), before, after))
    last_year = sum(channel.spend[-per_year:].sum() for channel in model.channels)
    return Today(tuple(channels), _described(changes, last_year) if changes else ())


class _Change(NamedTuple):
    """What happened to a channel, and a year of its spend before and after allowing for that."""

    channel: str
    event: str
    before: float
    after: float


def _described(changes: Sequence[_Change], last_year: float) -> tuple[str, ...]:
    largest = sorted(changes, key=lambda change: -abs(change.after - change.before))
    total = last_year + sum(change.after - change.before for change in changes)
    sentences = [
        f"Today's plan is last year's calendar at today's level: {amount(total)} a year, against "
        f"{amount(last_year)} last year. --today last-year repeats last year as it was."
    ]
    sentences += [
        f"{name} {event}, so today's plan gives it {f'{amount(after)} a year' if after else 'nothing'}, "
        f"against {amount(before)} last year."
        for name, event, before, after in largest[:_MOST_DESCRIBED]
    ]
    if rest := [change.channel for change in largest[_MOST_DESCRIBED:]]:
        sentences.append(f"Today's plan also differs from last year, by less, for {listed(rest, most=20)}.")
    return tuple(sentences)


@dataclass(frozen=True, eq=False)
class _Record:
    """One channel's observed spend.

    Attributes
    ----------
    running
        By period, the spend of the geos that neither started nor stopped, and 0 where it was dark.
    starts, stops
        By geo, or under None for the whole channel: the gap before a start, and the period of a stop.
    """

    running: FloatArray
    starts: dict[int | None, tuple[int, int]] = field(default_factory=dict)
    stops: dict[int | None, int] = field(default_factory=dict)

    @classmethod
    def of(cls, spend: FloatArray, per_year: int) -> "_Record":
        whole, geos = spend.sum(axis=1), range(spend.shape[1] if spend.shape[1] > 1 else 0)
        record = cls(whole * _is_on(whole))
        record._search(None, whole, per_year, 1)
        if record.starts or record.stops:
            return record
        for geo in geos:
            record._search(geo, spend[:, geo], per_year, _GEO_CAUTION)
        rest = np.delete(spend, [geo for geo in geos if geo in record.starts | record.stops], 1).sum(axis=1)
        return replace(record, running=rest * _is_on(rest))

    def _search(self, geo: int | None, spend: FloatArray, per_year: int, caution: int) -> None:
        on = _is_on(spend)
        if on.all() or not on[-per_year:].any():
            return
        gaps = Gaps(on, per_year, caution)
        if (stop := gaps.stop()) is not None:
            self.stops[geo] = stop
        elif (start := gaps.start()) is not None:
            self.starts[geo] = start

    def events(self, dates: DateArray, geos: Sequence[str]) -> list[str]:
        if None in self.stops:
            return [f"stopped after {dates[self.stops[None] - 1]}"]
        if None in self.starts:
            first, end = self.starts[None]
            return [f"{'came back' if first else 'started'} on {dates[end]}"]
        return [
            f"has {verb} in {listed(geos[geo] for geo in found if geo is not None)}"
            for verb, found in (("started", self.starts), ("stopped", self.stops))
            if found
        ]


def _is_on(spend: FloatArray) -> BoolArray:
    """Usual spend is that of the period in which the average unit of money was spent."""
    return spend > _DARK * (spend @ (spend / (spend.sum() or 1.0)))


def _bought_today(channel: Channel, record: _Record, level: FloatArray) -> Channel:
    """Each period of the last year becomes a multiple of itself, or of a later one, at that one's prices."""
    per_year, n_geos = len(level), channel.spend.shape[1]
    periods = np.arange(per_year)
    rows = np.tile(_filled(periods, level > _MOST_GROWTH)[:, None], n_geos)
    runs, year_start = np.ones(n_geos), len(record.running) - per_year
    for geo, (first, end) in record.starts.items():
        in_gap = (periods >= first - year_start) & (periods < end - year_start)
        own = slice(None) if geo is None else slice(geo, geo + 1)
        rows[:, own] = _filled(periods, in_gap | (level > _MOST_GROWTH))[:, None]
    for geo in record.stops:
        runs[slice(None) if geo is None else geo] = 0.0

    def rebought(series: FloatArray, multiples: FloatArray | float) -> FloatArray:
        return np.vstack([series[:-per_year], np.take_along_axis(series[-per_year:], rows, 0) * multiples])

    multiples = level[rows] * runs
    return replace(
        channel,
        spend=rebought(channel.spend, multiples),
        media=rebought(channel.media, multiples),
        frequency=None if channel.frequency is None else rebought(channel.frequency, 1.0),
    )


def _filled(periods: IntArray, missing: BoolArray) -> IntArray:
    """The periods, with those that are missing replaced by the ones after the last of them, in turn."""
    later = periods[periods > periods[missing].max(initial=-1)]
    return np.where(missing, np.resize(later, len(periods)), periods) if len(later) else periods

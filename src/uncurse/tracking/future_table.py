"""A typed table of future spend, with a row per date and the history's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import BoolArray, DateArray, FloatArray, IntArray, ratio
from uncurse.errors import InputError
from uncurse.formats.histories import vocabulary
from uncurse.formats.histories.channel_names import find_channel
from uncurse.formats.histories.roles import spend_columns
from uncurse.formats.histories.small_channels import GROUP
from uncurse.formats.tables.table import Table
from uncurse.model.fitted import FittedModel
from uncurse.names import folded, listed, match
from uncurse.planning.rollout import Rollout, arriving
from uncurse.response.arrivals import repeated, some_draws
from uncurse.response.dates import cadence_of
from uncurse.response.model import Channel, MediaModel
from uncurse.response.window import MAX_YEARS, Calendar, Window

_NOT_MONEY = vocabulary.ACTIVITY - {"budget"}


def date_column(table: Table) -> str | None:
    """None for a table of totals, and for a plan's own table by period."""
    if table.find("channel") and table.find("period"):
        return None
    return next((column for column in table.columns if table.kind(column) == "date"), None)


def rollout_from(table: Table, model: MediaModel) -> Rollout:
    """Money buys at the last year's prices and split over geos, unless the table has impressions or geos."""
    column = date_column(table)
    assert column is not None
    dates, period = np.unique(table.dates(column), return_inverse=True)
    _require_lined_up(dates, model, table.name)
    roles = model.history.roles if isinstance(model, FittedModel) else {}
    rows = _Rows(table, period, _geos(table, model, roles.get("geo", ())), len(model.geos) or 1)
    calendar, draws = Calendar(model, Window(periods=len(dates), start=dates[0])), some_draws(model)
    money, media, after = {}, np.zeros((len(draws), len(dates))), np.zeros(len(draws))
    for channel in model.channels:
        usual_spend, usual_media = _usual_purchase(model, channel)
        members = roles.get(GROUP, ()) if channel.name == GROUP and not table.find(GROUP) else ()
        spend = sum((rows.spend(name) for name in members or [channel.name]), np.zeros(1))
        bought = rows.by_geo(spend, usual_spend) * ratio(usual_media, usual_spend)
        if exposure := _exposure_column(table, channel.name, roles.get("channels", ())):
            bought = rows.by_geo(rows.summed(exposure, rows.of_channel(channel.name)), usual_media)
        frequency = calendar.flighting(channel, by_geo=False).following(np.ones(len(dates))).frequency
        line = calendar.timeline(channel, bought, frequency, np.zeros(1))
        money[channel.name] = spend.sum(axis=1)
        arrived = arriving(line, draws)
        media += arrived[:, calendar.n_before : line.end]
        after += arrived[:, line.end :].sum(axis=1)
    controls = rows.controls(model) if isinstance(model, FittedModel) else {}
    return Rollout(model, dates, money, repeated(media), repeated(after), controls)


def _require_lined_up(dates: DateArray, model: MediaModel, name: str) -> None:
    cadence = cadence_of(model.dates)
    coming = cadence.after(model.dates, MAX_YEARS * cadence.per_year)
    if dates[0] <= model.dates[-1]:
        raise InputError(
            f"{name} starts on {dates[0]}, but the model's history runs to {model.dates[-1]}. Keep only the "
            f"rows from {coming[0]} on."
        )
    if len(stray := np.setdiff1d(dates, coming)):
        raise InputError(
            f"The date {stray[0]} in {name} does not line up with the model's {cadence.name}s, which go on "
            f"{coming[0]}, {coming[1]} and so on, for at most {MAX_YEARS} years. Give one row for each."
        )
    if len(missing := np.setdiff1d(coming[(coming >= dates[0]) & (coming <= dates[-1])], dates)):
        raise InputError(f"{name} has no row for {missing[0]}. Add it, with 0 where nothing is spent.")


def _geos(table: Table, model: MediaModel, named: Sequence[str]) -> IntArray | None:
    column = next(filter(None, map(table.find, [*named, "geo"])), None)
    if column is None or not model.geos:
        return None
    names, codes = table.labels(column)
    places = [model.geos.index(match(name, model.geos, kind="geo")) for name in names]
    if absent := [geo for place, geo in enumerate(model.geos) if place not in places]:
        raise InputError(f"{table.name} has no rows for {listed(absent)}. Add them, or give national totals.")
    return np.array(places)[codes]


def _usual_purchase(model: MediaModel, channel: Channel) -> tuple[FloatArray, FloatArray]:
    """Spend and media by geo over the last year, or for a geo that was dark then, a trace of all time's."""
    year = cadence_of(model.dates).per_year
    spend, media = (
        each[-year:].sum(axis=0) + 1e-9 * each.sum(axis=0) for each in (channel.spend, channel.media)
    )
    return spend, media


def _exposure_column(table: Table, channel: str, described: Sequence[str]) -> str | None:
    """The table's column of impressions, if the history's reader described the channel as having one."""
    opening = f"{channel} (through "
    return next((table.find(text[len(opening) : -1]) for text in described if text.startswith(opening)), None)


@dataclass(frozen=True)
class _Rows:
    """Each row's period, and its geo where the table has geos."""

    table: Table
    period: IntArray
    geo: IntArray | None
    n_geos: int

    def summed(self, column: str, among: BoolArray | None = None) -> FloatArray:
        """Shape (period, geo), or (period, 1) for national rows."""
        values = self.table.numbers(column)
        if (values < 0).any():
            raise InputError(f"At {self.table.place(int(values.argmin()), column)}, the amount is negative.")
        totals = np.zeros((self.period.max() + 1, 1 if self.geo is None else self.n_geos))
        geo = 0 * self.period if self.geo is None else self.geo
        np.add.at(totals, (self.period, geo), values if among is None else values * among)
        return totals

    @cached_property
    def long_form(self) -> tuple[str, str] | None:
        """The columns of the channel and of its spend, where the table has a row for each channel."""
        texts = [column for column in self.table.columns if self.table.kind(column) == "text"]
        channels, money = vocabulary.called(vocabulary.CHANNELS, texts), spend_columns(self.table.columns)
        return (channels[0], money[0]) if channels and len(money) == 1 else None

    def of_channel(self, channel: str) -> BoolArray | None:
        """A channel's rows, or None where every row has every channel."""
        if self.long_form is None:
            return None
        names, codes = self.table.labels(self.long_form[0])
        return np.asarray(codes == names.index(self._meaning(channel, names)))

    def spend(self, channel: str) -> FloatArray:
        if self.long_form:
            return self.summed(self.long_form[1], self.of_channel(channel))
        not_money = _NOT_MONEY - vocabulary.letters(channel)
        money = [column for column in self.table.columns if not vocabulary.letters(column) & not_money]
        return self.summed(self._meaning(channel, money))

    def _meaning(self, channel: str, names: Sequence[str]) -> str:
        """The one of the table's names that means a channel. Either may be the shorter."""
        shorter = (name for name in names if find_channel(name, [channel]))
        if name := find_channel(channel, names) or next(shorter, None):
            return name
        raise InputError(
            f"{self.table.name} has no spend for the model's channel {channel!r}; it has "
            f"{listed(names, most=12)}. Name it as the history does, with 0 where nothing is spent."
        )

    def by_geo(self, totals: FloatArray, usual: FloatArray) -> FloatArray:
        return totals * ratio(usual, usual.sum()) if self.geo is None else totals

    def controls(self, model: FittedModel) -> dict[str, FloatArray]:
        """Each control that the table has, as its national mean. A category's levels are "column=level"."""
        weights = np.ones(len(self.period)) if self.geo is None else model.history.sizes[self.geo]
        found = {}
        for name in model.history.controls:
            column, _, level = name.rpartition("=")
            if self.table.find(name) and self.table.kind(name) != "empty":
                values = self.table.numbers(name)
            elif column and self.table.find(column):
                values = np.array([float(folded(text) == folded(level)) for text in self.table.text(column)])
            else:
                continue
            found[name] = np.bincount(self.period, values * weights) / np.bincount(self.period, weights)
        return {name: np.asarray(values, dtype=float) for name, values in found.items()}

"""The response to spend that is chosen period by period. Under carry-over, periods interact."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product

import numpy as np

from uncurse.arrays import FloatArray, IntArray, ratio
from uncurse.numerics.compiling import borrowing_kernel
from uncurse.parallel import in_order
from uncurse.response.arms import Arms
from uncurse.response.carryover import by_draw
from uncurse.response.concavity import above_tangents, is_vertical, knee
from uncurse.response.merging import merged
from uncurse.response.model import MediaModel
from uncurse.response.model_curves import unplanned
from uncurse.response.saturation import saturate
from uncurse.response.sizes import require_plannable
from uncurse.response.source import Source
from uncurse.response.surface import Surface
from uncurse.response.timeline import CARRY_FIRST, REACH, Effects, Layout, Timeline, carry, in_geo, row_gain
from uncurse.response.window import Calendar, Window

_FLOOR = 1e-3  # of a channel's average spend


@dataclass(eq=False, repr=False)
class PeriodSurface(Surface):
    """One arm for each channel in each period, or in each month. A channel's arms are adjacent.

    Attributes
    ----------
    slot_of_row
        Which of a channel's arms pays for each row of its timeline.
    knees
        For each channel, where its curve is replaced by the tangent through the origin: nowhere in the
        true surface, and up to the point of tangency in its envelope.
    """

    timelines: Sequence[Timeline]
    slot_of_row: IntArray
    arms: Arms
    n_draws: int
    source: Source
    dates: tuple[str, str] | None
    knees: Sequence[FloatArray] = field(default=())

    def total(self, spend: FloatArray, draws: IntArray | None = None) -> tuple[FloatArray, FloatArray]:
        response, slope = self.by_channel(
            np.atleast_2d(spend), np.arange(self.n_draws) if draws is None else draws
        )
        return response.sum(axis=1), slope

    def _evaluate(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        response, slope = self.by_channel(spend, draws)
        return attributed(response, spend, slope), slope

    def carried_in(self, draws: IntArray) -> FloatArray:
        return unplanned([timeline.stopping for timeline in self.timelines], draws)

    def envelope(self) -> "PeriodSurface | None":
        knees = [knee(timeline.channel) for timeline in self.timelines]
        if any(found is None for found in knees) or self.timelines[0].multiplier.min() < 0:
            return None
        bends = [found for found in knees if found is not None]
        return replace(self, knees=bends) if any(found.any() for found in bends) else self

    def mean_of(self, draws: IntArray, weights: FloatArray) -> "PeriodSurface | None":
        """A surface with far fewer draws, whose plain mean is this weighted mean; None if there is none."""
        alike = [line.shapes for line in self.timelines if line.shapes is not None]
        if len(alike) < len(self.timelines):
            return None
        count = max(len(np.unique(shapes[draws])) for shapes in alike)
        timelines = [
            replace(line, channel=merged(line.channel, shapes, draws, weights, count))
            for line, shapes in zip(self.timelines, alike, strict=True)
        ]
        mean = replace(self, timelines=timelines, n_draws=count, knees=())
        return mean.envelope() if self.knees else mean

    def above_tangent(self, spend: FloatArray) -> float:
        """The most by which the mean total, at any plan, passes its tangent at `spend`."""
        by_row = spend.reshape(len(self.timelines), -1)[:, self.slot_of_row]
        return sum(above_tangents(*each, self.n_draws) for each in zip(self.timelines, by_row, strict=True))

    @cached_property
    def _unplanned(self) -> FloatArray:
        draws = np.arange(self.n_draws)
        return np.vstack(
            [
                np.column_stack([unplanned([line], draws[block]) for line in self.timelines])
                for block in self.blocks(self.n_draws)
            ]
        )

    def by_channel(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        """Each channel's response (draw, channel), and the slopes (draw, arm)."""
        n_channels = len(self.timelines)
        spend = spend.reshape(len(spend), n_channels, -1)
        response, slope = np.empty((len(draws), n_channels)), np.empty((len(draws), *spend.shape[1:]))

        def fill(part: tuple[slice, int]) -> None:
            (block, c), line = part, self.timelines[part[1]].simplified
            some = draws[block]
            money, total = np.empty((spend.shape[2], len(some))), np.zeros(len(some))
            money[:], rates = spend[block if len(spend) > 1 else slice(1), c].T, np.zeros(money.shape)
            bend = by_draw(self.knees[c], some) if self.knees else np.zeros((1, len(some)))
            add_up = _kernel_for(int(line.channel.saturation.family), line.order)
            work = np.empty((2 + 2 * len(line.worth), len(some)))
            add_up(line.effects(some), line.layout, bend, self.slot_of_row, money, total, rates, work)
            response[block, c], slope[block, c] = total, rates.T

        list(in_order(fill, product(self.blocks(len(draws)), range(n_channels)), compiled=True))
        return response - self._unplanned[draws], slope.reshape(len(draws), -1)


def attributed(response: FloatArray, spend: FloatArray, slope: FloatArray) -> FloatArray:
    """Each channel's response (draw, channel), shared among its periods by spend times slope."""
    shares = (spend * (np.abs(slope) + 1e-300)).reshape(*response.shape, -1)
    return (response[..., None] * ratio(shares, shares.sum(axis=2, keepdims=True))).reshape(slope.shape)


def period_surface(model: MediaModel, window: Window, *, by_month: bool) -> PeriodSurface:
    """Arms by channel and period, or by channel and the month in which a period starts."""
    calendar = Calendar(model, window)
    labels, slot = np.unique(
        calendar.dates.astype("datetime64[M]" if by_month else "datetime64[D]"), return_inverse=True
    )
    coarser = "plan fewer periods" if by_month else "plan fewer periods or by month"
    require_plannable(model.n_draws, len(labels) * len(model.channels), fewer_arms=coarser)
    members = (slot == np.arange(len(labels))[:, None]).astype(float)
    timelines, levels = [], []
    for channel in model.channels:
        flighting = calendar.flighting(channel, by_geo=False)
        even = flighting.following(np.ones(len(slot)))
        # A slot in which the channel was dark buys evenly, at the channel's average price and geo split.
        dark = (members @ flighting.spend.sum(axis=1) == 0)[slot, None]
        spend, media, frequency = (
            np.where(dark, getattr(even, n), getattr(flighting, n)) for n in ("spend", "media", "frequency")
        )
        per_unit = ratio(np.ones(1), members @ spend.sum(axis=1))
        timelines.append(calendar.timeline(channel, media * per_unit[slot, None], frequency, np.zeros(1)))
        shares = ratio(members @ flighting.spend.sum(axis=1), flighting.spend.sum())
        busiest = (members * spend.sum(axis=1)).max(axis=1) * per_unit
        observed = ratio(calendar.peak_spend(channel, by_geo=False), busiest)
        most = np.where(per_unit > 0, np.inf, 0.0)
        floor = np.full(len(labels), _FLOOR * is_vertical(channel) * flighting.usual.sum() / len(labels))
        levels.append(
            [shares * flighting.current.sum(), shares * flighting.usual.sum(), most, observed, floor]
        )
    current, usual, most, observed, floor = np.concatenate(levels, axis=1)
    channels = tuple(name for name in model.channel_names for _ in labels)
    periods = tuple(map(str, labels)) * len(model.channels)
    arms = Arms(channels, current, usual, np.zeros_like(most), most, observed, periods=periods, floor=floor)
    slot_of_row = np.zeros(len(timelines[0].worth), dtype=np.int64)
    slot_of_row[calendar.n_before : calendar.n_before + len(slot)] = slot
    return PeriodSurface(timelines, slot_of_row, arms, model.n_draws, calendar.source(), calendar.span)


@cache
def _kernel_for(family: int, order: int) -> Callable[..., None]:
    @borrowing_kernel
    def add_up(
        effects: Effects,
        layout: Layout,
        knees: FloatArray,
        slot_of_row: IntArray,
        spend: FloatArray,
        total: FloatArray,
        slope: FloatArray,
        work: FloatArray,
    ) -> None:
        past, pattern, frequency, worth = layout
        weights, n, n_rows = effects.weights, len(total), len(worth)
        gain, stock, media, pull = work[0], work[1], work[2 : 2 + n_rows], work[2 + n_rows :]
        for geo in range(len(past)):
            scale, shape = in_geo(effects.inverse_scale, geo), in_geo(effects.shape, geo)
            bend = in_geo(knees, geo)
            for row in range(n_rows):
                slot, old, new = slot_of_row[row], past[geo, row], pattern[geo, row]
                for d in range(n):
                    media[row, d], pull[row, d] = old + new * spend[slot, d], 0.0
            for row in range(n_rows):
                row_gain(effects, worth, geo, row, order != CARRY_FIRST, gain)
                if order == REACH:
                    for d in range(n):
                        pull[row, d] = gain[d] * saturate(family, frequency[geo, row] * scale[d], shape[d])[0]
                        total[d] += pull[row, d] * media[row, d]
                    continue
                if order == CARRY_FIRST:
                    carry(weights, geo, media, row, stock)
                acting = stock if order == CARRY_FIRST else media[row]
                for d in range(n):
                    level = max(acting[d] * scale[d], bend[d])
                    v, s = saturate(family, level, shape[d])
                    total[d] += gain[d] * (v + s * (acting[d] * scale[d] - level))
                    gain[d] *= s * scale[d]
                for lag in range(min(len(weights), row + 1) if order == CARRY_FIRST else 1):
                    weight, earlier = in_geo(weights[lag], geo), pull[row - lag]
                    for d in range(n):
                        earlier[d] += gain[d] * (weight[d] if order == CARRY_FIRST else 1.0)
            for row in range(n_rows):
                slot, new = slot_of_row[row], pattern[geo, row]
                for d in range(n):
                    slope[slot, d] += pull[row, d] * new

    return add_up

"""The response of a model with a log link, whose channels multiply a baseline and each other.

A period's outcome is `baseline * exp(sum of the channels' terms)`, where a term is what `Channel`
describes. Arrays inside run over (row, geo, draw), with draws last for SIMD, as in `timeline`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import kernel
from uncurse.parallel import in_order
from uncurse.response.arms import Arms
from uncurse.response.by_period import PeriodSurface, attributed, period_surface
from uncurse.response.carryover import by_draw
from uncurse.response.model import MediaModel
from uncurse.response.saturation import saturate
from uncurse.response.source import Source
from uncurse.response.surface import Surface
from uncurse.response.timeline import CARRY_FIRST, Effects, Layout, Timeline, carry, in_geo
from uncurse.response.window import Calendar, Window, curves_of

_BLOCK_CELLS = 2**15  # rows times geos times draws in one block, so that a channel's arrays stay in cache


@dataclass(eq=False, repr=False)
class LogLinked(Surface):
    """Arms by channel, geo or period. A channel's arms are adjacent.

    Attributes
    ----------
    arm_of
        Which of a channel's arms pays for each (geo, row).
    baseline
        The outcome without any media, times what it counts for, shape (draw, geo, row).
    """

    timelines: Sequence[Timeline]
    arm_of: IntArray
    baseline: FloatArray
    arms: Arms
    n_draws: int
    source: Source
    dates: tuple[str, str] | None
    channels_interact = True

    def total(self, spend: FloatArray, draws: IntArray | None = None) -> tuple[FloatArray, FloatArray]:
        spend, chosen = np.atleast_2d(spend), np.arange(self.n_draws) if draws is None else draws
        total, slope = -self._unplanned[chosen], np.empty((len(chosen), len(self.arms)))

        def fill(block: slice) -> None:
            state = _State(self, spend[block] if len(spend) > 1 else spend, chosen[block])
            total[block] += state.outcome()
            slope[block] = state.slope()

        list(in_order(fill, self.blocks(len(chosen)), compiled=True))
        return total, slope

    def _evaluate(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        """Each period's gain is shared out in proportion to what each channel adds to its logarithm."""
        state, past = _State(self, spend, draws, apart=True), _State(self, 0 * spend, draws, apart=True)
        added = state.lift - past.lift
        gain = np.divide(np.expm1(added), added, out=np.ones_like(added), where=added != 0)
        gain *= past.baseline * past.growth * past.multiplier
        response, slope = np.einsum("crgd,rgd->dcg", state.terms - past.terms, gain), state.slope()
        if self.arms.geos:
            return response.reshape(slope.shape), slope
        by_channel = response.sum(axis=2)
        return (attributed(by_channel, spend, slope) if self.arms.periods else by_channel), slope

    def carried_in(self, draws: IntArray) -> FloatArray:
        return replace(self, timelines=[line.stopping for line in self.timelines])._without_spend(draws)

    def rescaled(self, factors: FloatArray, today: FloatArray) -> "LogLinked":
        """Factors scale the terms, and the baseline moves so that today's outcome stays as fitted."""
        timelines = []
        for line, factor in zip(self.timelines, factors.T[:: self._width], strict=True):
            curve = replace(line.channel.saturation, height=line.channel.saturation.height * factor[:, None])
            timelines.append(replace(line, channel=replace(line.channel, saturation=curve)))
        scaled = replace(self, timelines=timelines, baseline=np.empty_like(self.baseline))
        for block in self.blocks(self.n_draws):
            old, new = (_State(each, today[None], np.arange(self.n_draws)[block]) for each in (self, scaled))
            scaled.baseline[block] = (old.baseline * np.exp(old.lift - new.lift)).T
        return scaled

    def block_size(self, n_points: int) -> int:
        return min(max(_BLOCK_CELLS // self.arm_of.size // 16, 1) * 16, super().block_size(n_points))

    @property
    def _width(self) -> int:
        return len(self.arms) // len(self.timelines)

    @cached_property
    def _unplanned(self) -> FloatArray:
        return self._without_spend(np.arange(self.n_draws))

    def _without_spend(self, draws: IntArray) -> FloatArray:
        nothing = np.zeros((1, len(self.arms)))
        return np.concatenate([_State(self, nothing, draws[b]).outcome() for b in self.blocks(len(draws))])


class _State:
    """One block of draws under one spend. Media multiplies the baseline by `growth`, which is `exp(lift)`."""

    def __init__(
        self, surface: LogLinked, spend: FloatArray, draws: IntArray, *, apart: bool = False
    ) -> None:
        lines, self._arm_of = surface.timelines, surface.arm_of
        self._lines, self._effects = lines, [line.effects(draws) for line in lines]
        self.baseline, self.multiplier = by_draw(surface.baseline, draws), self._effects[0].multiplier
        self._money = np.empty((len(lines), spend.shape[1] // len(lines), len(draws)))
        self._money.reshape(-1, len(draws))[:] = spend.T
        self.terms = np.zeros((len(lines) if apart else 1, *self.baseline.shape))
        self._rates = np.empty((len(lines), *self.baseline.shape))
        for c, line in enumerate(lines):
            add_terms = _kernel_for(int(line.channel.saturation.family), line.order == CARRY_FIRST)
            terms = self.terms[c if apart else 0]
            add_terms(self._effects[c], line.layout, self._arm_of, self._money[c], terms, self._rates[c])
        self.lift = self.terms.sum(axis=0) * self.multiplier
        self.growth = np.exp(self.lift)

    def outcome(self) -> FloatArray:
        """What all media adds, spend outside the window included, shape (draw,)."""
        return np.einsum("rgd,rgd->d", self.baseline, self.growth - 1)

    def slope(self) -> FloatArray:
        pull, slope = self.baseline * self.growth * self.multiplier, np.zeros_like(self._money)
        for line, effects, rates, own in zip(self._lines, self._effects, self._rates, slope, strict=True):
            _add_slopes(
                effects.weights, line.pattern, self._arm_of, line.order == CARRY_FIRST, pull, rates, own
            )
        return slope.reshape(-1, slope.shape[2]).T


def log_linked(model: MediaModel, window: Window, by: str) -> LogLinked:
    """The surface of a model that has a baseline, by "channel", "geo", "period" or "month"."""
    assert model.log_link_baseline is not None
    terms = replace(model, log_link_baseline=None)
    laid_out = (
        period_surface(terms, window, by_month=by == "month")
        if by in ("period", "month")
        else curves_of(terms, window, by_geo=by == "geo")
    )
    line = laid_out.timelines[0]
    arm_of = np.zeros(line.past.shape, dtype=np.int64)
    if isinstance(laid_out, PeriodSurface):
        arm_of += laid_out.slot_of_row
    elif by == "geo":
        arm_of += np.arange(len(arm_of))[:, None]
    baseline = model.log_link_baseline.take(Calendar(terms, window).like_rows, axis=2) * line.worth
    notes = [
        "Channels multiply in this model, so a channel's response is an attribution: its share, on the log "
        "scale, of what all media adds. Marginal returns and totals are exact."
    ]
    if not window.history:
        notes.append(
            "Media multiplies a baseline, which is taken from the same periods a year earlier, with their "
            "controls and trend. If the baseline is 10% higher, so is every response."
        )
    source = replace(laid_out.source, notes=(*laid_out.source.notes, *notes))
    return LogLinked(
        laid_out.timelines, arm_of, baseline, laid_out.arms, model.n_draws, source, laid_out.dates
    )


@cache
def _kernel_for(family: int, carry_first: bool) -> Callable[..., None]:
    @kernel
    def add_terms(
        effects: Effects,
        layout: Layout,
        arm_of: IntArray,
        spend: FloatArray,
        terms: FloatArray,
        rates: FloatArray,
    ) -> None:
        """Add one channel to `terms`, and set `rates` to the slopes of its saturation curve."""
        past, pattern, _, _ = layout
        n_rows, n = len(terms), terms.shape[2]
        series, carried = np.empty((n_rows, n)), np.empty(n)
        for geo in range(len(past)):
            scale, shape = in_geo(effects.inverse_scale, geo), in_geo(effects.shape, geo)
            height = in_geo(effects.height, geo)
            for row in range(n_rows):
                old, new, money = past[geo, row], pattern[geo, row], spend[arm_of[geo, row]]
                media, term, rate = series[row], terms[row, geo], rates[row, geo]
                for d in range(n):
                    media[d] = (old + new * money[d]) * scale[d]
                if carry_first:
                    carry(effects.weights, geo, series, row, carried)
                level = carried if carry_first else media
                for d in range(n):
                    level[d], rate[d] = saturate(family, level[d], shape[d])
                if not carry_first:
                    carry(effects.weights, geo, series, row, carried)
                for d in range(n):
                    term[d] += height[d] * carried[d]
                    rate[d] *= height[d] * scale[d]

    return add_terms


@kernel
def _add_slopes(
    weights: FloatArray,
    pattern: FloatArray,
    arm_of: IntArray,
    carry_first: bool,
    pull: FloatArray,
    rates: FloatArray,
    slope: FloatArray,
) -> None:
    """Trace `pull`, the outcome's slope in each row's term, back to the arms that paid for it."""
    n_rows = len(pull)
    for geo in range(len(pattern)):
        for row in range(n_rows):
            new, own = pattern[geo, row], slope[arm_of[geo, row]]
            for lag in range(min(len(weights), n_rows - row) if new != 0.0 else 0):
                weight, later = in_geo(weights[lag], geo), pull[row + lag, geo]
                rate = rates[row + lag if carry_first else row, geo]
                for d in range(len(own)):
                    own[d] += new * weight[d] * later[d] * rate[d]

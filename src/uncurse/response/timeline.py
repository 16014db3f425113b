"""One channel laid out over a planning window, and the kernels that add up its response.

Draws are the last, contiguous axis of every array here, so the innermost loops use SIMD whatever the
window's length. Carry-over is linear: a period's stock is what is bought anyway plus spend times a
pattern, so it is built once however many spends are evaluated.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import inlined, kernel
from uncurse.response.carryover import by_draw
from uncurse.response.merging import shapes_of
from uncurse.response.model import Channel
from uncurse.response.saturation import saturate

CARRY_FIRST, SATURATE_FIRST, REACH = range(3)
_KEPT_WEIGHTS = 2**18
_WORTH_MERGING = 256  # draws


class Effects(NamedTuple):
    """A channel's parameters under some draws. Any geo or row axis may have length 1."""

    weights: FloatArray  # (lag, geo, draw)
    height: FloatArray  # (geo, draw), as are the next two
    inverse_scale: FloatArray
    shape: FloatArray
    multiplier: FloatArray  # (row, geo, draw)


Layout = tuple[
    FloatArray, FloatArray, FloatArray, FloatArray
]  # a timeline's past, pattern, frequency and worth


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    """A channel's media over the periods before, in and after a window.

    Attributes
    ----------
    past, pattern, frequency
        Media bought whatever the plan (before the window and after it), media per unit of spend, and
        frequency, shape (geo, row).
    worth
        What an outcome in each row counts for: 0 outside the count, else the discount factor.
    multiplier
        Shape (draw, geo, row), where any axis may have length 1.
    end
        The first row after the window.
    """

    channel: Channel
    past: FloatArray
    pattern: FloatArray
    frequency: FloatArray
    worth: FloatArray
    multiplier: FloatArray
    end: int

    @property
    def order(self) -> int:
        if self.channel.frequency is not None:
            return REACH
        return SATURATE_FIRST if self.channel.saturate_first else CARRY_FIRST

    @property
    def layout(self) -> Layout:
        return self.past, self.pattern, self.frequency, self.worth

    @cached_property
    def stopping(self) -> "Timeline":
        """The same, with nothing bought after the window."""
        return replace(self, past=self.past * (np.arange(len(self.worth)) < self.end))

    @cached_property
    def _weights(self) -> FloatArray | None:
        """Every draw's lag weights, where they are few enough to keep."""
        carryover = self.channel.carryover
        n_draws, n_geos = np.broadcast_shapes(*(parameter.shape for parameter in carryover.parameters))
        return (
            np.ascontiguousarray(carryover.weights(np.arange(n_draws)))
            if n_draws * n_geos * carryover.n_lags <= _KEPT_WEIGHTS
            else None
        )

    @cached_property
    def simplified(self) -> "Timeline":
        """The same response, with a multiplier that differs only by row taken into `worth`, once for all."""
        if self.multiplier.shape[:2] != (1, 1):
            return replace(self)  # and not itself, which would keep it alive in a cycle
        return replace(self, worth=self.worth * self.multiplier[0, 0], multiplier=np.ones((1, 1, 1)))

    @cached_property
    def shapes(self) -> IntArray | None:
        """For each draw, the first that differs from it only in height. None if few are alike."""
        return shapes_of(self.channel) if len(self.multiplier) == 1 else None

    def effects(self, draws: IntArray) -> Effects:
        curve = self.channel.saturation
        return Effects(
            np.ascontiguousarray(self.channel.carryover.weights(draws))
            if self._weights is None
            else self._weights.take(draws, axis=2, mode="clip"),
            by_draw(curve.height, draws),
            1 / by_draw(curve.scale, draws),
            by_draw(curve.shape, draws),
            by_draw(self.multiplier, draws),
        )

    def respond(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Response and slope (arm, point, draw), and what `past` yields alone (draw,).

        `spend` has shape (arm, point, draw), with one arm for the whole channel or one per geo.
        """
        line = self.simplified
        if line.shapes is None or len(self.past) > 1 or len(draws) < _WORTH_MERGING:
            return _added_up(line, line.effects(draws), spend)
        # Draws with one shape and one spend differ only in height, so one of them stands for all.
        plans = np.append(0, (spend[..., 1:] != spend[..., :-1]).any(axis=(0, 1)).cumsum())
        keys = plans * len(line.shapes) + line.shapes[draws]
        _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
        effects = line.effects(draws[firsts])._replace(height=np.ones((1, len(firsts))))
        value, slope, unplanned = _added_up(line, effects, spend.take(firsts, axis=2))
        height = by_draw(self.channel.saturation.height, draws)[0]
        return value[..., kinds] * height, slope[..., kinds] * height, unplanned[kinds] * height


def _added_up(
    line: Timeline, effects: Effects, spend: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    value, slope = np.zeros((2, *spend.shape))
    unplanned = np.zeros(spend.shape[2])
    add_up = _kernel_for(int(line.channel.saturation.family), line.order)
    add_up(effects, line.layout, spend, value, slope, unplanned)
    return value, slope, unplanned


@inlined
def in_geo(values: FloatArray, geo: int) -> FloatArray:
    """One geo's part of values whose first axis may have length 1."""
    return values[min(geo, len(values) - 1)]


@inlined
def carry(weights: FloatArray, geo: int, series: FloatArray, row: int, carried: FloatArray) -> None:
    """What reaches `row` of a series (row, draw)."""
    geo = min(geo, weights.shape[1] - 1)
    for d in range(len(carried)):
        carried[d] = 0.0
    for lag in range(min(len(weights), row + 1)):
        weight, earlier = weights[lag, geo], series[row - lag]
        for d in range(len(carried)):
            carried[d] += weight[d] * earlier[d]


@inlined
def row_gain(effects: Effects, worth: FloatArray, geo: int, row: int, spread: bool, gain: FloatArray) -> None:
    """What one unit of saturated media in `row` is worth; if `spread`, once it has been carried over."""
    weights, size, multiplier = effects.weights, in_geo(effects.height, geo), effects.multiplier
    for d in range(len(gain)):
        gain[d] = 0.0
    for lag in range(min(len(weights), len(worth) - row) if spread else 1):
        factor = in_geo(multiplier[min(row + lag, len(multiplier) - 1)], geo)
        weight, counted = in_geo(weights[lag], geo), worth[row + lag]
        for d in range(len(gain)):
            gain[d] += counted * factor[d] * size[d] * (weight[d] if spread else 1.0)


@inlined
def _stock(effects: Effects, media: FloatArray, geo: int, row: int, carried: bool, stock: FloatArray) -> bool:
    """Scaled media acting in `row`, after carry-over if `carried`. False if there is none."""
    weights, scale, found = effects.weights, in_geo(effects.inverse_scale, geo), False
    for lag in range(min(len(weights), row + 1) if carried else 1):
        amount = media[geo, row - lag]
        if amount != 0.0:
            weight = in_geo(weights[lag], geo)
            for d in range(len(stock)):
                stock[d] = (stock[d] if found else 0.0) + amount * scale[d] * (weight[d] if carried else 1.0)
            found = True
    return found


@cache
def _kernel_for(family: int, order: int) -> Callable[..., None]:
    """One kernel per family and order, so that only those in use are compiled, each without branches."""

    @kernel
    def add_up(
        effects: Effects,
        layout: Layout,
        spend: FloatArray,
        value: FloatArray,
        slope: FloatArray,
        unplanned: FloatArray,
    ) -> None:
        past, pattern, frequency, worth = layout
        n = len(unplanned)
        gain, old, new, floor, nothing = np.empty(n), np.empty(n), np.empty(n), np.empty(n), np.zeros(n)
        for geo in range(len(past)):
            arm = min(geo, len(spend) - 1)
            scale, shape = in_geo(effects.inverse_scale, geo), in_geo(effects.shape, geo)
            for row in range(len(worth)):
                if order == CARRY_FIRST and worth[row] == 0.0:
                    continue
                row_gain(effects, worth, geo, row, order != CARRY_FIRST, gain)
                if order == REACH:
                    for d in range(n):
                        gain[d] *= saturate(family, frequency[geo, row] * scale[d], shape[d])[0]
                        unplanned[d] += gain[d] * past[geo, row]
                    for p in range(spend.shape[1]):
                        for d in range(n):
                            value[arm, p, d] += gain[d] * pattern[geo, row] * spend[arm, p, d]
                            slope[arm, p, d] += gain[d] * pattern[geo, row]
                    continue
                base, level = nothing, nothing
                if _stock(effects, past, geo, row, order == CARRY_FIRST, old):
                    base, level = old, floor
                    for d in range(n):
                        floor[d] = saturate(family, old[d], shape[d])[0]
                    for d in range(n):
                        unplanned[d] += gain[d] * floor[d]
                if _stock(effects, pattern, geo, row, order == CARRY_FIRST, new):
                    for p in range(spend.shape[1]):
                        money, total, rate = spend[arm, p], value[arm, p], slope[arm, p]
                        for d in range(n):
                            v, s = saturate(family, base[d] + money[d] * new[d], shape[d])
                            total[d] += gain[d] * (v - level[d])
                            rate[d] += gain[d] * s * new[d]

    return add_up

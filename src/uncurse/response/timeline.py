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
from uncurse.numerics.compiling import borrowing_kernel, inlined, pasted
from uncurse.response.carryover import by_draw
from uncurse.response.merging import shapes_of
from uncurse.response.model import Channel
from uncurse.response.saturation import saturate

CARRY_FIRST, SATURATE_FIRST, REACH = range(3)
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
            self.channel.carryover.weights(draws),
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
    work = np.zeros((5 + (len(effects.weights) if line.order == CARRY_FIRST else 1), len(unplanned)))
    add_up(effects, line.layout, spend, value, slope, unplanned, work)
    return value, slope, unplanned


@pasted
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
    for lag in range(min(len(weights), len(worth) - row) if spread else 1):
        factor = in_geo(multiplier[min(row + lag, len(multiplier) - 1)], geo)
        weight, counted = in_geo(weights[lag], geo), worth[row + lag]
        for d in range(len(gain)):
            added = counted * factor[d] * size[d] * (weight[d] if spread else 1.0)
            gain[d] = gain[d] + added if lag else added


@inlined
def _stock(weights: FloatArray, media: FloatArray, row: int, stock: FloatArray) -> bool:
    """The media (row,) that act in `row` under weights (lag, draw). False if there are none.

    A pass over the draws takes four lags, since it is the passes that cost time.
    """
    found, last = False, min(len(weights) - 1, row)
    for k in range(0, last + 1, 4):
        k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        m0, m1 = media[row - k], media[row - k1] * (k1 > k)
        m2, m3 = media[row - k2] * (k2 > k1), media[row - k3] * (k3 > k2)
        if m0 + m1 + m2 + m3 != 0.0:
            for d in range(len(stock)):
                added = m0 * weights[k, d] + m1 * weights[k1, d] + m2 * weights[k2, d] + m3 * weights[k3, d]
                stock[d] = stock[d] + added if found else added
            found = True
    return found


@cache
def _kernel_for(family: int, order: int) -> Callable[..., None]:
    """One kernel per family and order, so that only those in use are compiled, each without branches."""

    @borrowing_kernel
    def add_up(
        effects: Effects,
        layout: Layout,
        spend: FloatArray,
        value: FloatArray,
        slope: FloatArray,
        unplanned: FloatArray,
        work: FloatArray,
    ) -> None:
        past, pattern, frequency, worth = layout
        n = len(unplanned)
        gain, old, new, floor, nothing, scaled = work[0], work[1], work[2], work[3], work[4], work[5:]
        for geo in range(len(past)):
            arm = min(geo, len(spend) - 1)
            scale, shape = in_geo(effects.inverse_scale, geo), in_geo(effects.shape, geo)
            for lag in range(len(scaled)):
                weight = in_geo(effects.weights[lag], geo)
                for d in range(n):
                    scaled[lag, d] = scale[d] * (weight[d] if order == CARRY_FIRST else 1.0)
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
                if _stock(scaled, past[geo], row, old):
                    base, level = old, floor
                    for d in range(n):
                        floor[d] = saturate(family, old[d], shape[d])[0]
                    for d in range(n):
                        unplanned[d] += gain[d] * floor[d]
                if spend.shape[1] and _stock(scaled, pattern[geo], row, new):
                    for p in range(spend.shape[1]):
                        money, total, rate = spend[arm, p], value[arm, p], slope[arm, p]
                        for d in range(n):
                            v, s = saturate(family, base[d] + money[d] * new[d], shape[d])
                            total[d] += gain[d] * (v - level[d])
                            rate[d] += gain[d] * s * new[d]

    return add_up

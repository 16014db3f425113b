"""Means over draws that share their curves' shapes and differ only in height, as the built-in model's do."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.response.model import Channel

_MOST_SHAPES = 0.5  # as a share of the draws; with more, merging saves too little
_FOUND: WeakKeyDictionary[Channel, IntArray | None] = WeakKeyDictionary()  # every window asks again


def shapes_of(channel: Channel) -> IntArray | None:
    """For each draw, the first with the same carry-over and saturation. None if few are alike."""
    if channel not in _FOUND:
        _FOUND[channel] = _first_alike(channel)
    return _FOUND[channel]


def _first_alike(channel: Channel) -> IntArray | None:
    curve, n_draws = channel.saturation, max(map(len, channel.parameters.values()))
    parts = [part for part in (curve.scale, curve.shape, *channel.carryover.parameters) if len(part) > 1]
    if any(len(np.unique(part[:, 0])) > _MOST_SHAPES * n_draws for part in parts):
        return None
    rows = np.hstack([np.zeros((n_draws, 1)), *parts])
    whole_rows = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()  # far quicker to sort
    _, first, kinds = np.unique(whole_rows, return_index=True, return_inverse=True)
    return first[kinds] if len(first) <= _MOST_SHAPES * n_draws else None


def merged(channel: Channel, shapes: IntArray, draws: IntArray, weights: FloatArray, count: int) -> Channel:
    """A channel of `count` draws whose plain mean is the weighted mean of `draws`. Spare ones are flat."""
    curve, (kept, kinds) = channel.saturation, np.unique(shapes[draws], return_inverse=True)
    height = np.zeros((count, curve.height.shape[1]))
    np.add.at(height, kinds, count * weights[:, None] * curve.height.take(draws, axis=0, mode="clip"))
    return with_heights(channel, kept, height)


def with_heights(channel: Channel, draws: IntArray, height: FloatArray) -> Channel:
    """A channel with these heights (draw, geo), and the shapes of `draws`, which are repeated if too few."""
    curve, kept = channel.saturation, np.resize(draws, len(height))

    def of_kept(part: FloatArray) -> FloatArray:
        return part[kept] if len(part) > 1 else part

    return replace(
        channel,
        saturation=replace(curve, height=height, scale=of_kept(curve.scale), shape=of_kept(curve.shape)),
        carryover=replace(channel.carryover, parameters=tuple(map(of_kept, channel.carryover.parameters))),
    )

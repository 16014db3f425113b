"""What a channel of the built-in model adds to the outcome in each period."""

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.response.carryover import by_draw
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import saturate_each


def with_lead_in(series: FloatArray, n_lags: int) -> FloatArray:
    """A series (period, geo) preceded by what is assumed of the time before: its own opening average."""
    return np.concatenate([np.tile(series[:n_lags].mean(axis=0), (n_lags - 1, 1)), series])


def carried(series: FloatArray, weights: FloatArray) -> FloatArray:
    """The stock of `series` (geo, lead-in + period) under each of `weights` (option, lag), normalized."""
    windows = np.lib.stride_tricks.sliding_window_view(series, weights.shape[1], axis=1)
    return np.tensordot(weights[:, ::-1] / weights.sum(axis=1, keepdims=True), windows, (1, 2))


def saturated(channel: Channel, draws: IntArray) -> FloatArray:
    """The effect at a height of 1, shape (draw, geo, period).

    The channel's history must start with the `n_lags - 1` periods of lead-in, which are not returned.
    """
    curve = channel.saturation
    scale, shape = (by_draw(parameter, draws).T[..., None] for parameter in (curve.scale, curve.shape))
    stock = carried(channel.media.T, channel.carryover.weights(draws)[:, 0].T) / scale
    value, slope = np.empty((2, stock.size))
    saturate_each(
        int(curve.family), stock.ravel(), np.broadcast_to(shape, stock.shape).flatten(), value, slope
    )
    return value.reshape(stock.shape)


def effects(channel: Channel, draws: IntArray) -> FloatArray:
    """Shape (draw, geo, period), before any multiplier."""
    return saturated(channel, draws) * by_draw(channel.saturation.height, draws).T[..., None]


def contribution(channel: Channel) -> FloatArray:
    """The first draw's effect, shape (period, geo): for a channel whose curve is known."""
    return effects(channel, np.zeros(1, np.int64))[0].T


def multiplier_of(model: MediaModel) -> FloatArray:
    """What scales media's effects in each period of a built-in model's history, shape (period, 1)."""
    multiplier = np.ones(len(model.dates)) if model.multiplier is None else model.multiplier[0, 0]
    return multiplier[model.n_lead_in :, None]

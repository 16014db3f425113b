"""What a channel added to the outcome in each period."""

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.fitting.media import carried, saturated
from uncurse.response.carryover import by_draw
from uncurse.response.model import Channel


def contribution(channel: Channel, draws: IntArray | None = None) -> FloatArray:
    """The mean over `draws` (the first by default), shape (period, geo), for a channel of the built-in model.

    The channel's history must start with the `n_lags - 1` periods of lead-in, which are not returned.
    """
    draws = np.zeros(1, int) if draws is None else draws
    curve = channel.saturation
    height, scale, shape = (by_draw(p, draws).T for p in (curve.height, curve.scale, curve.shape))
    stock = carried(channel.media.T, channel.carryover.weights(draws)[:, 0].T) / scale[..., None]
    return (saturated(curve.family, stock, shape[:, 0]) * height[..., None]).mean(axis=0).T

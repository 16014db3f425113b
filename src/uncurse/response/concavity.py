"""How far saturation curves are from concave."""

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.response.model import Channel
from uncurse.response.saturation import Family, saturate_each
from uncurse.response.timeline import CARRY_FIRST, Timeline

_STOCKS = np.append(0, np.geomspace(1e-4, 1e4, 1023))  # in multiples of the usual half-saturation point


def knee(channel: Channel) -> FloatArray | None:
    """The scaled media, shape (draw, geo), at which the tangent passes through the origin.

    It is zero for a concave curve, and None if some draw is convex without end.
    """
    curve = channel.saturation
    if curve.family == Family.LINEAR or channel.frequency is not None:
        return np.zeros((1, 1))
    if curve.height.min() < 0 or (curve.family == Family.POWER and curve.shape.max() > 1):
        return None
    if curve.family in (Family.HILL, Family.AVERAGED):
        return np.maximum(curve.shape - 1, 0) ** (1 / np.maximum(curve.shape, 1))
    if curve.family != Family.SIGMOID:
        return np.zeros((1, 1))
    shape = curve.shape.ravel()
    low = np.maximum(shape, 0)
    high, value, slope = 3 * low, np.empty_like(low), np.empty_like(low)
    for _ in range(50):
        middle = 0.5 * (low + high)
        saturate_each(int(curve.family), middle, shape, value, slope)
        low, high = np.where(slope * middle > value, (middle, high), (low, middle))
    return high.reshape(curve.shape.shape)


def above_tangents(line: Timeline, spend: FloatArray, n_draws: int) -> float:
    """The most by which a channel's mean response passes its tangent at `spend`, which is by row.

    Draws with the same carry-over act on the same stock, so their curves add up to one. That sum is all but
    concave where few of them are S-shaped, though each of those alone lies far under its envelope. Heights
    and the multiplier must not be negative, and the multiplier must be the same in all draws.
    """
    bends = knee(line.channel)
    if bends is not None and not bends.any():
        return 0.0
    if bends is None or line.order != CARRY_FIRST:
        return np.inf
    effects, family, excess = line.effects(np.arange(n_draws)), line.channel.saturation.family, 0.0
    for geo, media in enumerate(line.past + line.pattern * spend):
        parts = effects.height, effects.inverse_scale, effects.shape, effects.weights.swapaxes(0, 1), bends.T
        height, inverse_scale, shape, weights, bend = (part[min(geo, len(part) - 1)] for part in parts)
        worth = line.worth * line.multiplier[0, min(geo, line.multiplier.shape[1] - 1)]
        grid = _STOCKS / np.median(inverse_scale)
        for lags in np.unique(weights[:, (bend > 0) & (height > 0)], axis=1).T:
            alike, stocks = (lags == weights.T).all(axis=1), np.convolve(media, lags)[: len(media)]
            scaled = np.outer(np.append(stocks, grid), inverse_scale[alike])
            value, slope = np.empty((2, *scaled.shape))
            shapes = np.tile(shape[alike], len(scaled))
            saturate_each(int(family), scaled.ravel(), shapes, value.ravel(), slope.ravel())
            here, anywhere = np.split(value @ height[alike], [len(stocks)])
            rate = slope[: len(stocks)] @ (height * inverse_scale)[alike]
            tangents = here[:, None] + rate[:, None] * (grid - stocks[:, None])
            excess += worth @ np.maximum((anywhere - tangents).max(axis=1), 0)
    return excess / n_draws


def is_vertical(channel: Channel) -> bool:
    """Whether the response has an infinite slope at zero in some draw."""
    curve = channel.saturation
    return (
        curve.family in (Family.HILL, Family.POWER)
        and channel.frequency is None
        and bool(curve.shape.min() < 1)
    )

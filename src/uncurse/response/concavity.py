"""Where a saturation curve meets its concave envelope."""

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.response.model import Channel
from uncurse.response.saturation import Family, saturate_each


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


def is_vertical(channel: Channel) -> bool:
    """Whether the response has an infinite slope at zero in some draw."""
    curve = channel.saturation
    return (
        curve.family in (Family.HILL, Family.POWER)
        and channel.frequency is None
        and bool(curve.shape.min() < 1)
    )

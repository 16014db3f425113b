"""What a channel's media add to the outcome, period by period."""

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.response.carryover import by_draw
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import saturate_each

N_DRAWS = 1000  # of a forecast
_FEWEST_DRAWS, _MOST_CELLS = 100, 4_000_000


def some_draws(model: MediaModel) -> IntArray:
    """Evenly spaced draws, the fewer the larger the model."""
    n_cells = len(model.channels) * model.channels[0].media.size
    count = min(model.n_draws, int(np.clip(_MOST_CELLS // n_cells, _FEWEST_DRAWS, N_DRAWS)))
    return np.arange(count) * model.n_draws // count


def repeated(draws: FloatArray) -> FloatArray:
    """The draws, each as many times as it takes to have `N_DRAWS`."""
    return np.repeat(draws, -(-N_DRAWS // len(draws)), axis=0)


def arrivals(
    channel: Channel,
    media: FloatArray,
    multiplier: FloatArray | None,
    draws: IntArray,
    frequency: FloatArray | None = None,
) -> FloatArray:
    """What arrives in each row from `media` (geo, row), added up over geos, shape (draw, row).

    Any axis of `multiplier` (draw, geo, row) may have length 1. Nothing is taken to precede the first row.
    """
    curve, weights = channel.saturation, channel.carryover.weights(draws)
    height, scale, shape = (
        by_draw(each, draws)[:, None] for each in (curve.height, curve.scale, curve.shape)
    )

    def saturated(amounts: FloatArray) -> FloatArray:
        scaled = np.ascontiguousarray(amounts / scale)
        value, slope = np.empty((2, scaled.size))
        shapes = np.broadcast_to(shape, scaled.shape).flatten()
        saturate_each(int(curve.family), scaled.ravel(), shapes, value, slope)
        return value.reshape(scaled.shape)

    if channel.frequency is not None and frequency is not None:
        effect = _carried(media[..., None] * saturated(frequency[..., None]), weights)
    elif channel.saturate_first:
        effect = _carried(saturated(media[..., None]), weights)
    else:
        padded = np.pad(media, [(0, 0), (len(weights) - 1, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis=1)
        effect = saturated(np.ascontiguousarray(windows[..., ::-1]) @ weights.transpose(1, 0, 2))
    effect = effect * height
    if multiplier is not None:
        effect *= by_draw(multiplier, draws).transpose(1, 0, 2)
    return np.asarray(effect.sum(axis=0).T)


def past_arrivals(model: MediaModel, channel: Channel, draws: IntArray) -> FloatArray:
    """In the periods that a model was fitted on, shape (draw, period)."""
    frequency = None if channel.frequency is None else channel.frequency.T
    return arrivals(channel, channel.media.T, model.multiplier, draws, frequency)[:, model.n_lead_in :]


def _carried(series: FloatArray, weights: FloatArray) -> FloatArray:
    """`series` (geo, row, draw) spread over later rows by `weights` (lag, geo, draw)."""
    total, n_rows = np.zeros(series.shape), series.shape[1]
    for lag, weight in enumerate(weights[:n_rows]):
        total[:, lag:] += weight[:, None] * series[:, : n_rows - lag]
    return total

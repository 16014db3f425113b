"""Small models with known answers, and an independent, slow way to value a plan on one."""

import numpy as np

from uncurse import Curves, MediaModel
from uncurse.response.carryover import Carryover
from uncurse.response.model import Channel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.source import Source

MONEY = Source(outcome="revenue", is_money=True)


def column(values):
    return np.asarray(values, dtype=float).reshape(-1, 1)


def channel(name, spend, family, height, *, scale=1.0, shape=1.0, weights=(1.0,), **options):
    spend = np.asarray(spend, dtype=float).reshape(len(spend), -1)
    curve = Saturation(family, column(height), column(scale), column(shape))
    carryover = Carryover("given", tuple(map(column, weights)), len(weights), normalize=False)
    return Channel(name, spend, options.pop("media", spend), curve, carryover, **options)


def root(name, height, spend, **options):
    return channel(name, spend, Family.POWER, height, shape=0.5, **options)


def model(*channels, unit="W", source=MONEY, **options):
    steps = np.arange(len(channels[0].spend))
    dates = np.datetime64("2024-01-01") + 7 * steps if unit == "W" else np.datetime64("2024", unit) + steps
    return MediaModel(channels, dates.astype("datetime64[D]"), source, **options)


def problem_p(current=(50, 50), *, size=1.0, n_periods=2, unit="Y"):
    """A = 8 sqrt(a) and B = 6 sqrt(b) in each period. With yearly periods, the default window is one."""
    a, b = ([spend] * n_periods if spend else [1] + [0] * (n_periods - 1) for spend in current)
    return model(root("A", 8 * size, a), root("B", 6 * size, b), unit=unit)


def sampled(*functions, top=100.0, points=401, **options):
    spend = np.linspace(0, top, points)
    response = np.stack(np.broadcast_arrays(*(np.atleast_2d(f(spend)) for f in functions)), axis=1)
    return Curves.from_grid(spend, response, channels="ABCDEFGH"[: len(functions)], **options)


def random_model(seed, *, n_channels=4, n_draws=60, n_geos=1, n_periods=60, shapes=(1.0, 1.0), spread=0.3):
    """Hill curves with geometric carry-over, on flighted weekly spend."""
    rng = np.random.default_rng(seed)
    channels = []
    for index in range(n_channels):
        size = rng.lognormal(7, 0.7, n_geos)
        spend = size * rng.gamma(4, 0.25, (n_periods, n_geos)) * (rng.random((n_periods, 1)) < 0.85)
        wobble = rng.lognormal(0, spread, (2, n_draws, n_geos))
        shape = rng.uniform(*shapes) * rng.lognormal(0, 0.1 * (shapes[0] != shapes[1]), (n_draws, 1))
        curve = Saturation(
            Family.HILL, size * rng.uniform(3, 6) * wobble[0], size * rng.uniform(0.6, 1.6) * wobble[1], shape
        )
        carryover = Carryover("geometric", (rng.beta(4, 6, (n_draws, 1)),), 4)
        channels.append(Channel(f"c{index}", spend, spend, curve, carryover, saturate_first=index % 4 == 3))
    return model(*channels, geos=tuple(f"g{geo}" for geo in range(n_geos)) if n_geos > 1 else ())


def simulated(fitted, future):
    """Each draw's outcome from future spend (channel, period, geo), by running a `random_model` forward.

    After the future spend, last year's average goes on.
    """

    def outcome(media, future_spend):
        curve, lags = media.saturation, np.arange(media.carryover.n_lags)
        weights = media.carryover.parameters[0][:, :, None] ** lags
        weights /= weights.sum(axis=2, keepdims=True)
        series = going_on(media, future_spend)[:, None]

        def hill(x):
            return curve.height * x**curve.shape / (x**curve.shape + curve.scale**curve.shape)

        def carried(x):
            return sum(weights[..., lag] * np.roll(x, lag, axis=0) for lag in lags)

        effect = carried(hill(series)) if media.saturate_first else hill(carried(series))
        return effect[len(media.spend) :].sum(axis=(0, 2))

    return sum(
        outcome(media, spend) - outcome(media, 0 * spend)
        for media, spend in zip(fitted.channels, future, strict=True)
    )


def going_on(media, future_spend):
    """A channel's history, the future spend, and four more weeks at last year's average."""
    return np.vstack([media.spend, future_spend, *[media.spend[-52:].mean(axis=0)] * 4])


def year_earlier(fitted, totals, n_periods):
    """Future spend (channel, period, geo) that scales each channel's spend of a year earlier to its total."""
    past = np.array([media.spend[-52:][:n_periods] for media in fitted.channels])
    return past * (np.asarray(totals) / past.sum(axis=(1, 2)))[:, None, None]


def spends(result):
    return np.array([arm.spend for arm in result.channels])

"""A sign of following demand that needs only the spend, so an imported model shows it too.

A budget moves all channels together. Demand moves only those that follow it, so they share more of their ups
and downs than the business's channels do as a rule.
"""

import numpy as np

from uncurse.arrays import FloatArray, ratio

DARK = 0.15  # of a channel's usual spend: keeps the logarithm of a quiet period finite
_MOST_PARTNERS = 3
_BY_CHANCE = 2.5  # standard errors, under which a correlation counts as none
_PER_CORRELATION, _LIMITS = 20.0, (-1.0, 1.8)  # in log odds


def shared_surprises(spend: FloatArray, period_days: float) -> FloatArray:
    """What each channel's spend (channel, period) adds to the log odds that it follows demand."""
    n_channels, n_periods = spend.shape
    running = spend > 0
    logs = np.log(ratio(spend, ratio(spend.sum(axis=1), running.sum(axis=1))[:, None]) + DARK) * running
    logs -= ratio(logs.sum(axis=1), running.sum(axis=1))[:, None] * running
    trend = np.linalg.qr(np.vander(np.linspace(-1, 1, n_periods), 3))[0]
    surprises = unit((logs - logs @ trend @ trend.T) * running)
    alike = np.sort(surprises @ surprises.T - 2 * np.eye(n_channels), axis=1)
    nearest = alike[:, -np.clip((n_channels - 1) // 3, 1, _MOST_PARTNERS) :].mean(axis=1)
    nearest = np.maximum(nearest, _BY_CHANCE / np.sqrt(n_periods * min(period_days / 7, 1)))
    return np.clip(_PER_CORRELATION * (nearest - nearest.mean()), *_LIMITS)


def unit(series: FloatArray) -> FloatArray:
    """At a length of 1 along the last axis, unless it is all but zero."""
    return series / (np.linalg.norm(series, axis=-1, keepdims=True) + 1e-9)

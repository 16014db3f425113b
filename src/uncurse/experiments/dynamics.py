"""How a geo's share of the outcome moves over time: one covariance, fitted to all geos' variogram."""

import numpy as np
from scipy.linalg import cholesky, toeplitz
from scipy.optimize import nnls

from uncurse.arrays import FloatArray, ratio

YEAR = 365.25
_MEMORIES = (7, 21, 70, 210, 1400)  # days over which a departure from the usual share fades
_PEAK_WIDTHS = (5, 28)  # days, of what recurs each year
_LONGEST_LAG = 420
_UNKNOWN_LEVEL = 100.0  # the variance of a geo's usual share, in units of one period's change


def days_from_anniversary(days: FloatArray) -> FloatArray:
    return np.abs((days + YEAR / 2) % YEAR - YEAR / 2)


def time_factor(past: FloatArray, n_periods: int, days: float) -> FloatArray:
    """The Cholesky factor of the covariance over `n_periods`, fitted to `past`, which is (period, geo).

    Solving against it turns a series into its surprises: what each period adds to all that came before.
    """
    lags = np.arange(1, min(int(0.9 * len(past)), int(_LONGEST_LAG / days)))
    observed = _variogram(ratio(past - past.mean(axis=0), np.diff(past, axis=0).std(axis=0)))[lags]
    if not observed[0] > 0:
        observed = np.ones(len(lags))
    observed = np.maximum(observed / observed[0], 0.05)
    shapes = _shapes(np.arange(n_periods, dtype=np.float64) * days, days, yearly=len(past) * days > YEAR + 28)
    weight = np.sqrt((len(past) - lags) / np.sqrt(np.minimum(lags * days, 84))) / observed
    sizes = nnls((shapes[0] - shapes[lags]) * weight[:, None], observed * weight, maxiter=1000)[0]
    sizes[0] = max(sizes[0], 0.05)
    return cholesky(toeplitz(shapes @ sizes) + _UNKNOWN_LEVEL, lower=True, check_finite=False)


def _variogram(series: FloatArray) -> FloatArray:
    """Half the mean squared change over each lag, summed over the columns."""
    n = len(series)
    power = (np.abs(np.fft.rfft(series, 2 * n, axis=0)) ** 2).sum(axis=1)
    squares = (series**2).sum(axis=1)
    both_ends = np.cumsum(squares)[::-1] + np.cumsum(squares[::-1])[::-1]
    return (both_ends / 2 - np.fft.irfft(power)[:n]) / np.arange(n, 0, -1)


def _shapes(apart: FloatArray, days: float, *, yearly: bool) -> FloatArray:
    """The correlations that are mixed, as (lag, shape). The first is noise with no memory."""
    shapes = [1.0 * (apart == 0), *(np.exp(-apart / memory) for memory in _MEMORIES)]
    if yearly:
        shapes += [
            np.exp(-days_from_anniversary(apart) / width - apart / (4 * YEAR)) for width in _PEAK_WIDTHS
        ]
    if days == 1:
        shapes += [np.exp(-apart / 2), (apart % 7 == 0) * np.exp(-apart / 200)]
    return np.column_stack(shapes)

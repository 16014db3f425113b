"""Carry-over families: how one period's media is spread over the periods that follow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray, IntArray

_KEPT_WEIGHTS = 2**18


def _decayed(retention: FloatArray, steps: FloatArray) -> FloatArray:
    return np.exp(steps * np.log(np.maximum(retention, 1e-300)))


def _binomial(lag: FloatArray, retention: FloatArray, horizon: FloatArray) -> FloatArray:
    return (1 - lag / horizon) ** (1 / np.maximum(retention, 1e-300) - 1)


def _weibull_pdf(lag: FloatArray, scale: FloatArray, shape: FloatArray) -> FloatArray:
    age = (lag + 1) / scale
    log_density = (shape - 1) * np.log(age) - age**shape
    density = np.exp(log_density - log_density.max(axis=0))
    floor = density.min(axis=0)
    return np.divide(density - floor, 1 - floor, out=np.ones_like(density), where=floor < 1)


def _weibull_cdf(lag: FloatArray, scale: FloatArray, shape: FloatArray) -> FloatArray:
    return np.exp(-np.cumsum((lag / scale) ** shape, axis=0))


_FAMILIES: dict[str, Callable[..., FloatArray]] = {
    "geometric": lambda lag, retention: _decayed(retention, lag),
    "delayed": lambda lag, retention, peak: _decayed(retention, (lag - peak) ** 2),
    "averaged": lambda lag, retention, peak: _decayed(retention, np.where(peak > 0, (lag - peak) ** 2, lag)),
    "binomial": _binomial,
    "weibull_pdf": _weibull_pdf,
    "weibull_cdf": _weibull_cdf,
    "given": lambda lag, *weights: np.stack(np.broadcast_arrays(*weights)),
}


@dataclass(frozen=True, eq=False)
class Carryover:
    """Draws of one channel's carry-over. The default is none.

    Each parameter has shape (draw, geo), where either axis may have length 1.

    ===========  ==================  ==========================================================
    family       parameters          weight of lag l = 0 .. n_lags - 1
    ===========  ==================  ==========================================================
    geometric    retention           retention^l
    delayed      retention, peak     retention^((l - peak)^2)
    averaged     retention, peak     delayed, but geometric in the draws whose peak is 0
    binomial     retention, horizon  (1 - l / horizon)^(1 / retention - 1)
    weibull_pdf  scale, shape        the density at l + 1, rescaled to run from 0 to 1
    weibull_cdf  scale, shape        the product of the survival function at 0 .. l
    given        one for each lag    that parameter
    ===========  ==================  ==========================================================
    """

    family: str = "given"
    parameters: tuple[FloatArray, ...] = (np.ones((1, 1)),)
    n_lags: int = 1
    normalize: bool = True

    def weights(self, draws: IntArray) -> FloatArray:
        """Weights under the given draws, shape (lag, geo or 1, draw)."""
        if self._kept is None:
            return np.ascontiguousarray(self._worked_out(draws))
        return self._kept.take(draws, axis=2, mode="clip")

    @cached_property
    def _kept(self) -> FloatArray | None:
        """Every draw's weights, where they are few enough to keep."""
        n_draws, n_geos = np.broadcast_shapes(*(parameter.shape for parameter in self.parameters))
        if n_draws * n_geos * self.n_lags > _KEPT_WEIGHTS:
            return None
        return np.ascontiguousarray(self._worked_out(np.arange(n_draws)))

    def _worked_out(self, draws: IntArray) -> FloatArray:
        lag = np.arange(self.n_lags, dtype=float)[:, None, None]
        with np.errstate(over="ignore"):
            weights = _FAMILIES[self.family](lag, *(by_draw(value, draws) for value in self.parameters))
        return weights / weights.sum(axis=0) if self.normalize else weights


def by_draw(parameter: FloatArray, draws: IntArray) -> FloatArray:
    """The given draws of a parameter, transposed so that draws come last; a single draw is repeated."""
    if not parameter.flags.c_contiguous:  # `take` is the quicker, but would first copy every draw
        return np.ascontiguousarray(parameter[np.minimum(draws, len(parameter) - 1)].T)
    return np.ascontiguousarray(parameter.take(draws, axis=0, mode="clip").T)

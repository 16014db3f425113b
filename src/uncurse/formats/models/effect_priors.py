"""The prior that another tool put on the size of a channel's effect, which pooling takes out again."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.response.effect_prior import EffectPrior

# A log density at x, up to a constant, and the ratio of the SD to the mean.
_Found = tuple[FloatArray, Any]
_HALF_NORMAL = math.sqrt(math.pi / 2 - 1)


def _log(x: FloatArray) -> FloatArray:
    return np.log(np.maximum(np.abs(x), 1e-300))


def _log_normal(x: FloatArray, mu: Any = 0.0, sigma: Any = 1.0) -> _Found:
    return -0.5 * ((_log(x) - mu) / sigma) ** 2 - _log(x), np.sqrt(np.expm1(sigma**2))


def _normal(x: FloatArray, mu: Any = 0.0, sigma: Any = 1.0, lower: Any = 0.0, upper: Any = np.inf) -> _Found:
    spread = np.minimum(sigma, (upper - lower) / math.sqrt(12))
    return -0.5 * ((x - mu) / sigma) ** 2, spread / np.maximum(np.maximum(mu, lower), spread / _HALF_NORMAL)


def _gamma(x: FloatArray, alpha: Any = 1.0, beta: Any = 1.0, mu: Any = None, sigma: Any = None) -> _Found:
    if mu is not None and sigma is not None:
        alpha, beta = (mu / sigma) ** 2, mu / sigma**2
    return (alpha - 1) * _log(x) - beta * x, alpha**-0.5


def _beta(x: FloatArray, alpha: Any, beta: Any) -> _Found:
    return (alpha - 1) * _log(x) + (beta - 1) * _log(1 - x), np.sqrt(beta / (alpha * (alpha + beta + 1)))


def _half_t(x: FloatArray, nu: Any, sigma: Any = 1.0) -> _Found:
    return -(nu + 1) / 2 * np.log1p((x / sigma) ** 2 / nu), 1.0


def _uniform(x: FloatArray, lower: Any = 0.0, upper: Any = 1.0) -> _Found:
    return 0 * x, (upper - lower) / (np.abs(upper) + np.abs(lower)) / math.sqrt(3)


# By PyMC's names for distributions and their parameters.
_FAMILIES: dict[str, Callable[..., _Found]] = {
    "LogNormal": _log_normal,
    "Normal": _normal,
    "HalfNormal": _normal,
    "TruncatedNormal": _normal,
    "Gamma": _gamma,
    "Exponential": lambda x, lam=1.0, scale=1.0: _gamma(x, 1.0, lam / scale),
    "Beta": _beta,
    "HalfStudentT": _half_t,
    "HalfCauchy": lambda x, beta: _half_t(x, 1.0, beta),
    "Uniform": _uniform,
}


def effect_prior(family: str, parameters: Mapping[str, Any], draws: FloatArray) -> EffectPrior | None:
    """The prior on draws, shape (draw, geo), to which a channel's effect is proportional.

    None for a family, or a way to state one, that is not known: the model is still good to plan on.
    """
    if family not in _FAMILIES:
        return None
    try:
        with np.errstate(all="ignore"):
            density, variation = _FAMILIES[family](draws, **{k: np.asarray(v) for k, v in parameters.items()})
            # Independent priors on many geos make a tight one on the channel.
            spread = float(np.sqrt(np.log1p(np.square(variation)).mean() / draws.shape[1]))
    except TypeError:
        return None
    log_density = (density + _log(draws)).sum(axis=1)
    return EffectPrior(log_density, spread) if np.isfinite(log_density).all() and spread > 0 else None

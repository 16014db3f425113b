"""Saturation families. Every tool's curve is `height * S(media / scale; shape)` for one of these."""

import math
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.numerics.compiling import inlined, kernel
from uncurse.numerics.elementary import exp, exp_parts, log

# Some curves are vertical at zero. Their slope there is read this far along, so it stays finite.
_NEAR_ZERO = 1e-12


class Family(IntEnum):
    """S(u), with s the shape."""

    LINEAR = 0  # u
    HYPERBOLA = 1  # u / (1 + u)
    HILL = 2  # u^s / (1 + u^s)
    TANH = 3  # tanh(u)
    SIGMOID = 4  # expit(u - s) - expit(-s)
    POWER = 5  # u^s
    LOG = 6  # ln(1 + u)


@inlined
def hyperbola(u: float) -> tuple[float, float]:
    """Value and slope."""
    rest = 1.0 / (1.0 + u)
    return u * rest, rest * rest


@inlined
def hill(u: float, shape: float) -> tuple[float, float, float]:
    """Value, slope, and derivative with respect to the shape."""
    positive = u > 1e-300
    u = u if positive else _NEAR_ZERO
    log_u = log(u)
    odds = exp(shape * log_u)
    rest = 1.0 / (1.0 + odds)
    value = odds * rest
    spread = value * rest
    return (value if positive else 0.0), shape * spread / u, (spread * log_u if positive else 0.0)


@inlined
def _tanh(u: float) -> tuple[float, float]:
    power, rest = exp_parts(-2.0 * u)
    decay = power + power * rest
    inverse = 1.0 / (1.0 + decay)
    return -(power * rest + (power - 1.0)) * inverse, 4.0 * decay * inverse * inverse


@inlined
def _sigmoid(u: float, shape: float) -> tuple[float, float]:
    odds_against = exp(shape - u)
    level = 1.0 / (1.0 + odds_against)
    power, rest = exp_parts(-u)
    # The difference of two logistic values, written as a product so that nothing cancels.
    return -(power * rest + (power - 1.0)) * level / (1.0 + exp(-shape)), odds_against * level * level


@inlined
def _power(u: float, shape: float) -> tuple[float, float]:
    positive = u > 1e-300
    u = u if positive else _NEAR_ZERO
    value = exp(shape * log(u))
    return (value if positive else 0.0), shape * value / u


@inlined
def saturate(family: int, u: float, shape: float) -> tuple[float, float]:
    """Value and slope of S at u ≥ 0. With a constant `family` the compiler drops the other branches."""
    if family == Family.HYPERBOLA:
        return hyperbola(u)
    if family == Family.HILL:
        value, slope, _ = hill(u, shape)
        return value, slope
    if family == Family.TANH:
        return _tanh(u)
    if family == Family.SIGMOID:
        return _sigmoid(u, shape)
    if family == Family.POWER:
        return _power(u, shape)
    if family == Family.LOG:
        return math.log1p(u), 1.0 / (1.0 + u)
    return u, 1.0


@kernel
def saturate_each(
    family: int, u: FloatArray, shape: FloatArray, value: FloatArray, slope: FloatArray
) -> None:
    """Fill the flat arrays `value` and `slope`."""
    for i in range(u.size):
        value[i], slope[i] = saturate(family, u[i], shape[i])


@dataclass(frozen=True, eq=False)
class Saturation:
    """Draws of one channel's saturation curve.

    Each array has shape (draw, geo), where either axis may have length 1. `height` is in units of
    the outcome and `scale`, which is positive, in units of the channel's media.
    """

    family: Family
    height: FloatArray
    scale: FloatArray
    shape: FloatArray = field(default_factory=lambda: np.ones((1, 1)))

    def __post_init__(self) -> None:
        if self.family == Family.HILL and (self.shape == 1).all():  # the same curve, and six times as fast
            object.__setattr__(self, "family", Family.HYPERBOLA)
            object.__setattr__(self, "shape", np.ones((1, 1)))

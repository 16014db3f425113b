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
GENTLE = 0.0  # the shape that stands for a concave curve which starts straight and bends late


class Family(IntEnum):
    """S(u), with s the shape."""

    LINEAR = 0  # u
    HYPERBOLA = 1  # u / (1 + u)
    HILL = 2  # u^s / (1 + u^s)
    TANH = 3  # tanh(u)
    SIGMOID = 4  # expit(u - s) - expit(-s)
    POWER = 5  # u^s
    LOG = 6  # ln(1 + u)
    AVERAGED = 7  # the built-in model's: Hill for s = 1, 1.5, 2 or 3; u / sqrt(1 + u^2) for s = GENTLE


@inlined
def _hyperbola(u: float) -> tuple[float, float]:
    rest = 1.0 / (1.0 + u)
    return u * rest, rest * rest


@inlined
def _hill(u: float, shape: float) -> tuple[float, float]:
    positive = u > 1e-300
    u = u if positive else _NEAR_ZERO
    odds = exp(shape * log(u))
    rest = 1.0 / (1.0 + odds)
    value = odds * rest
    return (value if positive else 0.0), shape * (value * rest) / u


@inlined
def _averaged(u: float, shape: float) -> tuple[float, float]:
    """Its few exponents need no logarithm, so draws of different forms share one SIMD loop."""
    root = math.sqrt(u if shape > GENTLE else 1.0 + u * u)
    lower = 1.0 if shape <= 1 else root if shape < 2 else u if shape == 2 else u * u  # u^(s - 1)
    rest = 1.0 / (1.0 + u * lower if shape > GENTLE else root)
    return u * lower * rest, rest * rest * (shape * lower if shape > GENTLE else rest)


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
        return _hyperbola(u)
    if family == Family.HILL:
        return _hill(u, shape)
    if family == Family.AVERAGED:
        return _averaged(u, shape)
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

"""The random choices that the compiled chains make."""

import math

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.numerics.compiling import borrowing_helper


@borrowing_helper
def accepts(log_ratio: float, rng: np.random.Generator) -> bool:
    """Metropolis's rule. A ratio that is not a number is refused."""
    return log_ratio > 0 or math.log(rng.random()) < log_ratio


@borrowing_helper
def choose(weights: FloatArray, rng: np.random.Generator) -> int:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    left = total * rng.random()
    for i in range(len(weights) - 1):
        left -= weights[i]
        if left < 0:
            return i
    return len(weights) - 1


@borrowing_helper
def choose_from(cumulative: FloatArray, rng: np.random.Generator) -> int:
    """As `choose`, by bisection, from weights that are already added up to 1."""
    target, low, high = rng.random(), 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cumulative[middle] < target else (low, middle)
    return low


@borrowing_helper
def any_step(smallest: float, rng: np.random.Generator) -> float:
    """A normal step whose size is itself random, from `smallest` to 1, so that none needs tuning."""
    return rng.standard_normal() * smallest ** rng.random()

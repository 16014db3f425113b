"""Branch-free exp and log for kernels.

A call into the C library stops a loop from using SIMD. These are plain arithmetic, good to a few
units in the last place, and several times faster inside a loop.
"""

import math

import numpy as np

from uncurse.numerics.compiling import inlined

_LN2_HIGH = 0.6931471803691238  # its low bits are zero, so whole multiples are exact
_LN2_LOW = 1.9082149292705877e-10
_INTEGER_SHIFT = 2.0**52  # adding this leaves a small integer in a float's low bits
_INTEGER_SHIFT_BITS = 0x4330000000000000
_ONE_BITS = 0x3FF0000000000000
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(1, 13))
_ATANH_SERIES = tuple(2 / n for n in range(1, 21, 2))


@inlined
def exp_parts(x: float) -> tuple[float, float]:
    """`(power, rest)` with `exp(x) = power * (1 + rest)`; x is clipped to ±700.

    `power * rest + (power - 1)` is `expm1(x)` without cancellation.
    """
    x = min(max(x, -700.0), 700.0)
    k = np.rint(x * (1 / math.log(2.0)))
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW
    c, r2 = _EXP_SERIES, r * r
    r4 = r2 * r2
    low = c[0] + r * c[1] + r2 * (c[2] + r * c[3])
    middle = c[4] + r * c[5] + r2 * (c[6] + r * c[7])
    high = c[8] + r * c[9] + r2 * (c[10] + r * c[11])
    exponent = np.float64(k + (_INTEGER_SHIFT + 1023)).view(np.int64)
    return np.int64(exponent << 52).view(np.float64), r * (low + r4 * (middle + r4 * high))


@inlined
def exp(x: float) -> float:
    power, rest = exp_parts(x)
    return power + power * rest


@inlined
def log(x: float) -> float:
    """The natural logarithm of a positive, normal, finite x."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits + (_ONE_BITS - _ROOT_HALF_BITS)) >> 52
    mantissa = np.int64(bits - (exponent << 52) + _ONE_BITS).view(np.float64)
    k = np.int64(exponent | _INTEGER_SHIFT_BITS).view(np.float64) - (_INTEGER_SHIFT + 1023)
    f = (mantissa - 1.0) / (mantissa + 1.0)
    c, g = _ATANH_SERIES, f * f
    g2 = g * g
    g4 = g2 * g2
    low = c[0] + g * c[1] + g2 * (c[2] + g * c[3])
    middle = c[4] + g * c[5] + g2 * (c[6] + g * c[7])
    return k * _LN2_HIGH + (f * (low + g4 * (middle + g4 * (c[8] + g * c[9]))) + k * _LN2_LOW)

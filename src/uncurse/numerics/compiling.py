"""The decorators that compile a kernel, so that every kernel has the same settings."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numba.core.cpu

from uncurse.numerics.kernel_cache import cached

F = TypeVar("F", bound=Callable[..., Any])

# Infinities and NaNs keep their meaning, and sums their order, unless a kernel asks otherwise.
_SETTINGS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_SUMMING = _SETTINGS | {"fastmath": {"contract", "reassoc", "nsz"}}
_UNCOUNTED = _SETTINGS | ({"_nrt": False} if hasattr(numba.core.cpu.CPUTargetOptions, "_nrt") else {})
# Without contraction, a helper rounds alike whether or not the compiler merges it into its caller.
_BORROWING = _UNCOUNTED | {"fastmath": False}


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return cached(numba.njit(nogil=True, **_SETTINGS)(function), function, _SETTINGS)


def summing_kernel(function: F) -> F:
    """A `kernel` whose sums may be reordered, which lets reductions use SIMD."""
    return cached(numba.njit(nogil=True, **_SUMMING)(function), function, _SUMMING)


def borrowing_kernel(function: F) -> F:
    """A `kernel` that is handed all of its arrays, so that neither it nor its helpers count references.

    It compiles sooner, and runs faster where it takes many views. A helper of it that returns an array must
    be `pasted`.
    """
    return cached(numba.njit(nogil=True, **_UNCOUNTED)(function), function, _UNCOUNTED)


def helper(function: F) -> F:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_SETTINGS)(function)


def borrowing_helper(function: F) -> F:
    """A `helper` that makes no arrays, and so need not count references to those that it is given.

    Counting them takes most of the time of a small function whose arguments are tuples of arrays.
    """
    return numba.njit(no_cpython_wrapper=True, **_BORROWING)(function)


def inlined(function: F) -> F:
    """A `helper` that is merged into its caller, so that the caller's loop can use SIMD."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_SETTINGS)(function)


def pasted(function: F) -> F:
    """A function that is compiled as part of each caller, under that caller's settings."""
    return numba.njit(inline="always")(function)


def summing_helper(function: F) -> F:
    """An `inlined` helper whose sums may be reordered.

    Left apart from its caller, its first run and its cached copy would order sums differently, and one
    seed would give two models.
    """
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_SUMMING)(function)

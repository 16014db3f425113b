"""Covariances over periods, held in a size that grows with the periods and not with their square.

Every term of a baseline is a few strands. In each, what one period shares with a later one is the product of
two numbers, one from each period (a semiseparable matrix, as in Foreman-Mackey and others, 2017).
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from uncurse.arrays import FloatArray

_BLOCK = 150  # about so many periods are handled as one dense matrix
_LARGEST_EXPONENT = 600.0


@cache
def blocks_of(n_periods: int) -> tuple[slice, ...]:
    edges = np.linspace(0, n_periods, max(1, round(n_periods / _BLOCK)) + 1).astype(int).tolist()
    return tuple(slice(*pair) for pair in pairwise(edges))


@dataclass(frozen=True, eq=False)
class Kernel:
    """The covariance of periods s ≤ t is the sum over strands of `earlier[s] * later[t]`.

    Attributes
    ----------
    diagonal
        Each period's variance besides, shape (..., period). The leading axis, if there is one, is the geo.
    earlier, later
        Shape (..., strand, period).
    carry
        What is left of each strand on passing into the next block, shape (strand, block - 1). A strand that
        fades starts afresh in each block, or its numbers would overflow.
    """

    diagonal: FloatArray
    earlier: FloatArray
    later: FloatArray
    carry: FloatArray

    @classmethod
    def noise(cls, variance: FloatArray) -> "Kernel":
        """Periods that are independent of each other."""
        none = cls.columns(np.empty((0, variance.shape[-1])))
        return cls(variance, none.earlier, none.later, none.carry)

    @classmethod
    def columns(cls, columns: FloatArray, variance: FloatArray | float = 1.0) -> "Kernel":
        """Columns (..., column, period), each with a normal coefficient.

        A variance that grows over the periods makes the coefficient a random walk.
        """
        return cls.lasting(columns * variance, columns)

    @classmethod
    def lasting(cls, earlier: FloatArray, later: FloatArray) -> "Kernel":
        """Strands that do not fade."""
        n_strands, n_periods = later.shape[-2:]
        return cls(np.zeros(n_periods), earlier, later, np.ones((n_strands, len(blocks_of(n_periods)) - 1)))

    @classmethod
    def fading(cls, sd: FloatArray, times: FloatArray) -> "Kernel":
        """A process whose correlation is `exp(-gap)` across a gap in `times`."""
        blocks = blocks_of(len(times))
        clock = np.cumsum(np.minimum(np.diff(times, prepend=times[0]), _LARGEST_EXPONENT / blocks[0].stop))
        left = np.concatenate([np.exp(clock[block.start] - clock[block]) for block in blocks])
        carry = np.exp(-np.diff([clock[block.start] for block in blocks]))
        return cls(np.zeros(len(times)), (sd / left)[None], (sd * left)[None], carry[None])

    @classmethod
    def sum(cls, kernels: Collection["Kernel"]) -> "Kernel":
        """The strands keep their order."""
        geos = max((array.shape[:-2] for k in kernels for array in (k.earlier, k.later)), key=len)
        carry = np.concatenate([kernel.carry for kernel in kernels])
        diagonal = np.asarray(sum(kernel.diagonal for kernel in kernels))
        earlier, later = np.empty((2, *geos, len(carry), diagonal.shape[-1]))
        for kernel, rows in zip(kernels, rows_of(kernels), strict=True):
            earlier[..., rows, :], later[..., rows, :] = kernel.earlier, kernel.later
        return cls(diagonal, earlier, later, carry)

    def scaled(self, scale: FloatArray) -> "Kernel":
        """Of the process times `scale`, shape (..., period)."""
        by_strand = scale[..., None, :]
        return Kernel(self.diagonal * scale**2, self.earlier * by_strand, self.later * by_strand, self.carry)

    def __mul__(self, variance: float) -> "Kernel":
        return Kernel(self.diagonal * variance, self.earlier * variance, self.later, self.carry)

    @property
    def blocks(self) -> tuple[slice, ...]:
        return blocks_of(self.diagonal.shape[-1])

    @property
    def variances(self) -> FloatArray:
        return self.diagonal + (self.earlier * self.later).sum(axis=-2)

    @property
    def with_next(self) -> FloatArray:
        """Each period's covariance with the next."""
        products = self.earlier[..., :-1] * self.later[..., 1:]
        products[..., self._starts - 1] *= self.carry
        return np.asarray(products.sum(axis=-2))

    def times(self, series: FloatArray) -> FloatArray:
        """This matrix times a series (..., period)."""
        so_far = _running(self.earlier * series[..., None, :], self._starts, self.carry)
        return self.diagonal * series + (self.later * so_far + self.earlier * self._onward(series)).sum(-2)

    def gradient_of_square(self, series: FloatArray) -> "Gradient":
        """Of `series @ self @ series`."""
        return Gradient(series**2, self._onward(series) * (2 * series[..., None, :]))

    def gradient_of_trace(self, left: FloatArray, right: FloatArray) -> "Gradient":
        """Of the trace of this matrix times the symmetric `left @ right.T`, both (..., period, rank)."""
        halves, onward = np.empty(self.later.shape), None
        for i, block in reversed(list(enumerate(self.blocks))):
            later, rows = self.later[..., block], right[..., block, :].mT
            halves[..., block] = later @ lower_half(left[..., block, :] @ rows)
            if onward is not None:
                halves[..., block] += onward @ rows
            if i:
                here = later @ left[..., block, :]
                onward = (here if onward is None else here + onward) * self.carry[:, i - 1, None]
        return Gradient(np.vecdot(left, right), 2 * halves)

    @property
    def _starts(self) -> np.ndarray:
        return np.array([block.start for block in self.blocks[1:]], int)

    def _onward(self, series: FloatArray) -> FloatArray:
        backward = (self.later * series[..., None, :])[..., ::-1]
        return _running(backward, series.shape[-1] - self._starts[::-1], self.carry[:, ::-1])[..., ::-1]


@dataclass(frozen=True, eq=False)
class Gradient:
    """Of a number that is linear in a kernel, in that kernel's `diagonal` and its `earlier`."""

    diagonal: FloatArray
    earlier: FloatArray

    def __sub__(self, other: "Gradient") -> "Gradient":
        return Gradient(self.diagonal - other.diagonal, self.earlier - other.earlier)

    def along(self, kernel: Kernel) -> FloatArray:
        """The number for any kernel that has the same `later`."""
        strands = np.vecdot(self.earlier, kernel.earlier).sum(axis=-1)
        return np.asarray(np.vecdot(self.diagonal, kernel.diagonal) + strands)


def rows_of(kernels: Collection[Kernel]) -> list[slice]:
    """Where each kernel's strands stand in their sum."""
    ends = np.cumsum([0, *(len(kernel.carry) for kernel in kernels)]).tolist()
    return [slice(*pair) for pair in pairwise(ends)]


def lower_half(matrices: FloatArray) -> FloatArray:
    """What gives symmetric matrices when added to its transpose. They are overwritten."""
    matrices *= _halving(matrices.shape[-1])
    return matrices


@cache
def _halving(size: int) -> FloatArray:
    return np.tri(size) - np.eye(size) / 2


def _running(values: FloatArray, starts: np.ndarray, carry: FloatArray) -> FloatArray:
    """Each strand's total up to each period, which itself counts half."""
    totals = np.empty(values.shape)
    for i, (first, stop) in enumerate(pairwise([0, *starts, values.shape[-1]])):
        np.cumsum(values[..., first:stop], axis=-1, out=totals[..., first:stop])
        if i:
            totals[..., first:stop] += totals[..., first - 1, None] * carry[:, i - 1, None]
    totals -= values / 2
    return totals

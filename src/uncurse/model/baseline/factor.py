"""A kernel's Cholesky factor, block by block: a Kalman filter that takes many periods at a step.

The strands are its state. All that a block needs of the ones before it is what they foretell of each strand,
so work grows in proportion to the periods. Series here are shaped (..., period, series).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.model.baseline.kernel import Gradient, Kernel, lower_half

_SMALL_MATRIX = 40


@dataclass(frozen=True, eq=False)
class _Block:
    """Some periods, given all before them. Their surprise is what those did not foretell.

    Attributes
    ----------
    whitener
        The inverse Cholesky factor of the surprise's covariance.
    carry, gain
        The next block's state is this one's times `carry`, plus `gain` times the surprise. The last block has
        no next, and so no strands in these.
    """

    periods: slice
    later: FloatArray
    whitener: FloatArray
    carry: FloatArray
    gain: FloatArray

    @cached_property
    def precision(self) -> FloatArray:
        return self.whitener.mT @ self.whitener


@dataclass(frozen=True, eq=False)
class Factor:
    """Each pass starts from a zero without axes, whose products it skips. Most histories are one block."""

    blocks: list[_Block]

    @classmethod
    def of(cls, kernel: Kernel) -> "Factor":
        blocks: list[_Block] = []
        foretold = np.zeros(())  # the covariance of the state
        for i, periods in enumerate(kernel.blocks):
            later, earlier = kernel.later[..., periods], kernel.earlier[..., periods]
            if i:
                earlier = earlier - foretold @ later
            surprise = later.mT @ earlier  # only its lower triangle is right, or read
            _diagonal(surprise)[...] += kernel.diagonal[..., periods]
            whitener = inverse_root(surprise)
            if i == len(kernel.blocks) - 1:
                blocks.append(_Block(periods, later, whitener, np.empty(0), np.empty(0)))
                break
            carry = kernel.carry[:, i, None]
            news = (carry * earlier) @ whitener.mT
            foretold = foretold * (carry * carry.T) + news @ news.mT
            blocks.append(_Block(periods, later, whitener, carry, news @ whitener))
        return cls(blocks)

    def whiten(self, series: FloatArray) -> FloatArray:
        """Series with this covariance become standard normal."""
        white = np.empty(series.shape)
        for block, surprise in self._surprises(series):
            np.matmul(block.whitener, surprise, out=white[..., block.periods, :])
        return white

    def colour(self, white: FloatArray) -> FloatArray:
        """The inverse of `whiten`."""
        series, state = np.empty(white.shape), np.zeros(())
        for block in self.blocks:
            surprise = np.linalg.inv(block.whitener) @ white[..., block.periods, :]
            series[..., block.periods, :] = surprise + block.later.mT @ state if state.ndim else surprise
            if block is not self.blocks[-1]:
                state = block.carry * state + block.gain @ surprise
        return series

    def solve(self, series: FloatArray) -> FloatArray:
        """The inverse covariance times the series."""
        solved, onward = np.empty(series.shape), np.zeros(())
        for block, surprise in self._surprises(series):
            np.matmul(block.precision, surprise, out=solved[..., block.periods, :])
        for block, following in zip(self.blocks[-2::-1], self.blocks[::-1], strict=False):
            here = following.later @ solved[..., following.periods, :]
            onward = here + following.carry * onward if onward.ndim else here
            solved[..., block.periods, :] -= block.gain.mT @ onward
        return solved

    def gradient(self) -> Gradient:
        """Of the log determinant, by a smoother's backward pass (Durbin and Koopman, 2012, chapter 4)."""
        diagonals, halves = [], []
        information = np.zeros(())  # that the later blocks hold on the state
        for block in reversed(self.blocks):
            if block is self.blocks[-1]:
                precision, onward = block.precision.copy(), np.zeros(())
            else:
                across = information @ block.gain
                precision, onward = block.precision + block.gain.mT @ across, block.carry * across
                information = information * (block.carry * block.carry.T)
            diagonals.append(_diagonal(precision).copy())
            halves.append(block.later @ lower_half(precision) - onward)
            if block is not self.blocks[0]:
                added = halves[-1] @ block.later.mT
                information = information + added + added.mT
        return Gradient(np.concatenate(diagonals[::-1], axis=-1), 2 * np.concatenate(halves[::-1], axis=-1))

    def _surprises(self, series: FloatArray) -> Iterator[tuple[_Block, FloatArray]]:
        state = np.zeros(())
        for block in self.blocks:
            surprise = series[..., block.periods, :]
            if state.ndim:
                surprise = surprise - block.later.mT @ state
            yield block, surprise
            if block is not self.blocks[-1]:
                state = block.carry * state + block.gain @ surprise


def inverse_root(matrices: FloatArray, out: FloatArray | None = None) -> FloatArray:
    """The inverse of the Cholesky factor, from the lower triangles. `out` must be zero above its diagonal.

    It goes by halves, so that its work is matrix products which skip the zeros. NumPy has nothing for
    triangles, and SciPy takes longer to import than a weekly fit's algebra does to run.
    """
    half, out = matrices.shape[-1] // 2, np.zeros(matrices.shape) if out is None else out
    if 2 * half < _SMALL_MATRIX:
        out[...] = np.tril(np.linalg.inv(np.linalg.cholesky(matrices)))
        return out
    top = inverse_root(matrices[..., :half, :half], out[..., :half, :half])
    below = matrices[..., half:, :half] @ top.mT
    bottom = inverse_root(matrices[..., half:, half:] - below @ below.mT, out[..., half:, half:])
    np.matmul(bottom, -(below @ top), out=out[..., half:, :half])
    return out


def _diagonal(matrices: FloatArray) -> FloatArray:
    """A view that can be written to."""
    return np.asarray(np.einsum("...ii->...i", matrices))

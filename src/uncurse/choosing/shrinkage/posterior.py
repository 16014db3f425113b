"""What every way of pooling takes and gives: the estimates' noise, and a posterior for the true values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from uncurse.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Noise:
    """The covariance of estimation errors: `matrix` if given, or else `diag(own) + shared`.

    `shared` is the variance of an error that every estimate has in common, such as a shared control's.
    A variance of zero makes a value known.
    """

    own: FloatArray
    shared: float = 0.0
    matrix: FloatArray | None = None

    @classmethod
    def of_covariance(cls, matrix: FloatArray) -> "Noise":
        """A covariance matrix, in the faster form where all its off-diagonal entries are one number."""
        variance = np.diag(matrix).copy()
        between = matrix[~np.eye(len(matrix), dtype=bool)]
        shared = float(between.max(initial=0.0))
        if np.allclose(between, shared, rtol=1e-9, atol=0) and shared <= variance.min():
            return cls(variance - shared, shared)
        return cls(variance, matrix=matrix)

    @property
    def variance(self) -> FloatArray:
        return self.own + self.shared

    def dense(self) -> FloatArray:
        return np.diag(self.own) + self.shared if self.matrix is None else self.matrix

    def covariance_with(self, option: int) -> FloatArray:
        if self.matrix is not None:
            return self.matrix[option]
        row = np.full(len(self.own), float(self.shared))
        row[option] += self.own[option]
        return row


class Summary(NamedTuple):
    """Each option's posterior mean, variance and equal-tailed interval."""

    mean: FloatArray
    variance: FloatArray
    low: FloatArray
    high: FloatArray


class OptionPosterior(Protocol):
    """The joint distribution of the true values."""

    def summary(self, level: float) -> Summary: ...

    def above(self, threshold: float) -> FloatArray:
        """Each option's chance of exceeding a value."""

    def draws(self, n_draws: int, rng: np.random.Generator, options: IntArray | None = None) -> FloatArray:
        """Joint draws, shape (draw, option), of all options or of those given."""


# A posterior that is yet to be worked out, so that any thread can do it and few are in memory at once.
Pending = Callable[[], OptionPosterior]


def matrix_root(covariance: FloatArray) -> FloatArray:
    """A matrix R with `R @ R.T == covariance`, which may be singular or badly scaled."""
    sd = np.sqrt(np.maximum(np.diag(covariance), 0))
    unit = np.where(sd > 0, sd, 1)
    values, vectors = np.linalg.eigh(covariance / unit / unit[:, None])
    return sd[:, None] * vectors * np.sqrt(np.maximum(values, 0))

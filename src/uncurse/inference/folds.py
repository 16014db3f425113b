"""Holding out draws."""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray

N_FOLDS = 10
_T_95_OF_FIVE = 2.131846786326649  # Student's t, one-sided 95%, four degrees of freedom


@dataclass(frozen=True, eq=False, repr=False)
class Folds:
    """Each draw's fold. A set of folds is a mask of shape (fold,)."""

    of_draw: IntArray
    count: int

    @classmethod
    def of(cls, n_draws: int, n_chains: int, seed: int = 0) -> "Folds":
        """Ten folds, each one contiguous block of every chain, since neighbouring draws are correlated.

        With fewer than ten draws there is one fold. The seed turns the blocks' edges around the chain.
        """
        if n_draws < N_FOLDS:
            return cls(np.zeros(n_draws, dtype=np.int64), 1)
        n_chains = n_chains if n_draws % n_chains == 0 else 1
        length = n_draws // n_chains
        chain, position = np.divmod(np.arange(n_draws), length)
        shift = int(seed * 0.6180339887 % 1 * length)
        shift += bool(seed) and shift * N_FOLDS % length == 0  # whole blocks would only rename the folds
        turned = (position + shift) % length
        return cls((turned * n_chains + chain) * N_FOLDS // n_draws, N_FOLDS)

    @property
    def sizes(self) -> IntArray:
        return np.bincount(self.of_draw, minlength=self.count)

    @property
    def everything(self) -> BoolArray:
        return np.ones(self.count, dtype=bool)

    def draws(self, folds: BoolArray) -> IntArray:
        return np.flatnonzero(folds[self.of_draw])

    def standard_error(self, values: FloatArray, draws: IntArray) -> float | None:
        """The Monte Carlo error of a mean over `draws`, from the spread of its folds' means."""
        sizes = np.bincount(self.of_draw[draws])
        means = np.bincount(self.of_draw[draws], values)[sizes > 0] / sizes[sizes > 0]
        return float(means.std(ddof=1) / np.sqrt(len(means))) if len(means) > 1 else None


def gap_bound(shortfalls: FloatArray) -> float:
    """Mak, Morton and Wood's (1999) 95% bound, from five batches' own optimum less the plan's value."""
    return float(shortfalls.mean() + _T_95_OF_FIVE * shortfalls.std(ddof=1) / np.sqrt(len(shortfalls)))

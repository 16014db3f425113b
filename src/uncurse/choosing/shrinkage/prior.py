"""The default prior for true values, on a lattice of its two unknowns.

Values scatter about a centre, whose prior is flat. Most do so with the spread τ. A share ε stand
apart, with the variance `τ² + w² (τ² + 1)` for a width w. Everything is in units of the typical
standard error. Tying the outliers' width to the noise as well as to τ is what lets one option lead
when the rest are tied: a Student-t's tails vanish with τ.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from uncurse.arrays import FloatArray, IntArray

STEP = 0.4  # of the lattice in log τ
_MOST_STEPS = 64

# The widths and their shares give outliers about the tails of a Cauchy distribution.
_WIDTHS = np.array([0.0, 3.0, 12.0, 100.0])
_WIDTH_SHARES = np.array([0.8, 0.17, 0.03])
_SPREAD_SCALE = 1.5

# The crowd says how rare outliers are, which is little comfort to the one option that is an outlier. So
# an interval also spans what it would be if that option's own odds were this many times higher. A prior
# that covered a lone leader as well by itself would overrate every lucky winner.
_DOUBT = 20.0

_BETWEEN_GROUPS = (0.3 / STEP, 2.4 / STEP)  # how far log τ may differ from group to group


@dataclass(frozen=True, eq=False)
class Lattice:
    """Outlier shares and `log τ = STEP × steps`. Without `heavy_tails`, the prior is normal."""

    shares: FloatArray
    steps: IntArray
    heavy_tails: bool

    @classmethod
    def spanning(cls, lowest: int, highest: int, n_options: int, *, heavy_tails: bool) -> "Lattice":
        """Shares run from 0.3 down to a tenth of an outlier among all the options."""
        n_shares = int(np.ceil(np.log(3 * max(n_options, 10)) / np.log(3))) + 1 if heavy_tails else 1
        return cls(0.3 / 3.0 ** np.arange(n_shares), np.arange(lowest, highest + 1), heavy_tails)

    def variance_terms(self) -> tuple[FloatArray, FloatArray]:
        """`(a, b)` such that the four components' variances are `a τ² + b`."""
        squares = _WIDTHS**2 * self.heavy_tails
        return 1 + squares, squares

    def variances(self, log_spread: FloatArray) -> FloatArray:
        slope, floor = self.variance_terms()
        return np.exp(2 * log_spread)[:, None] * slope + floor

    @cached_property
    def log_shares(self) -> FloatArray:
        """The components' log probabilities, shape (share, component)."""
        return np.log(np.column_stack([1 - self.shares, np.outer(self.shares, _WIDTH_SHARES)]))

    def prior(self) -> FloatArray:
        """Prior probabilities, shape (share, step): τ is half-Cauchy, and large shares are less likely."""
        below = np.arctan(np.exp(STEP * (self.steps[:-1] + 0.5)) / _SPREAD_SCALE) / (np.pi / 2)
        odds = 2.0 ** np.minimum(np.arange(len(self.shares)), 3)
        return np.outer(odds / odds.sum(), np.diff(below, prepend=0, append=1))

    @property
    def doubt(self) -> float:
        return _DOUBT if self.heavy_tails else 1.0


def step_range(values: FloatArray, variances: FloatArray) -> tuple[int, int]:
    """The steps between which the likelihood of τ changes: from far below the noise to above the range."""
    finest = math.sqrt(max(variances.min(), 1e-4))
    highest = math.ceil(math.log(max(values.max() - values.min(), 1) * (2 + 100 / len(values) ** 2)) / STEP)
    lowest = math.floor(math.log(min(finest, 1) / 8 / len(values) ** 0.25) / STEP)
    return max(lowest, highest - _MOST_STEPS), highest


def learned_priors(lattice: Lattice, log_evidence: FloatArray, scales: FloatArray) -> FloatArray:
    """Each group's prior given the other groups, shape (group, share, step), up to a factor.

    The groups have one outlier share, and log-normal spreads. The spreads are alike either in the
    estimates' own units or relative to each group's noise. All of this is integrated out, against
    even odds that the groups are unrelated.
    """
    evidence = np.exp(log_evidence - log_evidence.max(axis=(1, 2), keepdims=True))
    default = lattice.prior()
    alone = np.maximum((evidence * default).sum(axis=(1, 2)), 1e-300)
    shifts = np.rint(np.log(scales / np.median(scales)) / STEP).astype(int)
    ladders = [_Ladder(lattice, evidence, alone, each) for each in (shifts, 0 * shifts)]
    best = max(0.0, *(ladder.log_weights.max() for ladder in ladders))
    priors = np.exp(-best) * default / alone[:, None, None]
    for ladder in ladders:
        priors += ladder.priors(best)
    return priors


class _Ladder:
    """Candidate distributions of the spread on one scale, which is `shifts` steps from each group's own."""

    _STRAYS = 0.002  # the chance that a group follows the default prior and not the others

    def __init__(self, lattice: Lattice, evidence: FloatArray, alone: FloatArray, shifts: IntArray) -> None:
        self.default, self.alone = lattice.prior(), alone
        self.steps, self.shifts = lattice.steps, shifts
        self._weigh(evidence, np.linspace(-9, 12, 43), np.geomspace(*_BETWEEN_GROUPS, 4))
        if len(evidence) > 200:  # enough to tell candidates apart that are a few percent from each other
            best = self.log_weights.max(axis=0).argmax()
            centres = self.centres[best] + np.linspace(-1.5, 1.5, 31)
            self._weigh(evidence, centres, self.widths[best] * np.geomspace(0.5, 2, 7))

    def _weigh(self, evidence: FloatArray, centres: FloatArray, widths: FloatArray) -> None:
        """Try each centre and width of log τ, in steps. The first is half-Cauchy, the second log-uniform."""
        self.centres, self.widths = (each.ravel() for each in np.meshgrid(centres, widths))
        typical = np.exp(STEP * self.centres) / _SPREAD_SCALE
        cell = STEP * (centres[1] - centres[0]) * np.log2(widths[1] / widths[0]) / 4
        odds = cell * typical / (1 + typical**2) / np.pi
        self.fit = np.empty((*evidence.shape[:2], len(odds)))
        for shift in np.unique(self.shifts):
            self.fit[self.shifts == shift] = evidence[self.shifts == shift] @ self._distributions(shift).T
        self.fit *= 1 - self._STRAYS
        self.fit += self._STRAYS * self.alone[:, None, None]
        log_odds = np.log(np.outer(self.default.sum(axis=1), odds))
        self.log_weights = log_odds + np.log(self.fit).sum(axis=0) - np.log(self.alone).sum()

    def _distributions(self, shift: int) -> FloatArray:
        """Each candidate's probabilities for a group's steps, shape (candidate, step)."""
        edges = (self.steps[:-1] + 0.5 + shift - self.centres[:, None]) / self.widths[:, None]
        return np.diff(ndtr(edges), prepend=0, append=1)

    def priors(self, log_scale: float) -> FloatArray:
        # Dividing by a group's own fit leaves what the other groups say.
        weights = np.exp(self.log_weights - log_scale) / self.fit
        priors = self._STRAYS * weights.sum(axis=(1, 2))[:, None, None] * self.default
        for shift in np.unique(self.shifts):
            priors[self.shifts == shift] += (
                (1 - self._STRAYS) * weights[self.shifts == shift] @ self._distributions(shift)
            )
        return priors

"""The error of a test's reading, from pretend tests: the same geos in the past, and other geos at the time.

Column 0 of `shares` is the treated geos' total, and the rest are control geos.
"""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.experiments.shares import Shares

_FOLDS = 6
_WARM_UP = 0.15  # the share of the past that comes before the first pretend test
# What the control geos' evidence is worth, in pretend tests: against a noisy past, against a quiet one, and
# against a quiet one that is known to have had no part in choosing the geos.
_AGAINST_NOISY, _AGAINST_QUIET, _AGAINST_HELD_OUT = 8.0, 14.0, 1.5
_MOST_HEED = 0.8  # of the test's own unrest, against the usual


@dataclass(frozen=True, eq=False)
class Placebos:
    """Pretend tests of the treated geos, each read with weights that were fitted without its periods.

    `error` is in shares, and `relative` is a fraction of the expected share. `variance` is what the
    covariance foretold for the error. `unrest` is how far the control geos then strayed from one another, as
    a multiple of the variance foretold for them.
    """

    starts: IntArray
    periods: int
    error: FloatArray
    relative: FloatArray
    variance: FloatArray
    unrest: FloatArray
    is_held_out: bool

    @property
    def independent(self) -> float:
        """About how many independent tests these overlapping ones amount to."""
        return 0.0 if not len(self.starts) else 1 + 1.3 * float(np.ptp(self.starts)) / self.periods


@dataclass(frozen=True)
class Spread:
    """Student's t for an error: its scale, and its degrees of freedom."""

    scale: float
    freedom: float


def control_weights(covariance: FloatArray) -> tuple[FloatArray, float, FloatArray]:
    """The regression of the treated on the controls, its residual variance, and the controls' precision."""
    precision = np.linalg.inv(covariance[1:, 1:]).astype(float)
    weights = precision @ covariance[1:, 0]
    return weights, float(covariance[0, 0] - weights @ covariance[1:, 0]), precision


def strays(misses: FloatArray, precision: FloatArray) -> FloatArray:
    """Each control geo's miss, less what the other controls foretell of it, in standard deviations."""
    return misses @ precision / np.sqrt(np.diag(precision))


def unrest(scores: FloatArray) -> FloatArray:
    """The mean square along the last axis, in which no one geo can count for very much."""
    squares = scores**2
    return np.minimum(squares, 16 * np.quantile(squares, 0.75, axis=-1, keepdims=True)).mean(axis=-1)


def in_the_past(shares: Shares, periods: int, *, first: int = 0) -> Placebos:
    """A pretend test at each start from `first` on. Periods before that chose the geos."""
    starts = np.arange(max(first, 4, round(_WARM_UP * shares.n_past)), shares.n_past - periods + 1)
    error, variance, restless = np.empty((3, len(starts)))
    if len(starts):
        (misses, deviation), relevance = shares.misses(starts, periods), shares.relevance(periods)
        for fold in np.array_split(np.arange(len(starts)), min(_FOLDS, len(starts))):
            others = relevance.copy()
            others[starts[fold[0]] : starts[fold[-1]] + periods] = 0
            weights, residual, precision = control_weights(shares.covariance(others))
            error[fold] = misses[fold, 0] - misses[fold, 1:] @ weights
            variance[fold] = residual * deviation[fold] ** 2
            restless[fold] = unrest(strays(misses[fold, 1:], precision)) / deviation[fold] ** 2
    actual = np.array([shares.share[start : start + periods, 0].mean() for start in starts])
    relative = error / np.maximum(actual - error, 0.05)
    return Placebos(starts, periods, error, relative, variance, restless, first > 0)


def calibrated(past: Placebos, variance: float, unrest_now: float | None, n_controls: int) -> Spread:
    """The spread of an error whose foretold `variance` is corrected by both kinds of pretend test.

    The controls say how restless a window is. The treated geos' own past says how they compare with the
    controls. A quiet past is believed less readily than a noisy one, since geos are often picked for it.
    """
    peers = max(n_controls - 2, 0)
    usual = float(past.unrest.mean()) if len(past.starts) else unrest_now or 1.0
    if not peers or not usual > 0:
        usual, peers = 1.0, 0
    heed = _MOST_HEED * peers / (peers + 6)
    then = heed * past.unrest + (1 - heed) * usual
    now = usual if unrest_now is None else heed * unrest_now + (1 - heed) * usual
    own = float(np.mean(past.error**2 / (past.variance * then))) if len(past.starts) else 1.0
    against_quiet = _AGAINST_HELD_OUT if past.is_held_out else _AGAINST_QUIET
    borrowed, doubt = (worth * peers / (peers + worth) for worth in (_AGAINST_NOISY, against_quiet))
    prior = doubt if own < 1 else borrowed
    multiple = (past.independent * own + prior) / max(past.independent + prior, 1e-9)
    return Spread(max(float(np.sqrt(variance * now * multiple)), 1e-9), past.independent + borrowed)

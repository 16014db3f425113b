"""A smoothness prior on a sampled mean curve, with its strength chosen on held-out draws.

Draws that carry their own simulation noise leave ripples in the mean, and an optimizer settles on a
crest. The prior penalizes third differences in the square root of spend, so it costs nothing for
`a + b * sqrt(x) + c * x` and leaves a steep start alone.
"""

from functools import lru_cache

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray

_FEWEST_POINTS = 7
_STRENGTHS = 40  # how many are tried, besides none


def is_jagged(spend: FloatArray, mean: FloatArray) -> BoolArray:
    """Which curves (arm, point) change between concave and convex more often than a smooth one would."""
    width = np.diff(spend)
    secant = np.divide(np.diff(mean), width, out=np.full_like(width, np.nan), where=width > 0)
    turn = np.nan_to_num(np.diff(secant))
    turn[np.abs(turn) <= 1e-9 * np.nanmax(np.abs(secant), axis=1, keepdims=True)] = 0
    changes = (turn[:, 1:] * turn[:, :-1] < 0).sum(axis=1)
    return (changes > 2) & ((width > 0).sum(axis=1) + 1 >= _FEWEST_POINTS)


def smoothed(spend: FloatArray, fold_means: FloatArray, sizes: IntArray) -> FloatArray | None:
    """The shrunken mean of one curve's folds (fold, point), or None where the raw mean does as well.

    Each fold's rises are predicted from the others'. A strength is used only if it removes at least a
    tenth of the error that is due to noise in the mean, which a smooth curve's draws never allow.
    """
    if len(sizes) < 2:
        return None
    to_modes, from_modes, roughness, rise_metric = _modes((spend / spend[-1]).tobytes())
    modes = fold_means @ to_modes
    mean = sizes @ modes / sizes.sum()
    others = (sizes.sum() * mean - sizes[:, None] * modes) / (sizes.sum() - sizes)[:, None]
    positive = roughness[roughness > 0]
    strengths = np.append(0, np.geomspace(0.01 / positive.max(), 10 / positive.min(), _STRENGTHS))
    kept = 1 / (1 + strengths[:, None] * roughness)
    errors = ((((kept[:, None] * others - modes) @ rise_metric) ** 2).sum(axis=2)) @ sizes
    best = int(errors.argmin())
    # Of the raw mean's held-out error, one part in the number of folds is the mean's own noise.
    if errors[0] - errors[best] <= 0.1 * errors[0] / len(sizes):
        return None
    return (kept[best] * mean) @ from_modes


@lru_cache(maxsize=16)
def _modes(grid: bytes) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """The penalty's eigenvectors as maps to and from a curve, its eigenvalues, and each mode's rises."""
    root = np.sqrt(np.frombuffer(grid))
    differences = np.eye(len(root))
    for order in range(1, 4):
        differences = np.diff(differences, axis=0) / (root[order:] - root[:-order])[:, None]
    _, singular, basis = np.linalg.svd(differences * np.sqrt(root[3:] - root[:-3])[:, None])
    return basis.T, basis, np.append(singular**2, np.zeros(3)), np.diff(basis, axis=1)

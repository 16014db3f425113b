"""The size of the optimizer's curse before any estimate is in (Smith and Winkler)."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import betainc, log_ndtr, ndtr

from uncurse.arrays import ABSURD, FloatArray
from uncurse.choosing.covariance import require_common_correlation
from uncurse.choosing.options import CurseOptions
from uncurse.display import Displayable
from uncurse.errors import InputError, naming_keywords

if TYPE_CHECKING:
    import pandas as pd

# Even steps integrate a smooth, fast-decaying function to machine precision.
_STEP = 0.02
_Z = np.arange(-10, 10 + _STEP, _STEP)
_MOST_OPTIONS, _MOST_VALUES = 10**9, 300


@dataclass(frozen=True)
class Curse(Displayable):
    """Expected results of picking the best estimates, for each option picked.

    Attributes
    ----------
    claimed_gain, true_gain
        The picked option's estimate and its true value, less the average true value.
    expected_disappointment
        Their difference.
    """

    n_options: int
    top: int
    noise: float
    claimed_gain: float
    true_gain: float
    expected_disappointment: float

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **asdict(self)}

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([asdict(self)])


@naming_keywords
def curse(options: int | Sequence[float], **study: Any) -> Curse:
    """How much the best of several unbiased estimates should be expected to disappoint.

    Parameters
    ----------
    options
        The number of options, or their true values.
    **study
        The fields of `CurseOptions`.

    Examples
    --------
    >>> round(curse(3).expected_disappointment, 3), round(curse(4, spread=1).expected_disappointment, 3)
    (0.846, 0.728)
    """
    given = CurseOptions.of(study)
    noise, spread, top = given.noise, given.spread, given.top
    values = None if np.ndim(options) == 0 else np.array(options, dtype=float)
    n = options if values is None else len(values)
    if not isinstance(n, int | np.integer) or not 1 <= top <= n <= _MOST_OPTIONS:
        raise InputError(
            f"Cannot pick {top} of {n} options. Give from 1 to {_MOST_OPTIONS:,} options and pick no more."
        )
    for what, size in (("noise", noise), ("spread", spread)):
        if not 0 <= size < ABSURD:
            raise InputError(f"The {what} is a standard deviation and cannot be {size:g}. Give zero or more.")
    require_common_correlation(given.correlation, int(n), "correlation")
    require_common_correlation(given.true_correlation, int(n), "true correlation")
    # What all the options share cannot affect which is picked.
    luck, merit = noise**2 * (1 - given.correlation), spread**2 * (1 - given.true_correlation)
    if values is None:
        lead = _expected_top(int(n), top) / math.sqrt(luck + merit or 1)
        gain, disappointment = merit * lead, luck * lead
    elif spread or top > 1 or n > _MOST_VALUES or not (np.abs(values) < ABSURD).all():
        raise InputError(
            f"Give a number of options, or up to {_MOST_VALUES} finite values with no spread and no top."
        )
    else:
        gain, disappointment = _with_values(values - values.mean(), math.sqrt(luck))
    return Curse(int(n), top, noise, gain + disappointment, gain, disappointment)


def _expected_top(n: int, top: int) -> float:
    """The mean of the `top` largest of n standard normals: those that fewer than `top` others exceed."""
    if top == n:
        return 0.0
    counts = 1 - betainc(top, n - top, ndtr(-_Z))
    return float(n / top * _STEP * (_Z * np.exp(-(_Z**2) / 2) * counts).sum() / math.sqrt(2 * math.pi))


def _with_values(values: FloatArray, noise: float) -> tuple[float, float]:
    """The expected true value and error of the option with the highest estimate."""
    if not noise:
        return float(values.max()), 0.0
    leads = np.clip((values[:, None] - values) / noise, -100, 100)
    log_wins = np.array([log_ndtr(_Z + lead[:, None]).sum(axis=0) for lead in leads]) - log_ndtr(_Z)
    wins = _STEP * np.exp(log_wins - _Z**2 / 2) / math.sqrt(2 * math.pi)
    return float(values @ wins.sum(axis=1)), float(noise * (wins @ _Z).sum())

"""The curves that a channel may have: a grid of carry-overs by a grid of saturations, with their odds.

The fit averages over these candidates. A draw names one of them for each channel, and the planner then
evaluates it with the same formulas as any other tool's curve.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.model.priors import Priors
from uncurse.response.carryover import Carryover
from uncurse.response.saturation import GENTLE, Family, Saturation, saturate_each

# Half-saturation points, in multiples of typical media. At the last, a curve is all but a straight line.
CONCAVE_SCALES = np.geomspace(0.25, 40.0, 13)
_S_SCALES = np.geomspace(0.3, 2.7, 7)
_S_SHAPES = np.array([1.5, 2.0, 3.0])
_MEAN_LAGS = np.array([0.02, 0.07, 0.15, 0.26, 0.42, 0.62, 0.9, 1.3, 1.9, 2.8, 4.4, 7.5])  # weeks
_PEAKS = np.array([0.9, 1.8, 3.2])  # weeks
_WIDTHS = np.array([0.8, 1.8])  # weeks: the SD of a delayed carry-over around its peak

# A row for each saturation: its shape, its scale, and its chance at each of a business's typical scales.
_Rows = FloatArray


def _concave(priors: Priors, chance: float, *, shape: float, half: float) -> _Rows:
    """A curve that reaches half its height at `half`, at each of the concave scales."""
    chances = chance * _lognormal(CONCAVE_SCALES, CONCAVE_SCALES[:, None], priors.scale_spread)
    return np.column_stack([np.full(len(CONCAVE_SCALES), shape), CONCAVE_SCALES / half, chances.T])


def _either_concave(priors: Priors, chance: float) -> list[_Rows]:
    return [
        _concave(priors, chance * (1 - priors.gentle), shape=1.0, half=1.0),
        _concave(priors, chance * priors.gentle, shape=GENTLE, half=3**-0.5),
    ]


def _s_shaped(priors: Priors, chance: float) -> _Rows:
    chances = chance * np.outer(_lognormal(_S_SHAPES, *priors.shape), _lognormal(_S_SCALES, *priors.s_scale))
    grid = np.array(list(product(_S_SHAPES, _S_SCALES)))
    return np.column_stack([grid, np.tile(chances.reshape(-1, 1), len(CONCAVE_SCALES))])


def _saturations(kind: str, priors: Priors) -> tuple[Family, list[_Rows]]:
    """What each choice of `--saturation` averages over. Concave curves come first."""
    if kind == "tanh":
        return Family.TANH, [_concave(priors, 1.0, shape=1.0, half=np.arctanh(0.5))]
    if kind == "concave":
        return Family.AVERAGED, _either_concave(priors, 1.0)
    if kind == "s-shaped":
        return Family.AVERAGED, [_s_shaped(priors, 1.0)]
    return Family.AVERAGED, [
        *_either_concave(priors, 1 - priors.s_shaped),
        _s_shaped(priors, priors.s_shaped),
    ]


def _carryovers(kind: str, priors: Priors, period_weeks: float) -> FloatArray:
    """Retention, peak and chance, shape (3, carry-over)."""
    lags = _MEAN_LAGS / period_weeks
    peak, width = np.array(list(product(_PEAKS, _WIDTHS))).T / period_weeks
    share = {"auto": priors.delayed, "geometric": 0.0, "delayed": 1.0}[kind]
    geometric = [lags / (1 + lags), 0 * lags, (1 - share) * _lognormal(_MEAN_LAGS, *priors.mean_lag)]
    by_peak = np.repeat(_lognormal(_PEAKS, *priors.peak), len(_WIDTHS)) / len(_WIDTHS)
    both = np.hstack([geometric, [np.exp(-0.5 / np.maximum(width, 0.3) ** 2), peak, share * by_peak]])
    return both[:, both[2] > 0]


def _next(kinds: FloatArray) -> IntArray:
    """Each place's next in a run of one kind. The last of a run takes the one before."""
    return np.arange(len(kinds)) + np.where(np.append(kinds[1:] == kinds[:-1], False), 1, -1)


def _lognormal(grid: FloatArray, median: FloatArray | float, sd: float) -> FloatArray:
    """The chance of each point of a grid, along the last axis."""
    chance = np.exp(-0.5 * (np.log(grid / median) / sd) ** 2) * np.gradient(np.log(grid))
    return chance / chance.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Forms:
    """Candidate `k` has carry-over `k // len(scale)` and saturation `k % len(scale)`.

    Attributes
    ----------
    retention, peak
        By carry-over. A geometric one has a peak of 0.
    shape, scale
        By saturation, the latter in multiples of typical media.
    business_chance
        The chance that each of `CONCAVE_SCALES` is typical of the business's channels.
    chance_given
        Each candidate's chance given that, shape (business scale, candidate).
    """

    n_lags: int
    retention: FloatArray
    peak: FloatArray
    family: Family
    shape: FloatArray
    scale: FloatArray
    business_chance: FloatArray
    chance_given: FloatArray

    @classmethod
    def of(cls, carryover: str, saturation: str, priors: Priors, n_lags: int, period_weeks: float) -> "Forms":
        retention, peak, carried = _carryovers(carryover, priors, period_weeks)
        family, rows = _saturations(saturation, priors)
        shape, scale, *bent = np.vstack(rows).T
        given = (carried[:, None] * np.array(bent)[:, None]).reshape(len(bent), -1)
        return cls(
            n_lags, retention, peak, family, shape, scale, _lognormal(CONCAVE_SCALES, *priors.scale), given
        )

    @property
    def chance(self) -> FloatArray:
        return self.business_chance @ self.chance_given

    @property
    def n_concave(self) -> int:
        return int((self.shape <= 1).sum())

    @property
    def weights(self) -> FloatArray:
        """Shape (carry-over, lag)."""
        every = np.arange(len(self.retention))
        return self.carryover(every * len(self.scale)).weights(every)[:, 0].T

    @property
    def neighbours(self) -> IntArray:
        """The candidate one step on in carry-over, and the one in scale, shape (2, candidate)."""
        grid = np.arange(len(self.peak) * len(self.scale)).reshape(len(self.peak), -1)
        return np.array([grid[_next(self.peak)].ravel(), grid[:, _next(self.shape)].ravel()])

    def saturated(self, stock: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The value at `stock`, and the slope in a multiple of it, shape (saturation, ...)."""
        scaled = stock.ravel() / self.scale[:, None]
        value, slope = np.empty((2, *scaled.shape))
        shape = np.repeat(self.shape, scaled.shape[1])
        saturate_each(int(self.family), scaled.ravel(), shape, value.ravel(), slope.ravel())
        return value.reshape(-1, *stock.shape), (scaled * slope).reshape(-1, *stock.shape)

    def carryover(self, picks: IntArray) -> Carryover:
        carried = picks[:, None] // len(self.scale)
        return Carryover("averaged", (self.retention[carried], self.peak[carried]), self.n_lags)

    def saturation(self, picks: IntArray, height: FloatArray, typical: FloatArray) -> Saturation:
        bent = picks[:, None] % len(self.scale)
        return Saturation(self.family, height, self.scale[bent] * typical, self.shape[bent])

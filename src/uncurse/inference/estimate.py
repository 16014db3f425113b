"""A number with its uncertainty."""

from dataclasses import dataclass, field

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError


@dataclass(frozen=True, eq=False)
class Estimate:
    """A mean with an equal-tailed interval, and the draws behind it where there are any."""

    mean: float
    low: float
    high: float
    draws: FloatArray = field(default_factory=lambda: np.empty(0), repr=False)

    @classmethod
    def of(cls, draws: FloatArray, level: float) -> "Estimate":
        """Summarize draws of one number."""
        return cls.of_columns(draws[:, None], level)[0]

    @classmethod
    def of_columns(cls, draws: FloatArray, level: float) -> list["Estimate"]:
        """Summarize each column of a (draw, column) array."""
        low, high = interval(draws, level)
        summaries = zip(draws.mean(axis=0).tolist(), low.tolist(), high.tolist(), draws.T, strict=True)
        return [cls(*summary) for summary in summaries]

    def share_above(self, threshold: float) -> float:
        return float(np.mean(self.draws > threshold))

    def to_dict(self) -> dict[str, float]:
        return {"mean": self.mean, "low": self.low, "high": self.high}


def interval(draws: FloatArray, level: float) -> tuple[FloatArray, FloatArray]:
    """The equal-tailed interval of each column: NumPy's quantiles, by a sort, which is much faster."""
    ordered = np.array(draws.T, order="C")
    ordered.sort(axis=-1)
    position = (len(draws) - 1) * np.array([1 - level, 1 + level]) / 2
    below, above = ordered[:, np.floor(position).astype(int)], ordered[:, np.ceil(position).astype(int)]
    low, high = (below + (above - below) * (position % 1)).T
    return low, high


def require_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, not {level:g}. For a 90% interval, give 0.9.")

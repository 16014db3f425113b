"""The prior that channels share, learned from all that is known of each."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.model.bias import HABITS
from uncurse.planning.pooling.scale import KNEE, PLACES, STEP, heavy_tailed

_LEVELS = np.arange(-3.0, 1.55, 0.1)  # from the typical return
_LEVEL_SD = 1.0
_SPREADS = np.geomspace(0.1, 1.6, 7)
_USUAL_SPREAD, _SPREAD_SD = 0.35, 0.9  # the median, and the SD of the logarithm
_N_GROUPS = 24
_TINY = 1e-200  # keeps a logarithm finite


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """Of each channel's true return, shape (channel, bin): were its history `fair`, and were it `biased`.

    `chances` are those of a bias, before the data, shape (habit, channel).
    """

    fair: FloatArray
    biased: FloatArray
    chances: FloatArray


@dataclass(frozen=True, eq=False)
class SharedPrior:
    """Draws of the prior, one for each group. The groups take the model's draws in turn.

    Attributes
    ----------
    densities
        Shape (group, bin).
    follows
        The chance that each channel's spend follows demand, shape (group, channel): before its own
        evidence, and `after` it.
    """

    densities: FloatArray
    follows: FloatArray
    after: FloatArray

    @classmethod
    def of(cls, known: Likelihoods, n_draws: int, stated: tuple[float, float] | None) -> "SharedPrior":
        """`stated` is the centre and SD of the user's own prior, which leaves only the habit to learn."""
        densities, log_odds = _normal(*stated) if stated else _pooled_priors()
        chances = known.chances[:, None]
        biased = chances * (densities @ known.biased.T + _TINY)  # (habit, prior, channel)
        either = (1 - chances) * (densities @ known.fair.T + _TINY) + biased
        log_odds = (log_odds - 0.5 * HABITS[: len(chances), None] ** 2 + np.log(either).sum(axis=2)).ravel()
        running, n_groups = np.exp(log_odds - log_odds.max()).cumsum(), min(_N_GROUPS, n_draws)
        picks = np.searchsorted(running, running[-1] * (np.arange(n_groups) + 0.5) / n_groups)
        habits, priors = np.divmod(picks, len(densities))
        return cls(densities[priors], known.chances[habits], biased[habits, priors] / either[habits, priors])


@cache
def _pooled_priors() -> tuple[FloatArray, FloatArray]:
    """A density over the bins for each level and spread, and the log prior odds of each."""
    spread, level = (each.reshape(-1, 1) for each in np.meshgrid(_SPREADS, _LEVELS, indexing="ij"))
    odds = -0.5 * ((level / _LEVEL_SD) ** 2 + (np.log(spread / _USUAL_SPREAD) / _SPREAD_SD) ** 2)
    return heavy_tailed(np.arcsinh(np.exp(level) / KNEE), spread), odds.ravel()


def _normal(centre: float, sd: float) -> tuple[FloatArray, FloatArray]:
    log_density = -0.5 * (PLACES - centre) ** 2 / (sd**2 + STEP**2 / 12)
    return np.exp(np.maximum(log_density - log_density.max(), -100))[None], np.zeros(1)

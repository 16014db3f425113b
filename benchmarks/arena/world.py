"""What every family of worlds gives the arena: a history, a decision and the truth."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks.arena.truth import YEAR, Curve

SETS = {"tuning": 1, "confirmation": 2}


@dataclass(frozen=True, eq=False, kw_only=True)
class World:
    """`table` and `lift_tests` are all that a contestant sees.

    `spend` is (channel, week), and starts `N_LAGS` weeks before the history. A channel's true curve is its
    `Curve`, whose marginal return today is 1, times its entry in `returns`. Amounts are scored in percent
    of the budget times `typical_return`. The plan spends over `n_weeks`, and `window` holds any options
    that say so. `followers` are the channels whose spend follows demand.
    """

    name: str
    traits: dict
    table: pd.DataFrame
    names: list[str]
    spend: np.ndarray
    curves: tuple[Curve, ...]
    returns: np.ndarray
    typical_return: float = 1.0
    bounds: tuple[float, float] = (0.5, 2.0)
    followers: tuple[str, ...] = ()
    lift_tests: pd.DataFrame | None = None
    n_weeks: int = YEAR
    window: dict = field(default_factory=dict)

    @property
    def today(self):
        return self.spend[:, -YEAR:].sum(axis=1) * self.n_weeks / YEAR

    def history(self):
        return self.table.copy()


def balanced(factors, which, number):
    """A level of each factor. Every run of len(levels) worlds holds each once, in an order of its own."""
    chosen = {}
    for index, (factor, levels) in enumerate(factors.items()):
        run, place = divmod(number, len(levels))
        order = np.random.default_rng([SETS[which], 0, index, run]).permutation(len(levels))
        chosen[factor] = levels[order[place]]
    return chosen

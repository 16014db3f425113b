"""Seeded curves and models of any size, shaped like those of real fits.

Spends differ by an order of magnitude, marginal returns at today's spend lie around 1.5, and a draw's
height and half-saturation point move together, as they do where data fix a curve near today's spend only.
"""

from dataclasses import dataclass

import numpy as np

from uncurse import Curves, MediaModel
from uncurse.response.carryover import Carryover
from uncurse.response.model import Channel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.source import Source

REVENUE = Source(outcome="revenue", is_money=True)
# mmm-framework's default grid, in multiples of current spend.
TEN_MULTIPLES = np.array([0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5])


@dataclass(frozen=True, eq=False)
class HillDraws:
    """Draws of `height * x^shape / (x^shape + scale^shape)`: `current` is (arm,), the rest (draw, arm)."""

    current: np.ndarray
    height: np.ndarray
    scale: np.ndarray
    shape: np.ndarray

    @property
    def names(self):
        return [f"c{arm}" for arm in range(len(self.current))]

    def response(self, spend):
        """The exact response (draw, arm) to one spend per arm."""
        return self.height / (1 + (self.scale / np.maximum(spend, 1e-30)) ** self.shape)

    def slope(self, spend):
        """The exact slope (draw, arm) at one positive spend per arm."""
        response = self.response(spend)
        return self.shape * response * (1 - response / self.height) / spend

    def grid(self, multiples=TEN_MULTIPLES):
        """Spend (arm, point) at multiples of current spend, and the response (draw, arm, point) there."""
        spend = self.current[:, None] * multiples
        response = np.empty((*self.height.shape, len(multiples)))
        for point in range(len(multiples)):
            response[:, :, point] = self.response(spend[:, point])
        return spend, response

    def curves(self, multiples=TEN_MULTIPLES):
        return Curves.from_grid(
            *self.grid(multiples), channels=self.names, current=self.current, source=REVENUE
        )

    def model(self):
        """The same curves exactly, as a model whose default window is one period with no carry-over."""
        channels = []
        for arm, name in enumerate(self.names):
            curve = Saturation(Family.HILL, *(p[:, [arm]] for p in (self.height, self.scale, self.shape)))
            spend = np.full((2, 1), self.current[arm])
            channels.append(Channel(name, spend, spend, curve))
        return MediaModel(tuple(channels), np.array(["2023", "2024"], dtype="datetime64[D]"), REVENUE)


def hill_draws(n_draws, n_arms, *, s_shaped=False, spread=0.3, seed=0):
    """Curves whose centres depend on `seed` and `n_arms` alone; `spread` is the log-SD of their draws."""
    rng = np.random.default_rng(seed)
    current = rng.lognormal(np.log(1e6), 0.8, n_arms)
    shape = rng.uniform(1.5, 3, n_arms) if s_shaped else rng.uniform(0.6, 1, n_arms)
    half = rng.lognormal(0, 0.4, n_arms)
    level = 1 / (1 + half**shape)
    response = current * rng.lognormal(np.log(1.5), 0.35, n_arms) / (shape * (1 - level))

    def wobble(size, columns=n_arms):
        return rng.lognormal(-(size**2) / 2, size, (n_draws, columns))

    # The column shared by all arms stands for doubt about the baseline, which moves every channel together.
    response, half = response * wobble(spread) * wobble(spread / 3, 1), half * wobble(spread)
    shape = shape * wobble(spread / 3 if s_shaped else 0.0)
    return HillDraws(current, response * (1 + half**shape), half * current, shape)


def media_model(n_draws, n_channels, *, n_geos=1, n_periods=156, s_shaped=False, n_lags=9, seed=0):
    """A weekly model in Meridian's form: geometric carry-over, then Hill curves with a height for each geo.

    Every third channel runs in flights of four weeks; the others are always on.
    """
    rng = np.random.default_rng(seed)
    national = hill_draws(n_draws, n_channels, s_shaped=s_shaped, seed=seed)
    population = rng.lognormal(0, 0.8, n_geos)
    population /= population.sum()
    weeks = np.arange(n_periods)[:, None]
    channels = []
    for index, name in enumerate(national.names):
        running = ((weeks + rng.integers(13)) % 13 < 4) | bool(index % 3 != 2)
        season = 1 + 0.25 * np.sin(2 * np.pi * (weeks / 52 + rng.random()))
        share = population / (52 * running.mean())
        spend = national.current[index] * share * running * season * rng.gamma(10, 0.1, (n_periods, n_geos))
        local = 0.25 * (n_geos > 1)
        effect = rng.lognormal(0, local, n_geos) * rng.lognormal(0, local, (n_draws, n_geos))
        curve = Saturation(
            Family.HILL,
            national.height[:, [index]] * share * effect,
            national.scale[:, [index]] * share,
            national.shape[:, [index]] if s_shaped else np.ones((1, 1)),
        )
        retention = rng.uniform(0.15, 0.7)
        carryover = Carryover(
            "geometric", (rng.beta(15 * retention, 15 * (1 - retention), (n_draws, 1)),), n_lags
        )
        channels.append(Channel(name, spend, spend, curve, carryover))
    geos = tuple(f"g{geo}" for geo in range(n_geos)) if n_geos > 1 else ()
    return MediaModel(tuple(channels), np.datetime64("2022-01-03") + 7 * weeks[:, 0], REVENUE, geos)


def spends(plan):
    return np.array([arm.spend for arm in plan.channels])

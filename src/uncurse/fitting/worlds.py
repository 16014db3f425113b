"""Simulated histories whose true curves are known."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.fitting.world_options import WorldOptions
from uncurse.model.effects import contribution
from uncurse.names import match
from uncurse.response.carryover import Carryover
from uncurse.response.dates import Cadence
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.source import Source
from uncurse.response.window import Window, curves_of, replay

if TYPE_CHECKING:
    import pandas as pd

CADENCES = {"daily": Cadence(days=1), "weekly": Cadence(days=7), "monthly": Cadence(months=1)}
_DAY_BEFORE = {"daily": "2023-01-01", "weekly": "2022-12-26", "monthly": "2022-12-01"}
# Each kind of channel: its share of the budget, the share of weeks that it runs, and its mean lag in weeks.
_KINDS = {
    "search": (0.22, 1.0, 0.15),
    "tv": (0.26, 0.4, 1.5),
    "social": (0.16, 1.0, 0.4),
    "video": (0.11, 0.7, 0.8),
    "display": (0.07, 1.0, 0.3),
    "radio": (0.06, 0.35, 0.7),
    "outdoor": (0.07, 0.3, 1.2),
    "podcast": (0.05, 0.55, 0.9),
}
_WEEKLY_SPEND = 250_000
_BASE_OVER_SPEND = 6.0


@dataclass(frozen=True, eq=False)
class World:
    """A history, and the one set of curves that made it, which `score` and `plan` take like any model."""

    history: History
    truth: MediaModel

    def to_dict(self) -> dict[str, Any]:
        """Each channel's true returns over the history, defined as a fit reports them."""
        curves = replay(self.truth)
        spend = np.array([values.sum() for values in self.history.spend.values()])
        response, slope = curves.evaluate(spend)
        columns = self.truth.channel_names, spend.tolist(), (response[0] / spend).tolist(), slope[0].tolist()
        keys = ("channel", "spend", "roas", "marginal_roas")
        return {"channels": [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]}

    def curve_table(self) -> "pd.DataFrame":
        """Next year's true curves, up to three times current spend."""
        import pandas as pd

        curves = curves_of(self.truth, Window())
        assert curves.arms.usual is not None
        assert curves.arms.current is not None
        spend = np.linspace(0, 3, 61)[:, None] * curves.arms.usual
        columns = {
            "channel": np.tile(self.truth.channel_names, len(spend)),
            "spend": spend.ravel(),
            "response": np.concatenate([curves.evaluate(point)[0][0] for point in spend]),
            "current_spend": np.tile(curves.arms.current, len(spend)),
        }
        return pd.DataFrame(columns).sort_values("channel", kind="stable")


def simulate(**options: Any) -> World:
    """Make a history of revenue with a trend, a season, a price, promotions and autocorrelated noise.

    Some channels run all year and some in bursts, and all follow the season. The options are the fields of
    `WorldOptions`.
    """
    given = WorldOptions.of(options)
    channels, years, geos, spread, noise = given.channels, given.years, given.geos, given.spread, given.noise
    cadence = match(given.cadence, list(CADENCES), kind="cadence")
    step, rng = CADENCES[cadence], np.random.default_rng(given.seed)
    weeks, n_periods = (step.days or 365.25 / 12) / 7, round(years * step.per_year)
    n_lags = max(2, round(13 / weeks))
    first = np.array([_DAY_BEFORE[cadence]], "datetime64[D]")
    earlier = step.before(first, n_lags - 1)[:1]
    dates = step.after(earlier, n_lags - 1 + n_periods)
    year = (dates - np.datetime64("2023-01-01")).astype(float) / 365.25
    season = 0.07 * np.cos(2 * np.pi * (year - 0.9)) + 0.09 * np.exp(
        12 * (np.cos(2 * np.pi * (year - 0.93)) - 1)
    )
    sizes = rng.lognormal(0, 0.7, geos)
    sizes /= sizes.sum()
    kinds = [list(_KINDS)[i % len(_KINDS)] for i in range(channels)]
    budget = _WEEKLY_SPEND * weeks * sizes / sum(_KINDS[kind][0] for kind in kinds)
    made = []
    for i, kind in enumerate(kinds):
        name = f"{kind}{i // len(_KINDS) + 1 if i >= len(_KINDS) else ''}_spend"
        share, on_air, lag_weeks = _KINDS[kind]
        spend = np.round(_spend(rng, season, on_air, weeks, geos, n_periods) * share * budget, 2)
        mean_lag = lag_weeks * rng.lognormal(0, 0.3) / weeks
        made.append(_channel(rng, name, spend, mean_lag, n_lags, step.per_year, rng.lognormal(0, spread)))
    names = tuple(f"region_{g + 1}" for g in range(geos)) if geos > 1 else ()
    truth = MediaModel(tuple(made), dates, Source("simulated truth", "revenue", True), names, n_lags - 1)
    seen = slice(n_lags - 1, None)
    base, controls = _baseline(rng, year[seen], season[seen], weeks, geos)
    revenue = base * _BASE_OVER_SPEND * _WEEKLY_SPEND * weeks * sizes + sum(contribution(c) for c in made)
    own = _wander(rng, revenue.shape, 0.25)
    errors = (
        own if geos == 1 else 0.6 * _wander(rng, (n_periods, 1), 0.25) + own * 0.8 / np.sqrt(sizes * geos)
    )
    history = History(
        dates[seen],
        np.round(revenue + noise * revenue.mean(axis=0) * errors, 2),
        {channel.name: channel.spend[seen] for channel in made},
        controls=controls,
        geos=names,
        population=np.round(sizes * 5e7) if names else None,
    )
    return World(history, truth)


def _wander(rng: np.random.Generator, shape: tuple[int, ...], persistence: float) -> FloatArray:
    """Stationary AR(1) series of unit variance, along the first axis."""
    series = rng.normal(size=shape)
    for t in range(1, len(series)):
        series[t] = persistence * series[t - 1] + np.sqrt(1 - persistence**2) * series[t]
    return series


def _spend(
    rng: np.random.Generator, season: FloatArray, on_air: float, weeks: float, geos: int, n_seen: int
) -> FloatArray:
    """Spend that averages 1 in each geo, with flights about a month long, and some in the last `n_seen`."""
    n = len(season)
    level = 2 * season[:, None] + 0.3 * _wander(rng, (n, 1), 0.8**weeks) + 0.2 * rng.normal(size=(n, 1))
    if geos > 1:
        level = level + 0.35 * _wander(rng, (n, geos), 0.5**weeks)
    urge = _wander(rng, (n,), 0.8**weeks) + 3 * season
    spend = np.exp(level) * (urge >= min(np.quantile(urge, 1 - on_air), urge[-n_seen:].max()))[:, None]
    return spend / spend.mean(axis=0)


def _channel(
    rng: np.random.Generator,
    name: str,
    spend: FloatArray,
    mean_lag: float,
    n_lags: int,
    per_year: int,
    marginal_return: float,
) -> Channel:
    """A concave channel with the given marginal return over its last year."""
    carryover = Carryover("geometric", (np.full((1, 1), mean_lag / (1 + mean_lag)),), n_lags)
    scale = ((spend**2).sum(axis=0) / spend.sum(axis=0) * rng.lognormal(0, 0.4))[None]
    height = scale * (rng.lognormal(0, 0.2, scale.shape) if spend.shape[1] > 1 else 1)

    def channel(height: FloatArray, multiple: float = 1.0) -> Channel:
        return Channel(name, spend, spend * multiple, Saturation(Family.HYPERBOLA, height, scale), carryover)

    recent = slice(-per_year, None) if spend[-per_year:].sum() > 0.05 * spend.sum() else slice(None)
    gain = (contribution(channel(height, 1.001)) - contribution(channel(height)))[recent].sum() / 0.001
    return channel(height * marginal_return * spend[n_lags - 1 :][recent].sum() / gain)


def _baseline(
    rng: np.random.Generator, year: FloatArray, season: FloatArray, weeks: float, geos: int
) -> tuple[FloatArray, dict[str, FloatArray]]:
    """Revenue without media, as a multiple of its usual level, and the controls that move it."""
    n = len(year)
    drift = 0.05 * year + np.cumsum(rng.normal(0, 0.003 * np.sqrt(weeks), n))
    price = np.round(100 + 3 * _wander(rng, (n, 1), 0.9**weeks), 1)
    promotion = (rng.random((n, 1)) < 0.1).astype(float)
    weekday = 0.08 * np.cos(2 * np.pi * np.arange(n) / 7) * (weeks < 1)
    base = (1 + drift + season + weekday)[:, None] - 0.007 * (price - 100) + 0.08 * promotion
    return base, {"price_index": np.tile(price, geos), "promotion": np.tile(promotion, geos)}

"""Simulated worlds: each is a design, which its number fixes, and random draws under that design."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.arena.truth import N_LAGS, YEAR, Curve
from benchmarks.arena.world import SETS, World, balanced

FACTORS = {
    "kind": ("plain", "plain", "shapes", "drift", "breaks", "tails", "demand"),
    "spread": ("equal", "close", "moderate", "far", "outliers"),
    "channels": (3, 5, 6, 8, 8, 10, 12, 20),
    "noise": (0.015, 0.03, 0.06),
    "buying": ("steady", "collinear", "flighted"),
    "level": (0.4, 0.8, 1.5, 3.0),
    "weeks": (104, 156, 156, 208),
}
# The log marginal returns are a mixture of normals around the log level: (share, SD).
SPREADS = {
    "equal": ((1.0, 0.02),),
    "close": ((1.0, 0.25),),
    "moderate": ((1.0, 0.5),),
    "far": ((1.0, 0.9),),
    "outliers": ((0.8, 0.15), (0.2, 1.2)),
}


@dataclass(frozen=True)
class Design:
    kind: str
    spread: str
    channels: int
    noise: float
    buying: str
    level: float
    weeks: int


@dataclass(frozen=True, eq=False, kw_only=True)
class SimulatedWorld(World):
    """A world with what the oracle knows of it."""

    design: Design
    controls: np.ndarray
    size: float


def world(which, number):
    """World `number` of the tuning or the confirmation set."""
    design, rng = Design(**balanced(FACTORS, which, number)), np.random.default_rng([SETS[which], 1, number])
    demand = _smooth(rng, design.weeks + N_LAGS, 0.85)
    spend = _spend(rng, design, demand)
    curves = tuple(draw_curve(rng, design, past) for past in spend)
    shares, sds = np.transpose(SPREADS[design.spread])
    returns = design.level * rng.lognormal(0, rng.choice(sds, design.channels, p=shares))
    # Where media pay more, the business is larger for its spend, so media stay a plausible share of revenue.
    size = spend.sum(axis=0).mean() * 7 * design.level**0.7 * rng.lognormal(0, 0.3)
    controls = np.array([50 + 2 * _smooth(rng, design.weeks, 0.9), rng.random(design.weeks) < 0.12]).round(2)
    media = sum(
        m * curve.effect(past)[N_LAGS:] for m, curve, past in zip(returns, curves, spend, strict=True)
    )
    rest = draw_baselines(rng, design, controls, 1)[0] + 0.035 * demand[N_LAGS:] * (design.kind == "demand")
    revenue = (size * rest + media).round(2)
    slopes = np.array([curve.marginal_return(past) for curve, past in zip(curves, spend, strict=True)])
    names = [f"channel{i + 1:02d}_spend" for i in range(design.channels)]
    dates = pd.date_range("2021-01-04", periods=design.weeks, freq="7D")
    table = {"date": dates, "revenue": revenue, **dict(zip(names, spend[:, N_LAGS:], strict=True))}
    return SimulatedWorld(
        name=f"{which}-{number:03d}",
        traits={"follows": design.kind == "demand", **vars(design)},
        table=pd.DataFrame(table | {"price": controls[0], "promotion": controls[1]}),
        names=names,
        spend=spend,
        curves=tuple(replace(c, strength=c.strength / m) for c, m in zip(curves, slopes, strict=True)),
        returns=returns * slopes,
        typical_return=design.level,
        followers=tuple(names[::2]) if design.kind == "demand" else (),
        design=design,
        controls=controls,
        size=size,
    )


def draw_curve(rng, design, past):
    """One draw from the design's prior on a channel's curve, scaled to a marginal return of about 1 today."""
    lags, odd = np.arange(N_LAGS), design.kind == "shapes"
    weights = rng.uniform(0.02, 0.7) ** lags
    if odd and rng.random() < 0.5:
        weights = (lags + 0.5) ** rng.uniform(0.5, 2.5) * np.exp(-lags / rng.uniform(0.5, 1.5))
    elif odd:
        weights = (lags + 1.0) ** -rng.uniform(1.0, 2.5)
    weights = weights / weights.sum()
    family = rng.choice(["hill", "hill", "tanh", "power"] if odd else ["hill", "exponential", "log"])
    shape = rng.uniform(0.4, 0.9) if family == "power" else rng.uniform(1.3, 2.8) if odd else 1.0
    stock = np.convolve(past, weights)[: len(past)]
    scale = (stock**2).sum() / stock.sum() * rng.lognormal(-0.2 * odd, 0.35 if odd else 0.55)
    n_weeks = len(past) + YEAR + N_LAGS
    drift = np.cumsum(rng.normal(0, 0.25 / YEAR**0.5, n_weeks)) * (design.kind == "drift")
    curve = Curve(weights, str(family), scale, shape, np.exp(drift))
    return replace(curve, strength=curve.strength / replace(curve, goes_on=False).marginal_return(past))


def draw_baselines(rng, design, controls, n_draws):
    """Draws of revenue without media, noise included, in multiples of its usual size, shape (draw, week)."""
    n, shape = design.weeks, (n_draws, design.weeks)
    years = (np.arange(n) - n / 2) / YEAR
    angle = 2 * np.pi * np.arange(n) / 52.18
    parts = [0.05 * years, 0.012 * (years**2 - (years**2).mean())]
    parts += [0.05 / k**1.5 * wave(k * angle) for k in (1, 2, 3) for wave in (np.sin, np.cos)]
    parts += [0.01 * (controls[0] - 50), 0.06 * controls[1]]
    baseline = 1 + rng.normal(size=(n_draws, len(parts))) @ np.array(parts)
    if design.kind == "breaks":
        for _ in range(2):
            since = np.maximum(np.arange(n) - rng.integers(10, n - 10, (n_draws, 1)), 0)
            jump, bend = rng.normal(0, 0.08, (2, n_draws, 1))
            baseline += jump * (since > 0) + bend * since / YEAR
    if design.kind == "tails":
        return baseline + design.noise * _smooth(rng, shape, 0.45, rng.standard_t(3, shape) / 3**0.5)
    return baseline + design.noise * rng.normal(size=shape)


def _smooth(rng, shape, persistence, shocks=None):
    """Stationary first-order autoregression of unit variance, along the last axis."""
    series = rng.normal(size=shape) if shocks is None else shocks
    for t in range(1, series.shape[-1]):
        series[..., t] = persistence * series[..., t - 1] + (1 - persistence**2) ** 0.5 * series[..., t]
    return series


def _spend(rng, design, demand):
    n, shape = len(demand), (design.channels, len(demand))
    calendar = 0.2 * np.sin(2 * np.pi * (np.arange(n) / 52.18 + rng.random())) + 0.2 * _smooth(rng, n, 0.7)
    own = 0.8 * _smooth(rng, shape, 0.75) + 0.6 * rng.normal(size=shape)
    shared, apart = (1.3, 0.17) if design.buying == "collinear" else (0.5, 0.4)
    level = shared * calendar + apart * own + rng.normal(0, 0.08, (design.channels, 1)) * np.arange(n) / YEAR
    if design.kind == "demand":
        level += (
            demand * rng.uniform(0.15, 0.4, (design.channels, 1)) * (np.arange(len(level)) % 2 == 0)[:, None]
        )
    spend = np.exp(level)
    share_flighted = {"steady": 0.15, "collinear": 0.0, "flighted": 0.75}[design.buying]
    for row in np.flatnonzero(rng.random(design.channels) < share_flighted):
        runs = rng.integers(2, [9, rng.integers(5, 17)], (n, 2)).ravel()
        spend[row] *= np.repeat(np.tile([1, 0], n), runs)[rng.integers(12) :][:n]
    weekly = rng.lognormal(0, 0.75, (design.channels, 1))
    return (spend / spend.mean(axis=1, keepdims=True) * weekly * 10 ** rng.uniform(3.5, 5)).round(2)

"""Grafted worlds: one business's real sales, another's real spend, and known curves between them."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from benchmarks.arena.businesses import BUSINESSES, weekly
from benchmarks.arena.truth import N_LAGS, YEAR, Curve
from benchmarks.arena.world import SETS, World, balanced

FACTORS = {
    "kind": ("calendar", "follows"),
    "business": range(5),
    "multiplies": (False, True),
    "level": (0.8, 1.5, 2.5),
    "spread": (0.3, 0.6, 0.9),
    "half_saturation": (0.5, 1.2, 3.0, 8.0),  # in multiples of typical spend
}
_BIDDERS = re.compile("search|shopping|pmax")
_LENGTHS = (156, 104, 60)
_DEAD = 0.15


def world(which, number):
    """World `number` of the tuning or the confirmation set."""
    traits, rng = balanced(FACTORS, which, number), np.random.default_rng([SETS[which], 2, number])
    traits["business"] = BUSINESSES[which][traits["business"]]
    sales, spend = _paired(rng, which, traits["business"])
    names, spend = list(spend), spend.to_numpy().T
    follows = np.zeros(len(names), bool)
    if traits["kind"] == "follows":
        surprise = (sales / sales.rolling(13, center=True, min_periods=1).median()).to_numpy()
        follows = rng.random(len(names)) < [0.9 if _BIDDERS.search(name) else 0.15 for name in names]
        spend = spend * surprise ** (follows * rng.uniform(0.3, 0.8, len(names)))[:, None]
    spend = np.hstack([np.tile(spend[:, :8].mean(axis=1, keepdims=True), N_LAGS), spend])
    spend = spend * sales.iloc[-YEAR:].sum() / spend[:, -YEAR:].sum()
    strength = np.ones(spend.shape[1] + YEAR + N_LAGS)
    if traits["multiplies"]:  # and next year's demand repeats the last
        strength = np.concatenate([np.full(N_LAGS, sales.iloc[0]), sales, np.tile(sales.iloc[-YEAR:], 2)])
    curves = [_curve(rng, past, traits["half_saturation"], strength) for past in spend]
    returns = rng.lognormal(np.log(traits["level"]), traits["spread"], len(names))
    returns *= rng.permutation(np.append(rng.random(len(names) - 1) > _DEAD, True))
    media = sum(m * c.effect(past)[N_LAGS:] for m, c, past in zip(returns, curves, spend, strict=True))
    # The budget is sized so that media bring a fifth to a half of revenue, and costs at most half of sales.
    size = min(0.5, rng.uniform(0.25, 1.0) * sales.iloc[-YEAR:].sum() / media[-YEAR:].sum())
    table = {"date": sales.index, "revenue": sales.to_numpy() + size * media}
    return World(
        name=f"graft-{which}-{number:03d}",
        traits={
            "follows": traits["kind"] == "follows",
            "channels": len(names),
            "weeks": len(sales),
            **traits,
        },
        table=pd.DataFrame(table | dict(zip(names, size * spend[:, N_LAGS:], strict=True))),
        names=names,
        spend=size * spend,
        curves=tuple(replace(c, scale=size * c.scale, strength=size * c.strength) for c in curves),
        returns=returns,
        bounds=(0.5, 1.5),
        followers=tuple(compress(names, follows)),
    )


def _paired(rng, which, business):
    """The business's sales and another's spend, over spans that start in the same week of the year."""
    sales = weekly(business)["revenue"]
    others = [*BUSINESSES["tuning"], *BUSINESSES["confirmation"] * (which == "confirmation")]
    options = []
    for other in others:
        spend = weekly(other).drop(columns="revenue")
        if other == business or spend.empty:
            continue
        apart = np.subtract.outer(sales.index.day_of_year, spend.index.day_of_year)
        for length in _LENGTHS:
            if len(starts := np.argwhere(np.abs(apart[: 1 - length, : 1 - length]) <= 3)):
                options.append((length, spend, *rng.choice(starts)))
                break
    lengths = np.array([option[0] for option in options]) ** 2.0
    length, spend, first, other_first = options[rng.choice(len(options), p=lengths / lengths.sum())]
    spend = spend.iloc[other_first : other_first + length]
    last_year = spend.iloc[-YEAR:].sum()
    return sales.iloc[first : first + length], spend.loc[:, last_year > 0.01 * last_year.sum()]


def _curve(rng, past, half_saturation, strength):
    """A curve whose marginal return today is 1."""
    lags = np.arange(N_LAGS)
    weights = rng.uniform(0.0, 0.7) ** lags
    if rng.random() < 0.15:
        weights = (lags + 0.5) ** rng.uniform(0.5, 2.5) * np.exp(-lags / rng.uniform(0.5, 1.5))
    weights = weights / weights.sum()
    family = rng.choice(["hill", "exponential", "tanh", "log", "power", "s-shaped"], p=[0.18] * 5 + [0.1])
    stock = np.convolve(past, weights)[: len(past)]
    scale, shape = (stock**2).sum() / stock.sum(), rng.uniform(0.5, 0.95) if family == "power" else 1.0
    if family == "s-shaped":
        family, scale, shape = "hill", scale * rng.lognormal(-0.2, 0.35), rng.uniform(1.3, 2.5)
    else:
        scale *= half_saturation * rng.lognormal(0, 0.5)
    curve = Curve(weights, str(family), scale, shape, strength)
    return replace(curve, strength=strength / curve.marginal_return(past))

"""The whole loop: fit, design, run, read, refit and plan, where spend follows demand.

Each of the arena's grafted worlds is spread over 45 geos. Their shares of its demand, week by week, are those
of the real Walmart stores, and each channel works a little better in some geos than in others.
"""

from dataclasses import replace
from itertools import count, islice

import numpy as np
import pandas as pd

import uncurse
from benchmarks.arena import grafts
from benchmarks.arena.scoring import best_uplift, percent, true_uplift
from benchmarks.arena.truth import N_LAGS, YEAR
from benchmarks.geo_tests.pretend import table
from benchmarks.geo_tests.real_panels import head
from uncurse.data.panel import Panel

WEEKS = 8
_PAST = 104  # weeks of the panel, at most
_AFTER = N_LAGS  # weeks that are simulated from the test's start
_GEO_SPREAD = 0.2


def worlds(part, n_worlds):
    """Plans keep to the default range, as do those that `design` values a test for."""
    every = (replace(grafts.world(part, number), bounds=(0.5, 2.0)) for number in count())
    return islice((world for world in every if world.traits["follows"]), n_worlds)


def geo_panel(world, multiples):
    """The last of the history and the weeks after it, in which demand and spend repeat the year before.

    `multiples` gives the geos' spend in the test, by channel and geo, as a multiple of usual.
    """
    n_past = min(_PAST, len(world.table))
    stores = table("walmart").iloc[-(n_past + _AFTER) :]
    shares = stores.to_numpy() / stores.to_numpy().sum(axis=1, keepdims=True)
    size, rng = shares[:n_past].mean(axis=0), np.random.default_rng(list(world.name.encode()))
    demand, media, spend = world.table["revenue"].to_numpy(), 0.0, {}
    for name, past, curve, level in zip(world.names, world.spend, world.curves, world.returns, strict=True):
        demand = demand - level * curve.effect(past)[N_LAGS:]
        paths = np.tile(np.append(past, past[-YEAR:][:_AFTER]), (len(size), 1))
        paths[:, len(past) : len(past) + WEEKS] *= np.array(
            [[multiples.get((name, geo), 1.0)] for geo in stores]
        )
        strength = size * rng.lognormal(0, _GEO_SPREAD, len(size))
        media = media + level * curve.effect(paths).T[-len(shares) :] * strength / strength.sum()
        spend[name] = paths.T[-len(shares) :] * size
    demand = np.append(demand, demand[-YEAR:][:_AFTER])[-len(shares) :]
    first = pd.Timestamp(world.table["date"].iloc[-n_past])
    dates = pd.date_range(first, periods=len(shares), freq="7D").to_numpy("datetime64[D]")
    return Panel(dates, tuple(stores), demand[:, None] * shares + media, spend), n_past


def regret(world, model):
    plan = uncurse.optimize(model, today="last-year")
    spend = np.array(
        [plan.spend.get(name, today) for name, today in zip(world.names, world.today, strict=True)]
    )
    return percent(world, best_uplift(world) - true_uplift(world, spend))


def turn(world):
    """One turn of the loop. Amounts are in percent of the year's budget."""
    model = uncurse.fit(world.history(), keep="small")
    usual, n_past = geo_panel(world, {})
    past = replace(head(usual, n_past), spend={name: each[:n_past] for name, each in usual.spend.items()})
    design = uncurse.design(past, WEEKS, model=model)
    before = regret(world, model)
    row = {"before": before, "after": before, "promised": 0.0, "cost": 0.0, "cells": len(design.cells)}
    if not design.cells:
        return row | {"channels": len(world.names)}
    ran, _ = geo_panel(
        world, {(each.channel, each.geo): each.spend / each.usual_spend for each in design.sheet}
    )
    found = uncurse.lift(ran, design=design, cooldown=min(design.cooldown, _AFTER - WEEKS))
    refitted = uncurse.fit(world.history(), keep="small", lift_tests=found.table().dropna())
    return row | {
        "after": regret(world, refitted),
        "promised": percent(world, sum(cell.value for cell in design.cells)),
        "cost": percent(world, sum(cell.cost for cell in design.cells)),
        "channels": len(world.names),
    }

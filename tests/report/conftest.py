"""One result of every kind and shape that has a report, each made once."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from builders import MONEY, random_model

import uncurse
from uncurse.auditing.result import Audit
from uncurse.auditing.trials import AS_FITTED, NO_GAIN, Refit
from uncurse.data.history import History
from uncurse.model.fitted import Diagnostics, FittedModel
from uncurse.model.settings import FitSettings
from uncurse.model.trust import graded
from uncurse.response.source import Source

# Text that means something to a browser, a spreadsheet, a terminal, JavaScript and the workbook's writer.
NAMES = ["</script>", "=1+1", "[bold]", "検索", "constructor", "<r>&amp;</r>", "<img src=x>"]


def curves(names=NAMES, *, n_draws=60, current=True, source=MONEY, **options):
    rng, spend = np.random.default_rng(0), np.linspace(0, 1e5, 21)
    heights = rng.lognormal(0, 0.3, (n_draws, len(names), 1)) * rng.uniform(200, 600, (len(names), 1))
    today = rng.uniform(1e4, 4e4, len(names)) if current else None
    return uncurse.Curves.from_grid(
        spend, heights * spend**0.5, channels=names, current=today, source=source, **options
    )


def fitted():
    """Made by hand, since a report needs no sampler."""
    model = random_model(1, n_channels=len(NAMES), n_geos=2)
    channels = tuple(replace(channel, name=name) for channel, name in zip(model.channels, NAMES, strict=True))
    spend = {channel.name: channel.spend for channel in channels}
    baseline = np.full(channels[0].spend.shape, 2e4)
    outcome = baseline + 2 * sum(spend.values()) + np.random.default_rng(0).normal(0, 500, baseline.shape)
    made = FittedModel(
        channels,
        model.dates,
        model.source,
        model.geos,
        history=History(model.dates, outcome, spend, geos=model.geos),
        settings=FitSettings(seed=3),
        diagnostics=Diagnostics(812.4, 1.0042, 0, 1, 0.021, 0.02, 0.1, 13, 0.034, 0.09),
        baseline=baseline,
        contributions={name: 2 * money for name, money in spend.items()},
    )
    return graded(made)


def audited():
    """Made by hand too, with one failed refit."""
    plan, rng = uncurse.optimize(curves(NAMES[:3])), np.random.default_rng(0)
    trials = [
        Refit(
            world,
            claimed=claim,
            claimed_low=claim - 900,
            claimed_high=claim + 900,
            true=rng.normal(mean, 300),
            converged=True,
        )
        for world, mean in ((AS_FITTED, 1500), (NO_GAIN, -600))
        for claim in rng.gamma(3, 600, 20)
    ]
    return Audit.of(plan, [*trials, Refit(NO_GAIN, error="<b>failed")])


def estimates(n_options, n_groups=1):
    rng, size = np.random.default_rng(0), n_options * n_groups
    names = [*NAMES, *(f"option {at}" for at in range(n_options))][:n_options]
    table = pd.DataFrame(
        {"name": names * n_groups, "estimate": rng.normal(10, 2, size), "se": rng.uniform(1, 2, size)}
    )
    return (
        table.assign(group=np.repeat(np.arange(n_groups), n_options).astype(str)) if n_groups > 1 else table
    )


RESULTS = {
    "plan": lambda: uncurse.optimize(curves(), rules={"channels": {"検索": {"max_multiple": 0.8}}}),
    "plan_pooled_larger": lambda: uncurse.optimize(curves(NAMES[:3]), 1e5, pool=True),
    "plan_bare": lambda: uncurse.optimize(curves(NAMES[:2], n_draws=1, current=False, source=Source()), 5e4),
    "plan_rivals": lambda: uncurse.optimize(
        curves(
            NAMES[:3],
            source=Source(is_posterior=False, warnings=("<b>Stale.",), checks=(("Largest R-hat", "1.234"),)),
        )
    ),
    "plan_pinned": lambda: uncurse.optimize(curves(NAMES[:2]), range=(1, 1)),
    "plan_geos": lambda: uncurse.optimize(
        curves([f"c{i % 15}" for i in range(450)], geos=[f"g{i // 15}" for i in range(450)])
    ),
    "plan_months": lambda: uncurse.optimize(
        random_model(0, n_channels=2, n_draws=20), by="month", periods=13
    ),
    "score": lambda: uncurse.score(curves(), [2e4] * len(NAMES), range=(0.8, 1.2)),
    "score_bare": lambda: uncurse.score(
        curves(NAMES[:2], n_draws=1, current=False, source=Source()), [1e4, 2e4]
    ),
    "frontier": lambda: uncurse.frontier(curves(), points=12),
    "frontier_bare": lambda: uncurse.frontier(
        curves(NAMES[:2], n_draws=1, current=False, source=Source()), points=5
    ),
    "audit": audited,
    "fit": fitted,
    "choice": lambda: uncurse.choose(estimates(len(NAMES))),
    "choice_long": lambda: uncurse.choose(estimates(400), top=3, lower_is_better=True),
    "choice_status_quo": lambda: uncurse.choose(estimates(4, 2), status_quo=100.0),
    "choice_groups": lambda: uncurse.choose(estimates(3, 25)),
    "curse": lambda: uncurse.curse(10, spread=1),
    "portfolio": lambda: uncurse.portfolio_curse(estimates(3, 5).drop(columns="se")),
}


@pytest.fixture(scope="session")
def made():
    return cache(lambda name: RESULTS[name]())


@pytest.fixture(params=RESULTS)
def kind(request):
    return request.param


@pytest.fixture
def result(kind, made):
    return made(kind)


@pytest.fixture
def names():
    return NAMES

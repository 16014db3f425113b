"""A slow search for a better weekly plan on S-curves, which shows how much of a proven gap is real.

Each round moves or replaces a stretch of every channel's bursts in several ways, climbs from each, and
gives each channel the best of its results at the budget's price.
"""

import numpy as np

from uncurse.planning.planners.climber import QUICK, Climber
from uncurse.planning.planners.scouting import climbed
from uncurse.planning.problem import Problem
from uncurse.planning.settings import Settings

N_ROUNDS, N_CHANGES = 25, 12


def longer_search(model, spend):
    """The share by which the best mean response that is found passes that of `spend`."""
    problem = Problem.of(model, Settings(by="period"))
    task, region = problem.task, problem.constraints(problem.budget()).region(problem.budget())
    draws, channels, rng = np.arange(model.n_draws), problem.arms.by_channel, np.random.default_rng(0)
    climber = Climber(task, draws)
    best, first = climber.climb(spend, region, QUICK), task.surface.total(spend)[0].mean()
    for _ in range(N_ROUNDS):
        rows = best.spend.reshape(len(model.channels), -1)
        changes = [np.concatenate([_changed(row, rng) for row in rows]) for _ in range(N_CHANGES)]
        plans = climbed(task, region, [best.spend, *changes], draws).spend
        responses = np.array([task.surface.evaluate(plan)[0].mean(axis=0) for plan in plans])
        parents = channels.total(responses - best.model.budget_price(region) * plans).argmax(axis=0)
        mix = plans[parents[channels.of_arm], np.arange(len(spend))]
        found = climber.climb(climbed(task, region, [mix], draws).spend[0], region, QUICK)
        best = found if found.value > best.value else best
    return best.value / first - 1


def _changed(spend, rng):
    first, end = np.sort(rng.choice(len(spend) + 1, 2, replace=False))
    changed, stretch = spend.copy(), spend[first:end]
    if rng.random() < 0.5:
        changed[first:end] = np.roll(stretch, rng.choice([-2, -1, 1, 2]))
    else:
        bursts = 1 + 0.9 * np.cos(2 * np.pi * (np.arange(len(stretch)) / rng.uniform(2, 14) + rng.random()))
        changed[first:end] = stretch.sum() * bursts / bursts.sum()
    return changed

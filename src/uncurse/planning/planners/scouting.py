"""Good places to start climbing where periods are planned on S-shaped curves.

Such a channel does best in bursts, and every placing of its bursts is a local optimum. Many placings are
climbed at once, on a few draws. Channels meet only in the budget, so each then tries the best of its own
placings, wherever that was found.
"""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.planning.planners.base import Task
from uncurse.solver.ascent import ascend
from uncurse.solver.local import LocalModel, nearest
from uncurse.solver.region import Region

_N_DRAWS = 64
_CYCLES = (2, 3, 4, 6, 9, 13)  # periods from one burst to the next
_RANDOM_ARMS = 2048  # over all the random placings, so that a small problem gets more of them
_TOLERANCE, _MAX_STEPS = 1e-5, 60


def scouted(task: Task, region: Region, start: FloatArray, draws: IntArray) -> list[FloatArray]:
    """Two allowed plans with a high mean over `draws`. `start` is an allowed plan."""
    few, channels = draws[:: -(-len(draws) // _N_DRAWS)], task.surface.arms.by_channel
    mean, kept, shares = task.mean_of(draws, np.full(len(draws), 1 / len(draws)))

    def worth(plans: FloatArray) -> FloatArray:
        responses = [shares @ mean.surface.evaluate(plan, kept)[0] for plan in plans]
        return channels.total(np.array(responses) - task.price * plans)

    found = climbed(task, region, _placings(task, region, start, few), few)
    brings = worth(found.spend)
    best = int(brings.sum(axis=1).argmax())
    price = LocalModel(found.spend[[best]], found.slope[[best]], found.curvature[[best]]).budget_price(region)
    parent = (brings - price * channels.total(found.spend)).argmax(axis=0)
    mix = found.spend[parent[channels.of_arm], np.arange(len(start))]
    swaps = np.where(channels.members[parent != best], mix, found.spend[best])[: _RANDOM_ARMS // len(start)]
    bred = climbed(task, region, [found.spend[best], mix, *swaps], few).spend
    return list(bred[np.argsort(worth(bred).sum(axis=1))[-2:]])


def _placings(task: Task, region: Region, start: FloatArray, draws: IntArray) -> list[FloatArray]:
    """Regular bursts, random ones, today's, and the best plan on the curves' concave envelope."""
    period = np.unique(task.surface.arms.periods, return_inverse=True)[1]
    regular = 1 + 0.8 * np.cos(2 * np.pi * period / np.array(_CYCLES)[:, None])
    random = np.random.default_rng(0).exponential(
        size=(min(_RANDOM_ARMS // len(start), 24), period.max() + 1)
    )
    plans = [start, *(start * regular), *(start * random[:, period])]
    if task.today is not None:
        plans.append(task.today)
    if envelope := task.surface.envelope():
        plans.append(climbed(replace(task, surface=envelope), region, [start], draws).spend[0])
    return plans


def climbed(task: Task, region: Region, plans: list[FloatArray], draws: IntArray) -> LocalModel:
    """The summit near each plan, for the mean over `draws`."""

    def means(spend: FloatArray, _: IntArray) -> tuple[FloatArray, FloatArray]:
        totals, slopes = task.net(np.repeat(spend, len(draws), axis=0), np.tile(draws, len(spend)))
        shape = len(spend), len(draws), -1
        return totals.reshape(shape).mean(axis=(1, 2)), slopes.reshape(shape).mean(axis=1)

    starts = np.array([allowed for plan in plans if (allowed := nearest(plan, region)) is not None])
    return ascend(means, starts, region, separable=False, tolerance=_TOLERANCE, max_steps=_MAX_STEPS)[0]

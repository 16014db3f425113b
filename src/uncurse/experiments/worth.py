"""What a test is worth: how much better the next plan will be for having seen its result.

Some draws in turn play the truth, and the test's result is simulated from each. All draws are reweighted by
how well they explain that result. One half of them chooses the plan, and the other half values it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtri, softmax

from uncurse.arrays import FloatArray, IntArray
from uncurse.experiments.changes import MOST, balanced
from uncurse.planning.problem import Problem
from uncurse.planning.rules.conflicts import made_feasible
from uncurse.planning.settings import Settings
from uncurse.response.curves import Curves
from uncurse.response.dates import cadence_of
from uncurse.response.model import MediaModel
from uncurse.response.surface import Surface
from uncurse.solver.separable import maximize
from uncurse.solver.table import SplineTable

_MOST_DRAWS = 4000
_RESULTS = 256
_KNOTS = np.linspace(0, 1, 7)
_MULTIPLES = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, MOST])
_COUNTED = 0.9  # of a channel's effect, that should arrive before the cooldown ends


@dataclass(frozen=True, eq=False)
class Trial:
    """A test, with an entry for each cell: its channel, and the multiple of usual spend that it gets."""

    channels: Sequence[int]
    multiples: FloatArray
    lifts: FloatArray
    costs: FloatArray
    value: float

    @property
    def net(self) -> float:
        return self.value - float(self.costs.sum())


class Appraiser:
    """A model's view of tests that last `days`. Lifts, costs and values are in units of its outcome.

    Attributes
    ----------
    usual
        Each channel's national spend over the test, were there no test.
    price
        What a unit of money brings in the next plan.
    """

    def __init__(self, model: MediaModel, days: float, start: str, spend_by: dict[str, float]) -> None:
        """`spend_by` holds multiples of today's spend, where a new plan runs during the test."""
        self.model = model
        cadence = cadence_of(model.dates)
        self.period_days = cadence.period_days
        self.draws = np.unique(np.linspace(0, model.n_draws - 1, _MOST_DRAWS).astype(np.int64))
        year = Problem.of(model, Settings())
        constraints, self.start = made_feasible(year.constraints(year.budget()), year.budget())
        self.region = constraints.region(year.budget())
        self.channels = year.arms.channels
        knots = self.region.lower[:, None] + np.outer(self.region.upper - self.region.lower, _KNOTS)
        self.table = SplineTable(knots[None], *_sampled(year.task.surface, knots, self.draws))
        self.price = float(
            maximize(self._mixed(np.ones((1, len(self.draws)))), self.region, self.start).prices[0, -1]
        )

        periods = max(round(days / self.period_days), 1)
        opens = start if np.datetime64(start) > model.dates[-1] else None
        window = Problem.of(model, Settings(periods=periods, start=opens)).task.surface
        assert window.arms.current is not None
        usual = window.arms.current * [spend_by.get(name, 1.0) for name in self.channels]
        responses = _sampled(window, np.outer(usual, _MULTIPLES), self.draws)[0]
        length = days / (periods * self.period_days)
        self.usual, self._lifts = length * usual, length * (responses - responses[:, :, _MULTIPLES == 1])

    def cooldown_days(self, channels: Sequence[int], days: float) -> float:
        """How long after a test of `days` the slowest of these channels has had nearly all its effect."""
        waits, periods = [], max(round(days / self.period_days), 1)
        for channel in channels:
            weights = self.model.channels[channel].carryover.weights(self.draws[::20]).mean(axis=(1, 2))
            arrived = np.cumsum(np.convolve(np.ones(periods), weights))[periods - 1 :]
            waits.append(int(np.argmax(arrived >= _COUNTED * arrived[-1])))
        return max(waits) * self.period_days

    def trial(
        self, channels: Sequence[int], multiples: FloatArray, shares: FloatArray, errors: FloatArray
    ) -> Trial:
        """`shares` are the cells' shares of their channels' spend, and `errors` those of their lifts."""
        blends = [[np.interp(m, _MULTIPLES, corner) for corner in np.eye(len(_MULTIPLES))] for m in multiples]
        lifts = np.einsum("dck,ck->dc", self._lifts[:, channels], blends) * shares
        change = (multiples - 1) * self.usual[list(channels)] * shares
        costs = np.maximum(self.price * change - lifts.mean(axis=0), 0)
        return Trial(channels, multiples, lifts.mean(axis=0), costs, self._value(lifts / errors))

    def best(
        self,
        channels: Sequence[int],
        shares: FloatArray,
        errors: FloatArray,
        kind: str | None,
        max_cost: float,
    ) -> Trial:
        """The sizes that net the most. Several cells leave the budget unchanged, unless `kind` is given."""
        n = len(channels)
        if kind or n == 1:
            sizes = {"go-dark": (0, 0.5), "heavy-up": (1.5, 2, MOST), None: (0, 0.5, 1.5, 2, MOST)}[kind]
            tried = [np.full(n, float(size)) for size in sizes]
        else:
            usual = self.usual[list(channels)] * shares
            cuts = [list(cut) for cut in product((True, False), repeat=n) if 0 < sum(cut) < n]
            splits = (balanced(usual, cut) for cut in cuts)
            # Each takes a while to value, so only those that move every cell the most are tried.
            tried = sorted(splits, key=lambda multiples: -np.log(np.abs(multiples - 1)).sum())[:6]
        best = max(
            (self._within(channels, multiples, shares, errors, max_cost) for multiples in tried),
            key=lambda trial: trial.net,
        )
        halved = self._within(channels, (1 + best.multiples) / 2, shares, errors, max_cost)
        return halved if halved.net > max(best.net, 0) else best

    def _within(
        self,
        channels: Sequence[int],
        multiples: FloatArray,
        shares: FloatArray,
        errors: FloatArray,
        max_cost: float,
    ) -> Trial:
        trial = self.trial(channels, multiples, shares, errors)
        while (cost := trial.costs.sum()) > max_cost:
            trial = self.trial(
                channels, 1 + (trial.multiples - 1) * 0.98 * (max_cost / cost) ** 0.7, shares, errors
            )
        return trial

    def _value(self, scores: FloatArray) -> float:
        """The gain from seeing `scores` (draw, cell), each with an error of 1."""
        n_draws, n_cells = scores.shape
        rng = np.random.default_rng(0)  # the same noise for every trial, so that they compare well
        truths = np.argsort(scores[:, 0])[((np.arange(_RESULTS) + 0.5) * n_draws / _RESULTS).astype(int)]
        noise = ndtri((rng.permuted(np.tile(np.arange(_RESULTS), (n_cells, 1)), axis=1).T + 0.5) / _RESULTS)
        fit = (scores[truths] + noise) @ scores.T - (scores**2).sum(axis=1) / 2
        fit = np.vstack([np.zeros(n_draws), fit])  # the first row has seen nothing
        is_first = np.arange(n_draws) < n_draws // 2
        halves = [
            self._mixed(softmax(np.where(half, fit, -np.inf), axis=1)) for half in (is_first, ~is_first)
        ]
        gains = []
        for choosing, valuing in (halves, halves[::-1]):
            plans = maximize(choosing, self.region, self.start, tolerance=1e-5, seconds=0.02).spend
            after, before = (
                valuing.read(each[:, :, None])[0].sum(axis=(1, 2)) for each in (plans, plans[:1])
            )
            gains.append((after - before)[1:].mean())
        return max(float(np.mean(gains)), 0.0)

    def _mixed(self, weights: FloatArray) -> SplineTable:
        weights = weights / weights.sum(axis=1, keepdims=True)
        return SplineTable(
            self.table.knots,
            *(np.tensordot(weights, part, 1) for part in (self.table.value, self.table.slope)),
        )


def _sampled(surface: Surface, spends: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
    """Response and slope (draw, arm, point). Where arms interact, each moves alone from today's plan."""
    if isinstance(surface, Curves):
        return surface.sample(spends[None], draws)
    value, slope = np.empty((2, len(draws), *spends.shape))
    for (arm, point), spend in np.ndenumerate(spends):
        plan = np.where(np.arange(len(spends)) == arm, spend, np.asarray(surface.arms.current))
        value[:, arm, point], slopes = surface.total(plan, draws)
        slope[:, arm, point] = slopes[:, arm]
    return value, slope

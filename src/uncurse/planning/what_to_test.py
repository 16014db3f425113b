"""What it is worth to learn one channel's return before choosing.

Every curve is regressed on that return, so that learning it also moves the channels that it is
correlated with. The plan is solved again at several values of it; the mean gain is the value of partial
perfect information. A noisy test moves the estimate less, by the usual normal shrinkage.
"""

import numpy as np

from uncurse.arrays import FloatArray, ratio
from uncurse.planning.planners.tabulation import Tabulation
from uncurse.planning.results.plan import PossibleTest
from uncurse.solver.region import Region
from uncurse.solver.separable import maximize
from uncurse.solver.table import SplineTable

_FEWEST_DRAWS = 20
# The shares of draws between the points at which the plan is solved; finer in the tails, where it changes.
_STRATA = np.array([0, 0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97, 1])


def possible_tests(
    tabulation: Tabulation, region: Region, spend: FloatArray, precision: float, unit_value: float
) -> tuple[PossibleTest, ...]:
    """The channels most worth learning about, best first. A test's error is `precision` times the return."""
    curves = tabulation.curves
    if curves.n_draws < _FEWEST_DRAWS or not curves.source.is_posterior:
        return ()
    channels, ends = curves.arms.by_channel, np.column_stack([region.lower, region.upper])[None]
    gains = np.vstack(
        [channels.total(np.diff(table.read(ends)[0])[..., 0]) for _, table in tabulation.by_draw()]
    )
    spread = gains.std(axis=0)
    most = int(np.clip(600 // len(spend), 4, 12))  # the least certain channels; each costs sixteen solves
    chosen = [
        c for c in np.argsort(-spread, kind="stable")[:most] if spread[c] > 1e-9 * np.abs(gains[:, c]).max()
    ]
    if not chosen:
        return ()
    mean, spread = gains[:, chosen].mean(axis=0), spread[chosen]
    scores = (gains[:, chosen] - mean) / spread
    trend = tabulation.mixed(np.vstack([np.ones(len(scores)), scores.T]) / len(scores))
    edges = np.unique(np.round(_STRATA * len(scores)).astype(int))
    levels = np.add.reduceat(np.sort(scores, axis=0), edges[:-1]).T / np.diff(edges)
    reliability = spread / np.hypot(spread, precision * mean)

    def best(channel: int, at: FloatArray) -> FloatArray:
        value, slope = (
            part[0] + at[:, None, None] * part[1 + channel] for part in (trend.value, trend.slope)
        )
        return maximize(
            SplineTable(trend.knots, value, slope), region, spend, tolerance=1e-6, seconds=0.01
        ).value

    now, widths = best(0, np.zeros(1))[0], channels.total(region.upper - region.lower)[chosen]
    errors = (precision * unit_value * ratio(np.abs(mean), widths)).tolist()
    found = []
    for index, channel in enumerate(chosen):
        values = best(index, np.outer([1, reliability[index]], levels[index]).ravel()).reshape(2, -1)
        gain = values @ np.diff(edges) / len(scores) - now
        knowing, testing = np.where(gain > 1e-9 * abs(now), gain, 0.0).tolist()
        found.append(PossibleTest(channels.names[channel], knowing, testing, errors[index]))
    return tuple(sorted(found, key=lambda test: -test.value_of_test))

"""What the treated geos would have sold without the test.

Each geo's share is foretold from its own past. How far the control geos then missed, weighted by how
they move with the treated geos, corrects the forecast for the treated.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from uncurse.arrays import FloatArray
from uncurse.experiments.placebos import (
    Placebos,
    calibrated,
    control_weights,
    in_the_past,
    strays,
    unrest,
)
from uncurse.experiments.shares import Shares

_FAR = 2.0  # standard deviations; a control geo that strays further has had news of its own


@dataclass(frozen=True, eq=False)
class Counterfactual:
    """The treated geos' outcome without the test. Errors follow Student's t with `freedom` degrees.

    `expected` and `period_scale` run over the past, foretold one period ahead, and then over the test.
    `scale` is that of the test's total. `control_errors` are the control geos' pretend lifts at the time,
    scaled to the treated geos' noise, as fractions.
    """

    actual: FloatArray
    expected: FloatArray
    period_scale: FloatArray
    n_past: int
    scale: float
    freedom: float
    weights: FloatArray
    placebos: Placebos
    control_errors: FloatArray

    @property
    def total(self) -> float:
        return float(self.expected[self.n_past :].sum())

    @property
    def lift(self) -> float:
        return float(self.actual[self.n_past :].sum()) - self.total

    @property
    def p_value(self) -> float:
        return float(2 * stdtr(self.freedom, -abs(self.lift) / self.scale))

    def reach(self, level: float) -> float:
        """Half an interval's width, in scales."""
        return float(stdtrit(self.freedom, (1 + level) / 2))


def counterfactual(
    treated: FloatArray, controls: FloatArray, n_past: int, days: float, *, first_placebo: int = 0
) -> Counterfactual:
    """Read a test that fills the periods after `n_past`. Both series are (period, geo), with no gaps.

    Nothing that the treated geos did during the test enters what is expected of them, or its error.
    """
    shares = Shares.of(np.column_stack([treated, controls]), n_past, days, n_treated=treated.shape[1])
    periods = len(treated) - n_past
    (misses,), (deviation,) = shares.misses(np.array([n_past]), periods)
    covariance = shares.covariance(shares.relevance(periods))
    _, residual, precision = control_weights(covariance)
    scores = strays(misses[1:], precision) / deviation
    weights = _robust_weights(covariance, misses[1:])

    past = in_the_past(shares, periods, first=first_placebo)
    spread = calibrated(past, residual * deviation**2, float(unrest(scores)), controls.shape[1])

    single = in_the_past(shares, 1)
    one_step = calibrated(single, residual, None, controls.shape[1]).scale
    # Over the test, the correction moves from that of one period toward that of the whole.
    scales = np.append(
        np.full(n_past, one_step), np.geomspace(one_step, spread.scale / deviation, periods + 1)[:-1]
    )

    ahead = np.diag(np.diag(shares.factor))
    ahead[n_past:, n_past:] = shares.factor[n_past:, n_past:]
    gap = ahead @ (shares.surprises[:, 0] - shares.surprises[:, 1:] @ weights)
    unit = shares.size[0] * shares.index
    return Counterfactual(
        actual=treated.sum(axis=1),
        expected=unit * (shares.share[:, 0] - gap),
        period_scale=unit * np.linalg.norm(ahead, axis=1) * scales,
        n_past=n_past,
        scale=spread.scale * float(unit[n_past:].sum()),
        freedom=spread.freedom,
        weights=weights,
        placebos=past,
        control_errors=scores * deviation * np.sqrt(residual),
    )


def _robust_weights(covariance: FloatArray, misses: FloatArray) -> FloatArray:
    """The weights on the controls, once those that strayed far during the test are taken to be noisier."""
    controls, widened = np.arange(1, len(covariance)), covariance.copy()
    for _ in range(2):
        precision = control_weights(widened)[2]
        scores = np.abs(strays(misses, precision))
        usual = 1.48 * np.median(scores) + 1e-12
        extra = np.maximum((scores / (usual * _FAR)) ** 2 - 1, 0) / np.diag(precision)
        widened[controls, controls] += np.minimum(extra, 1e6 * covariance[0, 0])
    return control_weights(widened)[0]

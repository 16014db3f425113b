"""Whether media add to demand or multiply it."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.estimates import MediaEstimates
from uncurse.model.baseline.baseline import Baseline

_STRENGTHS = np.array([0.0, 0.5, 1.0])  # how far media's effect may follow the level of demand
_FAINT = 0.25  # a strength under this is none
# Demand is read from the same outcome, so a few peaks can seem to prove that it multiplies media. Taken at
# face value, one week's evidence would switch that on or off.
_DISCOUNT = 5.0
_LOWEST_DEMAND = 0.25  # of the business's size


def likely_multiplier(media: MediaEstimates, baseline: Baseline, pull: FloatArray) -> FloatArray:
    """The level of demand, to the mean strength with which media's effects seem to follow it."""
    inputs, frame, chance = media.inputs, media.inputs.design.frame, media.inputs.settings.priors.multiplies
    without_media = baseline.expected(media.rest, pull) + media.biases.sum(axis=0)
    without_media += (media.effects - media.plain(media.weighted) * media.multiplier).sum(axis=0)
    demand = np.maximum(frame.shares @ without_media, _LOWEST_DEMAND * frame.size)
    demand /= demand[-inputs.history.cadence.per_year :].mean()
    covariance = baseline.covariance(frame.centred(media.biases), widened=True)
    outcome = covariance.whiten(frame.centred(frame.outcome - media.biases.sum(axis=0)))
    log_evidence = []
    for strength in _STRENGTHS:
        shapes = replace(media, multiplier=1 + strength * (demand - 1)).shapes
        columns = covariance.whiten(frame.centred(shapes))
        rest = outcome - media.returns / media.sizes @ columns
        inner = columns @ columns.T + np.eye(len(columns))
        explained = columns @ rest @ np.linalg.solve(inner, columns @ rest)
        log_evidence.append(-0.5 * (rest @ rest - explained + np.linalg.slogdet(inner)[1]))
    likelihood = np.exp((np.array(log_evidence) - max(log_evidence)) / _DISCOUNT)
    odds = likelihood * [1 - chance, 0.3 * chance, 0.7 * chance]
    return 1 + max(odds @ _STRENGTHS / odds.sum() - _FAINT, 0) / (1 - _FAINT) * (demand - 1)

"""A fitted model's baseline in the periods to come."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.model.fitted import FittedModel
from uncurse.model.national import national
from uncurse.model.prediction import extended, predicted
from uncurse.response.arrivals import past_arrivals, repeated, some_draws

# Every plan for a window has the same baseline, so a model's latest is kept.
_LATEST: WeakKeyDictionary[FittedModel, FloatArray] = WeakKeyDictionary()


def contribution_draws(model: FittedModel) -> dict[str, FloatArray]:
    """What each channel added nationally under `some_draws`, around the fit's mean: (draw, period)."""
    draws, found = some_draws(model), {}
    for channel in model.channels:
        added = past_arrivals(model, channel, draws)
        found[channel.name] = added - added.mean(axis=0) + model.contributions[channel.name].sum(axis=1)
    return found


def baseline_ahead(model: FittedModel, n_periods: int, controls: Mapping[str, FloatArray]) -> FloatArray:
    """Draws of the national outcome without paid media in the next periods, shape (draw, period).

    They pair with `repeated(some_draws(model))`. `controls` has the known future values, of the last periods
    if not of all. The other controls are forecast from their own past.
    """
    if not controls and (kept := _LATEST.get(model)) is not None and kept.shape[1] == n_periods:
        return kept
    history = extended(national(model.history), n_periods)
    for name, values in controls.items():
        history.controls[name][-len(values) :, 0] = values
    unknown = [name for name in history.controls if name not in controls]
    media = repeated(np.sum(list(contribution_draws(model).values()), axis=0))
    draws = predicted(history, media, np.random.default_rng(model.settings.seed), unknown)
    if not controls:
        _LATEST[model] = draws
    return draws

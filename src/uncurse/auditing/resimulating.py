"""A new outcome for the user's own spend, with the user's own noise and known curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.fitting.lifts import lift_of
from uncurse.model.effects import contribution, multiplier_of
from uncurse.model.fitted import FittedModel
from uncurse.response.carryover import by_draw
from uncurse.response.model import Channel, MediaModel


def one_draw(model: MediaModel, draw: int) -> MediaModel:
    """The model in which one draw is the truth."""

    def only(parameter: FloatArray) -> FloatArray:
        return by_draw(parameter, np.array([draw])).T

    def pinned(channel: Channel) -> Channel:
        curve, carryover = channel.saturation, channel.carryover
        return replace(
            channel,
            saturation=replace(
                curve, height=only(curve.height), scale=only(curve.scale), shape=only(curve.shape)
            ),
            carryover=replace(carryover, parameters=tuple(map(only, carryover.parameters))),
        )

    source = replace(model.source, n_chains=1)
    layout = {name: getattr(model, name) for name in ("geos", "n_lead_in", "multiplier", "multiplier_recurs")}
    return MediaModel(tuple(map(pinned, model.channels)), model.dates, source, **layout)


def resimulate(model: FittedModel, truth: Sequence[Channel], rng: np.random.Generator) -> History:
    """The model's history as it might have been if `truth`, such as `one_draw(model, i).channels`, held.

    The fitted baseline stays, with any demand that spend follows, and so do organic effects,
    and each geo keeps its mean outcome. The noise is a wild
    bootstrap of the fit's own innovations, one sign for each period, so it keeps their tails, their
    changing size and their correlation across geos. Lift tests are run again, with their standard errors.
    """
    history, rho = model.history, model.diagnostics.autocorrelation
    multiplier, first = multiplier_of(model), np.zeros(1, np.int64)
    swap = np.sum([contribution(c) * multiplier - model.contributions[c.name] for c in truth], axis=0)
    errors = np.nan_to_num(history.outcome - model.fitted)
    noise = np.vstack([errors[:1], errors[1:] - rho * errors[:-1]])
    # Residuals are smaller than the noise, since the fit took up part of it.
    size = model.diagnostics.noise * np.abs(model.fitted).sum(axis=1).mean()
    national = noise.sum(axis=1, keepdims=True)
    noise += national * history.sizes * (size / (national[1:].std() or size) - 1)
    noise *= rng.choice([-1.0, 1.0], (len(noise), 1))
    for t in range(1, len(noise)):
        noise[t] += rho * noise[t - 1]
    by_name = {channel.name: channel for channel in truth}
    tests = tuple(
        replace(
            test,
            lift=lift_of(test, by_name[test.channel], history, multiplier[:, 0], first)
            + test.se * rng.normal(),
        )
        for test in history.lift_tests
    )
    outcome = np.where(history.observed, model.fitted + swap - swap.mean(axis=0) + noise, np.nan)
    return replace(history, outcome=outcome, lift_tests=tests)

"""A model as a design needs it: opened, and matched with the panel and the channels asked for."""

from typing import Any

import numpy as np

from uncurse.data.panel import Panel
from uncurse.errors import InputError
from uncurse.experiments.gaps import filled
from uncurse.experiments.geos import names_in
from uncurse.experiments.worth import Appraiser
from uncurse.formats.histories.channel_names import channel_named
from uncurse.formats.loading import load_model
from uncurse.model.fitted import FittedModel
from uncurse.response.model import MediaModel

_FEWEST_DRAWS = 100


def opened(source: Any) -> MediaModel:
    model = load_model(source)
    if not isinstance(model, MediaModel):
        raise InputError(
            "--model needs a model with dates. For a history, run `uncurse fit -o model.nc` first."
        )
    if not model.source.is_posterior or model.n_draws < _FEWEST_DRAWS:
        raise InputError(
            f"Valuing a test takes {_FEWEST_DRAWS} posterior draws, which this model lacks. Leave out "
            "--model, and name what to test with --channels."
        )
    return model


def coverage_of(panel: Panel, model: MediaModel) -> float:
    """The panel's share of the model's outcome over the dates that both have: 1, unless clearly less."""
    if not isinstance(model, FittedModel):
        return 1.0
    history = model.history
    first, last = max(panel.dates[0], history.dates[0]), min(panel.dates[-1], history.dates[-1])
    daily = [
        filled(each.outcome)[(each.dates >= first) & (each.dates <= last)].sum(axis=1) / each.period_days
        for each in (panel, history)
    ]
    if min(map(len, daily)) < 4:
        return 1.0
    coverage = float(np.mean(daily[0]) / np.mean(daily[1]))
    if not 0.02 < coverage < 1.25:
        raise InputError(
            f"The panel's {panel.outcome_name!r} is {coverage:.3g} times the model's "
            f"{history.outcome_name!r} over the same dates. Choose the same outcome with --outcome."
        )
    return coverage if coverage < 0.9 else 1.0


def positions(channels: Any, appraiser: Appraiser) -> list[int]:
    """Where the channels asked for stand among the model's."""
    found, known = [], appraiser.channels
    for asked in names_in(channels, (), kind="channel"):
        name = channel_named(asked, known)
        if not appraiser.usual[known.index(name)]:
            raise InputError(f"{name!r} has no spend in the test's periods. Choose others with --start.")
        found.append(known.index(name))
    return list(dict.fromkeys(found))

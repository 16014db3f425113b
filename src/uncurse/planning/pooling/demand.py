"""What an imported model's history says of a return, if the channel's spend followed demand.

The bias is the built-in model's: a partial correlation with unrecorded demand, which in standard errors of
the effect is `r / sqrt(1 - r²)` times the root of the number of observations.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.histories.channel_names import chances_by_name
from uncurse.model.bias import as_stated, biases, by_habit, room_for_bias
from uncurse.model.priors import Priors
from uncurse.model.shared_surprises import shared_surprises
from uncurse.planning.pooling.scale import EDGES, PLACES
from uncurse.response.model import MediaModel
from uncurse.response.surface import Surface

_USUAL_PERIODS = 104  # taken for curves, which come without their history
_SIZES = np.linspace(-1.5, 3.5, 201)
_LEAST_UNIT = 1e-6


def chances_of_bias(
    source: MediaModel | Surface, names: Sequence[str], stated: Sequence[str] | None, untested: FloatArray
) -> FloatArray:
    """By habit and channel. `untested` is the chance that no experiment lies behind a channel's prior."""
    if stated is not None:
        return as_stated(names, stated)
    return by_habit(chances_by_name(names, Priors()), Priors(), _signs(source, names)) * untested


def _signs(source: MediaModel | Surface, names: Sequence[str]) -> FloatArray | float:
    if not isinstance(source, MediaModel) or len(source.dates) < 2:
        return 0.0
    period_days = float(np.diff(source.dates).astype(float).mean())
    return shared_surprises(np.array([spend.sum(axis=1) for spend in _spends(source, names)]), period_days)


def standard_errors_in_bias(source: MediaModel | Surface, names: Sequence[str]) -> FloatArray:
    """By channel, in a bias of size 1. Spend that differs between geos has every geo's evidence."""
    spends = _spends(source, names)
    n_observations = [len(spend) * _telling_geos(spend) for spend in spends]
    return np.sqrt(n_observations) * room_for_bias(spends, len(names))


def _spends(source: MediaModel | Surface, names: Sequence[str]) -> list[FloatArray]:
    """Each of shape (period, geo). A channel that has no history is taken to have spent evenly."""
    spends, n_periods = {}, _USUAL_PERIODS
    if isinstance(source, MediaModel):
        spends = {channel.name: channel.spend[source.n_lead_in :] for channel in source.channels}
        n_periods = len(source.dates) - source.n_lead_in
    evenly = np.ones((n_periods, 1))
    return [spends.get(name, evenly) for name in names]


def _telling_geos(spend: FloatArray) -> float:
    """From 1, where all geos move in step, to their number."""
    spend = spend[:, spend.any(axis=0)]
    if spend.shape[1] < 2:
        return 1.0
    changes = spend / spend.mean(axis=0) - 1
    local = changes.var(axis=1).mean() / ((changes**2).mean() + 1e-12)
    return float(1 + local * spend.shape[1])


def if_biased(likelihood: FloatArray, unit: float) -> FloatArray:
    """The likelihood of a true return in each bin, from that of the measured one.

    `unit` is the bias, in knees, of a size of 1. A true return is not negative.
    """
    seen = np.flatnonzero(likelihood)
    edges = np.sinh(EDGES[seen[0] : seen[-1] + 2, None])
    below = np.interp((edges - np.sinh(PLACES)) / max(unit, _LEAST_UNIT), _SIZES, _share_below())
    return likelihood[seen[0] : seen[-1] + 1] @ np.diff(below, axis=0) * (PLACES > 0)


@cache
def _share_below() -> FloatArray:
    """The distribution function of a bias's size, at `_SIZES`."""
    kinds, middles = biases(), (_SIZES[1:] + _SIZES[:-1])[:, None] / 2
    density = np.exp(-0.5 * ((middles - kinds.size) / kinds.size_sd) ** 2) @ (kinds.chance / kinds.size_sd)
    return np.append(0, density.cumsum() / density.sum())

"""National spend in a table of geos, which is shared out so that it counts once."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.data.history import History
from uncurse.errors import InputError
from uncurse.formats.histories.gaps import is_open
from uncurse.formats.histories.options import Names, Question, joined
from uncurse.formats.histories.selecting import entries, matching
from uncurse.names import listed

_UNEQUAL = 1.5  # between geos this far apart in size, nobody splits a budget evenly to the cent


def with_national_rows_shared(history: History, is_national: BoolArray) -> History:
    """Without the geos that only hold national media, which go to the others by their size."""
    if not is_national.any():
        return history
    names = np.array(history.geos)
    local = replace(
        history.with_series(lambda values: values[:, ~is_national]),
        geos=tuple(names[~is_national].tolist()),
        population=None if history.population is None else history.population[~is_national],
    )
    shares = _shares(local)

    def shared(role: str) -> dict[str, FloatArray]:
        return {
            name: values[:, ~is_national] + shares * values[:, is_national].sum(axis=1, keepdims=True)
            for name, values in getattr(history, role).items()
        }

    note = f"{listed(names[is_national])} has no outcome, so its spend is shared among the geos by size."
    return replace(local, spend=shared("spend"), exposure=shared("exposure"), notes=(*history.notes, note))


def with_repeated_spend_shared(history: History, given: Names) -> History:
    """With each channel whose national spend stands in every geo's row shared among the geos by size."""
    channels = list(history.spend)
    if len(history.geos) < 2:
        if given is not None and entries(given, channels):
            raise InputError("--national is for a history with several geos, and this has one. Leave it out.")
        return history
    if given is None:
        national = [name for name, values in history.spend.items() if _is_repeated(values, history)]
        if national and history.sizes.max() < _UNEQUAL * history.sizes.min():
            raise Question(
                f"The spend of {listed(national)} is the same in every geo. If that is the national total, "
                "it must count once; if each geo spent that much, give --national none instead.",
                national=joined(national),
            )
    else:
        national = [c for name in entries(given, channels) for c in matching(name, channels, kind="channel")]
    if not national:
        return history
    shares, spend, exposure = _shares(history), dict(history.spend), dict(history.exposure)
    for name in dict.fromkeys(national):
        total = spend[name].max(axis=1, keepdims=True)
        if (
            given is not None
            and (np.isclose(spend[name], total) | (spend[name] == 0)).all(axis=1).mean() < 0.9
        ):
            raise InputError(
                f"The spend of {name!r} differs by geo, so it is not a national total that each geo's row "
                "repeats. Leave it out of --national."
            )
        spend[name] = shares * total
        if name in exposure and _is_repeated(exposure[name], history):
            exposure[name] = shares * exposure[name].max(axis=1, keepdims=True)
    note = (
        f"The spend of {listed(national)} is read as a national total that each geo's row repeats, and is "
        "shared among the geos by size. If each geo spent that much, give --national none."
    )
    return replace(history, spend=spend, exposure=exposure, notes=(*history.notes, note))


def _is_repeated(media: FloatArray, history: History) -> bool:
    """Whether all geos show the same amount, in nearly all periods that have any."""
    observed = history.observed
    highest = np.where(observed, media, 0).max(axis=1)
    lowest = np.where(observed, media, np.inf).min(axis=1)
    telling = (highest > 0) & (observed.sum(axis=1) > 1)
    return bool(telling.any() and np.isclose(lowest, highest)[telling].mean() > 0.95)


def _shares(history: History) -> FloatArray:
    """By (period, geo), each open geo's share of the market."""
    is_served = is_open(history.outcome)
    sizes = history.sizes * (is_served | ~is_served.any(axis=1, keepdims=True))
    shares: FloatArray = sizes / sizes.sum(axis=1, keepdims=True)
    return shares

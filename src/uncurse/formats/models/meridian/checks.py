"""Holding a Meridian model that was read to the returns that Meridian sampled with it.

Under a prior on ROI, marginal ROI or contribution, Meridian samples that figure and solves for the
coefficients. Curves that are rebuilt from the coefficients must therefore give the figure back.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uncurse.errors import UnsupportedModel
from uncurse.formats.models.meridian.priors import Sizes
from uncurse.formats.models.posterior import first_difference, spot_draws
from uncurse.names import listed
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family
from uncurse.response.window import replay

# Wide enough for a difference that was taken in single precision, and for large reach cut to whole numbers.
_TOLERANCE = 5e-3
_MORE = 1.01  # the multiple of spend that defines Meridian's marginal ROI
_LEAST_REACH = 1 / _TOLERANCE
_FIGURES = {"roi": "ROI", "mroi": "marginal ROI", "contribution": "share of the outcome"}
_WHOLE_REACH = (
    "Meridian saves reach as whole numbers, so shares or millions lose their value. Pass the fitted object "
    "to `uncurse.optimize`, or fit with reach in people."
)


def checked(model: MediaModel, sampled: Sequence[tuple[Sizes, int] | None], outcome: float) -> MediaModel:
    """Compare three draws. The model gains a note on any channel for which that cannot be done.

    `sampled` holds each channel's figure over the whole history, with its place among them, or None.
    `outcome` is the history's total.
    """
    draws, spend = spot_draws(model), np.array([channel.spend.sum() for channel in model.channels])
    curves, unchecked = replay(model), []
    response, more = (curves.evaluate(multiple * spend, draws)[0] for multiple in (1.0, _MORE))
    for index, (channel, found) in enumerate(zip(model.channels, sampled, strict=True)):
        if not spend[index] > 0:
            continue
        kind = found[0].variable.partition("_")[0] if found else ""
        # Meridian's marginal prior takes every channel to saturate, even one that is set not to.
        if not found or (kind == "mroi" and channel.saturation.family is Family.LINEAR):
            _require_fine_reach(channel)
            unchecked.append(repr(channel.name))
            continue
        theirs = found[0].draws[..., found[1]].ravel()[draws]
        ours = {
            "roi": response[:, index] / spend[index],
            "mroi": (more - response)[:, index] / ((_MORE - 1) * spend[index]),
            "contribution": response[:, index] / outcome,
        }[kind]
        if (at := first_difference(ours, theirs, np.abs(theirs).mean(), _TOLERANCE)) is not None:
            raise _mismatch(channel, _FIGURES[kind], ours[at], theirs[at])
    if not unchecked:
        return model
    note = (
        f"The model stores no ROI over its whole history for {listed(unchecked)}, so those curves could not "
        "be checked against its own."
    )
    return replace(model, source=replace(model.source, notes=(*model.source.notes, note)))


def _require_fine_reach(channel: Channel) -> None:
    """With no figure to check against, small whole numbers are the only sign that reach was cut."""
    reach = channel.media
    if channel.frequency is not None and reach.max() < _LEAST_REACH and not (reach % 1).any():
        raise UnsupportedModel(f"The reach of {channel.name!r} never passes {reach.max():g}. {_WHOLE_REACH}")


def _mismatch(channel: Channel, figure: str, ours: float, theirs: float) -> UnsupportedModel:
    cause = (
        "It has a part that is not read, or its data changed after the fit. Save it straight after fitting, "
        "or give its response curves as a curve table."
    )
    return UnsupportedModel(
        f"The model's parameters and data put the {figure} of {channel.name!r} at {ours:,.4g} in a draw for "
        f"which it stores {theirs:,.4g}. {cause if channel.frequency is None else _WHOLE_REACH}"
    )

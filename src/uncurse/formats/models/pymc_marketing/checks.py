"""Holding a model that was read to the contributions that PyMC-Marketing stored with it."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import UnsupportedModel
from uncurse.formats.models.posterior import first_difference, spot_draws
from uncurse.formats.models.pymc_marketing.saved import SavedMMM
from uncurse.response.model import MediaModel
from uncurse.response.window import replay

TOTAL = "total_media_contribution_original_scale"
# Wide enough for a model that was sampled in single precision.
_TOLERANCE = 1e-4


def checked(model: MediaModel, saved: SavedMMM) -> MediaModel:
    """Compare three draws, by channel where that is stored. If nothing is, the model gains a note."""
    by_channel = "channel_contribution" in saved.posterior
    if not by_channel and TOTAL not in saved.posterior:
        note = "The model stores no contributions, so these curves could not be checked against its own."
        return replace(model, source=replace(model.source, notes=(*model.source.notes, note)))
    draws = spot_draws(model)
    responses, _ = replay(model).evaluate(np.array([c.spend.sum() for c in model.channels]), draws)
    units = saved.term_units()
    for draw, ours in zip(draws.tolist(), responses, strict=True):
        at = dict(zip(("chain", "draw"), divmod(draw, saved.length), strict=True))
        if by_channel:
            terms = saved.read(saved.posterior, "channel_contribution", rows=("date",), **at)
            theirs = (terms * units).sum(axis=(0, 1))
        else:
            ours, theirs = ours.sum(keepdims=True), saved.posterior.read(TOTAL, **at).values.reshape(1)
        if (index := first_difference(ours, theirs, np.abs(ours).sum(), _TOLERANCE)) is not None:
            subject = repr(saved.channels[index]) if by_channel else "all media"
            raise _mismatch(subject, ours[index], theirs[index], **at)
    return model


def require_totals(ours: FloatArray, saved: SavedMMM) -> None:
    """Compare all media's contribution in every draw."""
    theirs = saved.posterior.read(TOTAL).arranged(("chain", "draw")).ravel()
    if (index := first_difference(ours, theirs, np.abs(ours).mean(), _TOLERANCE)) is not None:
        raise _mismatch("all media", ours[index], theirs[index], *divmod(index, saved.length))


def _mismatch(subject: str, ours: float, theirs: float, chain: int, draw: int) -> UnsupportedModel:
    return UnsupportedModel(
        f"The model's parameters give {subject} a contribution of {ours:,.6g} in chain {chain}, draw {draw}, "
        f"but it stores {theirs:,.6g}. It has a custom part, or its data changed after the fit. Save it "
        "straight after fitting, or give its response curves as a curve table."
    )

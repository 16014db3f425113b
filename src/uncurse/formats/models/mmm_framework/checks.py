"""Whether an mmm-framework model's outcome is the sum of its channels' curves, and what its draws are."""

from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import UnsupportedModel
from uncurse.formats.models.posterior import first_difference
from uncurse.names import listed
from uncurse.response.source import Source

_TOLERANCE = 1e-4
_SAMPLERS = ("nuts", "smc")
# The parts of the outcome that are a channel's own, or that media do not move.
_KNOWN_PARTS = {"trend", "seasonality", "intercept", "geo", "product", "event", "price", "promo", "lever"}
_KNOWN_PARTS |= {"channel", "control", "confounder"}


def require_known_form(model: Any) -> None:
    """Refuse, before any work, what the model's settings say is not a sum over channels."""
    if not hasattr(model, "mff_config"):
        raise UnsupportedModel(
            f"This mmm-framework model is a {type(model).__name__}, whose mediators or several outcomes are "
            "not read. Fit a `BayesianMMM`, or give its response to `Curves.from_function`."
        )
    if pairs := model.model_config.channel_interactions:
        names = [f"{pair.channel_a!r} with {pair.channel_b!r}" for pair in pairs]
        raise UnsupportedModel(
            f"This mmm-framework model has `channel_interactions` ({listed(names)}), which its channels' "
            "curves leave out, so a plan on them could promise a gain and lose. Fit it without interactions."
        )


def require_channels_add_up(model: Any, media: FloatArray, contributions: FloatArray) -> None:
    """Hold what all channels bring, in each draw, to what the model's own prediction loses without media.

    One seed gives both predictions the same noise, so their difference is exact.
    """
    running, dark = (
        model.predict(X_media=scenario, random_seed=0).y_pred_samples.sum(axis=1)
        for scenario in (media, 0 * media)
    )
    theirs = running - dark
    if len(contributions) < len(theirs):  # thinned, which keeps the first draw
        contributions, theirs = contributions[:1], theirs[:1]
    at = first_difference(contributions, theirs, np.abs(running).mean(), _TOLERANCE)
    if at is None:
        return
    parts = (str(name).rpartition("_") for name in model._trace["posterior"].data_vars)
    unknown = [
        f"{part}_{ending}"
        for part, _, ending in parts
        if ending.startswith(("component", "contribution")) and part not in _KNOWN_PARTS
    ]
    raise UnsupportedModel(
        f"Media move this {type(model).__name__}'s outcome by {theirs[at]:,.6g} in a draw where its channels "
        f"add up to {contributions[at]:,.6g}. It has a term or link that is not read"
        f"{f' ({listed(unknown)})' if unknown else ''}. Fit it without that."
    )


def not_a_posterior(model: Any, source: Source) -> Source | None:
    """The standing of draws that no sampler made, or None if one did."""
    settings = model.model_config
    method = getattr(settings.fit_method, "value", settings.fit_method)
    if settings.is_frequentist:
        note = (
            "These draws are bootstrap refits, not a posterior. Ranges show how far the refits disagree, "
            "and no probabilities are given."
        )
        return replace(source, is_posterior=False, is_approximate=True, notes=(note, *source.notes))
    if method is None or method in _SAMPLERS:
        return None
    warning = (
        f"The model was fitted by {method!r}, an approximation that often understates uncertainty, so no "
        "probabilities are given. Fit it with 'nuts' before you move money."
    )
    return replace(source, is_posterior=False, is_approximate=True, warnings=(warning,))

"""From PyMC-Marketing's settings and posterior to a `MediaModel`."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.histories.vocabulary import names_money
from uncurse.formats.models.labelled import ArrayGroup
from uncurse.formats.models.posterior import divergences_in, finished
from uncurse.formats.models.pymc_marketing.checks import TOTAL, checked, require_totals
from uncurse.formats.models.pymc_marketing.families import (
    carryover_of,
    class_name,
    height_name,
    saturation_of,
)
from uncurse.formats.models.pymc_marketing.saved import SavedMMM, of_channel
from uncurse.names import listed
from uncurse.response.model import Channel, MediaModel
from uncurse.response.source import Source

_EFFECTS_WITHOUT_MEDIA = {"FourierEffect", "LinearTrendEffect", "EventAdditiveEffect", "ControlMuEffect"}
_MULTIPLIER = "media_temporal_latent_multiplier"
_NO_SAMPLER = (
    "No sampler made these draws, as far as the model records. An approximation such as 'advi' often "
    "understates uncertainty. Fit it with 'mcmc' before you move money."
)
_BLOCK = 2**22  # numbers read at a time


def read_pymc_marketing(tree: ArrayGroup) -> MediaModel:
    """The model in an inference tree, checked against the contributions that the tree itself holds."""
    saved = SavedMMM(tree)
    _refuse_unsupported(saved)
    dates, media, spend = saved.history()
    outcome = saved.attributes.get("target_column", "y")
    source = Source(f"PyMC-Marketing {saved.version}".strip(), outcome, names_money(outcome), saved.n_chains)
    source = _with_standing(source, saved)
    model = MediaModel(
        _channels(saved, media, spend), dates, source, saved.geos, multiplier=_multiplier(saved)
    )
    model = checked(finished(model, divergences=divergences_in(tree)), saved)
    return _with_baseline(model, saved) if saved.is_logged else model


def _with_standing(source: Source, saved: SavedMMM) -> Source:
    """The file does not name its method. A variational fit leaves one chain and an empty sampler's record.

    With no record at all, the draws may only have been put together by hand, and they keep their odds.
    """
    marks, tree = saved.posterior.attributes, saved.tree
    has_group = "sample_stats" in tree
    was_sampled = "sampling_time" in marks or (has_group and "draw" in tree.child("sample_stats"))
    if was_sampled or not saved.n_chains == 1 < saved.length or marks.get("inference_library") != "pymc":
        return source
    return replace(source, is_posterior=not has_group, is_approximate=has_group, warnings=(_NO_SAMPLER,))


def _refuse_unsupported(saved: SavedMMM) -> None:
    likelihood = (saved.setting("model_config") or {}).get("likelihood", {})
    if (link := saved.attributes.get("link", "identity")) not in ("identity", "log"):
        raise UnsupportedModel(
            f"The model has a {link} link, which is not known. Fit it with 'identity' or 'log'."
        )
    if likelihood.get("dist") == "LogNormal" and not saved.is_logged:
        raise UnsupportedModel(
            "The model has a LogNormal likelihood but no log link, so its contributions are not in the "
            "outcome's units. Fit it with link='log' in a current release."
        )
    if saved.is_logged and (
        missing := [name for name in ("mu", "channel_contribution", TOTAL) if name not in saved.posterior]
    ):
        raise InputError(
            f"The posterior lacks {listed(missing)}, which a log link needs. Save the model with all its "
            "variables."
        )
    if (
        unknown := {class_name(effect) for effect in saved.setting("mu_effects") or ()}
        - _EFFECTS_WITHOUT_MEDIA
    ):
        raise UnsupportedModel(
            f"The model has the extra effect {listed(sorted(unknown))}, through which media may act outside "
            "its channels. Fit it with all paid media in `channel_columns`."
        )


def _channels(saved: SavedMMM, media: FloatArray, spend: FloatArray) -> tuple[Channel, ...]:
    adstock, saturation = saved.setting("adstock"), saved.setting("saturation")
    decays, curves = saved.parameters(adstock), saved.parameters(saturation)
    scales = {"channel": saved.read(saved.constants, "channel_scale", rows=()), "target": saved.term_units()}
    height = height_name(saturation)
    priors = saved.priors(saturation, height, curves[height]) if height in curves else None
    channels = []
    for index, name in enumerate(saved.channels):
        units = of_channel(scales, index)
        # The library takes media to be zero where its scale is.
        ran = units["channel"] != 0
        curve = saturation_of(saturation, of_channel(curves, index))
        curve = replace(
            curve,
            height=curve.height * units["target"] * (1 if ran.all() else ran),
            scale=curve.scale * np.where(ran, units["channel"], 1),
        )
        carryover = carryover_of(adstock, of_channel(decays, index), saved.version)
        saturate_first = saved.setting("adstock_first") is False
        channel = Channel(name, spend[..., index], media[..., index], curve, carryover, saturate_first)
        channels.append(replace(channel, prior=priors[index]) if priors else channel)
    return tuple(channels)


def _multiplier(saved: SavedMMM) -> FloatArray | None:
    if not saved.setting("time_varying_media"):
        return None
    if _MULTIPLIER not in saved.posterior:
        raise InputError(f"The posterior lacks {_MULTIPLIER}. Save the model with all its variables.")
    return np.ascontiguousarray(saved.read(saved.posterior, _MULTIPLIER, rows=("chain", "draw"), last="date"))


def _with_baseline(model: MediaModel, saved: SavedMMM) -> MediaModel:
    """Add the outcome that a log link's channels multiply, and check what they add to it in every draw."""
    baseline = np.empty((model.n_draws, saved.n_geos, len(model.dates)))
    totals, unit = np.empty(model.n_draws), saved.read(saved.constants, "target_scale", rows=())
    step = max(1, _BLOCK // (baseline[0].size * len(saved.channels)))
    for chain, start in product(range(saved.n_chains), range(0, saved.length, step)):
        at: dict[str, Any] = {"chain": chain, "draw": slice(start, start + step)}
        mu = saved.read(saved.posterior, "mu", rows=("draw",), last="date", **at)
        terms = saved.read(saved.posterior, "channel_contribution", rows=("draw", "date"), **at)
        lift = np.einsum("dtgc->dgt", terms.reshape(len(mu), len(model.dates), *terms.shape[1:]))
        draws = chain * saved.length + start + np.arange(len(mu))
        baseline[draws] = part = np.exp(mu - lift) * unit
        totals[draws] = (part * np.expm1(lift)).sum(axis=(1, 2))
    require_totals(totals, saved)
    note = (
        "Under its log link PyMC-Marketing counts the median outcome, and so do these figures. The mean is "
        "higher by a factor of exp(sigma² / 2)."
    )
    source = replace(model.source, notes=(*model.source.notes, note))
    return replace(model, log_link_baseline=baseline, source=source)

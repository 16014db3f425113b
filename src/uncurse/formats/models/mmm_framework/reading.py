"""From mmm-framework's objects to sampled `Curves`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.histories.vocabulary import names_a_volume, names_money
from uncurse.formats.model_limits import LIMITS
from uncurse.formats.models.labelled import LiveGroup
from uncurse.formats.models.mmm_framework.checks import (
    not_a_posterior,
    require_channels_add_up,
    require_known_form,
)
from uncurse.formats.models.posterior import divergences_in
from uncurse.inference.convergence import describe_convergence
from uncurse.names import listed
from uncurse.response.curves import Curves
from uncurse.response.source import Source

_TOOL = "mmm-framework"
# `combine_geo_curves` names an arm by its geo's position, this mark, and its channel.
_GEO_MARK = " │ "
_MULTIPLES = np.array([0, 0.05, 0.125, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4])
_WINDOW = "These curves scale each channel's whole fitted history, so budgets are totals over that history."
_BARE = (
    "A ResponseCurves leaves out any channel_interactions, and does not say how it was fitted or whether its "
    "base_spend is money. Pass the fitted model to have these checked."
)


def read_response_curves(source: Any) -> Curves:
    """The curves in a `ResponseCurves`, or in a dict of them by geo."""
    by_geo = source if isinstance(source, Mapping) else {None: source}
    parts = list(by_geo.values())
    channels = [str(name) for part in parts for name in part.channel_names]
    geos = [str(geo) for geo, part in by_geo.items() if geo is not None for _ in part.channel_names]
    if not geos and all(_GEO_MARK in name for name in channels):
        geos, channels = map(list, zip(*(name.split(_GEO_MARK, 1) for name in channels), strict=True))
    if volumes := [name for name in dict.fromkeys(channels) if names_a_volume(name)]:
        raise UnsupportedModel(
            f"By their names, the curves of {listed(map(repr, volumes))} are in impressions or clicks, and a "
            "ResponseCurves has no prices. Pass the fitted model, which has them. If `base_spend` is money "
            "after all, change the names in `channel_names`."
        )
    peaks = [getattr(part, "obs_max_spend", None) for part in parts]
    observed = None
    if all(peak is not None and part.n_obs is not None for peak, part in zip(peaks, parts, strict=True)):
        observed = np.concatenate([np.multiply(part.obs_max_spend, part.n_obs) for part in parts])
    multiples = np.asarray(parts[0].multipliers)
    if not all(np.array_equal(part.multipliers, multiples) for part in parts):
        raise InputError("The geos' curves have different multipliers. Compute them in one call.")
    response = np.concatenate([p.contributions for p in parts], axis=1) if geos else parts[0].contributions
    # The library keeps multipliers in the order in which they were asked for.
    if (np.diff(multiples) < 0).any():
        multiples, response = np.sort(multiples), response[..., np.argsort(multiples)]
    current = np.concatenate([part.base_spend for part in parts])
    return _curves(current, multiples, response, channels, geos, observed, Source(_TOOL, notes=(_BARE,)))


def read_fitted_model(model: Any, *, by_geo: bool = False) -> Curves:
    """Curves that the model itself evaluates at multiples of its history."""
    if getattr(model, "_trace", None) is None:
        raise InputError("This mmm-framework model has not been fitted. Call its `fit` first.")
    require_known_form(model)
    if by_geo and not model.has_geo:
        raise InputError("This model has no geos, so it cannot be planned by geo. Plan it by channel.")
    tree, media = LiveGroup(model._trace), np.asarray(model.X_media_raw, dtype=float)
    n_chains, length = (tree.child("posterior").size(dim) for dim in ("chain", "draw"))
    # The library returns every draw of every row at once, and thins to under twice the draws asked for.
    room = LIMITS["numbers"] // media.size
    most = max(1, room // 2) if n_chains * length > room else None
    spend = np.stack([_spend(model, name, media[:, i]) for i, name in enumerate(model.channel_names)], axis=1)
    geos = list(map(str, model.geo_names)) if by_geo else []
    member = np.equal.outer(np.arange(len(geos)), model.geo_idx) if by_geo else np.ones((1, len(media)), bool)
    try:
        sampled = [member @ model.sample_channel_contributions(media * m, max_draws=most) for m in _MULTIPLES]
    except NotImplementedError as error:
        raise UnsupportedModel(
            "This mmm-framework model is multiplicative: its channels do not add up. Fit the additive form."
        ) from error
    response = np.stack(sampled, axis=-1).reshape(len(sampled[0]), -1, len(_MULTIPLES))
    current = (member @ spend).ravel()
    channels = list(map(str, model.channel_names)) * len(member)
    today = response[..., list(_MULTIPLES).index(1)]
    require_channels_add_up(model, media, (today - response[..., 0]).sum(axis=1))
    source = _source(model, today.reshape(n_chains, -1, len(channels)), channels, n_chains * length)
    observed = np.concatenate([spend[rows].max(axis=0) * rows.sum() for rows in member])
    geos = [geo for geo in geos for _ in model.channel_names]
    return _curves(current, _MULTIPLES, response, channels, geos, observed, source)


def _source(model: Any, today: FloatArray, channels: list[str], n_fitted: int) -> Source:
    """`today` is each arm's contribution, shape (chain, draw, arm), in the draws kept out of `n_fitted`."""
    outcome, n_kept = model.mff_config.kpi.name, today[..., 0].size
    thinned = f"To fit in memory, {n_kept:,} of the model's {n_fitted:,} draws are used."
    source = Source(_TOOL, outcome, names_money(outcome), len(today), notes=(thinned,) * (n_kept < n_fitted))
    if other := not_a_posterior(model, source):
        return other
    warnings, notes = describe_convergence(
        today,
        [f"the contribution of {name!r}" for name in channels],
        divergences=round(divergences_in(LiveGroup(model._trace)) * n_kept / n_fitted),
    )
    return replace(source, notes=notes + source.notes, warnings=warnings)


def _curves(
    current: FloatArray,
    multiples: FloatArray,
    response: FloatArray,
    channels: list[str],
    geos: list[str],
    observed: FloatArray | None,
    source: Source,
) -> Curves:
    return Curves.from_grid(
        # An arm that never ran has no curve. A flat one over a token spend keeps it listed, at zero.
        np.outer(np.where(current == 0, 1e-9, current), multiples),
        response,
        channels=channels,
        current=current,
        geos=geos or None,
        observed=observed,
        source=replace(source, notes=(_WINDOW, *source.notes)),
    )


def _spend(model: Any, channel: str, media: FloatArray) -> FloatArray:
    """Money in each row, for a channel that may have been fitted on impressions or clicks."""
    settings = model.mff_config.get_media_config(channel)
    unit = getattr(settings, "measurement_unit", "spend")
    if getattr(unit, "value", unit) == "spend":
        return media
    if settings.spend_column is not None and channel in (model.spend_raw or ()):
        return np.asarray(model.spend_raw[channel], dtype=float)
    if settings.cpm is not None:
        return media * settings.cpm / 1000
    if settings.cpc is not None:
        return media * settings.cpc
    raise UnsupportedModel(
        f"The channel {channel!r} is not measured in money and has no price. Give it a `spend_column`, "
        "`cpm` or `cpc`."
    )

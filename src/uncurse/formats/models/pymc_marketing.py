"""PyMC-Marketing's fitted MMM, from its `.nc` file or from the object's `idata`."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.model_limits import require_small_array, require_within_limits
from uncurse.formats.models.effect_priors import effect_prior
from uncurse.formats.models.labelled import Group, Labelled
from uncurse.formats.models.posterior import divergences_in, finished, names_money
from uncurse.formats.models.pymc_families import carryover_of, class_name, height_name, saturation_of
from uncurse.names import listed
from uncurse.response.effect_prior import EffectPrior
from uncurse.response.model import Channel, MediaModel
from uncurse.response.source import Source
from uncurse.response.window import Window, replay

_EFFECTS_WITHOUT_MEDIA = {"FourierEffect", "LinearTrendEffect", "EventAdditiveEffect", "ControlMuEffect"}
_MULTIPLIER = "media_temporal_latent_multiplier"
_TOTAL = "total_media_contribution_original_scale"
# Wide enough for a model that was sampled in single precision.
_TOLERANCE = 1e-4


def is_pymc_marketing(tree: Group) -> bool:
    return {"adstock", "saturation", "channel_columns"} <= set(tree.attributes)


def read_pymc_marketing(tree: Group) -> MediaModel:
    """The model in an inference tree, checked against the contributions that the tree itself holds."""
    saved = _Saved(tree)
    _refuse_unsupported(saved)
    dates, media, spend = saved.history()
    outcome = saved.attributes.get("target_column", "y")
    source = Source(f"PyMC-Marketing {saved.version}".strip(), outcome, names_money(outcome), saved.n_chains)
    model = MediaModel(
        _channels(saved, media, spend), dates, source, saved.geos, multiplier=_multiplier(saved)
    )
    model = _checked(finished(model, divergences=divergences_in(tree)), saved)
    return _with_baseline(model, saved) if saved.is_logged else model


class _Saved:
    """The tree's variables, with all extra dimensions flattened into one geo axis."""

    def __init__(self, tree: Group) -> None:
        if "posterior" not in tree:
            raise InputError("This PyMC-Marketing model has no posterior. Fit it, then save it.")
        if "constant_data" not in tree or "channel_scale" not in tree.child("constant_data"):
            raise UnsupportedModel(
                "This PyMC-Marketing model lacks constant_data/channel_scale, so its units are unknown. "
                "Early releases do not store it: fit with a current release, and save all groups."
            )
        self.tree, self.attributes = tree, tree.attributes
        self.posterior, self.constants = tree.child("posterior"), tree.child("constant_data")
        self.version = str(self.posterior.attributes.get("pymc_marketing_version", ""))
        self.is_logged = self.attributes.get("link") == "log"
        self.dims: tuple[str, ...] = tuple(self.setting("dims") or ())
        self.sizes = {dim: self.constants.size(dim) for dim in (*self.dims, "channel")}
        self.n_chains, self.length = self.posterior.size("chain"), self.posterior.size("draw")
        self.n_geos = math.prod(self.sizes[dim] for dim in self.dims)
        require_within_limits(
            "The model",
            channels=self.sizes["channel"],
            geos=self.n_geos,
            draws=self.n_chains * self.length,
            periods=self.constants.size("date"),
            lags=self.setting("adstock")["l_max"],
        )
        if not self.n_chains * self.length:
            raise InputError("This PyMC-Marketing model's posterior has no draws. Fit it, then save it.")
        self.labels = {dim: self.constants.labels(dim) for dim in self.sizes}
        self.channels = self.labels["channel"]
        places = product(*(self.labels[dim] for dim in self.dims))
        self.geos = tuple(map(" / ".join, places)) if self.dims else ()

    def setting(self, name: str) -> Any:
        return json.loads(self.attributes.get(name, "null"))

    def read(
        self, group: Group, name: str, *, rows: tuple[str, ...], last: str = "channel", **at: int
    ) -> FloatArray:
        """A variable shaped (row, geo, `last`); an axis along which it does not vary has length 1."""
        found = group.read(name, **at)
        values = found.values
        for axis, dim in enumerate(found.dims):
            if dim in self.labels and (own := group.labels(dim)) != self.labels[dim]:
                values = values.take([own.index(label) for label in self.labels[dim]], axis)
        return self._flattened(name, Labelled(values, found.dims), rows, last)

    def parameters(self, component: Mapping[str, Any]) -> dict[str, FloatArray]:
        """An adstock's or saturation's parameters, each (draw, geo, channel)."""
        found = {}
        for name, prior in component["priors"].items():
            variable = f"{component['prefix']}_{name}"
            if variable in self.posterior:
                found[name] = self.read(self.posterior, variable, rows=("chain", "draw"))
            elif isinstance(prior, dict) and "data" not in prior:
                raise InputError(f"The posterior lacks {variable}. Save the model with all its variables.")
            else:
                found[name] = self._flattened(variable, self._constant(variable, prior), (), "channel")
        return found

    def priors(self, component: Mapping[str, Any], name: str, draws: FloatArray) -> list[EffectPrior | None]:
        """Each channel's prior on a parameter, at its draws. None unless it is fixed and not shared."""
        unread: list[EffectPrior | None] = [None] * len(self.channels)
        prior = component["priors"][name]
        if not isinstance(prior, dict) or "dist" not in prior or prior.get("transform"):
            return unread
        given = prior.get("kwargs", {})
        if draws.shape[2] < len(unread) or any(
            isinstance(v, dict) and "data" not in v for v in given.values()
        ):
            return unread
        try:
            fixed = {k: self._flattened(k, self._constant(k, v), (), "channel") for k, v in given.items()}
        except (UnsupportedModel, TypeError, ValueError):  # the model can be planned on without its prior
            return unread
        return [effect_prior(prior["dist"], _of_channel(fixed, i), draws[..., i]) for i in range(len(unread))]

    def term_units(self) -> FloatArray:
        """What turns a channel's term into a contribution. Under a log link it stays a logarithm."""
        return np.ones((1, 1, 1)) if self.is_logged else self.read(self.constants, "target_scale", rows=())

    def history(self) -> tuple[DateArray, FloatArray, FloatArray]:
        """Dates, media and spend, the last two shaped (period, geo, channel)."""
        if "dims" not in self.attributes:
            # The class without dimensions overwrites its constant data whenever it forecasts.
            table = self.tree.child("fit_data")
            media = np.stack([table.read(name).values for name in self.channels], axis=1)[:, None]
            return table.dates(self.setting("date_column")), media, media
        media = self.read(self.constants, "channel_data", rows=("date",))
        if "channel_spend" in self.constants:
            return (
                self.constants.dates("date"),
                media,
                self.read(self.constants, "channel_spend", rows=("date",)),
            )
        if self.setting("cost_per_unit"):
            raise InputError(
                "The model has a cost per unit but no constant_data/channel_spend. Call "
                "`mmm.set_cost_per_unit(prices)`, then save it again."
            )
        return self.constants.dates("date"), media, media

    def _constant(self, name: str, value: Any) -> Labelled:
        """A fixed parameter. Where it is saved without the names of its axes, their lengths tell them."""
        if isinstance(value, dict):
            return Labelled(np.array(value["data"], dtype=float), tuple(value["dims"]))
        values = np.array(value, dtype=float)
        dims = tuple(self.sizes)
        if values.shape == tuple(self.sizes.values())[len(dims) - values.ndim :]:
            return Labelled(values, dims[len(dims) - values.ndim :])
        by_size = {size: dim for dim, size in self.sizes.items()}
        if len(by_size) < len(dims) or not set(values.shape) <= set(by_size):
            raise UnsupportedModel(
                f"{name} is fixed to an array of shape {values.shape}, whose axes the file does not name. "
                f"Give it the axes {dims}, in that order."
            )
        return Labelled(values, tuple(by_size[size] for size in values.shape))

    def _flattened(self, name: str, found: Labelled, rows: tuple[str, ...], last: str) -> FloatArray:
        axes = (*rows, *self.dims, last)
        if extra := [dim for dim in found.dims if dim not in axes]:
            raise UnsupportedModel(
                f"{name} varies by {listed(extra)}, which cannot be represented. Fit it with no dimensions "
                f"beyond {listed(axes[len(rows) :])}."
            )
        values = found.arranged(axes)
        n_rows = math.prod(values.shape[: len(rows)])
        if set(found.dims) & set(self.dims):
            shape = (*values.shape[: len(rows)], *(self.sizes[dim] for dim in self.dims), values.shape[-1])
            require_small_array(name, shape)
            values = np.broadcast_to(values, shape)
        return values.reshape(n_rows, -1, values.shape[-1])


def _refuse_unsupported(saved: _Saved) -> None:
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
        missing := [name for name in ("mu", "channel_contribution", _TOTAL) if name not in saved.posterior]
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


def _channels(saved: _Saved, media: FloatArray, spend: FloatArray) -> tuple[Channel, ...]:
    adstock, saturation = saved.setting("adstock"), saved.setting("saturation")
    decays, curves = saved.parameters(adstock), saved.parameters(saturation)
    scales = {"channel": saved.read(saved.constants, "channel_scale", rows=()), "target": saved.term_units()}
    height = height_name(saturation)
    priors = saved.priors(saturation, height, curves[height]) if height in curves else None
    channels = []
    for index, name in enumerate(saved.channels):
        units = _of_channel(scales, index)
        # The library takes media to be zero where its scale is.
        ran = units["channel"] != 0
        curve = saturation_of(saturation, _of_channel(curves, index))
        curve = replace(
            curve,
            height=curve.height * units["target"] * (1 if ran.all() else ran),
            scale=curve.scale * np.where(ran, units["channel"], 1),
        )
        carryover = carryover_of(adstock, _of_channel(decays, index), saved.version)
        saturate_first = saved.setting("adstock_first") is False
        channel = Channel(name, spend[..., index], media[..., index], curve, carryover, saturate_first)
        channels.append(replace(channel, prior=priors[index]) if priors else channel)
    return tuple(channels)


def _of_channel(arrays: Mapping[str, FloatArray], index: int) -> dict[str, FloatArray]:
    return {name: values[..., index if values.shape[2] > 1 else 0] for name, values in arrays.items()}


def _multiplier(saved: _Saved) -> FloatArray | None:
    if not saved.setting("time_varying_media"):
        return None
    if _MULTIPLIER not in saved.posterior:
        raise InputError(f"The posterior lacks {_MULTIPLIER}. Save the model with all its variables.")
    return saved.read(saved.posterior, _MULTIPLIER, rows=("chain", "draw"), last="date")


def _with_baseline(model: MediaModel, saved: _Saved) -> MediaModel:
    """Add the outcome that a log link's channels multiply, and check their total in every draw."""
    from uncurse.response.log_link import log_linked

    logarithm = saved.read(saved.posterior, "mu", rows=("chain", "draw"), last="date").copy()
    for chain, part in enumerate(np.split(logarithm, saved.n_chains)):
        terms = saved.read(saved.posterior, "channel_contribution", rows=("draw", "date"), chain=chain)
        part -= terms.sum(axis=2).reshape(saved.length, len(model.dates), -1).transpose(0, 2, 1)
    note = (
        "Under its log link PyMC-Marketing counts the median outcome, and so do these figures. The mean is "
        "higher by a factor of exp(sigma² / 2)."
    )
    model = replace(
        model,
        log_link_baseline=np.exp(logarithm) * saved.read(saved.constants, "target_scale", rows=()),
        source=replace(model.source, notes=(*model.source.notes, note)),
    )
    spend = np.array([channel.spend.sum() for channel in model.channels])
    ours = log_linked(model, Window(history=True), "channel").total(spend)[0]
    theirs = saved.posterior.read(_TOTAL).arranged(("chain", "draw")).ravel()
    if (
        wrong := ~(np.abs(ours - theirs) <= _TOLERANCE * (np.abs(theirs) + 0.01 * np.abs(ours).mean()))
    ).any():
        index = int(wrong.argmax())
        raise _mismatch("all media", ours[index], theirs[index], *divmod(index, saved.length))
    return model


def _checked(model: MediaModel, saved: _Saved) -> MediaModel:
    """Compare three draws with what the library itself worked out, by channel where that is stored."""
    by_channel = "channel_contribution" in saved.posterior
    if not by_channel and _TOTAL not in saved.posterior:
        note = "The model stores no contributions, so these curves could not be checked against its own."
        return replace(model, source=replace(model.source, notes=(*model.source.notes, note)))
    draws = np.unique(np.linspace(0, model.n_draws - 1, 3).astype(np.int64))
    responses, _ = replay(model).evaluate(np.array([c.spend.sum() for c in model.channels]), draws)
    units = saved.term_units()
    for draw, ours in zip(draws.tolist(), responses, strict=True):
        at = dict(zip(("chain", "draw"), divmod(draw, saved.length), strict=True))
        if by_channel:
            theirs = (saved.read(saved.posterior, "channel_contribution", rows=("date",), **at) * units).sum(
                (0, 1)
            )
        else:
            ours, theirs = ours.sum(keepdims=True), saved.posterior.read(_TOTAL, **at).values.reshape(1)
        wrong = ~(np.abs(ours - theirs) <= _TOLERANCE * (np.abs(theirs) + 0.01 * np.abs(ours).sum()))
        if wrong.any():
            index = int(wrong.argmax())
            subject = repr(saved.channels[index]) if by_channel else "all media"
            raise _mismatch(subject, ours[index], theirs[index], **at)
    return model


def _mismatch(subject: str, ours: float, theirs: float, chain: int, draw: int) -> UnsupportedModel:
    return UnsupportedModel(
        f"The model's parameters give {subject} a contribution of {ours:,.6g} in chain {chain}, draw {draw}, "
        f"but it stores {theirs:,.6g}. It has a custom part, or its data changed after the fit. Save it "
        "straight after fitting, or give its response curves as a curve table."
    )

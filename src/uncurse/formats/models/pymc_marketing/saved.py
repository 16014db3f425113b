"""A PyMC-Marketing inference tree, read as arrays by geo and channel."""

import json
import math
import re
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.model_limits import require_small_array, require_within_limits
from uncurse.formats.models.effect_priors import effect_prior
from uncurse.formats.models.labelled import ArrayGroup, LabelledArray
from uncurse.names import listed
from uncurse.response.effect_prior import EffectPrior


class SavedMMM:
    """The tree's variables, with all extra dimensions flattened into one geo axis."""

    def __init__(self, tree: ArrayGroup) -> None:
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
        self, group: ArrayGroup, name: str, *, rows: tuple[str, ...], last: str = "channel", **at: int | slice
    ) -> FloatArray:
        """A variable shaped (row, geo, `last`); an axis along which it does not vary has length 1."""
        found = group.read(name, **at)
        values = found.values
        for axis, dim in enumerate(found.dims):
            if dim in self.labels and (own := group.labels(dim)) != self.labels[dim]:
                values = values.take([own.index(label) for label in self.labels[dim]], axis)
        return self._flattened(name, LabelledArray(values, found.dims), rows, last)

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
            fixed = {
                k: self._flattened(k, self._of_prior(k, v, prior), (), "channel") for k, v in given.items()
            }
        except (UnsupportedModel, TypeError, ValueError):  # the model can be planned on without its prior
            return unread
        return [effect_prior(prior["dist"], of_channel(fixed, i), draws[..., i]) for i in range(len(unread))]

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

    def _of_prior(self, name: str, value: Any, prior: Mapping[str, Any]) -> LabelledArray:
        """A prior's parameter. From release 0.19, a bare array takes the prior's axes from last to first."""
        dims = prior.get("dims") or tuple(self.sizes)
        dims = ((dims,) if isinstance(dims, str) else tuple(dims))[::-1][: np.ndim(value)]
        is_early = re.match(r"0\.(\d|1[0-8])\.", self.version)
        return self._constant(name, value, dims[::-1] if is_early else dims)

    def _constant(self, name: str, value: Any, likely: tuple[str, ...] | None = None) -> LabelledArray:
        """A fixed parameter. Saved without the names of its axes, it has the `likely` ones if they fit.

        Those are by default the model's last. Otherwise their lengths tell them.
        """
        if isinstance(value, dict):
            return LabelledArray(np.array(value["data"], dtype=float), tuple(value["dims"]))
        values = np.array(value, dtype=float)
        dims = tuple(self.sizes)
        likely = dims[len(dims) - values.ndim :] if likely is None else likely
        if values.shape == tuple(map(self.sizes.get, likely)):
            return LabelledArray(values, likely)
        by_size = {size: dim for dim, size in self.sizes.items()}
        if len(by_size) < len(dims) or not set(values.shape) <= set(by_size):
            raise UnsupportedModel(
                f"{name} is fixed to an array of shape {values.shape}, whose axes the file does not name. "
                f"Give it the axes {dims}, in that order."
            )
        return LabelledArray(values, tuple(by_size[size] for size in values.shape))

    def _flattened(self, name: str, found: LabelledArray, rows: tuple[str, ...], last: str) -> FloatArray:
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


def of_channel(arrays: Mapping[str, FloatArray], index: int) -> dict[str, FloatArray]:
    """One channel's part of each array, or the part that all channels share."""
    return {name: values[..., index if values.shape[2] > 1 else 0].copy() for name, values in arrays.items()}

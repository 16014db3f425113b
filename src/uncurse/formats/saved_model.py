"""The netCDF file of `uncurse fit -o`. docs/fitting.md lists its groups.

Users' names are kept in one JSON attribute and in coordinates, never as names of variables.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History, LiftTest
from uncurse.errors import InputError
from uncurse.formats.atomic import replacing
from uncurse.formats.model_limits import require_small_array, require_within_limits
from uncurse.formats.netcdf import open_netcdf
from uncurse.model.fitted import Diagnostics, FittedModel
from uncurse.model.settings import FitSettings
from uncurse.model.trust import graded
from uncurse.response.carryover import Carryover
from uncurse.response.model import Channel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.source import Source, Trust

VERSION = 2
_SERIES = ("spend", "exposure", "organic", "controls")
_MULTIPLIER = "constant_data/multiplier"
_DRAWS = ("chain", "draw", "channel")

Variables = dict[str, tuple[tuple[str, ...], Any]]


def is_saved_model(file: Any) -> bool:
    """Whether an open `h5py.File` was written by `write_saved_model`."""
    return "uncurse_format" in file.attrs


def write_saved_model(model: FittedModel, path: Path) -> None:
    import h5py

    history = model.history
    described = {
        "source": asdict(model.source),
        "settings": asdict(model.settings),
        "diagnostics": asdict(model.diagnostics),
        "level": model.level,
        "n_lead_in": model.n_lead_in,
        "forms": [[c.name, c.carryover.family, c.saturation.family.name] for c in model.channels],
        "series": {name: list(getattr(history, name)) for name in _SERIES},
        "contributions": list(model.contributions),
        "lift_tests": [asdict(test) for test in history.lift_tests],
        "history": {
            name: getattr(history, name) for name in ("geos", "outcome_name", "is_money", "notes", "country")
        },
        "roles": dict(history.roles),
    }
    with replacing(path) as draft, h5py.File(draft, "w", track_order=True) as file:
        file.attrs["uncurse_format"] = VERSION
        file.attrs["uncurse"] = json.dumps(described)
        for name, variables in _groups(model).items():
            _write_group(file.create_group(name, track_order=True), variables)


def _groups(model: FittedModel) -> dict[str, Variables]:
    history, n_chains = model.history, model.source.n_chains

    def stacked(draws: list[FloatArray]) -> FloatArray:
        full = np.stack([np.broadcast_to(d, (model.n_draws, d.shape[1])) for d in draws], axis=1)
        return full.reshape(n_chains, -1, *full.shape[1:])

    def named(name: str, dimension: str, series: Mapping[str, FloatArray]) -> Variables:
        values = {
            dimension: ((dimension,), list(series)),
            name: ((dimension, "date", "geo"), [*series.values()]),
        }
        return values if series else {}

    curves, carried = [c.saturation for c in model.channels], [c.carryover.parameters for c in model.channels]
    geo: Variables = {"geo": (("geo",), list(history.geos or ["national"]))}
    channel: Variables = {"channel": (("channel",), list(model.channel_names))}
    panel: Variables = geo | {"date": (("date",), history.dates)}
    constant = panel | channel | {"model_date": (("model_date",), model.dates)}
    for name in _SERIES:
        constant |= named(name, f"{name}_name", getattr(history, name))
    for name in ("spend", "media"):
        constant[f"model_{name}"] = (
            ("channel", "model_date", "geo"),
            [getattr(c, name) for c in model.channels],
        )
    if history.population is not None:
        constant["population"] = (("geo",), history.population)
    posterior: Variables = {
        "chain": (("chain",), np.arange(n_chains)),
        "draw": (("draw",), np.arange(model.n_draws // n_chains)),
        **channel,
        **geo,
        "height": ((*_DRAWS, "geo"), stacked([curve.height for curve in curves])),
        "scale": ((*_DRAWS, "geo"), stacked([curve.scale for curve in curves])),
        "shape": (_DRAWS, stacked([curve.shape for curve in curves])[..., 0]),
        "retention": (_DRAWS, stacked([p[0] for p in carried])[..., 0]),
        "peak": (_DRAWS, stacked([p[1] if len(p) > 1 else np.zeros((1, 1)) for p in carried])[..., 0]),
    }
    if model.multiplier is not None:
        constant["multiplier"] = (("model_date",), model.multiplier[0, 0])
    fitted = named("contribution", "medium", model.contributions)
    return {
        "posterior": posterior,
        "observed_data": panel | {"outcome": (("date", "geo"), history.outcome)},
        "constant_data": constant,
        "fitted": panel | fitted | {"baseline": (("date", "geo"), model.baseline)},
    }


def _write_group(group: Any, variables: Variables) -> None:
    """A netCDF-4 group is HDF5 with its coordinates, which come first here, attached as dimension scales."""
    import h5py

    for name, (dimensions, values) in variables.items():
        array = np.asarray(values)
        if array.dtype.kind == "U":
            stored = group.create_dataset(name, data=list(values), dtype=h5py.string_dtype())
        elif array.dtype.kind == "M":
            stored = group.create_dataset(name, data=array.astype(np.int64))
            stored.attrs["units"] = "days since 1970-01-01"
        else:  # with a checksum, so that a damaged file is refused and not planned
            stored = group.create_dataset(name, data=array, fletcher32=True, chunks=array.shape)
        if dimensions == (name,):
            stored.make_scale(name)
        else:
            for axis, dimension in zip(stored.dims, dimensions, strict=True):
                axis.attach_scale(group[dimension])


def read_saved_model(path: Path) -> FittedModel:
    """The model as it was saved. Damage raises what h5py and json raise, which `uncurse.load` explains."""
    require_within_limits(str(path), bytes=Path(path).stat().st_size)
    with open_netcdf(Path(path)) as file:
        if (version := file.attrs["uncurse_format"]) not in range(1, VERSION + 1):
            raise InputError(
                f"{path} is in format {version}, and this uncurse reads formats up to {VERSION}. "
                "Upgrade uncurse, or fit the history again."
            )

        def read(name: str) -> Any:
            require_small_array(str(path), file[name].shape)
            return file[name][()]

        described = json.loads(file.attrs["uncurse"])
        if version == 1:  # its priors describe an earlier model, and a refit, as in an audit, takes today's
            del described["settings"]["priors"]
        history = _history(read, described, "constant_data/population" in file)
        model = FittedModel(
            _channels(read, described),
            read("constant_data/model_date").astype("datetime64[D]"),
            _source(described["source"], history),
            history.geos,
            described["n_lead_in"],
            multiplier=read(_MULTIPLIER)[None, None] if _MULTIPLIER in file else None,
            multiplier_recurs=True,
            history=history,
            settings=FitSettings.from_dict(described["settings"]),
            diagnostics=Diagnostics(**_with_tuples(described["diagnostics"])),
            baseline=read("fitted/baseline"),
            contributions=dict(zip(described["contributions"], read("fitted/contribution"), strict=True)),
            level=described["level"],
        )
    return model if model.source.trust else graded(model)


def _source(saved: dict[str, Any], history: History) -> Source:
    """The earliest files hold neither a grade nor which of their notes are adjustments."""
    trust = Trust(**_with_tuples(saved["trust"])) if saved.get("trust") else None
    return Source(**{"adjustments": history.notes, **_with_tuples(saved), "trust": trust})


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return {name: frozen(value) for name, value in fields.items()}


def _history(read: Any, described: dict[str, Any], has_population: bool) -> History:
    series: dict[str, Any] = {
        name: dict(zip(columns, read(f"constant_data/{name}") if columns else (), strict=True))
        for name, columns in described["series"].items()
    }
    return History(
        read("constant_data/date").astype("datetime64[D]"),
        read("observed_data/outcome"),
        **series,
        population=read("constant_data/population") if has_population else None,
        lift_tests=tuple(LiftTest(**_with_tuples(test)) for test in described["lift_tests"]),
        roles=_with_tuples(described["roles"]),
        **_with_tuples(described["history"]),
    )


def _channels(read: Any, described: dict[str, Any]) -> tuple[Channel, ...]:
    def by_channel(name: str) -> FloatArray:
        draws = read(f"posterior/{name}")
        draws = draws.reshape(draws.shape[0] * draws.shape[1], draws.shape[2], -1)
        return np.ascontiguousarray(draws.transpose(1, 0, 2))

    height, scale, shape, retention, peak = map(by_channel, ("height", "scale", "shape", "retention", "peak"))
    spend, media = read("constant_data/model_spend"), read("constant_data/model_media")
    channels = []
    for i, (name, carryover, family) in enumerate(described["forms"]):
        has_shape = (shape[i] != 1).any()  # a family without one is saved with ones
        curve = Saturation(Family[family], height[i], scale[i], shape[i] if has_shape else np.ones((1, 1)))
        parameters = (retention[i],) if carryover == "geometric" else (retention[i], peak[i])
        channels.append(
            Channel(
                name, spend[i], media[i], curve, Carryover(carryover, parameters, described["n_lead_in"] + 1)
            )
        )
    return tuple(channels)

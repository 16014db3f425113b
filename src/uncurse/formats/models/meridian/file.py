"""The protobuf file, binary or text, that Meridian's `save_meridian` writes."""

from collections.abc import Sequence
from datetime import date
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError
from scipy.io import netcdf_file

from uncurse.arrays import FloatArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.model_limits import require_within_limits
from uncurse.formats.models.meridian.fit import (
    CHANGEPOINTS,
    NOT_FITTED,
    VARIABLES,
    MeridianFit,
    Paid,
    media_model,
    require_known_terms,
)
from uncurse.formats.models.meridian.priors import SIZES, Sizes, distributions_of_message
from uncurse.formats.models.meridian.schema import new_message, pool
from uncurse.response.model import MediaModel

_CALIBRATIONS = {
    "media": ("roi_calibration_period", "roi_calibration_config"),
    "rf": ("rf_roi_calibration_period", "rf_roi_calibration_config"),
}


def read_meridian(path: Path, *, text: bool = False) -> MediaModel:
    """The model in a `.binpb` file or, with `text`, a `.txtpb` file."""
    require_within_limits(path.name, **{"bytes of text" if text else "bytes": path.stat().st_size})
    kernel, model = new_message("MmmKernel"), new_message("MeridianModel")
    # A bad escape in a text file surfaces as a DeprecationWarning where warnings are errors.
    try:
        if text:
            text_format.Parse(path.read_bytes(), kernel, allow_unknown_field=True, descriptor_pool=pool())
        else:
            kernel.ParseFromString(path.read_bytes())
        if not kernel.model.type_url.endswith("MeridianModel"):
            raise ValueError("it holds no Meridian model")
        model.ParseFromString(kernel.model.value)
    except (DecodeError, DeprecationWarning, text_format.ParseError) as error:
        raise ValueError("it is not a whole protobuf message") from error
    if not model.inference_data.HasField("posterior"):
        raise InputError(NOT_FITTED)
    if model.hyperparameters.changepoints:
        raise UnsupportedModel(CHANGEPOINTS)
    return media_model(_fit(kernel.marketing_data, model))


def _fit(data: Any, model: Any) -> MeridianFit:
    axes = {axis.name: axis.dates for axis in data.metadata.time_dimensions}
    names = {axis.name: tuple(axis.channels) for axis in data.metadata.channel_dimensions}
    grid = _Grid(data.marketing_data_points, [date(d.year, d.month, d.day) for d in axes["media_time"]])
    n_lead_in = len(grid.dates) - len(axes["time"])
    if not 0 <= n_lead_in < len(grid.dates):
        raise ValueError("its two time axes disagree")
    is_revenue = data.metadata.kpi_type == "revenue"
    kpi, price = _outcomes(grid, n_lead_in, "revenue" if is_revenue else "non_revenue")
    with netcdf_file(BytesIO(model.inference_data.posterior)) as posterior:
        require_known_terms({name: variable.dimensions for name, variable in posterior.variables.items()})
        paid = tuple(
            _paid(grid, kind, names[axis], posterior, n_lead_in, model)
            for kind, axis in (("media", "media"), ("rf", "reach"))
            if axis in names
        )
    settings = model.hyperparameters
    places = [point.geo_info for point in grid.points[: len(grid.geos)]]
    return MeridianFit(
        version=model.model_version,
        dates=np.array(grid.dates, dtype="datetime64[D]"),
        geos=grid.geos,
        population=np.array([place.population_value or place.population for place in places], dtype=float),
        kpi=kpi,
        kpi_is_revenue=is_revenue,
        revenue_per_kpi=price,
        paid=paid,
        # Only `max_lag=None`, which carries over without end, leaves the field out.
        max_lag=settings.max_lag if settings.HasField("max_lag") else len(grid.dates),
        hill_before_adstock=settings.hill_before_adstock,
        decay=settings.global_adstock_decay or _mapping(settings.adstock_decay_by_channel.channel_decays),
        saturation=settings.global_saturation or _mapping(settings.saturation_by_channel.channel_saturations),
        divergences=_divergences(model.inference_data),
    )


class _Grid:
    """The data points, period after period, and apart from them those that hold a whole channel's spend."""

    def __init__(self, points: Sequence[Any], dates: list[date]) -> None:
        self.dates = dates
        self.totals = []
        placed = {}
        for point in points:
            if point.HasField("geo_info"):
                start = point.date_interval.start_date
                placed[date(start.year, start.month, start.day), point.geo_info.geo_id] = point
            else:
                self.totals.append(point)
        self.geos = tuple(dict.fromkeys(geo for _, geo in placed))
        require_within_limits("The model", geos=len(self.geos), periods=len(dates))
        if not placed or len(placed) != len(dates) * len(self.geos):
            raise ValueError("its history lacks some geos or dates")
        self.points = [placed[day, geo] for day in dates for geo in self.geos]


def _outcomes(grid: _Grid, n_lead_in: int, kind: str) -> tuple[FloatArray, FloatArray | None]:
    """The KPI and, if any is given, the revenue per unit of it, each (period, geo)."""
    values, priced = [], False
    for point in grid.points[n_lead_in * len(grid.geos) :]:
        if not (kpi := point.kpi).HasField(kind):
            raise ValueError("some periods have no KPI")
        outcome = getattr(kpi, kind)
        values += [outcome.value, outcome.revenue_per_kpi]
        priced = priced or outcome.HasField("revenue_per_kpi")
    amount, price = np.reshape(values, (-1, 2)).T.reshape(2, -1, len(grid.geos))
    return amount, price if priced else None


def _paid(grid: _Grid, kind: str, names: tuple[str, ...], posterior: Any, n_lead_in: int, model: Any) -> Paid:
    require_within_limits("The model", channels=len(names))
    # Organic channels share these fields with the paid ones, so values are looked up by name.
    rows = (_bought(point, kind) for point in grid.points)
    table = np.fromiter(chain.from_iterable(row[name] for row in rows for name in names), float)
    media, frequency, spend = np.moveaxis(table.reshape(len(grid.dates), len(grid.geos), len(names), 3), 3, 0)
    totals = {name: values[2] for point in grid.totals for name, values in _bought(point, kind).items()}
    spend = np.array([totals[name] for name in names]) if totals else spend[n_lead_in:]
    draws = {key: _draws(posterior, name, len(grid.geos), names) for key, name in VARIABLES[kind].items()}
    sizes = (
        Sizes(
            name,
            _draws(posterior, name, 1, names),
            distributions_of_message(getattr(model.prior_tfp_distributions, name)),
        )
        for name in SIZES[kind]
        if name in posterior.variables
    )
    is_calibrated = any(map(model.hyperparameters.HasField, _CALIBRATIONS[kind]))
    return Paid(
        names, media, frequency if kind == "rf" else None, spend, draws, next(sizes, None), is_calibrated
    )


def _bought(point: Any, kind: str) -> dict[str, tuple[float, float, float]]:
    """Media, frequency and spend, by channel."""
    if kind == "rf":
        return {
            v.channel_name: (v.reach, v.average_frequency, v.spend) for v in point.reach_frequency_variables
        }
    return {v.channel_name: (v.scalar_metric.value, 1.0, v.media_spend) for v in point.media_variables}


def _draws(posterior: Any, name: str, n_geos: int, channels: tuple[str, ...]) -> FloatArray:
    variable = posterior.variables[name]
    by_geo = name.startswith("beta")
    if (
        variable.dimensions[:-1] != ("chain", "draw", "geo")[: 2 + by_geo]
        or variable.shape[2:] != (n_geos, len(channels))[not by_geo :]
    ):
        raise ValueError(f"{name} does not match the geos and channels of its history")
    return variable.data.astype(float)


def _divergences(inference: Any) -> int:
    if stats := _mapping(inference.auxiliary_data).get("sample_stats"):
        with netcdf_file(BytesIO(stats)) as stored:
            if "diverging" in stored.variables:
                return int(np.count_nonzero(stored.variables["diverging"].data))
    return 0


def _mapping(entries: Sequence[Any]) -> dict[str, Any]:
    return {entry.key: entry.value for entry in entries}

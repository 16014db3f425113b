"""A `meridian.model.model.Meridian` object in memory."""

import sys
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.models.labelled import ArrayGroup, LiveGroup
from uncurse.formats.models.meridian.fit import (
    CHANGEPOINTS,
    NOT_FITTED,
    VARIABLES,
    MeridianFit,
    Paid,
    media_model,
    require_known_terms,
)
from uncurse.formats.models.meridian.priors import SIZES, Sizes, distributions_of_object
from uncurse.formats.models.posterior import divergences_in
from uncurse.response.model import MediaModel

_CALIBRATIONS = {
    "media": ("roi_calibration_period", "roi_calibration"),
    "rf": ("rf_roi_calibration_period", "rf_roi_calibration"),
}


def read_live_meridian(model: Any) -> MediaModel:
    data, spec, tree = model.input_data, model.model_spec, LiveGroup(model.inference_data)
    if "posterior" not in tree:
        raise InputError(NOT_FITTED)
    if getattr(spec, "changepoints", None):
        raise UnsupportedModel(CHANGEPOINTS)
    require_known_terms(
        {name: array.dims for name, array in model.inference_data["posterior"].data_vars.items()}
    )
    posterior = tree.child("posterior")
    paid = tuple(
        Paid(
            tuple(map(str, media[f"{kind}_channel"].values)),
            _by_period(media),
            None if frequency is None else _by_period(frequency),
            _by_period(spend),
            {key: posterior.read(name).values for key, name in VARIABLES[kind].items()},
            _sizes(kind, posterior, getattr(spec, "prior", None)),
            any(getattr(spec, name, None) is not None for name in _CALIBRATIONS[kind]),
        )
        for kind, media, frequency, spend in (
            ("media", data.media, None, data.media_spend),
            ("rf", data.reach, data.frequency, data.rf_spend),
        )
        if media is not None
    )
    fit = MeridianFit(
        version=getattr(sys.modules.get("meridian"), "__version__", ""),
        dates=np.array(data.media_time.values, dtype="datetime64[D]"),
        geos=tuple(map(str, data.geo.values)),
        population=_by_period(data.population),
        kpi=_by_period(data.kpi),
        kpi_is_revenue=data.kpi_type == "revenue",
        revenue_per_kpi=None if data.revenue_per_kpi is None else _by_period(data.revenue_per_kpi),
        paid=paid,
        max_lag=len(data.media_time) if spec.max_lag is None else spec.max_lag,
        hill_before_adstock=spec.hill_before_adstock,
        decay=getattr(spec, "adstock_decay_spec", ""),
        saturation=getattr(spec, "saturation_spec", ""),
        divergences=divergences_in(tree),
    )
    return media_model(fit)


def _sizes(kind: str, posterior: ArrayGroup, priors: Any) -> Sizes | None:
    for name in SIZES[kind]:
        if name in posterior:
            return Sizes(
                name, posterior.read(name).values, distributions_of_object(getattr(priors, name, None))
            )
    return None


def _by_period(array: Any) -> FloatArray:
    """Meridian puts geos before periods."""
    values = np.array(array.values, dtype=float)
    return values.swapaxes(0, 1) if values.ndim > 1 else values

"""Seeded inputs of any size for each reader, written as the tools write them but without the tools."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from benchmarks.synthetic import hill_draws, media_model
from uncurse.formats.models.meridian.schema import PACKAGE, new_message
from uncurse.response.saturation import Family
from uncurse.response.window import replay

N_LAGS = 9
TOTAL = "total_media_contribution_original_scale"


def _stacked(model, part):
    """One part of every channel, with channels last."""
    return np.stack([part(channel) for channel in model.channels], axis=-1)


def _chains(dims, values):
    """A variable whose draws are split into four chains where they can be."""
    n_chains = 1 if len(values) % 4 else 4
    return ("chain", "draw", *dims), values.reshape(n_chains, -1, *values.shape[1:])


def _contributions(model):
    """Each channel's contribution over the history, shape (draw, channel)."""
    return replay(model).evaluate(_stacked(model, lambda c: c.spend.sum()))[0]


def _log_linked(model, baseline):
    """What a log link stores, given each geo's outcome without media, in units of that outcome."""

    def term(channel):
        weights = channel.carryover.weights(np.arange(model.n_draws))[:, 0]
        lagged = [np.pad(channel.media, ((lag, 0), (0, 0)))[: len(model.dates)] for lag in range(N_LAGS)]
        stock, curve = np.tensordot(weights, lagged, (0, 0)), channel.saturation
        return (curve.height / baseline)[:, None] * np.tanh(stock / curve.scale[:, None])

    terms = _stacked(model, term)
    return {
        "channel_contribution": _chains(["date", "geo", "channel"], terms),
        "mu": _chains(["date", "geo"], terms.sum(axis=3)),
        TOTAL: _chains([], np.expm1(terms.sum(axis=3)).sum(axis=1) @ baseline),
    }


def pymc_marketing(folder, *, draws, channels, geos, periods, seed, log_link=False) -> Path:
    """The default MMM: geometric adstock, then logistic saturation, with parameters by geo."""
    model = media_model(draws, channels, n_geos=geos, n_periods=periods, n_lags=N_LAGS, seed=seed)
    logistic = [replace(c, saturation=replace(c.saturation, family=Family.TANH)) for c in model.channels]
    model = replace(model, channels=tuple(logistic))
    spend = _stacked(model, lambda c: c.spend)
    peak, target = spend.max(axis=0), 10 * spend.sum(axis=2).mean(axis=0)
    by_geo = ("geo", "channel")
    labels = {"geo": list(model.geos or ["all"]), "channel": list(model.channel_names), "date": model.dates}
    posterior = {
        "adstock_alpha": _chains(["channel"], _stacked(model, lambda c: c.carryover.parameters[0][:, 0])),
        "saturation_lam": _chains(by_geo, 2 * peak / _stacked(model, lambda c: c.saturation.scale)),
        "saturation_beta": _chains(by_geo, _stacked(model, lambda c: c.saturation.height / target)),
    }
    if log_link:
        posterior |= _log_linked(model, target)
    else:
        posterior[TOTAL] = _chains([], _contributions(model).sum(axis=1))
    n_chains, length = posterior["adstock_alpha"][1].shape[:2]
    constants = {"channel_data": (("date", *by_geo), spend), "channel_scale": (by_geo, peak)}
    groups = {
        "posterior": xr.Dataset(posterior, labels | {"chain": range(n_chains), "draw": range(length)}),
        "constant_data": xr.Dataset(constants | {"target_scale": ("geo", target)}, labels),
    }
    tree = xr.DataTree.from_dict(
        {k: v if geos > 1 else v.squeeze("geo", drop=True) for k, v in groups.items()}
    )
    settings = {
        "dims": ["geo"] * (geos > 1),
        "channel_columns": labels["channel"],
        "adstock": {
            "class": "GeometricAdstock",
            "prefix": "adstock",
            "priors": {"alpha": {"dist": "Beta", "kwargs": {"alpha": 1, "beta": 3}}},
            "l_max": N_LAGS,
            "normalize": True,
            "mode": "After",
        },
        "saturation": {
            "class": "LogisticSaturation",
            "prefix": "saturation",
            "priors": {
                "lam": {"dist": "Gamma", "kwargs": {"alpha": 3, "beta": 1}},
                "beta": {"dist": "HalfNormal", "kwargs": {"sigma": 2}},
            },
        },
    }
    tree.attrs = {name: json.dumps(value) for name, value in settings.items()}
    tree.attrs |= {"target_column": "revenue", "link": "log" if log_link else "identity"}
    tree.to_netcdf(path := Path(folder, "pymc_marketing.nc"), engine="h5netcdf")
    return path


def meridian(folder, *, draws, channels, geos, periods, seed, s_shaped=False) -> Path:
    """A revenue model with the default ROI prior. It holds only the fields that are read."""
    model = media_model(
        draws, channels, n_geos=geos, n_periods=periods, s_shaped=s_shaped, n_lags=N_LAGS, seed=seed
    )
    spend, names = _stacked(model, lambda c: c.spend), model.channel_names
    scale = _stacked(model, lambda c: c.saturation.scale)
    population = np.ceil(1e8 * scale[0, :, 0] / scale[0, :, 0].sum())
    kpi = population * np.random.default_rng(seed).lognormal(0, 0.1, (periods, geos))
    median = [
        np.median(c.media[c.media > 0] / (population + 0 * c.media)[c.media > 0]) for c in model.channels
    ]
    unit = (kpi / population).std() * population[:, None]
    posterior = {
        "alpha_m": _chains(["media_channel"], _stacked(model, lambda c: c.carryover.parameters[0][:, 0])),
        "ec_m": _chains(["media_channel"], scale[:, 0] / population[0] / median),
        "slope_m": _chains(
            ["media_channel"], _stacked(model, lambda c: np.resize(c.saturation.shape, draws))
        ),
        "beta_gm": _chains(["geo", "media_channel"], _stacked(model, lambda c: c.saturation.height) / unit),
        "roi_m": _chains(["media_channel"], _contributions(model) / spend.sum(axis=(0, 1))),
    }
    saved, kernel = new_message("MeridianModel"), new_message("MmmKernel")
    saved.inference_data.posterior = bytes(xr.Dataset(posterior).to_netcdf(engine="scipy"))
    saved.hyperparameters.max_lag = N_LAGS - 1
    prior = saved.prior_tfp_distributions.roi_m
    prior.distribution_type = "LogNormal"
    prior.parameters.add(key="loc", value={"scalar_value": 0.2})
    prior.parameters.add(key="scale", value={"scalar_value": 0.9})
    data = kernel.marketing_data
    days = [{"year": day.year, "month": day.month, "day": day.day} for day in model.dates.tolist()]
    data.metadata.kpi_type = "revenue"
    data.metadata.channel_dimensions.add(name="media", channels=names)
    for axis in ("time", "media_time"):
        data.metadata.time_dimensions.add(name=axis, dates=days)
    for geo, period in np.ndindex(geos, periods):
        data.marketing_data_points.add(
            geo_info={"geo_id": f"g{geo}", "population": int(population[geo])},
            date_interval={"start_date": days[period]},
            kpi={"revenue": {"value": kpi[period, geo]}},
            media_variables=[
                {"channel_name": name, "scalar_metric": {"value": money}, "media_spend": money}
                for name, money in zip(names, spend[period, geo].tolist(), strict=True)
            ],
        )
    kernel.model.type_url = f"type.googleapis.com/{PACKAGE}.MeridianModel"
    kernel.model.value = saved.SerializeToString()
    (path := Path(folder, "meridian.binpb")).write_bytes(kernel.SerializeToString())
    return path


def robyn(folder, *, draws, channels, periods, seed) -> Path:
    """An output folder with `draws` Pareto models, geometric adstock and no JSON."""
    model, rng = media_model(draws, channels, n_periods=periods, seed=seed), np.random.default_rng(seed)
    spend, names = _stacked(model, lambda c: c.spend[:, 0]), list(model.channel_names)
    coef = _stacked(model, lambda c: c.saturation.height[:, 0])
    fitted = {
        "thetas": _stacked(model, lambda c: c.carryover.parameters[0][:, 0]),
        "alphas": rng.uniform(0.5, 3, coef.shape),
        "gammas": rng.uniform(0.3, 1, coef.shape),
    }
    stock = np.zeros((periods, *coef.shape))
    for period in range(periods):
        stock[period] = spend[period] + fitted["thetas"] * stock[period - 1] * (period > 0)
    odds = (stock / (fitted["gammas"] * stock.max(axis=0))) ** fitted["alphas"]
    ids = [f"1_{at}_1" for at in range(draws)]
    tables = {
        "raw_data": {"DATE": model.dates} | dict(zip(names, spend.T, strict=True)),
        "pareto_hyperparameters": {"solID": ids}
        | {f"{name}_{key}": fitted[key][:, at] for at, name in enumerate(names) for key in fitted},
        "pareto_aggregated": {
            "solID": np.repeat(ids, channels),
            "rn": names * draws,
            "coef": coef.ravel(),
            "xDecompAgg": (coef * (odds / (1 + odds)).sum(axis=0)).ravel(),
            "total_spend": np.tile(spend.sum(axis=0), draws),
        },
    }
    (path := Path(folder, "robyn")).mkdir(exist_ok=True)
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(path / f"{name}.csv", index=False)
    return path


def curve_table(folder, *, draws, channels, points, seed, suffix=".csv") -> Path:
    """Hill curves from nothing to 2.5 times today's spend, as ".csv", ".xlsx" or ".parquet"."""
    curves = hill_draws(draws, channels, seed=seed)
    spend, response = curves.grid(np.linspace(0, 2.5, points))
    draw, channel, point = np.indices(response.shape).reshape(3, -1)
    table = pd.DataFrame(
        {
            "draw": draw,
            "channel": np.array(curves.names)[channel],
            "spend": spend[channel, point],
            "revenue": response.ravel(),
            "current_spend": curves.current[channel],
        }
    )
    write = {".csv": table.to_csv, ".xlsx": table.to_excel, ".parquet": table.to_parquet}[suffix]
    write(path := Path(folder, f"curves{suffix}"), index=False)
    return path

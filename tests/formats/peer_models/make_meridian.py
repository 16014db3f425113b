"""Write the Meridian fixtures. Run it under the release whose files are wanted:

    python make_meridian.py            # 2.1.0 and 1.8.0 made the archives beside this script

Each model is built on simulated data and takes prior draws as its posterior. Beside `NAME.binpb`,
`NAME.json` holds the library's own results for that file: incremental outcome, (draw, geo, channel),
with all media multiplied, and marginal ROI, (draw, channel).
"""

import json
import shutil
import tempfile
import warnings
from pathlib import Path

import arviz as az
import meridian
import numpy as np
import xarray as xr
from meridian.analysis.analyzer import Analyzer
from meridian.data.input_data import InputData
from meridian.model.model import Meridian
from meridian.model.spec import ModelSpec
from meridian.schema.serde import meridian_serde

VERSION = meridian.__version__
MULTIPLES = (0.5, 1.0, 1.5)


def simulated(*, geos, lead_in=0, kpi_type="revenue", priced=False, paid=("media", "rf"), lump=False):
    rng = np.random.default_rng(1)
    dates = (np.datetime64("2023-01-02") + 7 * np.arange(16 + lead_in)).astype(str).tolist()
    labels = {
        "geo": geos,
        "media_time": dates,
        "time": dates[lead_in:],
        "media_channel": ["tv", "Search €", "audio"],
        "rf_channel": ["video"],
        "organic_media_channel": ["newsletter"],
    }
    arrays = {}

    def add(name, size, *dims, floor=0.0, gaps=0.0):
        shape = [len(labels[dim]) for dim in dims]
        values = (floor + size * rng.gamma(3, size=shape)) * (rng.random(shape) >= gaps)
        values = values.round() if size > 100 else values.round(3)
        arrays[name] = xr.DataArray(values, dims=dims, coords={dim: labels[dim] for dim in dims}, name=name)

    def add_spend(name, bought, price):
        spend = (price * bought.isel(media_time=slice(lead_in, None))).rename(media_time="time").rename(name)
        spend = spend * rng.uniform(0.8, 1.2, spend.shape)
        arrays[name] = spend.sum(["geo", "time"]) if lump else spend

    add("population", 1e5, "geo")
    add("kpi", 2e4, "geo", "time", floor=1e5)
    add("organic_media", 1e3, "geo", "media_time", "organic_media_channel")
    if priced:
        add("revenue_per_kpi", 0.5, "geo", "time", floor=3)
    if "media" in paid:
        add("media", 1e5, "geo", "media_time", "media_channel", gaps=0.25)
        add_spend("media_spend", arrays["media"], 0.01)
    if "rf" in paid:
        add("reach", 2e4, "geo", "media_time", "rf_channel", gaps=0.25)
        add("frequency", 0.5, "geo", "media_time", "rf_channel", floor=1)
        add_spend("rf_spend", arrays["reach"] * arrays["frequency"], 0.02)
    return InputData(kpi_type=kpi_type, **arrays)


def with_prior_as_posterior(data, spec):
    model = Meridian(input_data=data, model_spec=spec)
    model.sample_prior(8, seed=2)
    prior = model.inference_data.prior
    chains = [prior.isel(chain=0, draw=slice(i, i + 4)).assign_coords(draw=range(4)) for i in (0, 4)]
    posterior = xr.concat(chains, "chain").assign_coords(chain=[0, 1])
    diverging = xr.Dataset({"diverging": (("chain", "draw"), np.arange(8).reshape(2, 4) == 5)})
    model.inference_data.extend(az.InferenceData(posterior=posterior, sample_stats=diverging))
    return model


def results(model):
    analyzer = Analyzer(model_context=model.model_context, inference_data=model.inference_data)
    use_kpi = model.input_data.revenue_per_kpi is None
    totals = {}
    for multiple in MULTIPLES:
        total = np.asarray(
            analyzer.incremental_outcome(
                scaling_factor1=multiple,
                aggregate_geos=False,
                use_kpi=use_kpi,
                include_non_paid_channels=False,
            )
        )
        totals[multiple] = total.reshape(8, *total.shape[2:]).tolist()
    return {
        "contribution": totals,
        "marginal_roi": np.asarray(analyzer.marginal_roi(use_kpi=use_kpi)).reshape(8, -1).tolist(),
        "channels": model.input_data.get_all_paid_channels().tolist(),
        "labels": [model.input_data.geo.values.tolist()] if len(model.input_data.geo) > 1 else [],
    }


def write(folder, name, data, *, suffixes=("binpb",), **options):
    model = with_prior_as_posterior(data, ModelSpec(**options))
    for suffix in suffixes:
        meridian_serde.save_meridian(model, str(folder / f"{name}.{suffix}"))
    saved = meridian_serde.load_meridian(str(folder / f"{name}.binpb"))
    (folder / f"{name}.json").write_text(json.dumps(results(saved)))
    return model


def write_all(folder):
    geos = ["south", "north", "Île"]
    write(folder, "national", simulated(geos=["national_geo"], paid=["media"]), suffixes=["binpb", "txtpb"])
    priced = simulated(geos=geos, lead_in=3, kpi_type="non_revenue", priced=True)
    decays = {"audio": "binomial", "video": "binomial"}
    model = write(
        folder, "geo_priced", priced, max_lag=5, adstock_decay_spec=decays, suffixes=["binpb", "txtpb"]
    )
    # The object's own arrays, from which the tests put together a stand-in for it.
    model.input_data.as_dataset().to_netcdf(folder / "live_input_data.cdf", engine="scipy")
    model.inference_data.posterior.to_netcdf(folder / "live_posterior.cdf", engine="scipy")
    unpriced = simulated(geos=geos, lead_in=2, kpi_type="non_revenue", lump=True)
    straight = {"tv": "none", "video": "none"}
    write(
        folder, "geo_unpriced_lump", unpriced, hill_before_adstock=True, saturation_spec=straight, max_lag=0
    )
    reach = simulated(geos=["whole country"], paid=["rf"])
    write(folder, "reach_only", reach, max_lag=40, adstock_decay_spec="binomial")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        write_all(Path(scratch))
        shutil.make_archive(Path(__file__).with_name(f"meridian-{VERSION}"), "xztar", scratch, owner="root")

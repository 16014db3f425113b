"""Write the PyMC-Marketing fixtures. Run it under the release whose files are wanted:

    python make_pymc_marketing.py            # 1.3.0 and 0.19.4 made the archives beside this script

Each model is built on simulated data and takes prior draws as its posterior. Beside `NAME.nc`,
`NAME.json` holds the library's own contributions, (draw, geo, channel), with all media multiplied.
"""

import json
import shutil
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
import pymc_marketing
import pytensor
import xarray as xr
from pymc_extras.prior import Prior
from pymc_marketing import mmm as parts
from pymc_marketing.mmm.additive_effect import FourierEffect
from pytensor.xtensor import as_xtensor

VERSION = pymc_marketing.__version__
OLD = VERSION.startswith("0.")
if OLD:
    from pymc_marketing.mmm.multidimensional import MMM
else:
    from pymc_marketing.mmm import MMM

CHANNELS = ["tv", "Search €", "audio"]
DATES = pd.date_range("2023-01-02", periods=20, freq="W-MON")
LABELS = {"geo": ["south", "north"], "brand": ["b", "a", "c"]}
MULTIPLES = (0.5, 1.0, 1.5)
TOTAL = "total_media_contribution_original_scale"
SAMPLE = {"chain": 2, "draw": 4}


def history(dims, outcome):
    rng = np.random.default_rng(1)
    rows = pd.MultiIndex.from_product([DATES, *(LABELS[dim] for dim in dims)], names=["date", *dims])
    table = rows.to_frame(index=False)
    for size, name in zip((9000, 700, 40), CHANNELS, strict=True):
        table[name] = (size * rng.gamma(2, size=len(table)) * (rng.random(len(table)) > 0.25)).round(2)
    return table, pd.Series(5e4 + table["tv"] + rng.normal(0, 2e3, len(table)), name=outcome)


def as_fitted(model, table, outcome):
    """Run the library's own `fit` with prior draws in place of the sampler's."""

    def prior_draws(*_, **__):
        drawn = pm.sample_prior_predictive(8, random_seed=2)
        prior = drawn["prior"] if OLD else drawn["prior"].to_dataset()
        chains = [prior.isel(chain=0, draw=slice(i, i + 4)).assign_coords(draw=range(4)) for i in (0, 4)]
        posterior = xr.concat(chains, "chain").assign_coords(chain=[0, 1])
        groups = {name: drawn[name] for name in ("constant_data", "observed_data")} | {"posterior": posterior}
        return type(drawn)(**groups) if OLD else xr.DataTree.from_dict(groups)

    pm.sample, original = prior_draws, pm.sample
    model.fit(table, outcome, progressbar=False)
    pm.sample = original


def contributions(model, dims):
    data, graph = model.idata["constant_data"], model.model
    posterior = model.idata["posterior"] if OLD else model.idata["posterior"].to_dataset()
    media = graph["channel_data"].get_value()
    totals = {}
    for multiple in MULTIPLES:
        pm.set_data({"channel_data": media * multiple}, model=graph)
        drawn = pm.compute_deterministics(
            posterior, var_names=["channel_contribution"], model=graph, progressbar=False
        )
        total = (drawn["channel_contribution"] * data["target_scale"]).sum("date")
        totals[multiple] = total.transpose(*SAMPLE, *dims, "channel").values.reshape(8, -1, 3).tolist()
    pm.set_data({"channel_data": media}, model=graph)
    return {"contribution": totals, "channels": total["channel"].values.tolist()} | {
        "labels": [total[dim].values.tolist() for dim in dims]
    }


def write(folder, name, adstock=None, saturation=None, *, dims=(), target="revenue", effect=None, **options):
    table, outcome = history(dims, target)
    adstock, saturation = adstock or parts.GeometricAdstock(l_max=4), saturation or parts.LogisticSaturation()
    shared = {
        "date_column": "date",
        "channel_columns": CHANNELS,
        "adstock": adstock,
        "saturation": saturation,
    }
    if options.pop("legacy", False):
        model = parts.MMM(**shared, **options)
    else:
        model = MMM(**shared, target_column=target, dims=dims, **options)
    if effect:
        model.mu_effects.append(effect)
    as_fitted(model, table, outcome)
    (folder / f"{name}.json").write_text(json.dumps(contributions(model, dims)))
    model.save(str(folder / f"{name}.nc"))
    return model, table


def write_families(folder):
    halflife = {} if OLD else {"parametrization": "halflife"}
    pairs = [
        ("Logistic", "Geometric", {}),
        ("InverseScaledLogistic", "Geometric", halflife | {"normalize": False}),
        ("Tanh", "Delayed", {}),
        ("TanhSaturationBaselined", "Delayed", halflife),
        ("MichaelisMenten", "Binomial", {}),
        ("Hill", "WeibullPDF", {}),
        ("HillSaturationSigmoid", "WeibullCDF", {}),
        ("Root", "No", {}),
        ("No", "WeibullPDF", {"normalize": False}),
        *([] if OLD else [("Log", "Binomial", {"normalize": False})]),
    ]
    for curve, decay, options in pairs:
        for first in (True,) if OLD else (True, False):
            priors = {"r": Prior("Beta", alpha=2, beta=2)} if "Baselined" in curve else None
            saturation = getattr(parts, curve if "Saturation" in curve else f"{curve}Saturation")(
                priors=priors
            )
            adstock = getattr(parts, f"{decay}Adstock")(l_max=5, **options)
            order = "adstock" if first else "saturation"
            write(folder, f"{curve}_{decay}_{order}_first".lower(), adstock, saturation, adstock_first=first)


def write_variants(folder):
    fixed = parts.HillSaturation(priors={"slope": 1.0}, prefix="curve")
    # Each release accepts a value per channel in one form only, and saves it differently.
    by_channel = xr.DataArray([0.2, 0.7, 0.0], dims="channel")
    if OLD:
        adstock = parts.GeometricAdstock(l_max=4, priors={"alpha": as_xtensor(by_channel)})
        write(folder, "fixed", adstock, fixed)
    else:
        write(folder, "fixed", None, fixed, model_config={"adstock_alpha": by_channel})
        with pytensor.config.change_flags(floatX="float32"):
            write(folder, "float32", None, parts.HillSaturation(), dims=("geo",))
    mixed = {
        "lam": Prior("Gamma", mu=2, sigma=1, dims="brand"),
        "beta": Prior("HalfNormal", dims=("channel", "geo")),
    }
    scaling = {"channel": {"method": "mean", "dims": ("brand",)}, "target": {"method": "max", "dims": ()}}
    saturation = parts.LogisticSaturation(priors=mixed)
    write(folder, "two_dims", None, saturation, dims=("geo", "brand"), scaling=scaling, target="signups")
    prices = history(("geo",), "")[0][["date", "geo"]].assign(tv=np.linspace(0.01, 0.03, 40), audio=2.5)
    write(folder, "cost_per_unit", dims=("geo",), cost_per_unit=prices)
    small_basis = {"media_tvp_config": pymc_marketing.hsgp_kwargs.HSGPKwargs(m=5)}
    write(folder, "time_varying", dims=("geo",), time_varying_media=True, model_config=small_basis)
    write(folder, "seasonal_effect", effect=FourierEffect(fourier=parts.MonthlyFourier(n_order=1)))
    write(folder, "refused_mode", parts.GeometricAdstock(l_max=4, mode="Overlap"))
    if OLD:
        write(folder, "legacy_time_varying", legacy=True, time_varying_media=True, model_config=small_basis)
        write(
            folder,
            "refused_lognormal",
            model_config={"likelihood": Prior("LogNormal", sigma=Prior("HalfNormal"))},
        )
        model, table = write(folder, "legacy_after_forecast", legacy=True, adstock_first=False)
        # This class overwrites its stored history with the data of a forecast.
        future = table.head(6).assign(date=table["date"] + pd.Timedelta(weeks=20), tv=1.0)
        model.sample_posterior_predictive(future, progressbar=False)
        model.save(str(folder / "legacy_after_forecast.nc"))


def write_log_links(folder):
    """Channels multiply, so the JSON holds the library's total with each geo and channel scaled apart."""
    tame = {"intercept": Prior("Normal", mu=-1, sigma=0.3)}
    small_basis = {"media_tvp_config": pymc_marketing.hsgp_kwargs.HSGPKwargs(m=5)}
    variants = {
        "log_link": {"saturation": parts.LogSaturation(), "yearly_seasonality": 1, "model_config": tame},
        "log_link_geo": {"dims": ("geo",), "adstock_first": False, "yearly_seasonality": 1},
        "log_link_time_varying": {"dims": ("geo",), "time_varying_media": True, "model_config": small_basis},
    }
    for name, options in variants.items():
        model, _ = write(folder, name, link="log", **options)
        graph, posterior = model.model, model.idata["posterior"].to_dataset()
        media, cases = graph["channel_data"].get_value(), []
        for shape in (media.shape[-1:], media.shape[1:]):
            multiples = np.random.default_rng(3).uniform(0, 2, shape)
            pm.set_data({"channel_data": media * multiples}, model=graph)
            drawn = pm.compute_deterministics(posterior, var_names=[TOTAL], model=graph, progressbar=False)
            cases.append({"multiples": multiples.tolist(), "total": drawn[TOTAL].values.ravel().tolist()})
        (folder / f"{name}.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    pytensor.config.traceback__limit = 0  # or a fixed tensor is saved with the paths of its call stack
    with tempfile.TemporaryDirectory() as scratch:
        write_variants(Path(scratch))
        write_families(Path(scratch))
        if not OLD:
            write_log_links(Path(scratch))
        shutil.make_archive(
            Path(__file__).with_name(f"pymc-marketing-{VERSION}"), "xztar", scratch, owner="root"
        )

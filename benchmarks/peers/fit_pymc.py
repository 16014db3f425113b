"""Fit a history with PyMC-Marketing's default priors under nutpie; then plan, or forecast the last rows."""

import json
import sys
import time

import arviz
import numpy as np
import pandas as pd
from pymc_marketing.mmm import MMM, GeometricAdstock, LogisticSaturation


def run(path, date, outcome, channels, controls, holdout=0, draws=1000, plan=False, dims=()):
    table = pd.read_csv(path, parse_dates=[date])
    given = pd.get_dummies(table[controls], drop_first=True, dtype=float)
    given = (given - given.mean()) / given.std()
    x = pd.concat([table[[date, *dims, *channels]].astype(dict.fromkeys(channels, float)), given], axis=1)
    y, n = table[outcome].astype(float), len(table) - holdout
    model = MMM(
        date_column=date,
        channel_columns=channels,
        control_columns=list(given),
        target_column=outcome,
        adstock=GeometricAdstock(l_max=8),
        saturation=LogisticSaturation(),
        yearly_seasonality=3,
        dims=tuple(dims),
    )
    start = time.process_time()
    sampler = {"nuts_sampler": "nutpie", "chains": 2 if holdout or dims else 4, "draws": draws, "tune": 400}
    model.fit(x[:n], y[:n], random_seed=1, progressbar=False, **sampler)
    seconds = time.process_time() - start
    posterior = model.idata["posterior"].to_dataset()
    ess = arviz.ess(posterior[["adstock_alpha", "saturation_lam", "saturation_beta"]])
    result = {"seconds": seconds, "ess": min(float(ess[name].min()) for name in ess.data_vars)}
    if dims:
        brought = posterior["channel_contribution"] * model.idata["constant_data"]["target_scale"]
        means = brought.sum(["date", *dims]).mean(["chain", "draw"])
        result["roas"] = {name: float(means.sel(channel=name)) / x[name].sum() for name in channels}
    if holdout:
        options = {"extend_idata": False, "include_last_observations": True, "progressbar": False}
        forecast = model.sample_posterior_predictive(x[n:], random_seed=1, **options)["y"]
        forecast = forecast.mean([d for d in forecast.dims if d != "date"]).values * y[:n].abs().max()
        result["error"] = float(np.abs(forecast - y[n:].to_numpy()).sum() / y[n:].abs().sum())
    if plan:
        weekly, last = x[channels][-52:].mean(), x[date].iloc[-1]
        optimizer = model.budget_optimizer(last + pd.Timedelta(weeks=1), last + pd.Timedelta(weeks=52))
        optimizer.allocate_budget(weekly.sum(), {name: (mean / 2, 2 * mean) for name, mean in weekly.items()})
    return result | {"script_seconds": time.process_time()}


if __name__ == "__main__":
    print(json.dumps([run(**case) for case in json.loads(sys.argv[1])["cases"]]))

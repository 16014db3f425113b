"""Robyn exports on simulated data. R is not run: the totals are Robyn's formulas, one period at a time."""

import json

import numpy as np
import pandas as pd
from scipy.stats import weibull_min

N_ROWS, FIRST, LAST = 40, 5, 35
IDS = ["1_10_2", "2_31_7", "3_5_1"]


def carried(media, adstock, values):
    if adstock == "geometric":
        stock = list(media)
        for t in range(1, N_ROWS):
            stock[t] += values["thetas"] * stock[t - 1]
        return np.array(stock)
    if values["shapes"] == 0:
        return media
    ages = np.arange(1, N_ROWS + 1)
    law = weibull_min(values["shapes"], scale=round(np.quantile(ages, values["scales"])))
    density = law.pdf(ages)
    kernel = {"weibull_pdf": (density - density.min()) / np.ptp(density)}.get(
        adstock, np.cumprod([1, *law.sf(ages[:-1])])
    )
    return np.array([sum(media[t - lag] * kernel[lag] for lag in range(t + 1)) for t in range(N_ROWS)])


def contribution(media, adstock, values, new, multiple=1.0):
    """By period of the modelling window, with the half-saturation point where the fit left it."""
    stock = carried(media, adstock, values)[FIRST:LAST]
    half = values["gammas"] * stock.max() + (0 if new else (1 - values["gammas"]) * stock.min())
    power = (multiple * stock) ** values["alphas"]
    return values["coef"] * power / (power + half ** values["alphas"])


def write_export(folder, adstock="geometric", *, new=False, refreshed_at=FIRST):
    """Write a folder as 3.11 does, or with `new` as 3.12 does. Returns the totals at a multiple of spend."""
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"DATE": pd.date_range("2023-01-02", periods=N_ROWS, freq="7D").astype(str)})
    data["orders"] = rng.uniform(1e4, 2e4, N_ROWS).round()
    data["tv_S"] = (rng.gamma(2, 900, N_ROWS) * (rng.random(N_ROWS) > 0.4)).round(2)
    data["search_S"] = rng.uniform(300, 500, N_ROWS).round(2)
    data["search_I"] = (data["search_S"] * rng.uniform(50, 90, N_ROWS)).round()
    spends = ["tv_S", "search_S"]
    fitted = ["tv_S", "search_I"] if new else spends
    ranges = {"coef": (1e3, 5e3), "alphas": (0.5, 3), "gammas": (0.3, 1)}
    ranges |= {"thetas": (0, 0.8)} if adstock == "geometric" else {"shapes": (0.3, 5), "scales": (0, 0.3)}
    models = [
        {name: {key: rng.uniform(*ends) for key, ends in ranges.items()} for name in fitted} for _ in IDS
    ]
    models[1]["tv_S"]["coef"] = 0
    models[2]["tv_S"]["thetas" if adstock == "geometric" else "shapes"] = 0

    def by_period(model, name, multiple=1.0):
        return contribution(data[name].to_numpy(), adstock, model[name], new, multiple)

    effects, settings = [], []
    for label, model in zip(IDS, models, strict=True):
        settings.append({f"{name}_{key}": model[name][key] for name in fitted for key in list(ranges)[1:]})
        effects.append([label, "(Intercept)", 9e3, 9e3 * (LAST - FIRST), None])
        for name, spend in zip(fitted, spends, strict=True):
            total = by_period(model, name).sum()
            effects.append([label, name, model[name]["coef"], total, data[spend][FIRST:LAST].sum()])
    tables = {
        "raw_data": data,
        "pareto_hyperparameters": pd.DataFrame(settings).assign(solID=IDS),
        "pareto_aggregated": pd.DataFrame(
            effects, columns=["solID", "rn", "coef", "xDecompAgg", "total_spend"]
        ),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", na_rep="NA")

    inputs = {
        "date_var": "DATE",
        "dep_var": "orders",
        "dep_var_type": "conversion",
        "adstock": adstock,
        "rollingWindowStartWhich": FIRST + 1,
        "rollingWindowEndWhich": LAST,
        "refreshAddedStart": data["DATE"][refreshed_at],
        "version": f"Robyn (stable) v3.{'12' if new else '11'}.1 [R-4.4.0]",
    }
    columns = {"paid_media_spends": spends} | ({"paid_media_selected": fitted} if new else {})
    added = {name: by_period(models[0], name)[refreshed_at - FIRST :].sum() for name in fitted}
    export = {
        "InputCollect": {key: [value] for key, value in inputs.items()} | columns,
        "ExportedModel": {
            "summary": [{"variable": n, "coef": models[0][n]["coef"], "decompAgg": added[n]} for n in fitted],
            "hyper_values": {key: [value] for key, value in settings[0].items()},
        },
        "Extras": {"raw_data": data[::-1].to_dict("records")},
    }
    (folder / f"RobynModel-{IDS[0]}.json").write_text(json.dumps(export))
    return lambda multiple: np.array(
        [[by_period(m, name, multiple).sum() for name in fitted] for m in models]
    )

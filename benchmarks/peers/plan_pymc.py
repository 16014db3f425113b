"""PyMC-Marketing: fit Robyn's example history once, or load that fit and allocate a flat weekly budget."""

import json
import sys

import pandas as pd
from pymc_marketing.mmm import MMM, GeometricAdstock, LogisticSaturation

from benchmarks.harness import cpu_seconds


def fit(history, path):
    table = pd.read_csv(history, parse_dates=["DATE"]).rename(columns={"DATE": "date"})
    channels = ["tv_S", "ooh_S", "print_S", "facebook_S", "search_S"]
    controls = ["competitor_sales_B", "newsletter", "event1", "event2"]
    table = table.join(pd.get_dummies(table["events"], dtype=float))
    table[controls] /= table[controls].max()
    model = MMM(
        date_column="date",
        channel_columns=channels,
        control_columns=controls,
        target_column="revenue",
        adstock=GeometricAdstock(l_max=8),
        saturation=LogisticSaturation(),
        yearly_seasonality=2,
    )
    sampling = {"chains": 4, "cores": 1, "draws": 1000, "nuts_sampler": "nutpie", "random_seed": 0}
    model.fit(table[["date", *channels, *controls]], table["revenue"], progressbar=False, **sampling)
    model.save(path)
    return {}


def plan(path, periods, repeats):
    """The timed solve reuses the compiled optimizer. With no repeats it solves once, untimed."""
    model = MMM.load(path)
    spend = model.idata["constant_data"]["channel_data"]
    weekly = spend.mean("date").to_series().to_dict()
    bounds = {name: (0.5 * mean, 2 * mean) for name, mean in weekly.items()}
    last = pd.Timestamp(spend["date"].values[-1])
    optimizer = model.budget_optimizer(last + pd.Timedelta(weeks=1), last + pd.Timedelta(weeks=periods))
    found = []

    def solve():
        found.append(optimizer.allocate_budget(sum(weekly.values()), bounds))

    seconds = cpu_seconds(solve, repeats) if repeats else solve()
    return {
        "seconds": seconds,
        "channels": list(weekly),
        "spend": (periods * found[-1].budgets.sel(channel=list(weekly))).values.tolist(),
        "value": -float(found[-1].scipy_result.fun),
    }


if __name__ == "__main__":
    arguments = json.loads(sys.argv[1])
    print(json.dumps((fit if "history" in arguments else plan)(**arguments)))

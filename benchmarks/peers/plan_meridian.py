"""Meridian: fit a national model once, or load it and run `optimize()` with its defaults."""

import json
import sys

from meridian.analysis.analyzer import Analyzer
from meridian.analysis.optimizer import BudgetOptimizer
from meridian.schema.serde import meridian_serde

from benchmarks.harness import cpu_seconds


def fit(history, path):
    import pandas as pd
    from meridian.data.data_frame_input_data_builder import DataFrameInputDataBuilder
    from meridian.model.model import Meridian
    from meridian.model.spec import ModelSpec

    table, names = pd.read_csv(history), [f"Channel{i}" for i in range(5)]
    data = (
        DataFrameInputDataBuilder(kpi_type="non_revenue")
        .with_kpi(table, "conversions")
        .with_revenue_per_kpi(table, "revenue_per_conversion")
        .with_controls(table, ["competitor_sales_control", "sentiment_score_control"])
        .with_media(table, [f"{c}_impression" for c in names], [f"{c}_spend" for c in names], names)
        .with_organic_media(table, ["Organic_channel0_impression"], ["Organic_channel0"])
        .with_non_media_treatments(table, ["Promo"])
        .build()
    )
    model = Meridian(input_data=data, model_spec=ModelSpec())
    model.sample_prior(100, seed=0)
    model.sample_posterior(n_chains=4, n_adapt=300, n_burnin=100, n_keep=500, seed=0)
    meridian_serde.save_meridian(model, path)
    return {}


def plan(path, repeats):
    """With no repeats it solves once, as a user's script would."""
    model = meridian_serde.load_meridian(path)
    analyzer = Analyzer(model_context=model.model_context, inference_data=model.inference_data)
    optimizer, found = BudgetOptimizer(analyzer=analyzer), []

    def solve():
        found.append(optimizer.optimize())

    seconds = cpu_seconds(solve, repeats) if repeats else solve()
    best, today = found[-1].optimized_data, found[-1].nonoptimized_data
    return {
        "seconds": seconds,
        "channels": best.channel.values.tolist(),
        "spend": best.spend.values.tolist(),
        "rounded_current": today.spend.values.tolist(),
        "value": float(best.attrs["total_incremental_outcome"]),
    }


if __name__ == "__main__":
    arguments = json.loads(sys.argv[1])
    print(json.dumps((fit if "history" in arguments else plan)(**arguments)))

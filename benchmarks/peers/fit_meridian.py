"""Fit a history with Meridian's default model."""

import json
import sys
import time

import arviz
import pandas as pd
from meridian.data.data_frame_input_data_builder import DataFrameInputDataBuilder
from meridian.model.model import Meridian
from meridian.model.spec import ModelSpec


def run(path, date, outcome, channels, controls, media=None, sampler=None):
    table = pd.read_csv(path).rename(columns={date: "time"})
    builder = DataFrameInputDataBuilder(kpi_type="revenue" if outcome == "revenue" else "non_revenue")
    builder = builder.with_kpi(table, kpi_col=outcome).with_controls(table, control_cols=controls)
    if "population" in table:
        builder = builder.with_population(table)
        builder = builder.with_revenue_per_kpi(table, revenue_per_kpi_col="revenue_per_conversion")
    builder = builder.with_media(
        table, media_cols=media or channels, media_spend_cols=channels, media_channels=channels
    )
    model = Meridian(input_data=builder.build(), model_spec=ModelSpec())
    start = time.process_time()
    model.sample_posterior(seed=1, **sampler)
    seconds = time.process_time() - start
    ess = arviz.ess(model.inference_data.posterior[["alpha_m", "ec_m", "roi_m"]])
    return {"seconds": seconds, "ess": min(float(ess[name].min()) for name in ess.data_vars)}


if __name__ == "__main__":
    print(json.dumps([run(**case) for case in json.loads(sys.argv[1])["cases"]]))

"""Fit arena histories with Meridian's default national model."""

import numpy as np
from meridian.data.data_frame_input_data_builder import DataFrameInputDataBuilder
from meridian.model.model import Meridian
from meridian.model.spec import ModelSpec
from meridian.schema.serde import meridian_serde

from benchmarks.peers.arena_history import fit_each


def fit(table, channels, controls, path):
    # The default national baseline is flat, so the season goes in as the waves that PyMC-Marketing gets.
    angle = 2 * np.pi * np.arange(len(table)) / 52.18
    waves = {f"{wave.__name__}{k}": wave(k * angle) for k in (1, 2, 3) for wave in (np.sin, np.cos)}
    table = table.assign(time=table["date"].dt.strftime("%Y-%m-%d"), **waves)
    builder = DataFrameInputDataBuilder(kpi_type="revenue").with_kpi(table, kpi_col="revenue")
    builder = builder.with_controls(table, control_cols=[*controls, *waves])
    builder = builder.with_media(
        table, media_cols=channels, media_spend_cols=channels, media_channels=channels
    )
    model = Meridian(input_data=builder.build(), model_spec=ModelSpec())
    model.sample_posterior(n_chains=2, n_adapt=300, n_burnin=50, n_keep=400, seed=1)
    meridian_serde.save_meridian(model, str(path))


if __name__ == "__main__":
    fit_each(fit, ".binpb")

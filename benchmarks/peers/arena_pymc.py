"""Fit arena histories with PyMC-Marketing's default priors, sampled by nutpie."""

import nutpie
from pymc.model.transform.optimization import freeze_dims_and_data
from pymc_marketing.mmm import MMM, GeometricAdstock, LogisticSaturation

from benchmarks.peers.arena_history import fit_each

COMPILED = {}


def compiled_once(model, compile_model=nutpie.compile_pymc_model, **options):
    """Compiling takes longer than sampling, and histories of one size differ only in the model's data."""
    size = model["channel_data"].get_value().shape
    if size not in COMPILED:
        COMPILED[size] = compile_model(model, **options)
    used = {variable.name for variable in COMPILED[size].shared_var_keys}
    return COMPILED[size].with_data(**{v.name: v.get_value() for v in model.data_vars if v.name in used})


def fit(table, channels, controls, path):
    model = MMM(
        date_column="date",
        channel_columns=channels,
        control_columns=controls,
        target_column="revenue",
        adstock=GeometricAdstock(l_max=8),
        saturation=LogisticSaturation(),
        yearly_seasonality=3,
    )
    sampler = {"nuts_sampler": "nutpie", "chains": 2, "cores": 1, "tune": 400, "draws": 500}
    model.fit(table.drop(columns="revenue"), table["revenue"], random_seed=1, progressbar=False, **sampler)
    # A compiled model keeps the channel names of the first history that it saw.
    posterior = model.idata["posterior"].to_dataset().assign_coords(channel=channels)
    model.idata["posterior"] = posterior.drop_vars(
        [name for name in posterior if "date" in posterior[name].dims]
    )
    model.save(str(path))


if __name__ == "__main__":
    # The library bakes each history into the graph. Left as data, it gives the same posterior.
    MMM._get_sampling_model = lambda self: freeze_dims_and_data(self.model, data=[])
    nutpie.compile_pymc_model = compiled_once
    fit_each(fit, ".nc")

"""The readers against small models that the real peers saved, with the peers' own numbers."""

import json
import re
from itertools import product
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import xarray as xr
from formats.peer_models import archives

from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.loading import load
from uncurse.formats.models.meridian.schema import new_message
from uncurse.formats.models.pymc_marketing import reading
from uncurse.response.saturation import Family
from uncurse.response.window import replay

PYMC, OLD_PYMC, MERIDIAN = "pymc-marketing-1.3.0", "pymc-marketing-0.19.4", "meridian-2.1.0"
PLAIN = f"{PYMC}/logistic_geometric_adstock_first.nc"
READABLE = [
    name for name in archives.names(".nc", ".binpb", ".txtpb") if not re.search("refused|log_link", name)
]


def assert_equals_peer(model, name):
    expected = json.loads(archives.content(f"{name.rpartition('.')[0]}.json"))
    # Meridian 1.x works in single precision and takes differences of outcomes, which loses small values.
    tolerance, floor = (1e-4, 1e-5) if "float32" in name or "meridian-1" in name else (1e-9, 1e-14)
    assert list(model.channel_names) == expected["channels"]
    assert list(model.geos) == [" / ".join(labels) for labels in product(*expected["labels"]) if labels]
    curves = replay(model, by="geo" if model.geos else "channel")
    for multiple, theirs in expected["contribution"].items():
        theirs = np.transpose(theirs, (0, 2, 1)).reshape(8, -1)
        ours = curves.evaluate(curves.arms.current * float(multiple))[0]
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=floor * np.abs(theirs).max())
    if "marginal_roi" in expected:
        curves = replay(model)
        spend = curves.arms.current
        gain = curves.evaluate(1.01 * spend)[0] - curves.evaluate(spend)[0]
        np.testing.assert_allclose(gain / (0.01 * spend), expected["marginal_roi"], rtol=100 * tolerance)


@pytest.mark.parametrize("name", READABLE)
def test_contributions_equal_the_peers(name, tmp_path):
    model = load(archives.unpacked(name, tmp_path))
    assert_equals_peer(model, name)
    assert model.source.tool.lower() == " ".join(name.partition("/")[0].rsplit("-", 1))
    assert (model.n_draws, model.source.n_chains) == (8, 2)
    assert str(model.dates[0]) == "2023-01-02"
    assert not any("could not be checked" in note for note in model.source.notes)


@pytest.mark.parametrize(
    ("name", "outcome", "is_money"),
    [
        (PLAIN, "revenue", True),
        (f"{PYMC}/two_dims.nc", "signups", False),
        (f"{MERIDIAN}/national.binpb", "revenue", True),
        (f"{MERIDIAN}/geo_priced.binpb", "revenue", True),
        (f"{MERIDIAN}/geo_unpriced_lump.binpb", "KPI", False),
    ],
)
def test_the_outcome_is_money_only_where_the_model_says_so(name, outcome, is_money, tmp_path):
    source = load(archives.unpacked(name, tmp_path)).source
    assert (source.outcome, source.is_money) == (outcome, is_money)


@pytest.mark.parametrize("release", [PYMC, OLD_PYMC])
def test_cost_per_unit_separates_spend_from_media(release, tmp_path):
    model = load(archives.unpacked(f"{release}/cost_per_unit.nc", tmp_path))
    prices = {"tv": np.linspace(0.01, 0.03, 40).reshape(20, 2), "Search €": 1, "audio": 2.5}
    for channel in model.channels:
        order = [model.geos.index(geo) for geo in ("south", "north")]
        np.testing.assert_allclose(channel.spend[:, order], channel.media[:, order] * prices[channel.name])


@pytest.mark.parametrize("name", [f"{PYMC}/fixed.nc", f"{MERIDIAN}/national.binpb"])
def test_a_hill_slope_of_one_takes_the_fast_family(name, tmp_path):
    model = load(archives.unpacked(name, tmp_path))
    assert {channel.saturation.family for channel in model.channels} == {Family.HYPERBOLA}


def test_divergences_are_reported(tmp_path):
    model = load(archives.unpacked(f"{MERIDIAN}/national.binpb", tmp_path))
    assert any("diverged on 1 of 8" in note for note in model.source.notes)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (f"{PYMC}/refused_mode.nc", "mode='Overlap'"),
        (f"{OLD_PYMC}/refused_lognormal.nc", "log link"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name(name, cause, tmp_path):
    with pytest.raises(UnsupportedModel, match=cause):
        load(archives.unpacked(name, tmp_path))


def rename(file, attribute, old, new):
    file.attrs[attribute] = file.attrs[attribute].replace(old, new)


def put(file, variable, at, value):
    file[variable][at] = value


PYMC_FAULTS = {
    "'MySaturation', whose formula": lambda f: rename(f, "saturation", "Logistic", "My"),
    "'MyAdstock', whose formula": lambda f: rename(f, "adstock", "Geometric", "My"),
    "extra effect MediaMuEffect": lambda f: rename(
        f, "mu_effects", "[]", '[{"__type__": "a.MediaMuEffect"}]'
    ),
    "'tv' a contribution of .* but it stores": lambda f: rename(f, "adstock", '"l_max": 5', '"l_max": 2'),
    "all media a contribution of": lambda f: (
        f.pop("posterior/channel_contribution"),
        rename(f, "adstock_first", "true", "false"),
    ),
    "'audio' is nan in chain 1, draw 2": lambda f: put(f, "posterior/saturation_beta", (1, 2, 2), np.nan),
    "'tv' is outside 0 to 1 in 1 of 8": lambda f: put(f, "posterior/adstock_alpha", (0, 1, 0), -0.2),
    "spend of 'tv' on 2023-01-09 is -5": lambda f: put(f, "constant_data/channel_data", (1, 0), -5),
    "effects pass 1e": lambda f: put(f, "posterior/saturation_beta", (0, 1, 0), 1e200),
    "lacks saturation_lam": lambda f: f.pop("posterior/saturation_lam"),
    "has the term decay": lambda f: rename(f, "adstock", '"l_max"', '"decay": 2, "l_max"'),
    "has the term offset": lambda f: rename(f, "saturation", '"priors": {', '"priors": {"offset": 1, '),
    "has no posterior": lambda f: f.pop("posterior"),
    "lacks constant_data/channel_scale": lambda f: f.pop("constant_data/channel_scale"),
    "lacks media_temporal": lambda f: rename(f, "time_varying_media", "false", "true"),
    "set_cost_per_unit": lambda f: rename(f, "cost_per_unit", "null", '{"data": []}'),
    "999,999,999 lags, above the limit": lambda f: rename(f, "adstock", '"l_max": 5', '"l_max": 999999999'),
    "10,000,000,000 draws, above the limit": lambda f: (
        f.pop("posterior/draw"),
        f.create_dataset("posterior/draw", (5 * 10**9,), "i8", chunks=(1000,)),
    ),
}


@pytest.mark.parametrize("cause", PYMC_FAULTS)
def test_a_fault_in_a_pymc_marketing_file_is_named(cause, tmp_path):
    path = archives.unpacked(PLAIN, tmp_path)
    with h5py.File(path, "r+") as file:
        PYMC_FAULTS[cause](file)
    with pytest.raises(InputError, match=cause):
        load(path)


def test_a_masked_parameter_gives_a_curve_of_zero(tmp_path):
    path = archives.unpacked(PLAIN, tmp_path)
    before = replay(load(path))
    with h5py.File(path, "r+") as file:
        for variable in ("saturation_lam", "channel_contribution"):
            put(file, f"posterior/{variable}", (..., 1), 0)
    spend = 1.5 * before.arms.current
    for ours, theirs in zip(replay(load(path)).evaluate(spend), before.evaluate(spend), strict=True):
        np.testing.assert_allclose(ours, theirs * [1, 0, 1], rtol=1e-12)


def test_draws_that_no_sampler_made_open_with_a_warning(tmp_path):
    with xr.open_datatree(archives.unpacked(PLAIN, tmp_path)) as idata:
        groups = {name: idata[name].to_dataset() for name in ("/", "constant_data", "posterior")}
        chain = groups["posterior"].isel(chain=[0]).assign_attrs(inference_library="pymc")
        for changed, is_warned, is_posterior in (
            ({"posterior": chain, "sample_stats": xr.Dataset()}, True, False),
            ({"posterior": chain}, True, True),
            ({"posterior": chain, "sample_stats": xr.Dataset(coords={"draw": range(4)})}, False, True),
            ({"posterior": chain.assign_attrs(sampling_time=3.0)}, False, True),
        ):
            source = load(xr.DataTree.from_dict(groups | changed)).source
            assert any("'advi'" in warning for warning in source.warnings) == is_warned
            assert (source.is_posterior, source.is_approximate) == (is_posterior, not is_posterior)


def test_a_file_stripped_of_its_contributions_is_read_with_a_note(tmp_path):
    path = archives.unpacked(PLAIN, tmp_path)
    with h5py.File(path, "r+") as file:
        del file["posterior/channel_contribution"]
    assert not load(path).source.notes
    with h5py.File(path, "r+") as file:
        del file["posterior/total_media_contribution_original_scale"]
    model = load(path)
    assert "could not be checked" in model.source.notes[0]
    assert_equals_peer(model, PLAIN)


@pytest.mark.parametrize("name", [name for name in archives.names(".nc") if "log_link" in name])
def test_a_log_links_baseline_is_read_in_blocks_and_checked_in_every_draw(name, tmp_path, monkeypatch):
    path = archives.unpacked(name, tmp_path)
    whole = load(path).log_link_baseline
    monkeypatch.setattr(reading, "_BLOCK", 3 * 3 * whole[0].size)  # three draws of three channels
    np.testing.assert_array_equal(load(path).log_link_baseline, whole)
    with h5py.File(path, "r+") as file:
        file["posterior/mu"][1, 1] += 0.01
    with pytest.raises(UnsupportedModel, match=r"all media a contribution of .* in chain 1, draw 1"):
        load(path)


def test_families_named_as_earlier_releases_name_them_are_read(tmp_path):
    path = archives.unpacked(PLAIN, tmp_path)
    with h5py.File(path, "r+") as file:
        for attribute, name in (("adstock", "geometric"), ("saturation", "logistic")):
            settings = json.loads(file.attrs[attribute]) | {"lookup_name": name}
            del settings["__type__"]
            file.attrs[attribute] = json.dumps(settings)
    assert_equals_peer(load(path), PLAIN)


MERIDIAN_FAULTS = {
    "has no posterior": lambda _, model: model.inference_data.ClearField("posterior"),
    "changepoints": lambda _, model: model.hyperparameters.changepoints.add(key="tv"),
    "saturation of 'tv' is 'log'": lambda _, model: setattr(
        model.hyperparameters, "global_saturation", "log"
    ),
    "lacks some geos or dates": lambda data, _: data.marketing_data_points.pop(),
    "no KPI": lambda data, _: data.marketing_data_points[3].ClearField("kpi"),
    "does not match the geos and channels": lambda data, _: data.metadata.channel_dimensions[
        0
    ].channels.pop(),
}


@pytest.mark.parametrize("cause", MERIDIAN_FAULTS)
def test_a_fault_in_a_meridian_file_is_named(cause, tmp_path):
    kernel, model = new_message("MmmKernel"), new_message("MeridianModel")
    kernel.ParseFromString(archives.content(f"{MERIDIAN}/national.binpb"))
    model.ParseFromString(kernel.model.value)
    MERIDIAN_FAULTS[cause](kernel.marketing_data, model)
    kernel.model.value = model.SerializeToString()
    (tmp_path / "model.binpb").write_bytes(kernel.SerializeToString())
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "model.binpb")


@pytest.mark.parametrize("name", [f"{PYMC}/two_dims.nc", f"{OLD_PYMC}/legacy_after_forecast.nc"])
def test_a_live_pymc_marketing_model_is_read_from_its_idata(name, tmp_path):
    with xr.open_datatree(archives.unpacked(name, tmp_path)) as idata:
        assert_equals_peer(load(SimpleNamespace(idata=idata)), name)
        assert_equals_peer(load(idata), name)


def test_labels_and_axes_may_come_in_any_order(tmp_path):
    name = f"{PYMC}/two_dims.nc"
    with xr.open_datatree(archives.unpacked(name, tmp_path)) as idata:
        posterior = idata["posterior"].to_dataset().transpose()
        idata["posterior"] = posterior.isel(channel=[2, 0, 1], geo=[1, 0])
        assert_equals_peer(load(idata), name)


def test_a_multiplier_for_each_channel_is_refused(tmp_path):
    with xr.open_datatree(archives.unpacked(f"{PYMC}/time_varying.nc", tmp_path)) as idata:
        idata["posterior/media_temporal_latent_multiplier"] = idata["posterior/channel_contribution"]
        with pytest.raises(UnsupportedModel, match="varies by channel"):
            load(idata)


def test_a_live_meridian_model_is_read_by_its_attributes(tmp_path):
    data, posterior = (
        xr.load_dataset(archives.unpacked(f"{MERIDIAN}/live_{part}.cdf", tmp_path), engine="scipy")
        for part in ("input_data", "posterior")
    )
    decays = {"audio": "binomial", "video": "binomial"}
    model = SimpleNamespace(
        input_data=data.assign_attrs(kpi_type="non_revenue"),
        model_spec=SimpleNamespace(max_lag=5, hill_before_adstock=False, adstock_decay_spec=decays),
        inference_data={"posterior": posterior},
    )
    assert_equals_peer(load(model), f"{MERIDIAN}/geo_priced.binpb")

    # A price that never changes is part of the effect's size, not something that varies over time.
    data = model.input_data
    model.input_data = data.assign(revenue_per_kpi=data["revenue_per_kpi"] * 0 + 3)
    with pytest.raises(UnsupportedModel, match="data changed after the fit"):
        load(model)
    model.inference_data = {"posterior": posterior.drop_vars(["roi_m", "roi_rf"])}
    priced = load(model)
    model.input_data = data.assign_attrs(kpi_type="revenue")
    assert priced.multiplier is None
    np.testing.assert_allclose(
        priced.channels[0].saturation.height, 3 * load(model).channels[0].saturation.height
    )

    model.inference_data = {}
    with pytest.raises(InputError, match="has no posterior"):
        load(model)

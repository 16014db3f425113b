"""A Meridian model is held to the ROI, marginal ROI or contribution that it stores."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from formats.peer_models import archives

from uncurse.errors import UnsupportedModel
from uncurse.formats.loading import load
from uncurse.formats.models.meridian.schema import new_message

FOLDER = "meridian-2.1.0"


@pytest.fixture
def saved(tmp_path):
    """Read a saved model after a change to its data and settings."""

    def read(change, name="geo_priced"):
        kernel, model = new_message("MmmKernel"), new_message("MeridianModel")
        kernel.ParseFromString(archives.content(f"{FOLDER}/{name}.binpb"))
        model.ParseFromString(kernel.model.value)
        change(kernel.marketing_data.marketing_data_points, model.hyperparameters)
        kernel.model.value = model.SerializeToString()
        (tmp_path / "model.binpb").write_bytes(kernel.SerializeToString())
        return load(tmp_path / "model.binpb")

    return read


@pytest.fixture
def live(tmp_path):
    data, posterior = (
        xr.load_dataset(archives.unpacked(f"{FOLDER}/live_{part}.cdf", tmp_path), engine="scipy")
        for part in ("input_data", "posterior")
    )
    decays = {"audio": "binomial", "video": "binomial"}
    return SimpleNamespace(
        input_data=data.assign_attrs(kpi_type="non_revenue"),
        model_spec=SimpleNamespace(max_lag=5, hill_before_adstock=False, adstock_decay_spec=decays),
        inference_data={"posterior": posterior},
    )


@pytest.mark.parametrize("is_calibrated", [False, True])
@pytest.mark.parametrize("unit", [10**6, 30_000], ids=["share", "coarse"])
def test_reach_that_was_cut_to_whole_numbers_is_refused(saved, unit, is_calibrated):
    def cut(points, settings):
        for point in points:
            point.reach_frequency_variables[0].reach //= unit
        if is_calibrated:
            settings.rf_roi_calibration_config.SetInParent()

    with pytest.raises(UnsupportedModel, match=r"'video'.* saves reach as whole numbers"):
        saved(cut)


def test_a_setting_that_was_not_the_fitted_one_is_refused(saved):
    with pytest.raises(UnsupportedModel, match=r"the ROI of 'tv' at .* for which it stores"):
        saved(lambda _, settings: setattr(settings, "hill_before_adstock", True))


@pytest.mark.parametrize("field", ["roi_calibration_period", "roi_calibration_config"])
def test_an_roi_over_a_part_of_the_history_is_not_compared(saved, field):
    def calibrate(points, settings):
        getattr(settings, field).SetInParent()
        points[-1].media_variables[0].media_spend *= 9

    (note,) = (note for note in saved(calibrate).source.notes if "could not be checked" in note)
    assert ("'tv'" in note, "'video'" in note) == (True, False)


def test_without_a_max_lag_the_whole_history_carries_over(saved):
    def unbounded(_, settings):
        settings.ClearField("max_lag")
        settings.roi_calibration_config.SetInParent()

    model = saved(unbounded, "national")
    assert model.channels[0].carryover.n_lags == len(model.dates) == 16


@pytest.mark.parametrize(("variable", "figure"), [("mroi_m", "marginal ROI"), ("contribution_m", "share")])
def test_the_other_priors_are_checked_too(live, variable, figure):
    theirs, data = json.loads(archives.content(f"{FOLDER}/geo_priced.json")), live.input_data
    values = {
        "mroi_m": np.array(theirs["marginal_roi"]),
        "contribution_m": np.sum(theirs["contribution"]["1.0"], axis=1)
        / (data.kpi * data.revenue_per_kpi).sum().item(),
    }[variable]
    posterior = live.inference_data["posterior"].rename(roi_m=variable)
    posterior[variable].values = values[:, :3].reshape(2, 4, 3)
    live.inference_data = {"posterior": posterior}
    assert not any("could not be checked" in note for note in load(live).source.notes)
    posterior[variable][..., 2] *= 1.02
    with pytest.raises(UnsupportedModel, match=f"the {figure} .*of 'audio'"):
        load(live)


def test_a_term_that_is_not_known_is_refused_by_name(live):
    posterior = live.inference_data["posterior"]
    posterior["halo_m"] = posterior["alpha_m"]
    with pytest.raises(UnsupportedModel, match="the term halo_m for its paid channels"):
        load(live)

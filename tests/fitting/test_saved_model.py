"""The saved file, and the commands. version_*.nc are never to be written again: users have such files."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray
from typer.testing import CliRunner

import uncurse
from uncurse.cli.app import app
from uncurse.errors import InputError
from uncurse.fitting.worlds import simulate
from uncurse.formats.histories.writing import history_table

VERSION_1 = Path(__file__).with_name("version_1.nc")


def small_model():
    frame = history_table(simulate(channels=2, years=1, geos=2).history)
    frame = frame.assign(tv_impressions=frame.tv_spend * 80, newsletter=frame.index % 7 * 1.5)
    test = {
        "channel": "search",
        "start": "2023-03-06",
        "end": "2023-03-19",
        "spend": 1e4,
        "lift": 1e4,
        "se": 5e3,
    }
    return uncurse.fit(
        frame.rename(columns={"price_index": "prix/é"}),
        lift_tests=pd.DataFrame([test | {"geo": "region_1"}]),
        roas_priors={"tv": (1, 4)},
        carryover="delayed",
        saturation="s-shaped",
        draws=np.int64(100),
        chains=2,
    )


def test_a_saved_model_comes_back_whole(tmp_path):
    model = small_model()
    model.save(tmp_path / "model.nc")
    loaded = uncurse.load(tmp_path / "model.nc")
    assert loaded.to_dict() == model.to_dict()
    assert (loaded.source, loaded.settings) == (model.source, model.settings)
    assert loaded.history.lift_tests == model.history.lift_tests
    assert history_table(loaded.history).equals(history_table(model.history))
    assert np.array_equal(loaded.fitted, model.fitted)
    assert uncurse.optimize(loaded, by="geo").spend == uncurse.optimize(model, by="geo").spend


def test_the_file_is_netcdf_with_labelled_draws():
    with xarray.open_datatree(VERSION_1, engine="h5netcdf") as tree:
        assert tree["posterior/height"].dims == ("chain", "draw", "channel", "geo")
        assert list(tree["posterior/channel"].values) == ["search_spend", "tv_spend"]
        assert tree["observed_data/date"].values[0] == np.datetime64("2023-01-02")


def test_a_version_1_file_still_loads_and_plans():
    model = uncurse.load(VERSION_1)
    assert [e.mean for e in model.roas.values()] == pytest.approx([1.02821, 1.17307], rel=1e-4)
    assert model.source.checks
    assert set(uncurse.optimize(model).spend) == {"search_spend", "tv_spend"}


def test_a_version_2_file_still_loads_and_plans():
    model = uncurse.load(VERSION_1.with_name("version_2.nc"))
    assert [e.mean for e in model.roas.values()] == pytest.approx([1.18517, 1.4596], rel=1e-4)
    assert (model.history.country, model.settings.follows_demand) == ("GB", ("search_spend",))
    assert (model.history.lift_tests[0].share, model.history.observed.sum()) == (0.25, 103)
    assert model.multiplier is not None
    assert set(uncurse.optimize(model).spend) == {"search_spend", "tv_spend"}


def test_a_later_version_is_refused(tmp_path):
    (path := tmp_path / "model.nc").write_bytes(VERSION_1.read_bytes())
    with h5py.File(path, "r+") as file:
        file.attrs["uncurse_format"] = 3
    with pytest.raises(InputError, match="Upgrade uncurse"):
        uncurse.load(path)


def test_a_damaged_draw_is_refused(tmp_path):
    with h5py.File(VERSION_1) as file:
        at = file["posterior/height"].id.get_chunk_info(0).byte_offset
    content = bytearray(VERSION_1.read_bytes())
    content[at + 3] ^= 1
    (tmp_path / "model.nc").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        uncurse.load(tmp_path / "model.nc")


def run(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_simulate_fit_and_plan_at_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = json.loads(run("simulate -o h.csv --truth truth.csv --channels 2 --noise 0.005 --json"))
    shown = run("fit h.csv -o model.nc --draws 200")
    assert all(text in shown for text in ("price_index", "R-hat", "last 52 weeks"))
    found = json.loads(run("fit h.csv --draws 200 --json"))
    for fitted, true in zip(found["channels"], truth["channels"], strict=True):
        assert fitted["marginal_roas"]["mean"] == pytest.approx(true["marginal_roas"], rel=0.25)
    saved, direct, best = (
        json.loads(run(f"plan {source} --json")) for source in ("model.nc", "h.csv --draws 200", "truth.csv")
    )
    assert saved["expected_uplift"] == direct["expected_uplift"]
    assert saved["budget"] == pytest.approx(best["budget"])


@pytest.mark.parametrize(
    ("arguments", "message"), [("h.csv -o model.pkl", ".nc for the model"), ("model.nc", "is a fitted model")]
)
def test_fit_refuses_the_wrong_kind_of_file(arguments, message):
    assert message in str(CliRunner().invoke(app, ["fit", *arguments.split()]).exception)


def test_every_channel_of_a_short_simulation_has_spend():
    for seed in range(8):
        history = simulate(years=0.25, seed=seed).history
        assert all(spend.any() for spend in history.spend.values())


@pytest.mark.parametrize("size", [{"channels": 0}, {"years": 100}, {"cadence": "hourly"}, {"seed": -1}])
def test_an_impossible_simulation_is_refused(size):
    with pytest.raises(InputError, match=next(iter(size))):
        simulate(**size)

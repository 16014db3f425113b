"""The readers against real fits, with the numbers that the peers worked out for them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from uncurse.errors import UnsupportedModel
from uncurse.formats.loading import load
from uncurse.formats.models.pymc_marketing.families import carryover_of, saturation_of
from uncurse.response.model import Channel, MediaModel
from uncurse.response.window import replay

PYMC = ["a_geometric_logistic", "b_delayed_hill", "c_geo3_geometric_logistic", "d_satfirst_weibull_tvp"]
MERIDIAN = ["national", "geo5_rf", "variants_priordraws"]


def by_draw_and_arm(table, column, arms):
    arm = table["channel"] + " / " + table["geo"] if "geo" in table else table["channel"]
    wide = table.assign(arm=arm).pivot(index=["chain", "draw"], columns="arm", values=column)
    return wide[list(arms.names)].to_numpy()


def assert_contributions_equal(model, path, column):
    table = pd.read_csv(path)
    curves = replay(model, by="geo" if "geo" in table else "channel")
    assert table["multiplier"].nunique() > 1
    for multiple, rows in table.groupby("multiplier"):
        ours = curves.evaluate(curves.arms.current * multiple)[0]
        np.testing.assert_allclose(ours, by_draw_and_arm(rows, column, curves.arms), rtol=1e-9)


@pytest.mark.parametrize("name", PYMC)
def test_pymc_marketing_contributions(shared_data, name):
    folder = shared_data / "models" / "pymc-marketing"
    model = load(folder / f"{name}.nc")
    assert_contributions_equal(model, folder / f"{name}_contribution.csv", "contribution")
    assert bool(model.source.warnings) == (name == "d_satfirst_weibull_tvp")


@pytest.mark.parametrize("name", MERIDIAN)
def test_meridian_contributions_and_marginal_roi(shared_data, name):
    folder = shared_data / "models" / "meridian"
    model = load(folder / f"{name}.binpb")
    assert_contributions_equal(model, folder / f"{name}_incremental.csv", "incremental_revenue")
    assert not model.source.warnings

    curves = replay(model)
    spend = curves.arms.current
    (now, slope), (more, later_slope) = curves.evaluate(spend), curves.evaluate(1.01 * spend)
    theirs = by_draw_and_arm(pd.read_csv(folder / f"{name}_mroi.csv"), "mroi", curves.arms)
    np.testing.assert_allclose((more - now) / (0.01 * spend), theirs, rtol=1e-8)
    np.testing.assert_allclose((slope + later_slope) / 2, theirs, rtol=1e-4)
    np.testing.assert_allclose(slope, theirs, rtol=0.01)


def test_pymc_marketing_families_period_by_period(shared_data):
    reference = json.loads((shared_data / "models" / "pymc-marketing" / "families.json").read_text())
    media = np.array(reference["x"])[:, None]
    dates = np.datetime64("2024-01-01") + np.arange(len(media)).astype("timedelta64[D]")
    assert len(reference["cases"]) == 26
    for case in reference["cases"]:
        settings = {key: case[key] for key in ("l_max", "normalize") if key in case}
        settings |= {"__type__": case["name"], "mode": "After"}
        values = {name: np.full((1, 1), value) for name, value in case["params"].items()}
        if "Adstock" in case["name"]:
            straight = saturation_of({"__type__": "NoSaturation"}, {"beta": np.ones((1, 1))})
            channel = Channel("x", media, media, straight, carryover_of(settings, values, "1.3.0"))
        else:
            channel = Channel("x", media, media, saturation_of(settings, values))
        for period, expected in enumerate(case["y"]):
            only = np.eye(len(media))[None, None, period]
            curves = replay(MediaModel((channel,), dates, multiplier=only))
            assert curves.evaluate(curves.arms.current)[0].item() == pytest.approx(expected, rel=1e-9), case


@pytest.mark.parametrize(
    ("name", "window"),
    [("2022_hackathon", ("2016-11-21", "2018-08-20")), ("v3.11.1_demo", ("2016-01-04", "2018-12-31"))],
)
def test_robyn_pareto_models(shared_data, name, window):
    folder = shared_data / "models" / "robyn" / name
    curves = replay(load(folder))
    ids = pd.read_csv(folder / "pareto_hyperparameters.csv")["solID"]
    table = pd.read_csv(folder / "pareto_aggregated.csv").pivot(index="solID", columns="rn")
    channels = list(curves.arms.channels)
    assert curves.dates == window
    assert sorted(channels) == ["facebook_S", "ooh_S", "print_S", "search_S", "tv_S"]
    np.testing.assert_allclose(curves.arms.current, table["total_spend"][channels].iloc[0], rtol=1e-12)
    theirs = table["xDecompAgg"].loc[ids, channels]
    np.testing.assert_allclose(curves.evaluate(curves.arms.current)[0], theirs, rtol=1e-9)


def test_robyn_selected_model(shared_data):
    path = shared_data / "models" / "robyn" / "v3.11.1_demo" / "RobynModel-3_165_9.json"
    curves = replay(load(path))
    summary = pd.DataFrame(json.loads(path.read_text())["ExportedModel"]["summary"]).set_index("variable")
    theirs = summary.loc[list(curves.arms.channels), "decompAgg"]
    np.testing.assert_allclose(curves.evaluate(curves.arms.current)[0][0], theirs, rtol=1e-9)


@pytest.mark.parametrize(
    "name", ["geometric", "geometric/Robyn_202701041236_rf1", "weibull_cdf", "weibull_pdf"]
)
def test_robyn_3_12_in_total_and_period_by_period(shared_data, name):
    folder = shared_data / "models" / "robyn" / f"v3.12.1_{name}"
    (selected,) = folder.glob("RobynModel-*_*.json")
    fitted = json.loads(selected.read_text())["InputCollect"]["paid_media_selected"]
    ids = pd.read_csv(folder / "pareto_hyperparameters.csv")["solID"].tolist()
    totals = pd.read_csv(folder / "pareto_aggregated.csv").pivot(index="solID", columns="rn")
    weekly = pd.read_csv(folder / "pareto_alldecomp_matrix.csv").set_index(["ds", "solID"])
    assert sorted(weekly.index.levels[1]) == sorted(ids)
    for source, models in ((folder, ids), (selected, [selected.stem.partition("-")[2]])):
        model = load(source)
        curves = replay(model)
        assert model.source.tool == "Robyn 3.12.1"
        np.testing.assert_allclose(curves.arms.current, totals["total_spend"][fitted].iloc[0], rtol=1e-12)
        theirs = totals["xDecompAgg"].loc[models, fitted]
        np.testing.assert_allclose(curves.evaluate(curves.arms.current)[0], theirs, rtol=1e-9)
        for period in range(model.n_lead_in, len(model.dates), 26):
            only = replay(replace(model, multiplier=np.eye(len(model.dates))[None, None, period]))
            week = weekly.loc[str(model.dates[period])].loc[models, fitted]
            np.testing.assert_allclose(only.evaluate(only.arms.current)[0], week, rtol=1e-8, atol=1e-3)


def test_the_peers_own_awkward_files(shared_data):
    cases = shared_data.parent / "cases" / "peers"
    with pytest.raises(UnsupportedModel, match=r"'yt'.* saves reach as whole numbers"):
        load(cases / "reach_as_share.binpb")
    curves = replay(load(cases / "masked_lam.nc"), by="geo")
    assert curves.evaluate(curves.arms.current)[0].any(axis=0).tolist() == [True, True, False, True]

"""The reader knows mmm-framework's objects only by their attributes, which these stand-ins have."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr

import uncurse
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.loading import load, load_model
from uncurse.formats.model_limits import LIMITS

SIZE = np.random.default_rng(0).uniform(50, 150, (40, 1, 2))
MEDIA = np.array([[10.0, 4000], [30, 0], [20, 2000], [50, 0]])


def saturated(media):
    return SIZE * -np.expm1(-media / [40, 5000])


def response_curves(base=(100.0, 50.0), names=("tv", "search"), multiples=(0, 0.5, 1, 2)):
    return SimpleNamespace(
        channel_names=list(names),
        multipliers=np.array(multiples),
        base_spend=np.array(base),
        contributions=SIZE.transpose(0, 2, 1) * np.sqrt(np.outer(base, multiples)),
        obs_max_spend=np.array([30.0, 10.0]),
        n_obs=5,
    )


def predicting(extra):
    def predict(X_media, random_seed):
        noise = np.random.default_rng(random_seed).normal(1e4, 50, (40, len(X_media)))
        return SimpleNamespace(y_pred_samples=saturated(X_media).sum(axis=2) + extra(X_media) + noise)

    return predict


def fitted_model(**search):
    priced = {"measurement_unit": "impressions", "spend_column": None, "cpm": None, "cpc": None} | search
    return SimpleNamespace(
        _trace={"posterior": xr.Dataset(coords={"chain": range(2), "draw": range(20)})},
        X_media_raw=MEDIA,
        channel_names=["tv", "search"],
        has_geo=True,
        geo_names=["north", "south"],
        geo_idx=np.array([0, 1, 0, 1]),
        spend_raw={"search": np.array([7.0, 0, 5, 0])},
        mff_config=SimpleNamespace(
            kpi=SimpleNamespace(name="Revenue"), get_media_config={"search": SimpleNamespace(**priced)}.get
        ),
        model_config=SimpleNamespace(channel_interactions=[], fit_method="nuts", is_frequentist=False),
        sample_channel_contributions=lambda media, max_draws: saturated(media)[:max_draws],
        predict=predicting(lambda media: 0),
    )


@pytest.mark.parametrize("multiples", [(0, 0.5, 1, 2), (2, 0, 1, 0.5)])
def test_response_curves_pass_through_their_samples(multiples):
    curves = load(response_curves(multiples=multiples))
    assert curves.arms.names == ("tv", "search")
    assert curves.arms.current.tolist() == [100, 50]
    assert curves.arms.observed.tolist() == [150, 50]
    np.testing.assert_allclose(curves.evaluate(np.array([200, 25]))[0], SIZE[:, 0] * np.sqrt([200, 25]))


def test_geos_come_from_a_dict_or_from_combined_arms():
    curves = load({"north": response_curves(), "south": response_curves(base=(9.0, 0.0))})
    assert curves.arms.names == ("tv / north", "search / north", "tv / south", "search / south")
    np.testing.assert_allclose(curves.evaluate(curves.arms.current)[0][:, 2:], SIZE[:, 0] * [3, 0])
    assert load(response_curves(names=["0 │ tv", "1 │ tv"])).arms.names == ("tv / 0", "tv / 1")
    with pytest.raises(InputError, match="different multipliers"):
        load({"north": response_curves(), "south": response_curves(multiples=(0, 1, 2, 3))})


@pytest.mark.parametrize(
    ("price", "spend"), [({"cpm": 5}, 30), ({"cpc": 0.1}, 600), ({"spend_column": "x"}, 12)]
)
def test_a_fitted_model_is_sampled_in_money(price, spend):
    curves = load(fitted_model(**price))
    assert curves.arms.current.tolist() == pytest.approx([110, spend])
    assert (curves.source.outcome, curves.source.is_money, curves.source.n_chains) == ("Revenue", True, 2)
    for multiple, tolerance in ((1, 1e-12), (0.6, 1e-3), (1.9, 1e-3)):
        ours = curves.evaluate(multiple * curves.arms.current)[0]
        np.testing.assert_allclose(ours, saturated(multiple * MEDIA).sum(axis=1), rtol=tolerance)


def test_a_fitted_model_by_geo():
    curves = load_model(fitted_model(cpm=5), by_geo=True)
    assert curves.arms.names == ("tv / north", "search / north", "tv / south", "search / south")
    assert curves.arms.current.tolist() == [30, 30, 80, 0]
    expected = saturated(MEDIA).reshape(40, 2, 4).sum(axis=1)
    np.testing.assert_allclose(curves.evaluate(curves.arms.current)[0], expected)


def test_a_model_too_large_for_memory_is_thinned_with_a_note(monkeypatch):
    monkeypatch.setitem(LIMITS, "numbers", 20 * MEDIA.size)
    assert "10 of the model's 40 draws" in load(fitted_model(cpm=5)).source.notes[-1]


def test_what_cannot_be_planned_is_refused():
    def multiplicative(media, max_draws):
        raise NotImplementedError

    model = fitted_model(cpm=5)
    with pytest.raises(UnsupportedModel, match="'search' is not measured in money"):
        load(fitted_model())
    model.sample_channel_contributions, model.has_geo = multiplicative, False
    with pytest.raises(UnsupportedModel, match="multiplicative"):
        load(model)
    with pytest.raises(InputError, match="no geos"):
        load_model(model, by_geo=True)
    model._trace = None
    with pytest.raises(InputError, match="has not been fitted"):
        load(model)


def test_interactions_and_extended_models_are_refused_by_name():
    model = fitted_model(cpm=5)
    model.model_config.channel_interactions = [SimpleNamespace(channel_a="tv", channel_b="search")]
    with pytest.raises(UnsupportedModel, match=r"`channel_interactions` \('tv' with 'search'\)"):
        load(model)
    del model.mff_config, model.model_config
    with pytest.raises(UnsupportedModel, match="is a NestedMMM, whose mediators"):
        load(type("NestedMMM", (SimpleNamespace,), {})(**vars(model)))


@pytest.mark.parametrize("room", [20, 40], ids=["thinned", "whole"])
def test_any_other_term_that_media_move_is_refused_by_name(room, monkeypatch):
    monkeypatch.setitem(LIMITS, "numbers", room * MEDIA.size)
    model = fitted_model(cpm=5)
    model._trace["posterior"].update({"trend_component": 0.0, "halo_component": 0.0})
    model.predict = predicting(lambda media: 500)
    load(model)
    model.predict = predicting(lambda media: 1e-4 * media.prod(axis=1))
    with pytest.raises(UnsupportedModel, match=r"not read \(halo_component\)"):
        load(model)


@pytest.mark.parametrize(
    ("method", "said"),
    [("nuts", None), ("smc", None), (None, "bootstrap refits"), ("advi", "'advi', an approximation")],
)
def test_only_a_samplers_draws_give_probabilities(method, said):
    model = fitted_model(cpm=5)
    model.model_config.fit_method, model.model_config.is_frequentist = method, method is None
    plan = uncurse.optimize(model).to_dict()
    assert (plan["expected_uplift"]["prob_positive"] is None) == bool(said)
    assert not said or any(said in text for text in plan["warnings"] + plan["notes"])


def test_the_guide_s_example_runs():
    guide = (Path(__file__).parents[2] / "docs" / "mmm-framework.md").read_text(encoding="utf-8")
    names = {"uncurse": uncurse, "mmm": fitted_model(cpm=5), "curves": response_curves(base=(1e6, 5e5))}
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], names)
    assert list(names["plan"].spend) == ["tv / north", "search / north", "tv / south", "search / south"]


@pytest.mark.parametrize("name", ["TV_Impressions", "search clicks", "tv_grps2", "north │ tv_imps"])
def test_curves_that_are_named_as_impressions_are_not_read_as_money(name):
    with pytest.raises(UnsupportedModel, match="are in impressions or clicks"):
        load(response_curves(names=("radio", name)))


def test_a_name_that_only_mentions_clicks_is_money():
    curves = load(response_curves(names=("DoubleClick", "clicks_spend")))
    assert curves.arms.current.tolist() == [100, 50]


@pytest.mark.parametrize(("outcome", "is_money"), [("Sales", False), ("sales_usd", True), ("Umsatz", True)])
def test_an_outcome_is_money_by_the_rule_for_histories(outcome, is_money):
    model = fitted_model(cpm=5)
    model.mff_config.kpi.name = outcome
    assert load(model).source.is_money == is_money

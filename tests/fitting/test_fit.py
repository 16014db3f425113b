"""Fits of simulated histories, held to the truth that made them."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import uncurse
from uncurse.auditing.resimulating import one_draw, resimulate
from uncurse.fitting.fit import fit_history
from uncurse.fitting.sampling.chains import sample
from uncurse.fitting.worlds import simulate
from uncurse.formats.histories.writing import history_table
from uncurse.model.effects import contribution, effects
from uncurse.model.settings import FitSettings
from uncurse.response.carryover import Carryover
from uncurse.response.saturation import Family, Saturation
from uncurse.response.window import replay

QUICK = {"draws": 250, "tune": 200, "chains": 2}


def fit(source, **options):
    """Simulated spend is fixed in advance. test_real_traits.py has the cases where that is in doubt."""
    return uncurse.fit(source, **QUICK | {"follows_demand": "none"} | options)


def roas_draws(model, marginal=False):
    spend = np.array([model.history.spend[name].sum() for name in model.channel_names])
    response, slope = replay(model).evaluate(spend)
    return slope if marginal else response / spend


def assert_recovers(model, world):
    """Within 3.5 posterior SDs, with SDs small enough for that to mean something."""
    truth = np.array([row["marginal_roas"] for row in world.to_dict()["channels"]])
    draws = roas_draws(model, marginal=True)
    assert (np.abs(draws.mean(axis=0) - truth) < 3.5 * draws.std(axis=0)).all()
    assert np.median(draws.std(axis=0) / truth) < 0.3
    assert not model.source.warnings


def assert_converged(model):
    found = model.diagnostics
    assert found.max_rhat < 1.01
    assert found.min_ess > 400


@pytest.fixture(scope="module")
def world():
    return simulate(channels=3, years=3, noise=0.008, seed=3)


@pytest.fixture(scope="module")
def model(world):
    return uncurse.fit(history_table(world.history), follows_demand="none")


def test_a_default_fit_converges_and_finds_the_truth(model, world):
    assert_converged(model)
    assert_recovers(model, world)
    assert model.diagnostics.holdout_error < model.diagnostics.naive_error / 3
    assert dict(model.source.checks)["Largest R-hat"] == f"{model.diagnostics.max_rhat:.3f}"
    assert model.source.is_pooled


@pytest.mark.parametrize(
    "size",
    [{"geos": 4, "years": 1}, {"cadence": "daily", "years": 1}, {"cadence": "monthly", "years": 8}],
    ids=str,
)
def test_geos_days_and_months_fit_and_plan(size):
    world = simulate(channels=3, noise=0.005, **size)
    model = fit(history_table(world.history))
    assert_recovers(model, world)
    plan = uncurse.optimize(model)
    assert sum(plan.spend.values()) == pytest.approx(plan.to_dict()["budget"])


def test_impressions_drive_the_outcome_and_spend_prices_them(model, frame):
    price = np.random.default_rng(0).lognormal(0, 0.5, len(frame))
    frame = frame.assign(tv_impressions=frame.tv_spend * 100, tv_spend=frame.tv_spend * price)
    bought, spent = fit(frame), fit(frame, exposure="none")
    # The impressions are the first history's spend, so they must explain the outcome as that did.
    assert bought.diagnostics.fit_error == pytest.approx(model.diagnostics.fit_error, rel=0.03)
    assert bought.diagnostics.fit_error < 0.9 * spent.diagnostics.fit_error
    brought = model.contributions["tv_spend"].sum()
    assert bought.roas["tv_spend"].mean == pytest.approx(brought / frame.tv_spend.sum(), rel=0.05)


def with_tv(world, **changes):
    tv = world.truth.channels[1]
    outcome = world.history.outcome - contribution(tv) + contribution(replace(tv, **changes))
    return replace(world.history, outcome=outcome)


def test_the_data_choose_an_s_curve_or_a_delayed_peak(model, world):
    curve, one = world.truth.channels[1].saturation, np.ones((1, 1))
    steep = Saturation(Family.HILL, curve.height, 1.2e5 * one * 2, 3.5 * one)
    late = Carryover("delayed", (0.6 * one, 3 * one), 13)
    assert fit(with_tv(world, saturation=steep)).to_dict()["channels"][1]["saturation"] == "s-shaped"
    assert fit(with_tv(world, carryover=late)).to_dict()["channels"][1]["carryover"] == "delayed"
    assert {(c["carryover"], c["saturation"]) for c in model.to_dict()["channels"]} == {
        ("geometric", "concave")
    }


def test_an_outlier_is_named_and_does_not_move_the_returns(world, frame):
    frame.loc[frame.tv_spend.idxmax(), "revenue"] *= 3
    model = fit(frame)
    assert any(frame.date[frame.tv_spend.idxmax()] in note for note in model.source.notes)
    assert_recovers(model, world)


def test_a_step_in_the_baseline_is_named_and_does_not_move_the_returns(frame):
    first = 40 + int(np.diff(frame.tv_spend[39:]).argmax())  # where a flight could take the credit
    before = fit(frame)
    frame.loc[first:, "revenue"] += 0.3 * frame.revenue.mean()
    after = fit(frame)
    assert not any("new level" in note for note in before.source.notes)
    assert any("new level" in note and frame.date[first] in note for note in after.source.notes)
    old, new = roas_draws(before, marginal=True), roas_draws(after, marginal=True)
    assert (np.abs(new.mean(axis=0) - old.mean(axis=0)) < 2 * old.std(axis=0)).all()


def test_spend_that_follows_the_season_is_not_credited_with_it():
    rng, demand = np.random.default_rng(0), np.cos(np.arange(156) * 2 * np.pi / 52.18)
    spend = 100 * np.exp(0.3 * demand + rng.normal(0, 0.1, (4, 156)))
    columns = {f"channel{i}_spend": values for i, values in enumerate(spend)}
    # Each curve has a slope of 1 at the usual spend.
    revenue = 3000 + (400 * spend / (100 + spend)).sum(axis=0) + rng.normal(0, 80, 156)
    table = pd.DataFrame({"date": pd.date_range("2023-01-02", periods=156, freq="7D"), **columns})
    without, with_it = (
        roas_draws(fit(table.assign(revenue=revenue + size * demand)), marginal=True).mean(axis=1)
        for size in (0, 250)
    )
    assert abs(with_it.mean() - without.mean()) < without.std()
    assert abs(with_it.mean() - 1) < 3 * with_it.std()


def test_the_same_seed_gives_the_same_model_on_any_number_of_cores(world):
    first, second, third = (
        roas_draws(fit_history(world.history, FitSettings(**QUICK, validate=False, seed=seed, cores=cores)))
        for seed, cores in ((0, 1), (0, 2), (1, 2))
    )
    assert np.array_equal(first, second)
    assert not np.array_equal(first, third)


def test_the_first_fits_of_a_process_can_run_at_once():
    script = """
import sys
from concurrent.futures import ThreadPoolExecutor
from uncurse.fitting.fit import FitSettings, fit_history
from uncurse.fitting.sampling.chains import sample
from uncurse.fitting.worlds import simulate
sys.setswitchinterval(1e-5)
history, settings = simulate(channels=2, years=1).history, FitSettings(draws=50, tune=50, retries=0)
def work(_):
    return fit_history(history, settings).channels[0].saturation.height.tobytes()
print(len({*ThreadPoolExecutor(4).map(work, range(4)), work(0)}))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.stdout.strip() == "1", done.stderr


def test_units_of_money_and_outcome_only_rescale_the_returns(frame):
    # Powers of two scale without rounding, so the chains take the same path.
    scaled = frame.assign(**{name: frame[name] * 1024 for name in frame if name.endswith("_spend")})
    scaled = scaled.assign(revenue=frame.revenue / 256).rename(columns={"revenue": "orders"})
    assert roas_draws(fit(scaled)) * 2**18 == pytest.approx(roas_draws(fit(frame)), rel=1e-9)


@pytest.fixture
def flat():
    """Spend that never moves says nothing about its effect."""
    dates = pd.date_range("2023-01-02", periods=104, freq="7D")
    revenue = np.random.default_rng(0).normal(2000, 100, 104)
    return pd.DataFrame({"date": dates, "revenue": revenue, "tv_spend": 100.0, "radio_spend": 50.0})


@pytest.mark.parametrize("lift", [100, 300, 600])
def test_the_posterior_follows_a_lift_test_and_tightens(flat, lift):
    test = {"channel": "tv", "start": "2024-01-01", "end": "2024-01-07", "spend": 100, "lift": lift}
    before, after = fit(flat), fit(flat, lift_tests=pd.DataFrame([test | {"se": lift / 6}]))

    def lifts(model):
        tv, every = model.channels[0], np.arange(model.n_draws)
        without = tv.media.copy()
        without[model.n_lead_in + 52] = 0
        return (effects(tv, every) - effects(replace(tv, media=without), every)).sum(axis=(1, 2))

    assert lifts(after).mean() == pytest.approx(lift, rel=0.15)
    assert stats.variation(lifts(after)) < 0.3 * stats.variation(lifts(before))
    assert not any("disagrees" in note for note in after.source.notes)
    assert any("never changes" in note for note in before.source.notes)


def test_a_roas_range_is_the_interval_when_the_data_are_silent(flat):
    roas = fit(flat, roas_priors={"tv": (6, 12)}, draws=1000).roas["tv_spend"].to_dict()
    assert [roas["low"], roas["high"]] == pytest.approx([6, 12], rel=0.1)


def test_a_range_or_a_test_that_the_data_overrule_is_named(frame):
    start = frame.date[frame.tv_spend.idxmax()]
    test = {"channel": "tv", "start": start, "end": start, "spend": 1e5, "lift": 2e6, "se": 3e5}
    findings = fit(frame, roas_priors={"tv": (10, 40)}, lift_tests=pd.DataFrame([test])).diagnostics.findings
    assert "outside your range of 10 to 40" in findings[0]
    assert f"from {start} found a lift of 2,000,000" in findings[1]


def test_controls_that_act_differently_by_geo_do_not_make_media_look_so():
    history = simulate(channels=2, years=2, geos=8, noise=0.01).history
    rng, search = np.random.default_rng(0), history.spend["search_spend"]
    rival = search / search.mean(axis=0) + rng.normal(0, 0.3, search.shape)
    harm = rival * history.outcome.mean(axis=0) * rng.normal(0, 0.05, 8)
    history = replace(history, controls={**history.controls, "rival": rival})
    models = [fit(replace(history, outcome=history.outcome + extra)) for extra in (0, harm)]
    heights = [np.log(model.channels[0].saturation.height.mean(axis=0)) for model in models]
    assert (heights[1] - heights[0]).std() < 0.2


def test_pooling_draws_alike_channels_together():
    history = simulate(channels=6, spread=0, noise=0.05).history
    spreads = [np.log([e.mean for e in fit(history, pooling=p).marginal_roas.values()]).std() for p in (1, 0)]
    assert spreads[0] < 0.6 * spreads[1]


def test_twin_and_unused_channels_are_named(frame):
    model = fit(frame.assign(twin_spend=frame.tv_spend / 2, idle_spend=0))
    notes = " ".join(model.source.notes)
    assert "tv_spend from twin_spend" in notes
    assert "idle_spend is zero throughout" in notes.replace("'", "")


def test_a_fit_that_has_not_converged_tries_again(world, monkeypatch):
    def stuck_at_first(target, seeds, **options):
        draws = sample(target, seeds, **options)
        draws.returns[0] *= 3 if seeds[0][1] == 0 else 1
        return draws

    monkeypatch.setattr("uncurse.fitting.posterior.sample", stuck_at_first)
    settings = FitSettings(**QUICK, validate=False)
    assert fit_history(world.history, replace(settings, retries=0)).source.warnings
    again = fit_history(world.history, settings)
    assert again.diagnostics.attempts > 1
    assert (again.source.warnings, again.n_draws) == ((), 500)


def test_a_resimulated_history_has_the_truth_and_noise_that_it_was_given(model):
    truth = one_draw(model, 7).channels
    errors = resimulate(model, truth, np.random.default_rng(0)).outcome - model.baseline
    errors -= sum(map(contribution, truth))
    assert errors.std() / model.history.outcome.mean() == pytest.approx(0.008, rel=0.3)


NATIONAL = ["pymc_mmm_example", "robyn_dt_simulated_weekly"]
NATIONAL += [f"meridian_national_{kind}" for kind in ("media", "media_rf", "all_channels")]
GEO = [
    pytest.param(f"meridian_geo_{k}", marks=pytest.mark.slow) for k in ("media", "media_rf", "all_channels")
]


@pytest.mark.parametrize("name", [*NATIONAL, *GEO])
def test_public_histories_converge_and_plan(shared_data, name):
    roles = {"outcome": "y", "spend": "x1,x2"} if name.startswith("pymc") else {}
    model = uncurse.fit(shared_data / "histories" / f"{name}.csv", **roles)
    assert_converged(model)
    assert model.diagnostics.holdout_error < model.diagnostics.naive_error
    assert uncurse.optimize(model).expected_uplift.mean > 0

"""Doubt about demand, and lift tests, in an imported model's pooled reading."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import channel, model, random_model, simulated
from scipy import stats

import uncurse
from uncurse.formats.tables.table import read_table
from uncurse.model.bias import biases
from uncurse.planning.pooling.lift_tests import tested_channels as channels_with_tests
from uncurse.response.effect_prior import EffectPrior
from uncurse.response.saturation import Family
from uncurse.response.source import Source

IMPORTED = Source("PyMC-Marketing 1.3.0", "revenue", is_money=True)
WEEKS, WEEKLY = 104, 100.0


def straight(returns, sd=0.05, n_draws=2000, weeks=WEEKS):
    """Straight curves with these returns by name, each measured to within `sd` of itself."""
    rng = np.random.default_rng(0)
    channels = (
        channel(name, np.full(weeks, WEEKLY), Family.LINEAR, mean * rng.normal(1, sd, n_draws))
        for name, mean in returns.items()
    )
    return model(*channels, source=IMPORTED)


def suspect(name="search", measured=3.0, **options):
    return straight({"tv": 1.0, "radio": 1.1, "print": 0.9, "video": 1.0, name: measured}, **options)


def lift_test(name, roas, error, start="2025-12-01", spend=400.0):
    end = np.datetime64(start) + 21
    row = {"channel": name, "start": start, "end": str(end), "spend": spend}
    return pd.DataFrame([row | {"lift": roas * spend, "se": error * abs(spend)}])


def last_return(source, **options):
    return uncurse.optimize(source, **options).channels[-1].marginal_roas


def test_a_stated_follower_has_the_posterior_that_rejection_sampling_gives():
    """Returns come from the stated prior and biases from theirs; pairs are kept as they fit the measure."""
    rng, kinds, (low, high), error = np.random.default_rng(0), biases(), (0.7, 4.0), 0.15
    true = rng.lognormal(np.log(low * high) / 2, np.log(high / low) / 3.29, 400_000)
    kind = rng.choice(len(kinds.chance), len(true), p=kinds.chance / kinds.chance.sum())
    size = rng.normal(kinds.size[kind], kinds.size_sd[kind])
    measured = true + size * error * WEEKS**0.5
    weights = stats.norm.pdf(measured, 3.0, error)
    mean = np.average(true, weights=weights)
    found = last_return(suspect(), pool_prior=(low, high), follows_demand="search")
    assert found.mean == pytest.approx(mean, rel=0.03)
    assert found.draws.std() == pytest.approx(np.average((true - mean) ** 2, weights=weights) ** 0.5, rel=0.1)


def test_a_bidder_that_stands_out_is_doubted_and_the_verdict_asks_for_its_test():
    plan = uncurse.optimize(suspect())
    odds = plan.context.source.prob_follows_demand
    assert odds["search"] > 0.8
    assert plan.context.source.follows_demand == ("search",)
    assert (plan.verdict.action, plan.verdict.channels_to_test) == ("test_first", ("search",))
    trusting = uncurse.optimize(suspect(), follows_demand="none")
    assert trusting.verdict.action == "move"
    assert not trusting.context.source.prob_follows_demand
    assert trusting.channels[-1].marginal_roas.mean == pytest.approx(3, rel=0.05)
    assert plan.channels[-1].marginal_roas.mean < last_return(suspect("cinema")).mean < 2.8


def test_more_weeks_do_not_shrink_the_doubt():
    short, long = (last_return(suspect(sd=0.05 / n**0.5, weeks=n * WEEKS)) for n in (4, 16))
    assert (long.mean, long.low) == pytest.approx((short.mean, short.low), rel=0.08)


def spending(fitted, spends):
    """The same curves, with these weekly spends in the last channels."""
    kept, changed = fitted.channels[: -len(spends)], fitted.channels[-len(spends) :]
    changed = [replace(c, spend=x[:, None], media=x[:, None]) for c, x in zip(changed, spends, strict=True)]
    return replace(fitted, channels=(*kept, *changed))


def test_channels_whose_spend_shares_its_surprises_are_doubted_more():
    demand, *own = np.random.default_rng(0).normal(0, 0.2, (6, WEEKS))
    spends = WEEKLY * np.exp(own + np.outer([0, 0, 0, 1, 1], demand))
    plan = uncurse.optimize(spending(suspect("cinema", measured=1.0), spends))
    odds = list(plan.context.source.prob_follows_demand.values())
    assert min(odds[3:]) > 2 * max(odds[:3])


def test_a_channel_that_runs_in_flights_leaves_less_room_for_bias():
    flights = 5 * WEEKLY * (np.arange(WEEKS) % 10 < 2)
    steady, flighted = (last_return(each) for each in (suspect(), spending(suspect(), [flights])))
    assert flighted.mean > 1.2 * steady.mean


def test_a_tight_prior_may_hold_an_experiment_and_is_spared_the_doubt():
    fitted = suspect()
    search = fitted.channels[-1]
    prior = EffectPrior(-0.5 * (np.log(search.saturation.height[:, 0] / 3) / 0.05) ** 2, 0.05)
    calibrated = replace(fitted, channels=(*fitted.channels[:-1], replace(search, prior=prior)))
    assert last_return(calibrated).mean > 2.7


def test_no_pool_is_the_model_as_fitted():
    fitted = suspect()
    plan = uncurse.optimize(fitted, pool=False)
    assert plan.channels[-1].marginal_roas.draws == pytest.approx(fitted.channels[-1].saturation.height[:, 0])
    assert not plan.context.source.prob_follows_demand
    for option in ({"follows_demand": "search"}, {"lift_tests": lift_test("search", 1, 0.1)}):
        with pytest.raises(uncurse.InputError, match="keeps the model as it was fitted"):
            uncurse.optimize(fitted, pool=False, **option)


@pytest.mark.parametrize("follows_demand", [None, "none"])
@pytest.mark.parametrize(("measured", "found", "spend"), [(3, 1.2, 400), (3, 1.2, -400), (1, 2.5, 400)])
def test_a_test_outranks_a_firm_history(measured, found, spend, follows_demand):
    tests = lift_test("search", found, 0.1, spend=spend)
    plan = uncurse.optimize(suspect(measured=measured), lift_tests=tests, follows_demand=follows_demand)
    roas, error = plan.channels[-1].marginal_roas, np.hypot(0.1, 0.05 * found)
    assert roas.mean == pytest.approx(found, abs=error)
    assert roas.draws.std() == pytest.approx(error, rel=0.25)
    assert plan.context.source.tested == ("search",)
    assert not plan.context.source.warnings
    assert any("The lift test of search found" in note for note in plan.notes)


def test_an_old_test_counts_for_less():
    new, old = (
        last_return(suspect(measured=1), lift_tests=lift_test("search", 2.0, 0.1, start))
        for start in ("2025-12-01", "2018-01-01")
    )
    assert new.mean > 1.75
    assert old.mean < 1.35


def test_a_bias_that_a_test_finds_casts_doubt_on_the_other_channels():
    fitted = straight({"tv": 3.0, "shopping": 3.0, "search": 3.0})
    plain, tested = (uncurse.optimize(fitted, lift_tests=t) for t in (None, lift_test("search", 1.2, 0.1)))
    odds = [plan.context.source.prob_follows_demand for plan in (plain, tested)]
    assert odds[1]["search"] > 0.9
    assert odds[1]["shopping"] > odds[0]["shopping"]
    assert tested.channels[1].marginal_roas.mean < 0.9 * plain.channels[1].marginal_roas.mean


@pytest.mark.parametrize("name", ["c0", "c3"])
def test_each_draw_expects_the_lift_that_running_the_model_forward_gives(name):
    """Money is added in the first weeks after the history, in one of two geos; c3 saturates first."""
    fitted = replace(random_model(0, n_geos=2, shapes=(1.0, 2.0)), source=IMPORTED)
    steady = [np.tile(c.spend.mean(axis=0), (60, 1)) for c in fitted.channels]
    channels = tuple(replace(c, spend=s, media=s) for c, s in zip(fitted.channels, steady, strict=True))
    fitted = replace(fitted, channels=channels)
    table = lift_test(name, 1, 1, str(fitted.dates[-1] + 7), spend=4000).assign(geo="g1")
    usual = np.array(steady)[:, :4]
    more = usual.copy()
    more[fitted.channel_names.index(name), :, 1] += 1000
    tested = channels_with_tests(fitted, read_table(table))[0][name]
    assert tested.fitted[0] == pytest.approx(simulated(fitted, more) - simulated(fitted, usual), rel=1e-9)


def test_a_test_scales_a_model_with_a_log_link():
    logged = straight({"tv": 1e-3, "radio": 1e-3, "search": 3e-3})
    logged = replace(logged, log_link_baseline=np.full((logged.n_draws, 1, WEEKS), 1000.0))
    tests = lift_test("search", 2.0, 0.05, spend=20)
    plan = uncurse.optimize(logged, lift_tests=tests, range=(1, 1))
    assert plan.channels[-1].marginal_roas.mean == pytest.approx(2.0, rel=0.05)


def test_draws_that_bear_a_test_badly_say_so():
    far = uncurse.optimize(suspect(measured=20), lift_tests=lift_test("search", 1.0, 0.1))
    assert "cannot bear the testing of search in full" in far.context.source.warnings[0]
    assert far.channels[-1].marginal_roas.mean == pytest.approx(1, abs=0.15)
    rivals = pd.concat([lift_test("search", 1.0, 0.05), lift_test("search", 3.0, 0.05)])
    assert (
        "no height of its curve" in uncurse.optimize(suspect(), lift_tests=rivals).context.source.warnings[0]
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (suspect(measured=-1), "does not rise in 100% of them"),
        (straight({"search": 1.0}), "nothing to pool.*Leave out `lift_tests`"),
        (replace(suspect(), source=Source("Robyn", is_posterior=False)), "Rival models are no posterior"),
        (uncurse.Curves.from_grid([0, 1], [[0, 1], [0, 2]], channels=["tv", "search"]), "have no dates"),
        (suspect("cinema"), "Unknown channel 'search'"),
    ],
)
def test_a_test_that_cannot_be_taken_is_refused(source, message):
    with pytest.raises(uncurse.InputError, match=message):
        uncurse.optimize(source, 100, lift_tests=lift_test("search", 1.0, 0.1))


def test_a_test_of_a_stopped_channel_is_said_to_be_unused():
    fitted = suspect(weeks=3 * WEEKS)
    spend = np.where(np.arange(3 * WEEKS) < 20, WEEKLY, 0.0)[:, None]
    stopped = replace(fitted.channels[-1], spend=spend, media=spend)
    fitted = replace(fitted, channels=(*fitted.channels[:-1], stopped))
    plan = uncurse.optimize(fitted, lift_tests=lift_test("search", 1.0, 0.1, "2024-01-08"))
    assert any("its lift test was not used" in note for note in plan.notes)
    assert not plan.context.source.tested


def test_every_verb_takes_the_tests_and_a_replay_is_pooled_for_them():
    fitted, tests = suspect(n_draws=200), lift_test("search", 1.0, 0.1)
    results = [
        uncurse.optimize(fitted, lift_tests=tests, history=True),
        uncurse.score(fitted, dict.fromkeys(fitted.channel_names, 5000), lift_tests=tests),
        uncurse.frontier(fitted, points=3, lift_tests=tests),
    ]
    for result in results:
        assert result.context.source.tested == ("search",)
        json.dumps(result.to_dict())

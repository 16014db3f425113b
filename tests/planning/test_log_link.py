"""Models whose channels multiply: against PyMC-Marketing's own totals, and a plain simulation."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
from builders import going_on, random_model, spends, year_earlier
from formats.peer_models import archives
from scipy.optimize import minimize

import uncurse
from uncurse.planning.exhibits import exhibits_of
from uncurse.response.log_link import log_linked
from uncurse.response.rescaling import rescaled
from uncurse.response.window import Window, replay

PYMC = "pymc-marketing-1.3.0"


def logged(seed=0, **options):
    """A `random_model` whose channels each add up to about 0.3 to the logarithm of a seasonal baseline."""
    plain = random_model(seed, **options)
    channels = []
    for channel in plain.channels:
        curve = channel.saturation
        channels.append(
            replace(channel, saturation=replace(curve, height=0.3 * curve.height / curve.height.mean()))
        )
    n_periods, n_geos = channels[0].spend.shape
    level = np.random.default_rng(seed).lognormal(10, 0.2, (plain.n_draws, n_geos, 1))
    return replace(
        plain, channels=tuple(channels), log_link_baseline=level * (1.5 + np.sin(np.arange(n_periods) / 5))
    )


def simulated(model, future):
    """What future spend (channel, period, geo) adds to each draw's outcome, by running the model forward."""

    def term(channel, spend):
        curve, lags = channel.saturation, np.arange(4)
        weights = channel.carryover.parameters[0][:, :, None] ** lags
        weights /= weights.sum(axis=2, keepdims=True)
        series = going_on(channel, spend)[:, None]

        def hill(x):
            return curve.height * x**curve.shape / (x**curve.shape + curve.scale**curve.shape)

        def carried(x):
            return sum(weights[..., lag] * np.roll(x, lag, axis=0) for lag in lags)

        return carried(hill(series)) if channel.saturate_first else hill(carried(series))

    def outcome(plan):
        lift = sum(map(term, model.channels, plan))[len(model.dates) :]
        baseline = np.tile(model.log_link_baseline[:, :, -52:], 2)[:, :, : len(lift)]
        return np.einsum("dgt,tdg->d", baseline, np.exp(lift))

    return outcome(future) - outcome(0 * future)


@pytest.mark.parametrize("name", ["log_link", "log_link_geo", "log_link_time_varying"])
def test_totals_equal_the_peers(name, tmp_path):
    model = uncurse.load(archives.unpacked(f"{PYMC}/{name}.nc", tmp_path))
    for case in json.loads(archives.content(f"{PYMC}/{name}.json")):
        multiples = np.array(case["multiples"])
        surface = log_linked(model, Window(history=True), "geo" if multiples.ndim == 2 else "channel")
        spend = surface.arms.current * multiples.T.ravel()
        np.testing.assert_allclose(surface.total(spend)[0], case["total"], rtol=1e-9)
        np.testing.assert_allclose(surface.evaluate(spend)[0].sum(axis=1), case["total"], rtol=1e-9)


@pytest.mark.parametrize(
    ("cause", "damage"),
    [
        ("lacks mu, which a log link needs", lambda file: file.pop("posterior/mu")),
        ("all media .* chain 1, draw 1, but", lambda file: file["posterior/mu"].__setitem__((1, 1), 0.0)),
        ("probit link", lambda file: file.attrs.__setitem__("link", "probit")),
    ],
)
def test_a_fault_in_the_file_is_named(cause, damage, tmp_path):
    path = archives.unpacked(f"{PYMC}/log_link_geo.nc", tmp_path)
    with h5py.File(path, "r+") as file:
        damage(file)
    with pytest.raises(uncurse.InputError, match=cause):
        uncurse.load(path)


@pytest.mark.parametrize("by", ["channel", "geo", "period"])
def test_a_future_window_equals_a_simulation_in_value_and_slope(by):
    model = logged(n_geos=2, n_draws=5, shapes=(0.8, 2.0))
    surface = log_linked(model, Window(periods=6), by)
    today = np.array([channel.spend[-52:][:6] for channel in model.channels])
    over = {"channel": (1, 2), "geo": (1,), "period": (2,)}[by]
    totals = today.sum(axis=over, keepdims=True)
    np.testing.assert_allclose(surface.arms.current, totals.ravel())
    rng = np.random.default_rng(1)
    multiples, direction = rng.uniform(0.3, 2, (2, *totals.shape))
    spend = (totals * multiples).ravel()
    (response, slope), (total, same_slope) = surface.evaluate(spend), surface.total(spend)
    np.testing.assert_allclose(
        [response.sum(axis=1), total], [simulated(model, today * multiples)] * 2, 1e-10
    )
    up, down = (simulated(model, today * (multiples + step * direction)) for step in (1e-5, -1e-5))
    np.testing.assert_allclose(slope @ (totals * direction).ravel(), (up - down) / 2e-5, 1e-7)
    np.testing.assert_allclose(slope, same_slope, 1e-13)
    assert not surface.evaluate(np.where(np.arange(len(spend)) == 0, 0, spend))[0][:, 0].any()


def test_carried_in_is_what_the_last_weeks_of_the_history_add():
    model = logged(n_draws=5)
    last = np.array([channel.spend[-3:] for channel in model.channels])
    dark = [replace(channel, spend=0 * channel.spend[:-3]) for channel in model.channels]
    # The same three weeks as a future window after a dark history, counting only the weeks that follow them.
    baseline = np.concatenate(
        [0 * model.log_link_baseline[:, :, :3], model.log_link_baseline[:, :, -52:-3]], axis=2
    )
    earlier = replace(
        model,
        dates=model.dates[:-3],
        log_link_baseline=baseline,
        channels=tuple(replace(channel, media=channel.spend) for channel in dark),
    )
    carried_in = log_linked(model, Window(periods=6), "channel").carried_in(np.arange(5))
    np.testing.assert_allclose(carried_in, simulated(earlier, last), 1e-10)


def test_the_plan_is_the_optimum_that_another_solver_finds():
    model = logged(n_draws=40)
    plan = uncurse.optimize(model, periods=8)
    today = np.array([arm.current_spend for arm in plan.channels])
    found = minimize(
        lambda x: -simulated(model, year_earlier(model, x * today, 8)).mean() / plan.response.mean,
        np.ones(4),
        bounds=[(0.5, 2)] * 4,
        constraints={"type": "eq", "fun": lambda x: x @ today / today.sum() - 1},
        tol=1e-13,
    )
    np.testing.assert_allclose(spends(plan), found.x * today, rtol=1e-4)
    assert found.fun == pytest.approx(-1, rel=1e-9)
    assert sum(arm.response.mean for arm in plan.channels) == pytest.approx(plan.response.mean)
    assert all(
        any(word in note for note in plan.context.source.notes) for word in ("attribution", "baseline")
    )
    for curve, arm in zip(exhibits_of(plan).curves, plan.channels, strict=True):
        assert np.interp(arm.spend, curve.spend, curve.mean) == pytest.approx(arm.response.mean, rel=2e-3)


@pytest.mark.parametrize("rules", [None, {"channels": {"c0": {"price": 1.5}}}])
def test_pooling_scales_todays_slopes_and_both_readings_agree(rules):
    model, options = logged(n_draws=40), {"periods": 8, "holdout": "split", "rules": rules}
    plan, pooled = uncurse.optimize(model, **options), uncurse.optimize(model, pool=True, **options)
    problem = plan.origin.problem()
    surface, factors = problem.task.surface, problem.pooling.factors
    today = surface.arms.current
    np.testing.assert_allclose(rescaled(surface, factors).total(today)[1], factors * surface.total(today)[1])
    assert np.ptp(factors) > 0.1
    as_pooled = uncurse.score(model, plan.spend, pool=True, **options).expected_uplift
    as_fitted = uncurse.score(model, pooled.spend, **options).expected_uplift
    assert plan.pooled_uplift.mean == pytest.approx(as_pooled.mean)
    assert pooled.unpooled_uplift.mean == pytest.approx(as_fitted.mean)


def test_goals_risk_and_the_frontier_hold_on_the_simulation():
    model = logged(n_draws=40)

    def totals(spend):
        return simulated(model, year_earlier(model, list(spend.values()), 8))

    plan = uncurse.optimize(model, periods=8)
    goal = uncurse.optimize(model, periods=8, goal={"response": plan.response.mean})
    assert totals(goal.spend).mean() == pytest.approx(plan.response.mean)
    assert goal.budget <= plan.budget * (1 + 1e-6)
    careful = uncurse.optimize(model, periods=8, objective="cvar10")
    assert np.sort(totals(careful.spend))[:4].mean() > np.sort(totals(plan.spend))[:4].mean()
    for point in uncurse.frontier(model, periods=8, points=3).points:
        assert totals(point.spend).mean() == pytest.approx(point.response.mean)


def test_separate_curves_are_refused():
    with pytest.raises(uncurse.UnsupportedModel, match="log link"):
        replay(logged())

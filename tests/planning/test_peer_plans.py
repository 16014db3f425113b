"""Under each peer's own settings, we value its plan as it does, and ours is never worse."""

import json

import numpy as np
import pandas as pd
import pytest

import uncurse

PYMC_MODELS = ["a_geometric_logistic", "b_delayed_hill", "c_geo3_geometric_logistic"]
MERIDIAN_RUNS = [
    ("national", "allocation"),
    ("geo5_rf", "allocation_historic_frequency"),
    ("geo5_rf", "allocation"),
]


def reference(stem):
    return pd.read_csv(f"{stem}.csv"), json.loads(stem.with_suffix(".json").read_text())


def assert_allowed(plan, names, lower, upper, budget):
    spend = np.array([plan.spend[name] for name in names])
    assert spend.sum() == pytest.approx(budget, rel=1e-9)
    assert (spend >= lower * (1 - 1e-9)).all()
    assert (spend <= upper * (1 + 1e-9)).all()


@pytest.mark.parametrize("name", PYMC_MODELS)
def test_pymc_marketing(shared_data, name):
    folder = shared_data / "models" / "pymc-marketing"
    cells, run = reference(folder / f"{name}_allocation")
    weeks, by_geo = run["num_periods"], "geo" in cells
    lower, upper, theirs = (weeks * cells[key].to_numpy() for key in ("lower", "upper", "optimal_weekly"))
    names = cells["channel"] + " / " + cells["geo"] if by_geo else cells["channel"]
    groups = {
        label: {"channels": [cell.channel], "geos": [cell.geo] if by_geo else [], "min": low, "max": high}
        for label, cell, low, high in zip(names, cells.itertuples(), lower, upper, strict=True)
    }
    # The peer spends evenly, and then nothing until all has been carried over.
    model = uncurse.load(folder / f"{name}.nc")
    n_lags = model.channels[0].carryover.n_lags
    options = {
        "budget": weeks * run["weekly_budget"],
        "periods": weeks + n_lags,
        "pattern": dict.fromkeys(model.channel_names, [1] * weeks + [0] * n_lags),
        "pool": False,
        "today": "last-year",
        "by": "geo" if by_geo else "channel",
        "range": (0, np.inf),
        "rules": {"groups": groups},
    }
    scored = uncurse.score(model, dict(zip(names, theirs, strict=True)), **options)
    plan = uncurse.optimize(model, **options)

    # The peer's objective counts past spend too, which its own zero-spend plan measures.
    totals = pd.read_csv(folder / f"{name}_plan_response.csv")
    assert totals["optimal"].mean() == pytest.approx(run["objective"], rel=1e-9)
    np.testing.assert_allclose(scored.response.draws, totals["optimal"] - totals["zero_spend"], rtol=1e-9)
    assert not scored.broken_rules
    assert_allowed(plan, names, lower, upper, options["budget"])
    assert plan.response.mean >= scored.response.mean * (1 - 1e-9)

    # Where the peer is at its optimum, its multiplier is the slope of every arm between its bounds.
    free = [
        arm
        for arm, low, high in zip(names, lower, upper, strict=True)
        if 1.001 * low < plan.spend[arm] < high / 1.001
    ]
    slopes = [arm.marginal_roas.mean for arm in plan.channels if arm.name in free]
    assert slopes
    assert slopes == pytest.approx([-run["multipliers"][0] / weeks] * len(slopes), rel=1e-2)


@pytest.mark.parametrize(("name", "run_name"), MERIDIAN_RUNS)
def test_meridian(shared_data, name, run_name):
    folder = shared_data / "models" / "meridian"
    table, run = reference(folder / f"{name}_{run_name}")
    names, rounded, step = table["channel"], table["rounded_historic_spend"].to_numpy(), run["step"]
    # The peer rounds its bounds to its grid, as it does the spends that they multiply.
    lower, upper = (np.round(multiple * rounded / step) * step for multiple in (0.7, 1.3))
    bounds = {c: {"min": low, "max": high} for c, low, high in zip(names, lower, upper, strict=True)}
    options = {
        "budget": run["optimized"]["budget"],
        "history": True,
        "best_frequency": run["optimal_frequency"] is not None,
        "rules": {"channels": bounds},
    }
    model = uncurse.load(folder / f"{name}.binpb")
    plan = uncurse.optimize(model, **options)
    assert_allowed(plan, names, lower, upper, options["budget"])
    assert plan.response.mean >= run["optimized"]["total_incremental_outcome"] * (1 - 1e-9)

    if options["best_frequency"]:
        # The peer searches frequencies in steps of 0.1, so its plan is valued at the one that it found.
        ((channel, frequency),), (theirs,) = plan.frequencies.items(), run["optimal_frequency"]
        assert frequency == pytest.approx(theirs, abs=0.1)
        bounds[channel]["frequency"], options["best_frequency"] = theirs, False
    scored = uncurse.score(model, dict(zip(names, table["optimal_spend"], strict=True)), **options)
    assert not scored.broken_rules
    assert scored.response.mean == pytest.approx(run["optimized"]["total_incremental_outcome"], rel=1e-9)
    responses = {arm.channel: arm.response for arm in scored.channels}
    found = [[responses[c].mean, responses[c].low, responses[c].high] for c in names]
    expected = table[[f"incremental_outcome_{part}" for part in ("mean", "ci_lo", "ci_hi")]]
    np.testing.assert_allclose(found, expected, rtol=1e-9)

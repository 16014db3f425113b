import numpy as np
import pytest
from builders import problem_p, random_model

from uncurse import optimize
from uncurse.planning.exhibits import exhibits_of


def test_curves_and_nearby_plans_follow_the_closed_form():
    plan = optimize(problem_p())
    for curve, height in zip(exhibits_of(plan).curves, (8, 6), strict=True):
        assert curve.mean == pytest.approx(height * curve.spend**0.5)
        assert (curve.spend[0], curve.observed) == (0, 50)
    points = exhibits_of(plan).nearby
    assert [point.budget for point in points] == pytest.approx(np.linspace(50, 150, 21))
    assert [point.response.mean for point in points] == pytest.approx(
        10 * np.linspace(50, 150, 21) ** 0.5, rel=1e-5
    )


@pytest.mark.parametrize("by", ["geo", "period"])
def test_a_channels_curve_passes_through_its_planned_total(by):
    plan = optimize(random_model(0, n_geos=2, n_draws=12), by=by, periods=5)
    for curve, total in zip(exhibits_of(plan).curves, plan.totals["channel"], strict=True):
        assert np.interp(total.spend, curve.spend, curve.mean) == pytest.approx(total.response.mean, rel=2e-3)


def test_budgets_that_the_rules_forbid_are_left_out():
    plan = optimize(problem_p(), rules={"channels": {"A": {"min": 60}, "B": {"min": 30}}})
    assert exhibits_of(plan).nearby[0].budget == pytest.approx(90)

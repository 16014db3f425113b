"""Several brands under one budget, and channels with no history."""

import numpy as np
import pytest

import uncurse
from uncurse.errors import InputError
from uncurse.planning.brands import combined
from uncurse.planning.optimizing import best_plan
from uncurse.planning.problem import Problem
from uncurse.planning.settings import Settings
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.source import Source

SPEND = np.linspace(0, 20, 81) ** 2
REVENUE = Source(outcome="revenue", is_money=True)


def roots(heights, channels=("tv", "search"), source=REVENUE):
    response = np.atleast_2d(heights)[..., None] * SPEND**0.5
    today = [50] * len(channels)
    return uncurse.Curves.from_grid(SPEND, response, channels=channels, current=today, source=source)


def weekly(height, first="2024-01-01", n_draws=40):
    rng, spend = np.random.default_rng(int(height)), np.full((60, 1), 10.0)
    channels = tuple(
        Channel(
            name,
            spend,
            spend,
            Saturation(Family.HYPERBOLA, size * rng.lognormal(0, 0.1, (n_draws, 1)), spend[:1]),
        )
        for name, size in (("tv", height), ("search", 1.5 * height))
    )
    return MediaModel(channels, np.datetime64(first) + 7 * np.arange(60), REVENUE)


def together(models, **options):
    return best_plan(Problem.of(*combined(models, ["a", "b"], Settings(**options))))


@pytest.mark.parametrize("seed", range(4))
def test_two_brands_equal_the_same_curves_as_one_table(seed):
    rng = np.random.default_rng(seed)
    heights, margins = rng.uniform(4, 9, 4) * rng.lognormal(0, 0.2, (60, 4)), rng.uniform(0.3, 0.6, 2)
    rules = {"brands": {"a": {"margin": margins[0]}, "b": {"margin": margins[1]}}}
    plan = together([roots(heights[:, :2]), roots(heights[:, 2:])], rules=rules)
    table = uncurse.optimize(roots(heights * np.repeat(margins, 2), list(plan.spend)))
    assert list(plan.spend) == ["a: tv", "a: search", "b: tv", "b: search"]
    assert plan.spend == pytest.approx(table.spend, rel=1e-6)
    assert plan.expected_uplift.to_dict() == pytest.approx(table.expected_uplift.to_dict(), rel=1e-6)
    assert plan.context.source.outcome == "profit"
    assert not plan.context.before_margin


def test_square_roots_split_by_squared_margin_and_keep_a_brand_minimum():
    models, margins = [roots([6, 6]), roots([6, 6])], {"a": {"margin": 0.4}, "b": {"margin": 0.3}}
    assert together(models, rules={"brands": margins}).spend["a: tv"] == pytest.approx(64, rel=1e-3)
    margins["b"]["min"] = 90
    assert together(models, rules={"brands": margins}).spend["a: tv"] == pytest.approx(55, rel=1e-3)


@pytest.mark.parametrize("by", ["channel", "month"])
def test_models_share_the_window_after_the_later_history(by):
    models = [weekly(40), weekly(60, "2024-01-29", n_draws=80)]
    plan = together(models, periods=8, by=by)
    alone = [uncurse.optimize(model, periods=8, start="2025-03-24").current_response.mean for model in models]
    assert plan.context.dates == ("2025-03-24", "2025-05-12")
    assert plan.current_response.mean == pytest.approx(sum(alone), rel=0.02)
    assert sum(arm.spend for arm in plan.channels if arm.channel.startswith("b")) > plan.budget / 2


def test_brands_that_cannot_be_added_up_are_refused():
    orders = roots([1, 2], source=Source(outcome="orders"))
    with pytest.raises(InputError, match="revenue for a and orders for b"):
        together([roots([6, 6]), orders])
    with pytest.raises(InputError, match="no margin for b"):
        together([roots([6, 6]), orders], rules={"brands": {"a": {"margin": 0.4}}})
    with pytest.raises(InputError, match="Unknown brand 'c'"):
        together([roots([6, 6]), orders], rules={"brands": {"c": {"margin": 0.4}}})
    daily = weekly(40)
    daily = MediaModel(daily.channels, daily.dates[-1] - np.arange(60)[::-1], REVENUE)
    with pytest.raises(InputError, match="windows do not line up"):
        together([weekly(40), daily], periods=8)


def test_margins_without_brands_are_refused():
    with pytest.raises(InputError, match="one source"):
        uncurse.optimize(roots([6, 6]), rules={"brands": {"a": {"margin": 0.4}}})


def test_a_new_channel_returns_its_stated_range_and_gets_no_more_than_a_trial():
    plan = uncurse.optimize(roots(np.full((1000, 2), 6.0)), rules={"channels": {"audio": {"roas": [2, 8]}}})
    audio = plan.channels[-1]
    assert (audio.channel, audio.current_spend, audio.spend) == ("audio", 0, pytest.approx(5))
    assert (audio.response.low / 5, audio.response.high / 5) == pytest.approx((2, 8), rel=0.01)
    assert plan.context.source.prior_led == ("audio",)


def test_a_higher_cap_leaves_the_new_curve_as_it_is():
    rules = {"channels": {"audio": {"roas": [2, 2], "trial": 10, "fixed": 20}}}
    assert uncurse.optimize(roots([6, 6]), rules=rules).channels[-1].response.mean == pytest.approx(30)


def test_a_new_channel_borrows_the_marginal_return_of_those_it_is_like():
    rules = {"channels": {"audio": {"like": "search", "fixed": 5}}}
    audio = uncurse.optimize(roots(np.tile([6.0, 12.0], (1000, 1))), rules=rules).channels[-1]
    assert audio.response.mean / 5 == pytest.approx(12 / 2 / 50**0.5, rel=0.01)
    assert audio.response.high > 4 * audio.response.low


def test_a_new_channel_is_planned_by_month_and_within_a_brand():
    plan = uncurse.optimize(
        weekly(40), periods=8, by="month", rules={"channels": {"audio": {"roas": [8, 9]}}}
    )
    assert sum(arm.spend for arm in plan.channels if arm.channel == "audio") == pytest.approx(8, rel=1e-3)
    rules = {
        "brands": {"a": {"margin": 0.5}, "b": {"margin": 0.25}},
        "channels": {"b: audio": {"roas": [8, 8]}},
    }
    assert together([roots([6, 6]), roots([6, 6])], rules=rules).channels[-1].response.mean == pytest.approx(
        10
    )


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"tv": {"roas": [1, 2]}}, "has a curve already"),
        ({"audio": {"roas": [2, 1]}}, "lower end first"),
        ({"audio": {"roas": [1, 2], "like": "tv"}}, "not both"),
        ({"audio": {"like": "radio"}}, "Unknown channel 'radio'"),
        ({"audio": {"trial": 5}}, "roas or like"),
    ],
)
def test_a_badly_stated_new_channel_is_refused(rules, message):
    with pytest.raises(InputError, match=message):
        uncurse.optimize(roots([6, 6]), rules={"channels": rules})

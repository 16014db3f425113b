"""The sentences that open a plan."""

import re
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from builders import MONEY, random_model, sampled

import uncurse
from uncurse import optimize
from uncurse.report.document import PageOnly, document_of
from uncurse.report.numbers import a_chance, amount
from uncurse.report.terminal.console import show
from uncurse.report.wording.plan import decision, reason
from uncurse.response.source import Trust

HEADLINES = {"move": "Move ", "test_first": "Test first", "hold": "Hold "}


def opening(result):
    document = document_of(result)
    return " ".join([*document.answer, *document.details])


def printed(result, capsys):
    show(result)
    return " ".join(capsys.readouterr().out.split())


def noisy(heights, noise, *, current=None, source=MONEY, names=None):
    draws = np.random.default_rng(0).lognormal(np.log(heights), noise, (400, len(heights)))
    spend = np.linspace(0, 300, 61)
    return uncurse.Curves.from_grid(
        spend,
        draws[..., None] * spend**0.5,
        channels=names or ["tv_spend", "search_spend"],
        current=current or [100, 100],
        source=replace(source, is_pooled=True),
    )


@pytest.mark.parametrize(
    ("kind", "phrases"),
    [
        ("plan", ["If channels are more alike", "The chance that it beats today's plan is"]),
        ("plan_pooled_larger", ["taken at their word", "Net of the change in spend, that is +"]),
        ("plan_bare", ["in response from media", "Today's spend is not known"]),
        ("plan_rivals", ["90% of models", "of the models"]),
        ("plan_pinned", ["Hold today's plan", "More budget would bring nothing"]),
        ("plan_geos", ["more revenue than today's plan", "By geo, that raises g"]),
    ],
)
def test_every_kind_of_plan_opens_with_its_verdict(made, kind, phrases):
    said = opening(made(kind))
    assert said.startswith(HEADLINES[made(kind).verdict.action])
    assert [phrase for phrase in phrases if phrase not in said] == []


@pytest.mark.parametrize(
    ("action", "curves"),
    [
        ("move", noisy([10, 30], 0.1)),
        ("test_first", noisy([20, 24], 0.4)),
        ("hold", noisy([10, 30], 0.1, source=replace(MONEY, trust=Trust("unusable", ("It is noise.",))))),
    ],
)
def test_the_verdict_is_the_same_in_every_output(action, curves, tmp_path, capsys):
    plan = optimize(curves)
    verdict = plan.to_dict()["verdict"]
    plan.save(tmp_path / "plan.xlsx")
    summary = [row[0] for row in openpyxl.load_workbook(tmp_path / "plan.xlsx")["Summary"].values if row[0]]
    marked = re.sub("</?code>", "`", plan._repr_html_().partition('<div class="answer">')[2])
    page = re.sub("<[^>]+>", "", marked).replace("&#39;", "'")
    assert verdict["action"] == action
    for text in (printed(plan, capsys), " ".join(summary[2:]), page.strip()):
        assert text.startswith(HEADLINES[action])
        assert all(each in text for each in verdict["reasons"])
        assert f"ove {amount(plan.moved)} of the 200 budget: from TV (" in text


def test_what_was_changed_comes_right_after_the_verdict(capsys):
    changed = "Spend on tv_spend has stopped."
    source = replace(MONEY, notes=("A convention.", changed), adjustments=(changed,))
    shown = printed(optimize(noisy([10, 30], 0.1, source=source)), capsys)
    assert shown.count("has stopped") == 1
    assert (
        shown.index("Spend on TV has stopped.") < shown.index("It should bring") < shown.index("A convention")
    )


def test_the_moves_of_the_first_sentence_add_up():
    # Equal curves end with equal spend, so each channel moves to 40.
    curves = sampled(*[lambda x: [x**0.5] * 2] * 6, current=[75, 42, 41, 41, 21, 20], source=MONEY)
    assert decision(optimize(curves, range=(0, 3)))[0][0] == (
        "Move 39.0 of the 240 budget: from A (-35.0) and 3 others (-4.00) to F (+20.0) and E (+19.0)."
    )


def test_a_geo_plans_headline_names_geos_and_adds_up():
    spend = np.linspace(0, 200, 401)
    curves = uncurse.Curves.from_grid(
        spend,
        [[spend**0.5] * 4] * 2,
        channels=["tv", "tv", "radio", "radio"],
        geos=["north", "south"] * 2,
        current=[80, 40, 55, 25],
    )
    assert decision(optimize(curves, range=(0, 3)))[0][0] == (
        "Move 35.0 of the 200 budget: 20.0 between channels, from TV (-20.0) to radio (+20.0); and 15.0 "
        "between geos within channels. By geo, that raises south (+35.0), and cuts north (-35.0)."
    )


def test_tiny_channels_are_one_line_and_the_json_keeps_them(capsys):
    names = ["tv", "search", *(f"tiny{at}" for at in range(9))]
    plan = optimize(noisy([20, 30, *[0.7] * 9], 0.1, current=[100, 100, *[0.1] * 9], names=names))
    shown = printed(plan, capsys).partition("Notes")[0]
    assert "9 small channels get" in shown
    assert "tiny" not in shown
    assert list(plan.spend) == names


def test_the_terminal_builds_nothing_that_is_for_the_page(result, monkeypatch, capsys):
    monkeypatch.setattr(PageOnly, "build", property(pytest.fail, lambda *_: None), raising=False)
    monkeypatch.setattr("uncurse.report.charts.chart.Chart.__init__", pytest.fail)
    assert printed(result, capsys)


def test_a_pooled_result_shows_the_models_own_figure_too(capsys):
    model = random_model(0, n_channels=3, n_draws=40)
    plan = optimize(model, pool=True)
    score = uncurse.score(model, plan.spend, pool=True)
    as_fitted = uncurse.score(model, plan.spend, pool=False).expected_uplift
    assert score.unpooled_uplift.mean == pytest.approx(as_fitted.mean)
    frontier = uncurse.frontier(model, points=3, pool=True)
    for result, own in ((plan, plan), (score, score), (frontier, frontier.points[-1])):
        assert amount(own.unpooled_uplift.mean, signed=True) in printed(result, capsys)


def test_a_fits_contributions_are_spend_times_roas(made):
    model = made("fit")
    grids = {block.name: block for block in document_of(model).blocks() if hasattr(block, "columns")}
    names, totals, ranges, _ = grids["Contributions"].columns
    over_time = {column.header: column.values for column in grids["Over time"].columns}
    for name, roas in model.roas.items():
        at, spend = names.values.index(name), model.history.spend[name].sum()
        assert [totals.values[at], sum(over_time[f"From {name}"])] == pytest.approx([spend * roas.mean] * 2)
        assert (ranges.values[at], ranges.highs[at]) == pytest.approx((spend * roas.low, spend * roas.high))


def test_a_fit_opens_with_its_grade_and_says_what_follows_demand(made, capsys):
    model = made("fit")
    model = model.with_source(replace(model.source, prob_follows_demand={"検索": 0.8, "[bold]": 0.1}))
    shown = printed(model, capsys)
    assert shown.startswith(f"Trust in this fit: {model.trust.grade}.")
    assert "Spend on 検索 (80% likely) follows demand" in shown
    assert {row["prob_follows_demand"] for row in model.to_dict()["channels"]} == {0.8, 0.1, None}


def test_a_fit_ranks_only_the_channels_that_it_measures_and_says_so(made):
    model = made("fit")
    returns = model.marginal_roas
    worst = min(returns, key=lambda name: returns[name].mean)
    sound = replace(model.source, trust=Trust("good"), prior_led=())
    assert "One more dollar would have returned most" in opening(model.with_source(sound))
    doubted = model.with_source(replace(sound, prior_led=(worst,)))
    assert "Of the channels that are measured, one more dollar" in opening(doubted)
    assert "Not measured" in doubted._repr_html_()


def test_an_audit_counts_the_refits_that_luck_would_explain(made):
    audit = made("audit")
    lucky = sum((trial.claimed or 0) >= audit.expected_uplift.mean for trial in audit.trials[20:])
    assert f"{lucky} of 20 refits claimed as much." in opening(audit)
    assert "too few to rule out luck" in opening(replace(audit, n_by_chance=0, n_null=2))


def test_each_kind_of_source_is_called_what_it_is(made):
    model = random_model(0, n_channels=2, n_draws=20)
    for plan, as_given, pooled in (
        (made("plan"), "the curves are taken at their word", "channels are more alike than the curves say"),
        (
            made("plan_rivals"),
            "the models are taken at their word",
            "channels are more alike than the models",
        ),
        (optimize(model), "the model is taken at its word", "channels are more alike than the model assumes"),
        (optimize(model, pool_prior=(1, 3)), "the model is taken", "returns tend to lie in your range"),
    ):
        first, second = (sentence for sentence in decision(plan)[1] if sentence.startswith("If "))
        assert first.startswith(f"If {as_given}")
        assert second.startswith(f"If {pooled}")


def test_rival_models_are_not_called_draws(made, capsys):
    show(made("plan_rivals"))
    shown = capsys.readouterr().out.partition("Notes")[0]
    assert "90% of models" in shown
    assert not [word for word in ("draw", "prior", "chance") if word in shown.lower()]


def test_a_chance_takes_its_article():
    articles = [a_chance(percent / 100).split()[0] for percent in (0, 1, 8, 11, 18, 19, 80, 89, 90)]
    assert articles == ["a", "a", "an", "an", "an", "a", "an", "an", "a"]


def test_arms_under_a_binding_group_are_not_said_to_have_equal_returns():
    rules = {"groups": {"pair": {"channels": ["c0", "c1"], "min_share": 0.9}}}
    plan = uncurse.optimize(random_model(0), range=(0, 50), rules=rules)
    assert [arm.shared_rule for arm in plan.channels] == ["pair min_share"] * 2 + [None] * 2
    funded = [arm for arm in plan.channels[:2] if arm.binding is None]
    assert {reason(arm) for arm in funded} == {"shared rule"}


def test_period_budgets_are_said_to_fix_the_total():
    plan = uncurse.optimize(
        random_model(0), by="month", periods=8, rules={"periods": {"2025-03": {"budget": 9000}}}
    )
    assert "budgets fix the total" in opening(plan)


def test_a_stated_value_is_named_beside_the_return():
    assert "with revenue valued at 0.7" in opening(uncurse.optimize(random_model(0), value_per_unit=0.7))

"""Reviews of a plan, against a business whose truth is known."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

import uncurse
from uncurse.cli.app import app
from uncurse.errors import InputError
from uncurse.report.document import document_of

PARTS = ("mean", "low", "high")


@pytest.fixture(scope="module")
def saved(plan):
    return json.loads(json.dumps(plan.to_dict()))


@pytest.fixture(scope="module")
def followed(business, saved):
    return business.with_spend(saved["record"]["spend"], 13)


@pytest.fixture(scope="module")
def refitted(followed):
    return uncurse.fit(followed, draws=200, chains=2)


def holdout(mean, margin, start="2024-01-01", end="2024-03-31"):
    uplift = {"mean": mean, "low": mean - margin, "high": mean + margin}
    return {"start": start, "end": end, "plan_uplift": uplift, "outcome": "revenue", "level": 0.9}


def test_a_followed_plan_delivers_its_true_gain(business, saved, followed, refitted):
    review = uncurse.review(saved, followed)
    today = saved["record"]["current_spend"]
    paused = {name: [*saved["record"]["spend"][name][:13], *today[name][13:]] for name in today}
    gain = (business.with_spend(paused, 26)["revenue"] - business.with_spend(today, 26)["revenue"]).sum()
    assert review.delivered.mean == pytest.approx(gain, abs=review.delivered.high - review.delivered.low)
    assert review.promised.mean == pytest.approx(review.delivered.mean, rel=0.25)
    assert review.actual == pytest.approx(followed["revenue"][104:].sum())
    assert review.followed == pytest.approx(1)
    assert review.delivered_off_plan.mean == pytest.approx(0, abs=1e-6)
    assert review.inside_forecast
    assert [row.spent for row in review.channels] == pytest.approx([row.planned for row in review.channels])
    assert not any(row.return_moved for row in review.channels)
    assert review.remainder.budget + review.spent == pytest.approx(saved["budget"])
    assert sum(review.remainder.spend.values()) == pytest.approx(review.remainder.budget)
    assert uncurse.review(saved, refitted).delivered.mean == pytest.approx(review.delivered.mean)


@pytest.mark.parametrize(("multiple", "words"), [(0.85, "15% under it"), (1.2, "20% over it")])
def test_a_gap_in_spend_is_named_and_not_laid_to_the_plan(business, saved, multiple, words):
    planned, today = saved["record"]["spend"], saved["record"]["current_spend"]
    spent = {name: multiple * np.array(money) for name, money in planned.items()}
    review = uncurse.review(saved, business.with_spend(spent, 13), draws=200, chains=2)

    def revenue(spend):
        paused = {name: [*spend[name][:13], *today[name][13:]] for name in today}
        return business.with_spend(paused, 26)["revenue"].sum()

    share = min(review.followed, 1)
    asked = {name: np.add(today[name], share * np.subtract(planned[name], today[name])) for name in today}
    found = review.delivered_off_plan
    assert found.mean == pytest.approx(revenue(spent) - revenue(asked), abs=found.high - found.low)
    assert review.finding in ("confirmed", "unproven")
    assert words in " ".join(document_of(review).answer)


def test_overspending_does_not_confirm_a_promise_that_failed(business, saved):
    spent = {name: 1.5 * np.array(money) for name, money in saved["record"]["spend"].items()}
    model = uncurse.fit(business.with_spend(spent, 13), draws=200, chains=2)
    tripled = {part: 3 * value for part, value in saved["expected_uplift"].items() if part in PARTS}
    review = uncurse.review(saved | {"expected_uplift": tripled}, model)
    assert review.delivered.mean > review.promised.mean
    assert review.finding == "fell_short"


def test_the_rest_says_whether_another_split_was_tried(saved, refitted):
    def ruled(**rules):
        return saved | {"record": saved["record"] | {"settings": {"rules": rules}}}

    promised = uncurse.review(saved, refitted).promised.mean
    cases = {
        "unsure": uncurse.review(saved, refitted),
        "rules": uncurse.review(ruled(max_moved=1e6), refitted),
        "refuted": uncurse.review(saved, refitted, holdout=holdout(0.3 * promised, 0.1 * promised)),
    }
    for why, review in cases.items():
        assert review.remainder.kept_because == why
        assert ("sure enough" in document_of(review).details[-1]) == (why == "unsure")
    one_free = uncurse.review(ruled(channels={"tv_spend": {"max": 1e6}}), refitted)
    assert one_free.remainder.kept_because == "rules"


def test_the_old_belief_alone_confirms_nothing(saved, refitted):
    vague = [{"mean": 3e4, "low": 1e4, "high": 5e4}] * 26
    review = uncurse.review(
        saved | {"record": saved["record"] | {"current_forecast_so_far": vague}}, refitted
    )
    assert review.delivered.low > 0
    assert (review.finding, review.rests_on) == ("unproven", "model")


def test_a_holdout_decides(saved, refitted):
    promised = uncurse.review(saved, refitted).promised.mean
    cases = [(promised, 0.3), (-0.1 * promised, 0.3), (0.5 * promised, 2)]
    reviews = [uncurse.review(saved, refitted, holdout=holdout(m, part * promised)) for m, part in cases]
    assert [review.finding for review in reviews] == ["confirmed", "fell_short", "unproven"]
    assert (reviews[0].rests_on, reviews[0].delivered.mean) == ("holdout", pytest.approx(promised))
    assert reviews[1].remainder.action == "revert"
    assert reviews[1].remainder.spend["tv_spend"] < reviews[1].remainder.planned["tv_spend"]
    with pytest.raises(InputError, match="this plan's own holdout"):
        uncurse.review(saved, refitted, holdout=holdout(1, 1, "2023-01-02", "2023-03-31"))
    with pytest.raises(InputError, match="kept no geos on today's plan"):
        uncurse.review(saved, refitted, holdout=holdout(1, 1) | {"plan_uplift": None})


def test_a_plan_that_was_ignored_delivers_nothing_and_is_advised_again(business, saved):
    review = uncurse.review(saved, business.with_spend(saved["record"]["current_spend"], 13))
    assert review.finding == "not_followed"
    assert review.delivered.mean == pytest.approx(0, abs=1e-6)
    assert review.remainder.action == "change"
    assert review.remainder.spend == pytest.approx(review.remainder.planned, rel=0.1)


def test_a_return_that_left_its_range_is_shown_and_a_rule_keeps_its_channel(saved, refitted):
    tv = saved["channels"][0] | {"marginal_roas": {"mean": 9, "low": 8, "high": 10}, "bound_by": "rule"}
    review = uncurse.review(saved | {"channels": [tv, *saved["channels"][1:]]}, refitted)
    assert [row.return_moved for row in review.channels] == [True, False]
    assert review.remainder.spend["tv_spend"] == review.remainder.planned["tv_spend"]


@pytest.mark.parametrize("column", ["tiktok_cost", "v_spend"])
def test_spend_on_a_channel_that_started_since_is_counted(saved, followed, column):
    started = followed.assign(**{column: np.where(followed.index > 104, 20.0 + followed.index % 7, 0)})
    review = uncurse.review(saved, started, draws=50)
    assert review.spent == pytest.approx(review.planned + started[column].sum())


def test_a_plan_without_a_record_gets_all_but_the_forecast(business, refitted):
    """The file was saved by the first release, from this business's first two years."""
    path = Path(__file__).with_name("plan_without_record.json")
    review, old = uncurse.review(path, refitted), json.loads(path.read_text())
    assert review.forecast is None
    assert review.promised_in_full.mean == old["expected_uplift"]["mean"]
    today = business.table[52:65][["tv_spend", "radio_spend"]].sum()
    assert [row.current_spend for row in review.channels] == pytest.approx(list(today))
    assert review.delivered.low > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t[:104], "ends on 2023-12-25, before the plan starts on 2024-01-01"),
        (lambda t: t.assign(date=t["date"] + pd.Timedelta(days=2)), "do not line up"),
        (lambda t: t.rename(columns={"tv_spend": "telly_spend"}), "'tv_spend' is not in the history"),
        (lambda t: t.rename(columns={"revenue": "orders"}), "The plan is for 'revenue'"),
        (lambda t: t[104:], "Give the whole history"),
    ],
)
def test_a_history_that_does_not_match_is_refused(saved, followed, change, message):
    with pytest.raises(InputError, match=message):
        uncurse.review(saved, change(followed))


def test_a_damaged_plan_is_refused(saved, refitted):
    short = saved["record"] | {"dates": saved["record"]["dates"][:5]}
    for damaged in ({"format": 1}, saved | {"record": short}, saved | {"channels": saved["channels"][:1]}):
        with pytest.raises(InputError, match="cannot be used as a plan"):
            uncurse.review(damaged, refitted)


@pytest.mark.parametrize(
    ("command", "keys", "sheet"),
    [
        ("forecast m.nc plan.json --target 60k", {"periods", "total", "prob_reaching"}, "Forecast"),
        ("explain m.nc --compare 2022 2023", {"before", "after", "steps"}, "Steps"),
        ("review plan.json new.nc", {"promised", "delivered", "forecast", "actual", "channels"}, "Spend"),
    ],
)
def test_commands_print_and_write_every_format(
    command, keys, sheet, model, saved, refitted, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    model.save("m.nc")
    refitted.save("new.nc")
    Path("plan.json").write_text(json.dumps(saved))

    def run(options):
        done = CliRunner().invoke(app, f"{command} {options}".split(), catch_exceptions=False)
        assert done.exit_code == 0
        return done.stdout

    assert keys <= json.loads(run("--json -o out.csv")).keys()
    assert np.isfinite(pd.read_csv("out.csv").iloc[:, 2:4]).all(axis=None)
    assert "90% range" in run("-o out.html")
    assert "vega" in Path("out.html").read_text(encoding="utf-8")
    run("-o out.xlsx")
    assert sheet in CalamineWorkbook.from_path("out.xlsx").sheet_names


def test_a_review_reads_the_history_as_the_plans_fit_did(business):
    """Columns that only options name, grouped channels, a lift test, and a new channel that never ran."""
    table = business.with_spend({}, 13).rename(columns={"tv_spend": "a", "radio_spend": "b", "revenue": "y"})
    table = table.assign(c=0.2 * (table.index % 3), d=0.1 * (table.index % 5))
    test = {"channel": "a", "start": "2023-03-06", "end": "2023-03-27", "spend": 300, "lift": 700, "se": 50}
    options = {
        "outcome": "y",
        "spend": "a,b,c,d",
        "lift_tests": pd.DataFrame([test]),
        "draws": 100,
        "chains": 2,
    }
    plan = uncurse.optimize(table[:104], periods=13, rules={"channels": {"e": {"like": "a"}}}, **options)
    review, again = uncurse.review(plan, table), uncurse.review(plan, uncurse.fit(table, **options))
    assert [row.channel for row in review.channels] == ["a", "b", "small channels", "e"]
    assert review.delivered.to_dict() == pytest.approx(again.delivered.to_dict())
    assert (review.channels[-1].spent, review.channels[-1].return_now, review.remainder) == (0, None, None)


def test_a_plan_for_several_brands_is_refused(model, refitted):
    with pytest.raises(InputError, match="several brands"):
        uncurse.review(uncurse.optimize({"a": model, "b": model}, periods=4), refitted)

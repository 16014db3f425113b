"""The pages, in a real browser."""

from dataclasses import replace

import numpy as np
import pytest
from browsing import chromium, listening
from builders import MONEY, random_model, sampled

import uncurse
from uncurse.report.numbers import amount, chance, span

DESKTOP, PHONE = {"width": 1100, "height": 900}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.new_page(offline=True)


@pytest.fixture
def show(tab, tmp_path):
    """Open a result's page. Any console message, script error or request fails the test."""
    path, trouble = tmp_path / "report.html", []

    def opened(result, size=DESKTOP):
        result.save(path)
        assert path.stat().st_size < 2_000_000
        tab.goto("about:blank")  # or the page before would be drawn again at the new size
        tab.emulate_media(media="screen")
        tab.set_viewport_size(size)
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[data-drawn]")
        return tab

    with listening(
        tab,
        console=lambda message: trouble.append(message.text),
        pageerror=lambda error: trouble.append(error.message),
        request=lambda request: request.url == path.as_uri() or trouble.append(request.url),
    ):
        yield opened
    assert trouble == []


@pytest.fixture(scope="module")
def drawn():
    """By kind of result, its page's content once the charts were drawn."""
    return {}


@pytest.fixture
def look(tab, show, made, drawn):
    """A page whose text is only read, so that its charts need not be drawn again."""

    def opened(kind):
        if kind not in drawn:
            drawn[kind] = show(made(kind)).inner_html("main")
        tab.evaluate("content => document.querySelector('main').innerHTML = content", drawn[kind])
        return tab

    return opened


def texts(page, selector):
    return [text.strip() for text in page.locator(selector).all_text_contents()]


def rows(page, table):
    return {
        row[0]: row[1:]
        for row in page.locator(f"{table} tbody tr").evaluate_all(
            "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
        )
    }


def test_every_page_draws_every_chart_and_fits_a_phone(show, made, drawn, kind):
    page = show(made(kind), PHONE)
    drawn[kind] = page.inner_html("main")
    assert page.locator(".panel svg").count() == page.locator(".panel").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator("main img, main b b, h2:only-child").count() == 0
    words = {
        word.strip("().,;:")
        for text in [page.inner_text("main"), *texts(page, "svg text")]
        for word in text.split()
    }
    assert not words & {"nan", "NaN", "inf", "Infinity", "undefined", "null"}


def test_a_plan_opens_with_its_verdict_and_keeps_its_order(look, made):
    page, plan = look("plan"), made("plan")
    said = " ".join(texts(page, ".answer p, .details p"))
    assert texts(page, ".answer p")[1] == " ".join(plan.verdict.reasons).replace("`", "")
    assert amount(plan.moved) in said
    assert all(span(each, signed=True) in said for each in (plan.expected_uplift, plan.pooled_uplift))
    assert chance(plan.expected_uplift.prob_positive) in said
    assert texts(page, "header .tiles .note")[-1].startswith("before margin")
    assert not [word for word in ("prior", "draw", "posterior", "uplift", "pool") if word in said]
    assert texts(page, "h2")[:9] == [
        "Today against the plan",
        "What if the budget changes?",
        "Does the next dollar pay?",
        "How much of the gain is real?",
        "What each channel brings",
        "What the rules cost",
        "What to test next",
        "Health of the model and the plan",
        "Notes and limits",
    ]


def test_a_plans_tables_hold_the_numbers_of_its_json(look, made):
    page, plan = look("plan"), made("plan").to_dict()
    spend, returns = rows(page, "[aria-label=Plan]"), rows(page, "[aria-label='Marginal returns']")
    for arm in plan["channels"]:
        assert spend[arm["channel"]][:2] == [amount(arm["current_spend"]), amount(arm["spend"])]
        roas = arm["marginal_roas"]
        interval = f"{amount(roas['low'])} to {amount(roas['high'])}"
        assert returns[arm["channel"]] == [
            amount(roas["mean"]),
            interval,
            chance(roas["prob_below_breakeven"]),
        ]
    (rule,) = plan["constraints"]
    assert rows(page, "[aria-label='Binding rules']")[rule["name"]][1] == amount(rule["price"]["mean"])


@pytest.mark.parametrize(("key", "budget"), [("Home", 50), ("End", 150)])
def test_the_slider_shows_the_known_best_plan_for_another_budget(show, key, budget):
    # With A = 8 sqrt(a) and B = 6 sqrt(b), the best plan gives A 64% and brings 10 sqrt(budget).
    curves = sampled(lambda x: 8 * x**0.5, lambda x: 6 * x**0.5, top=200, current=[50, 50], source=MONEY)
    page = show(uncurse.optimize(curves))
    cursor = page.locator("[data-chart=frontier] .panel").first.locator(".mark-rule line").last
    opening, where = texts(page, ".slider .value"), cursor.bounding_box()["x"]
    page.press("#budget", key)
    gain = 10 * budget**0.5 - 14 * 50**0.5
    expected = [
        amount(budget),
        amount(gain, signed=True),
        amount(gain - budget + 100, signed=True),
        amount(5 / budget**0.5),
    ]
    assert texts(page, ".slider .value") == expected
    assert rows(page, ".split") == {
        name: ["", amount(share * budget), amount(share * budget - 50, signed=True)]
        for name, share in (("A", 0.64), ("B", 0.36))
    }
    assert (cursor.bounding_box()["x"] - where) * (budget - 100) > 0
    page.click("text=Back to the plan")
    assert texts(page, ".slider .value") == opening != expected


def test_the_frontiers_slider_steps_through_its_points(show, made):
    page = show(made("frontier"))
    for at, point in enumerate(made("frontier").points):
        page.fill("#budget", str(at))
        budget, gain, _, price = texts(page, ".slider .value")
        assert (budget, price) == (amount(point.budget), amount(point.shadow_price.mean))
        assert gain == amount(point.expected_uplift.mean, signed=True)
        assert {name: cells[1] for name, cells in rows(page, ".split").items()} == {
            name: amount(spend) for name, spend in point.spend.items()
        }


@pytest.mark.parametrize("kind", ["plan", "score", "fit", "choice"])
def test_names_stay_text_in_tables_and_charts(look, names, kind):
    page = look(kind)
    assert set(names) <= set(texts(page, "td")) & set(texts(page, "svg text"))


def test_a_command_is_set_as_code_and_a_name_with_backticks_stays_text(show):
    names, spend = ["`a` <i>", "`b` <i>"], np.linspace(0, 400, 41)
    heights = np.random.default_rng(0).lognormal(np.log([28, 30]), 0.1, (200, 2))
    curves = uncurse.Curves.from_grid(
        spend, heights[..., None] * spend**0.5, channels=names, current=[100, 100]
    )
    page = show(uncurse.optimize(curves, pool=False))
    assert texts(page, "header code") == ["uncurse design"]
    assert any(f"A lift test of {name}" in page.inner_text("header") for name in names)


def test_a_tooltip_shows_a_name_as_text(show, made):
    page = show(made("choice"))
    page.locator(".panel .mark-symbol path[fill='#17579e']").first.hover()
    assert page.inner_text("#vg-tooltip-element").startswith(f"{made('choice').group.choice}: raw ")


def test_print_unfolds_short_tables_and_drops_the_control(show, made):
    page = show(made("plan_geos"))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.is_visible("[aria-label='By geo']")
    assert page.locator("[aria-label='Spend by geo and channel']:visible").count() == 2
    assert not page.is_visible("#budget")


def test_a_models_warning_opens_the_page_and_its_checks_are_listed(look):
    page = look("plan_rivals")
    assert texts(page, "header .warning") == ["Warning. <b>Stale."]
    assert texts(page, ".facts div:has-text('Largest R-hat') dd") == ["1.234"]


def test_a_weekly_plan_shows_every_channel_in_every_week_on_screen_and_on_paper(show):
    model = random_model(0, n_channels=8, n_draws=4)
    page, table = show(plan := uncurse.optimize(model, by="period", periods=40)), ".matrix"
    channels, shown = texts(page, f"{table} th")[2:], rows(page, table)
    assert len(plan.channels) > 300
    assert {
        (c, period): cell for period, row in shown.items() for c, cell in zip(channels, row[1:], strict=True)
    } == {(arm.channel, arm.period): amount(arm.spend) for arm in plan.channels}
    page.locator(table).evaluate("box => box.scrollTop = 400")
    top = page.locator(table).bounding_box()["y"]
    assert page.locator(f"{table} th").last.bounding_box()["y"] == pytest.approx(top, abs=1)
    assert page.get_attribute("#budget", "max") == "10"
    page.emulate_media(media="print")
    assert page.locator(table).evaluate("box => box.scrollHeight <= box.clientHeight + 1")


@pytest.mark.parametrize(
    "start", ["Paid Search - Google - ", "Paid Search - Google - Exact match only - " * 3]
)
def test_on_a_phone_labels_differ_and_no_text_is_cut(show, start):
    curves = uncurse.Curves.from_grid(
        (spend := np.linspace(0, 100, 11)),
        np.random.default_rng(0).uniform(5, 9, (30, 3, 1)) * spend**0.5,
        channels=[start + end for end in ("Brand", "Generic", "Shopping")],
        current=[30, 30, 30],
        source=replace(MONEY, outcome="net revenue after returns and discounts"),
    )
    page = show(uncurse.optimize(curves, 100), PHONE)
    labels = texts(page, "[data-chart=allocation] .role-axis-label text")
    assert all(sum(end in label for label in labels) == 1 for end in ("Brand", "Generic", "Shopping"))
    edges = page.locator("svg text").evaluate_all(
        "all => all.map(text => text.getBoundingClientRect()).flatMap(box => [box.left, box.right])"
    )
    assert 0 <= min(edges) < max(edges) <= PHONE["width"]
    assert not [title for title in texts(page, ".role-axis-title text") if "…" in title]


def test_the_contents_lead_to_the_slider_which_gives_its_percentage(show, made):
    page = show(made("plan"))
    assert "next dollar" in texts(page, "header .details p")[-1]
    page.click("nav >> text=What if the budget changes?")
    assert 0 < page.locator("#budget").bounding_box()["y"] < 300
    page.press("#budget", "ArrowRight")
    assert texts(page, ".slider .note")[0] == "+5% on the plan"


def test_a_page_explains_the_words_that_it_uses_and_no_others(look):
    assert {"Draw", "Default floor and cap"} <= set(texts(look("plan"), "#part-words dt"))
    assert "Default floor and cap" not in texts(look("choice"), "#part-words dt")


def test_a_frontier_marks_its_answer_and_its_stack_gives_values(show, made):
    page, frontier = show(made("frontier")), made("frontier")
    marks = [text for text in texts(page, "[data-chart=frontier] svg text") if "Most profitable" in text]
    assert {mark.rpartition(" ")[2] for mark in marks} == {amount(frontier.best_budget)}
    page.locator("[data-chart=allocation] .mark-rect path").nth(4).hover()
    point, (where, *shares) = frontier.points[4], page.inner_text("#vg-tooltip-element").splitlines()
    assert where == f"At {amount(point.budget)}"
    assert set(shares) == {f"{name}: {spend / point.spent:.1%}" for name, spend in point.spend.items()}


def test_a_portfolio_opens_with_its_disappointment(look, made):
    level = made("portfolio").levels[1]
    headline = texts(look("portfolio"), ".answer p")[0]
    assert headline.endswith(f"disappoint by {amount(level.claimed - level.delivered)}.")

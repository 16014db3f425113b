"""The what-if screen and its scenarios, in a browser."""

import html
import json
import shlex
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

import uncurse
from benchmarks.planner import SETTLED, planner
from uncurse.app.views import in_words, live_plan
from uncurse.report.numbers import amount, chance

NAMES = ["<img src=x onerror=alert(1)>", "__proto__", "a \"b\" 'c'", "検索"]


def spend(page):
    page.wait_for_selector(SETTLED)
    return page.locator("[data-text=spend]").all_text_contents()


def rule(page, channel, kind, value=None):
    row = page.get_by_role("group", name=channel, exact=True)
    row.locator("select").select_option(kind)
    if value is not None:
        row.locator("[name=amount]").fill(value)
    return row


def save(page, name):
    page.wait_for_selector(SETTLED)
    page.fill("#save input", name)
    page.press("#save input", "Enter")
    page.wait_for_selector("text=Saved under Scenarios")


def downloaded(page, label, folder):
    with page.expect_download() as started:
        page.click(f"text=↓ {label}")
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_each_edit_gives_the_known_best_plan(planning, roots):
    # With heights 8, 6 and 6, free channels share their money as 64 to 36 to 36.
    page = planning(roots(a=8, b=6, c=6))
    page.fill("[name=budget]", "136")
    assert spend(page) == ["64.0", "36.0", "36.0"]
    rule(page, "c", "current")
    assert spend(page) == [amount(0.64 * 86), amount(0.36 * 86), "50.0"]
    assert amount(4 / (0.64 * 86) ** 0.5 - 3 / 50**0.5) in page.inner_text("#rules")
    rule(page, "a", "max", "40")
    assert spend(page) == ["40.0", "46.0", "50.0"]
    page.click("#reset")
    page.click("#add-group")
    for name in "bc":
        page.check(f".group [value={name}]")
    page.fill(".group [name=amount]", "40%")
    assert spend(page) == ["90.0", "30.0", "30.0"]
    page.click(".group button")
    page.select_option("[name=goal]", "marginal_roas")
    page.fill("[name=value_per_unit]", "2")
    page.fill("[name=target]", "1")
    assert spend(page) == ["64.0", "36.0", "36.0"]


def test_a_slider_works_by_pointer_and_by_keyboard(planning, roots):
    page = planning(roots(a=8, b=6))
    slider = page.get_by_label("Spend on a")
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + box["height"] / 2, steps=8)
    dragged = float(slider.input_value()) / 2
    assert 30 < dragged < 45
    assert spend(page) == [amount(dragged), amount(100 - dragged)]
    assert slider.bounding_box() == box
    page.mouse.up()
    slider.press("ArrowRight")
    assert spend(page)[0] == amount(dragged + 0.5)
    page.keyboard.press("Tab")
    page.keyboard.press("Home")
    assert spend(page) == ["64.0", "36.0"]
    expect(page.get_by_label("Rule for a")).to_be_focused()


def test_a_conflict_is_explained_in_place_and_the_last_good_plan_stays(planning, roots):
    page = planning(roots(a=8, b=6))
    rule(page, "b", "min", "45")
    assert spend(page) == ["55.0", "45.0"]
    row = rule(page, "b", "min")
    row.locator("[name=amount]").select_text()
    page.keyboard.type("130", delay=100)
    assert spend(page) == ["55.0", "45.0"]
    assert "30 over the budget of 100" in row.get_by_role("alert").inner_text()
    row.locator("[name=amount]").fill("40")
    assert (spend(page), page.text_content("#conflict")) == (["60.0", "40.0"], "")
    page.fill("[name=budget]", "lots")
    assert spend(page) == ["60.0", "40.0"]
    assert "'lots' is not a number" in page.inner_text("#settings [role=alert]")


def test_a_slow_plan_shows_progress_and_never_replaces_a_newer_one(planning, roots):
    page = planning(roots(a=8, b=6))
    page.evaluate(
        """() => {
          const real = fetch;
          window.fetch = async (address, options) => {
            const response = await real(address, options);
            if (options?.body?.includes('"budget":"50"')) await new Promise((go) => (window.release = go));
            return response;
          };
        }"""
    )
    page.fill("[name=budget]", "50")
    page.wait_for_selector("#waiting progress")
    page.fill("[name=budget]", "200")
    assert spend(page) == ["128", "72.0"]
    page.wait_for_function("() => Boolean(window.release)")
    page.evaluate("release()")
    page.wait_for_selector("#waiting", state="hidden")
    page.wait_for_timeout(100)
    assert spend(page) == ["128", "72.0"]


def test_two_tabs_keep_their_own_edits(planning, roots):
    first = planning(roots(a=8, b=6))
    second = first.context.new_page()
    second.goto(first.url)
    first.fill("[name=budget]", "50")
    second.fill("[name=budget]", "200")
    assert (spend(first), spend(second)) == (["32.0", "18.0"], ["128", "72.0"])
    second.close()
    first.reload()
    assert spend(first) == ["32.0", "18.0"]


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ("--today last-year repeats it.", "“Today: Last year as it was” repeats it."),
        ("Give --today FILE.", "Give the command line's --today FILE."),
        ("Give --no-pool or --max-share.", "Give the command line's --no-pool or “Max share”."),
    ],
)
def test_a_note_names_only_controls_that_exist(note, shown):
    assert in_words(note) == shown


def test_an_edit_does_not_wait_for_the_forecast(model):
    plan = uncurse.optimize(model)
    assert plan.verdict.reasons[0][:20] in html.unescape(live_plan(plan, "")["parts"]["summary"])
    assert "forecast" not in vars(plan)


def test_the_exported_command_gives_the_numbers_on_the_screen(planning, model, tmp_path):
    page = planning(model)
    for name, value in {"budget": "3.1M", "margin": "80", "periods": "26", "max_moved": "30%"}.items():
        page.fill(f"[name={name}]", value)
    rule(page, "tv_spend", "max", "900k")
    page.select_option("[name=objective]", "cvar50")
    page.select_option("[name=today]", "last-year")
    shown, tiles = spend(page), page.locator("#summary .value").all_text_contents()
    files = [
        downloaded(page, label, tmp_path) for label in ("Model", "Rules file", "JSON", "Page", "Workbook")
    ]
    command = [sys.executable, "-m", *shlex.split(page.inner_text("#command")), "--json"]
    plan = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (plan["budget"], plan["value_per_unit"], plan["objective"]) == (3.1e6, 0.8, "cvar50")
    assert shown == [amount(arm["spend"]) for arm in plan["channels"]]
    assert {amount(plan["expected_uplift"]["mean"], signed=True), amount(plan["shadow_price"]["mean"])} < set(
        tiles
    )
    assert json.loads(files[2].read_text())["channels"] == plan["channels"]
    assert "--today last-year" in shlex.join(command)
    assert "--value-per-unit 0.8" in files[3].read_text(encoding="utf-8")
    assert "Plan" in openpyxl.load_workbook(files[4]).sheetnames
    page.click("nav >> text=Report")
    page.wait_for_selector("#report[data-drawn]")
    assert page.locator("#report header .value").all_text_contents() == tiles
    assert page.locator(".panel svg").count() == page.locator(".panel").count() > 5


def test_scenarios_are_compared_draw_by_draw_and_another_start_finds_them(planning, roots, folder):
    heights = np.linspace(4, 12, 40)
    page = planning(source := roots(a=heights, b=np.full(40, 6.0)))
    for name, money in (("Much", "80"), ("Little", "30")):
        rule(page, "a", "fixed", money)
        save(page, name)
    with planner(folder, source) as address:
        page.goto(address)
        page.wait_for_selector(SETTLED)
        page.click(".brand")
        page.click(f"text={source.name}")
        page.click("nav >> text=Scenarios")
        wins = np.mean(heights * (80**0.5 - 30**0.5) > 6 * (70**0.5 - 20**0.5))
        page.wait_for_selector(".comparison")
        odds = page.locator("[aria-label=Odds] td").all_text_contents()
        assert odds == ["Much", "", chance(wins), "Little", chance(1 - wins), ""]
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_label("Delete Much").click()
        expect(page.locator(".saved li")).to_have_count(1)
        page.get_by_label("Open Little").click()
        assert spend(page) == ["30.0", "70.0"]


@pytest.mark.parametrize("width", [360, 1280])
def test_names_stay_text_on_every_screen_and_every_screen_fits(planning, page, roots, width):
    page.set_viewport_size({"width": width, "height": 800})
    planning(roots(**{name: 5.0 + at + width / 1e4 for at, name in enumerate(NAMES)}))
    save(page, NAMES[0])
    for name in NAMES[:3]:
        rule(page, name, "fixed", "40")
    assert spend(page) == ["40.0", "40.0", "40.0", "80.0"]
    save(page, NAMES[2])
    screens = {"Report": "[data-drawn]", "Scenarios": ".comparison", "Test and": ".step", "What if": SETTLED}
    for screen, ready in screens.items():
        page.click(f".top >> text={screen}")
        page.wait_for_selector(ready)
        assert all(name in page.text_content("main") for name in NAMES)
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width

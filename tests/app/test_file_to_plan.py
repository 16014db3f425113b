"""From a file to a plan, and round the loop, in a browser."""

import json
from dataclasses import replace

import pandas as pd
from geo_panels import as_table, simulated
from playwright.sync_api import expect

import uncurse
from benchmarks.planner import SETTLED
from uncurse.app.columns import LEFT_OUT, Preview
from uncurse.report.numbers import amount

QUICK_FIT = {"draws": "250", "chains": "2"}


def choose(page, table, path):
    table.to_csv(path, index=False)
    page.set_input_files(".drop input", path)
    page.wait_for_selector("#roles")


def roles(page):
    page.wait_for_selector("#roles:not([aria-busy])")
    rows = "rows => rows.map(row => [row.cells[0].textContent, row.querySelector('select').value])"
    return dict(page.locator(".roles tbody tr").evaluate_all(rows))


def set_options(page, **options):
    if not page.is_visible("[name=draws]"):
        page.click("#more summary")
    for name, value in options.items():
        page.fill(f"[name={name}]", value)
        page.press(f"[name={name}]", "Tab")
        roles(page)


def test_roles_are_corrected_beside_the_data_and_the_fit_is_the_command_lines(page, history, tmp_path):
    table = pd.read_csv(history).rename(columns={"tv_spend": "telly", "revenue": "takings"})
    choose(page, table, path := tmp_path / "export.csv")
    assert page.locator("#fit").count() == 0
    assert str(table["telly"][1]) in page.inner_text("tr:has-text('telly')")
    for column, role in {"takings": "outcome", "telly": "spend", "promotion": ""}.items():
        page.get_by_label(f"Role of {column}").select_option(role)
        assert roles(page)[column] == role
    assert roles(page)["price_index"] == "controls"
    set_options(page, **QUICK_FIT)
    page.click("#fit")
    page.wait_for_selector("#fit[data-drawn]")
    spend = ["search_spend", "telly", "social_spend"]
    model = uncurse.fit(path, outcome="takings", spend=spend, controls="price_index", draws=250, chains=2)
    assert page.inner_text(".answer").startswith(f"Trust in this fit: {model.trust.grade}.")
    page.click("text=See the plan")
    page.wait_for_selector(SETTLED)
    shown = page.locator("[data-text=spend]").all_text_contents()
    assert shown == list(map(amount, uncurse.optimize(model).spend.values()))
    page.click("nav >> text=Trust")
    page.click("text=Change the columns")
    assert (roles(page)["telly"], roles(page)["promotion"]) == ("spend", "")


def test_a_column_that_the_fit_leaves_out_is_shown_so_whatever_its_name(history, tmp_path):
    table = pd.read_csv(history)
    unused = {
        "digital_spend": table["search_spend"] + table["social_spend"],
        "print_spend": 0,
        "tv_impressions": 0,
    }
    small = {"flyer_spend": 1 + table.index % 3, "cinema_spend": 1 + table.index % 5}
    table.assign(**unused, **small).to_csv(path := tmp_path / "export.csv", index=False)
    found = Preview.of(path, {}).roles
    assert {found[column] for column in unused} == {LEFT_OUT}
    assert {found[column] for column in (*small, "tv_spend", "search_spend")} == {"spend"}


def test_a_table_that_can_be_read_in_two_ways_offers_one(page, history, tmp_path):
    table = pd.read_csv(history)
    other = table.assign(brand="B", revenue=table["revenue"].to_numpy()[::-1] / 3)
    choose(page, pd.concat([table.assign(brand="A"), other]), tmp_path / "brands.csv")
    assert "uncurse fit" not in page.inner_text(".problem")
    page.click("#suggested")
    page.wait_for_selector("#fit")
    assert page.input_value("[name=where]") == "brand=A"


def test_the_examples_fit_shows_progress_and_can_be_cancelled(page, folder):
    page.click("text=Open the example")
    assert list(roles(page).values()).count("spend") == 8
    set_options(page, draws="50000")
    page.click("#fit")
    page.wait_for_selector("#waiting progress[value]")
    page.click("#waiting button")
    expect(page.locator("#roles .trouble")).to_have_text("Cancelled.")
    for _ in range(100):
        if not list((folder / "models").rglob("example.csv")):
            return
        page.wait_for_timeout(50)
    raise AssertionError("the fit ran on")


def test_a_bad_file_is_explained_and_another_can_be_chosen(page, history, tmp_path):
    for name, content, cause in [
        ("empty.csv", b"", "is empty"),
        ("large.csv", b"x" * 3_000_000, "limit of 2 MB"),
    ]:
        (tmp_path / name).write_bytes(content)
        page.set_input_files(".drop input", tmp_path / name)
        expect(page.locator(".drop + .trouble")).to_contain_text(cause, timeout=30_000)
    table = pd.read_csv(history).astype({"tv_spend": object})
    table.loc[80, "tv_spend"] = "<b>ask finance</b>"
    choose(page, table, tmp_path / "typo.csv")
    assert "line 82, column 'tv_spend' of typo.csv, '<b>ask finance</b>'" in page.inner_text(".problem")


def test_a_test_is_designed_and_read_and_then_enters_the_model(page, history, tmp_path):
    table = pd.read_csv(history)
    choose(page, table, tmp_path / "loop.csv")
    set_options(page, **QUICK_FIT)
    page.click("#fit")
    page.wait_for_selector("#fit[data-drawn]")
    panel = simulated(n_periods=len(table) + 12)
    shares = panel.outcome / panel.outcome.sum(axis=1).mean()
    dates = panel.dates - panel.dates[0] + pd.Timestamp(table["date"][0]).to_datetime64().astype("M8[D]")
    whole = as_table(replace(panel, dates=dates, outcome=shares * table["revenue"].mean()))
    whole.to_csv(after := tmp_path / "after.csv", index=False)
    whole[whole["date"] <= table["date"].max()].to_csv(before := tmp_path / "before.csv", index=False)

    page.click("nav >> text=Test and review")
    page.set_input_files("[data-target=design] [name=panel]", before)
    page.check("[value=search_spend][type=checkbox]")
    page.select_option("[name=kind]", "go-dark")
    page.click("text=Design the test")
    with page.expect_download() as started:
        page.click("text=The design, for reading the test")
    started.value.save_as(design := tmp_path / "test.json")
    (cell,) = json.loads(design.read_text())["cells"]
    assert (cell["channel"], cell["spend"] < 0) == ("search_spend", True)

    page.click("text=2. Read its result")
    page.set_input_files("[data-target=lift] [name=panel]", after)
    page.set_input_files("[name=design]", design)
    page.click("text=Read the test")
    page.wait_for_selector("#lift[data-drawn]")
    assert amount(abs(uncurse.lift(after, design=design).lift.mean)) in page.inner_text("#lift header")
    page.click("text=Plan again with this result")
    page.wait_for_selector("#fit[data-drawn]")
    assert "--lift-tests tests.csv" in page.inner_text("#fit code")


def test_the_forecast_follows_the_plan_and_a_saved_plan_is_reviewed(planning, history, tmp_path):
    uncurse.fit(pd.read_csv(history)[:-8], draws=250, chains=2).save(model := tmp_path / "earlier.nc")
    page = planning(model)
    page.fill("[name=periods]", "13")
    page.fill("[name=budget]", "900k")
    page.wait_for_selector(SETTLED)
    page.wait_for_selector("#forecast:not([aria-busy]) .tiles")
    plan = uncurse.optimize(model, 900_000, periods=13)
    assert page.locator("#forecast .value").first.inner_text() == amount(
        uncurse.forecast(model, plan).total.mean
    )
    page.fill("#save input", "This quarter")
    page.click("#save button")
    page.wait_for_selector("text=Saved under Scenarios")
    page.click("nav >> text=Test and review")
    page.click("text=3. Review an earlier plan")
    page.set_input_files("[name=history]", history)
    page.click("text=Review the plan")
    page.wait_for_selector("#review header")
    assert amount(pd.read_csv(history)["revenue"][-8:].sum()) in page.inner_text("#review header")

"""Take the manual's two pictures from the example export: `python -m docs.make_images`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import uncurse
from benchmarks.planner import SETTLED, chromium, planner

DOCS = Path(__file__).parent
HISTORY = DOCS.parent / "examples" / "export.csv"


def picture_of_page(browser, folder):
    uncurse.optimize(HISTORY).save(path := folder / "plan.html")
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-drawn]")
    chart = page.locator("[data-chart=allocation]").bounding_box()
    top = {"x": 0, "y": 0, "width": 1100, "height": chart["y"] + chart["height"] + 16}
    page.screenshot(path=DOCS / "images" / "plan.png", full_page=True, clip=top)


def picture_of_planner(browser, folder):
    with planner(folder, HISTORY) as address:
        page = browser.new_page(viewport={"width": 1360, "height": 900})
        page.set_default_timeout(300_000)
        page.goto(address)
        page.click("text=Fit the model")
        page.click("text=See the plan")
        page.wait_for_selector(SETTLED)
        page.locator("#channels select").first.select_option("current")
        page.wait_for_selector(SETTLED)
        page.wait_for_selector("#forecast:not([aria-busy]) .tiles")
        rules = page.locator("#rules").bounding_box()
        top = {"x": 0, "y": 0, "width": 1360, "height": rules["y"] + rules["height"] + 8}
        page.screenshot(path=DOCS / "images" / "app.png", full_page=True, clip=top)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chromium() as browser:
        picture_of_page(browser, Path(folder))
        picture_of_planner(browser, Path(folder))

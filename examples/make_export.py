"""Write the tutorial's three files: `python examples/make_export.py`.

They follow one made-up shop. Its sales grow and peak on Black Friday, its search spend follows demand, and
its podcasts start late.

- `export.csv` is its weekly report at the end of 2025. As in real exports, nothing spent is a blank, there is
  a subtotal and a cost of goods, and the last rows are booked but have not happened.
- `panel.csv` is its revenue and search spend by region. In the first six weeks of 2026, search is off in the
  regions that `uncurse design` picks.
- `export_later.csv` is the report half a year after that test, in which the shop moved money out of search.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import uncurse

HERE = Path(__file__).parent
N_PAST, N_TEST, N_LATER, N_BOOKED = 156, 6, 26, 4
N_PANEL_PAST, N_REGIONS = 78, 20
PODCAST_START = 122
# Each channel's true average return, and the share of its effect that a week passes to the next.
TRUTH = {
    "tv": (2.5, 0.5),
    "search": (0.6, 0.1),
    "social": (3.5, 0.2),
    "radio": (1.9, 0.4),
    "podcast": (2.5, 0.3),
}
# Spend after the test, as a multiple of the same weeks a year earlier. Podcasts go on as they were.
MOVE = {"tv": 1.5, "search": 0.5, "social": 1.17, "radio": 0.75}

rng = np.random.default_rng(0)
weeks = pd.date_range("2023-01-02", periods=N_PAST + N_TEST + N_LATER + N_BOOKED, freq="7D", name="week")
n_weeks = len(weeks)
test = slice(N_PAST, N_PAST + N_TEST)


def drift(persistence):
    """Noise of unit variance that lingers."""
    return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], rng.normal(size=n_weeks))


def flights(spend):
    """Bursts of some weeks, which recur in 2026 as they ran in 2025."""
    bursts = spend * (drift(0.7) > 0.3) * np.exp(0.2 * drift(0.3))
    bursts[N_PAST:] = bursts[N_PAST - 52 : n_weeks - 52]
    return bursts


def effect(spend, roas, retention):
    past = spend[:N_PAST]
    stock, usual = lfilter([1 - retention], [1, -retention], spend), past[past > 0].mean()
    saturated = stock / (stock + 2 * usual)
    return saturated * roas * past.sum() / saturated[:N_PAST].sum()


def panel_table(revenue, search):
    """A row per week and region, from arrays of shape (week, region), up to the end of the test."""
    rows = pd.MultiIndex.from_product([weeks.rename("date"), regions])
    table = pd.DataFrame({"revenue": revenue.ravel(), "search_spend": search.ravel()}, rows)
    return table.loc[weeks[N_PAST - N_PANEL_PAST] : weeks[test][-1]].round().astype(int).reset_index()


fridays = weeks + pd.Timedelta(days=4)
black_friday = (fridays.month == 11) & (fridays.day >= 23) & (fridays.day <= 29)
on_sale = rng.random(n_weeks) < 0.1
season = 1 + 0.08 * np.cos(2 * np.pi * (weeks.day_of_year.to_numpy() - 340) / 365)
growth = 1.12 ** (np.arange(n_weeks) / 52)
demand = growth * season * (1 + 0.6 * black_friday) * (1 + 0.1 * on_sale) * np.exp(0.03 * drift(0.6))

spend = {
    "tv": flights(130_000),
    "search": 45_000 * demand**1.5 * np.exp(0.08 * drift(0.3)),
    "social": 40_000 * growth * np.exp(0.35 * drift(0.6)),
    "radio": flights(60_000),
    "podcast": 15_000 * (np.arange(n_weeks) >= PODCAST_START) * np.exp(0.3 * drift(0.3)),
}
for name, multiple in MOVE.items():
    spend[name][test.stop :] = multiple * spend[name][test.stop - 52 : n_weeks - 52]
effects = {name: effect(spend[name], *TRUTH[name]) for name in spend}
revenue = (1_450_000 * demand + sum(effects.values())) * np.exp(0.01 * drift(0))

regions = pd.Index([f"R{number:02d}" for number in range(1, N_REGIONS + 1)], name="region")
size = rng.dirichlet(np.full(N_REGIONS, 5))
shares = size * np.exp(0.008 * np.column_stack([drift(0.8) + drift(0) for _ in regions]))
revenue_by_region = revenue[:, None] * shares / shares.sum(axis=1, keepdims=True)
search_by_region = np.outer(spend["search"], size)

design = uncurse.design(
    panel_table(revenue_by_region, search_by_region), N_TEST, start=str(weeks[N_PAST].date())
)
dark = regions.isin(design.cells[0].geos)
revenue_by_region[test, dark] -= np.outer(effects["search"][test], size[dark])
search_by_region[test, dark] = 0
panel_table(revenue_by_region, search_by_region).to_csv(HERE / "panel.csv", index=False)
revenue, spend["search"] = revenue_by_region.sum(axis=1), search_by_region.sum(axis=1)

report = pd.DataFrame({f"{name}_spend": values.round() for name, values in spend.items()}, weeks)
report["digital_spend"] = report["search_spend"] + report["social_spend"] + report["podcast_spend"]
report = report.replace(0, np.nan)
report.insert(0, "revenue", revenue.round())
report.insert(1, "cost_of_goods", (0.3 * revenue * np.exp(0.005 * drift(0))).round())
report["promotion"] = on_sale.astype(int)

for name, n_seen in (("export.csv", N_PAST), ("export_later.csv", test.stop + N_LATER)):
    export = report.head(n_seen + N_BOOKED).astype("Int64")
    export.loc[weeks[n_seen] :, export.columns.drop(["tv_spend", "radio_spend", "promotion"])] = pd.NA
    export.to_csv(HERE / name)

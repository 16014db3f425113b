"""Write `export.csv` and `export_later.csv`: `python examples/make_export.py`.

They are one made-up shop's weekly report, taken at the end of 2025 and again a quarter later. Sales grow and
peak on Black Friday, search spend follows demand, and podcasts start late. As in real exports, nothing spent
is a blank, there is a subtotal and a cost of goods, and the last rows are booked but have not happened.
TV's spend is that of `history.csv` and `panel.csv`, so the panel's test is of this shop's TV.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

HERE = Path(__file__).parent
N_PAST, N_LATER, N_BOOKED = 156, 13, 4
PODCAST_START = 122
# Each channel's true return at its usual spend, and the share of its effect that a week passes to the next.
TRUTH = {
    "TV": (2.0, 0.5),
    "Search": (1.2, 0.1),
    "Social": (3.5, 0.2),
    "Radio": (0.6, 0.4),
    "Podcast": (2.5, 0.3),
}

rng = np.random.default_rng(0)
weeks = pd.date_range("2023-01-02", periods=N_PAST + N_LATER + N_BOOKED, freq="7D", name="week")
n_weeks = len(weeks)


def drift(persistence):
    """Noise of unit variance that lingers."""
    return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], rng.normal(size=n_weeks))


def tv_spend():
    past = pd.read_csv(HERE / "history.csv").tv_spend.to_numpy()
    tested = pd.read_csv(HERE / "panel.csv").groupby("date").tv_spend.sum().loc["2025-12-29":].to_numpy()
    as_last_year = past[N_PAST - 52 + len(tested) :]
    return np.concatenate([past, tested, as_last_year])[:n_weeks]


def effect(spend, roas, retention):
    stock, usual = lfilter([1 - retention], [1, -retention], spend), spend[spend > 0].mean()
    saturated = stock / (stock + 2 * usual)
    return saturated * roas * spend.sum() / saturated.sum()


fridays = weeks + pd.Timedelta(days=4)
black_friday = (fridays.month == 11) & (fridays.day >= 23) & (fridays.day <= 29)
on_sale = rng.random(n_weeks) < 0.1
season = 1 + 0.08 * np.cos(2 * np.pi * (weeks.day_of_year.to_numpy() - 340) / 365)
growth = 1.12 ** (np.arange(n_weeks) / 52)
demand = growth * season * (1 + 0.6 * black_friday) * (1 + 0.1 * on_sale) * np.exp(0.03 * drift(0.6))

spend = {
    "TV": tv_spend(),
    "Search": 45_000 * demand**1.5 * np.exp(0.08 * drift(0.3)),
    "Social": 40_000 * growth * np.exp(0.35 * drift(0.6)),
    "Radio": 60_000 * (drift(0.7) > 0.3) * np.exp(0.2 * drift(0.3)),
    "Podcast": 15_000 * (np.arange(n_weeks) >= PODCAST_START) * np.exp(0.3 * drift(0.3)),
}
media = sum(effect(spend[name], *TRUTH[name]) for name in spend)
revenue = (1_450_000 * demand + media) * np.exp(0.01 * drift(0))

report = pd.DataFrame({f"{name.lower()}_spend": values.round() for name, values in spend.items()}, weeks)
report["digital_spend"] = report["search_spend"] + report["social_spend"] + report["podcast_spend"]
report = report.replace(0, np.nan)
report.insert(0, "revenue", revenue.round())
report.insert(1, "cost_of_goods", (0.3 * revenue * np.exp(0.005 * drift(0))).round())
report["promotion"] = on_sale.astype(int)

for name, n_seen in (("export.csv", N_PAST), ("export_later.csv", N_PAST + N_LATER)):
    export = report.head(n_seen + N_BOOKED).astype("Int64")
    export.loc[weeks[n_seen] :, export.columns.drop(["tv_spend", "promotion"])] = pd.NA
    export.to_csv(HERE / name)

"""Write `panel.csv`: `python examples/make_panel.py`.

It spreads the last 78 weeks of `history.csv` over 20 made-up regions. In six more weeks, TV goes dark in four
of them, which loses 2 in revenue for each 1 that is withheld.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

HERE = Path(__file__).parent
N_PAST, N_TEST, DARK, RETURN = 78, 6, [2, 7, 11, 16], 2.0

history = pd.read_csv(HERE / "history.csv", parse_dates=["date"])
weeks = pd.concat([history.tail(N_PAST), history.tail(52).head(N_TEST)])
dates = pd.date_range(weeks.date.iloc[0], periods=len(weeks), freq="7D", name="date")
regions = pd.Index([f"R{number:02d}" for number in range(1, 21)], name="region")

rng = np.random.default_rng(0)
size, shape = rng.dirichlet(np.full(len(regions), 5)), (len(dates), len(regions))
noise = lfilter([0.5], [1, -0.8], rng.normal(size=shape), axis=0) + rng.normal(size=shape)
revenue, tv = np.outer(weeks.revenue, size) * np.exp(0.015 * noise), np.outer(weeks.tv_spend, size)
tv[N_PAST:] = tv[:N_PAST].mean(axis=0)
revenue[N_PAST:, DARK] -= RETURN * tv[N_PAST:, DARK]
tv[N_PAST:, DARK] = 0

rows = pd.MultiIndex.from_product([dates, regions])
panel = pd.DataFrame({"revenue": revenue.ravel(), "tv_spend": tv.ravel()}, rows)
panel.round().astype(int).to_csv(HERE / "panel.csv")

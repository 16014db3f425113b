"""Write `curves.csv`, a curve table of simulated draws: `python examples/make_curves.py`."""

from pathlib import Path

import numpy as np
import pandas as pd

# Today's spend, the most that the channel can bring, the spend that brings half of it, and the Hill exponent.
CHANNELS = {
    "tv": (800_000, 2_600_000, 700_000, 1.4),
    "search": (500_000, 2_900_000, 450_000, 1.0),
    "social": (350_000, 2_400_000, 500_000, 1.0),
    "radio": (250_000, 600_000, 300_000, 1.0),
    "podcast": (100_000, 700_000, 130_000, 2.0),
}

rng = np.random.default_rng(0)
rows = []
for channel, (current, height, half, shape) in CHANNELS.items():
    spend = np.linspace(0, 2.5 * current, 11)
    for draw in range(50):
        odds = (spend / (half * rng.lognormal(0, 0.2))) ** shape
        response = height * rng.lognormal(0, 0.2) * odds / (1 + odds)
        rows += [(channel, draw, round(x), round(y), current) for x, y in zip(spend, response, strict=True)]
table = pd.DataFrame(rows, columns=["channel", "draw", "spend", "revenue", "current_spend"])
table.to_csv(Path(__file__).with_name("curves.csv"), index=False)

"""Simulated geo panels, in which geos share a season and regional shocks, and drift on their own."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from uncurse.data.panel import Panel


def simulated(seed=0, *, n_periods=80, n_geos=24, days=7, noise=0.03):
    rng = np.random.default_rng(seed)
    shape, time = (n_periods, n_geos), np.arange(n_periods)
    national = 1 + 0.2 * np.sin(time * days / 58) + 0.05 * rng.normal(size=n_periods)
    regional = rng.normal(size=(n_periods, 3))[:, np.arange(n_geos) % 3]
    own = lfilter([0.6], [1, -0.8], rng.normal(size=shape), axis=0) + rng.normal(size=shape)
    outcome = 1e4 * rng.lognormal(0, 0.6, n_geos) * national[:, None] * np.exp(noise * (own + regional))
    dates = np.datetime64("2024-01-01") + (time * days).astype("timedelta64[D]")
    return Panel(dates, tuple(f"geo {geo:02d}" for geo in range(n_geos)), outcome)


def as_table(panel):
    index = pd.MultiIndex.from_product([panel.dates, panel.geos], names=["date", "geo"])
    series = {panel.outcome_name: panel.outcome, **panel.spend}
    return pd.DataFrame({name: values.ravel() for name, values in series.items()}, index).reset_index()

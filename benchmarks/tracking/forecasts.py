"""Forecasts of real weekly sales, 13 weeks ahead from rolling origins, given the spend that followed."""

import numpy as np
import pandas as pd

import uncurse
from benchmarks.arena.businesses import BUSINESSES, weekly
from uncurse.data.history import History
from uncurse.model.prediction import extended, predicted

AHEAD, STEP, FEWEST = 13, 6, 52


def intervals(past, future):
    """Mean, low and high of each week, and then of the total."""
    if len(past.columns) > 1:
        ran = past.loc[:, past.any()]
        model = uncurse.fit(ran.reset_index(), draws=250, chains=2, keep="small")
        found = uncurse.forecast(model, future[ran.columns[1:]].reset_index())
        estimates = [*(period.outcome for period in found.periods), found.total]
    else:  # no money is published for these, so all of their sales are baseline
        history = History(past.index.to_numpy("datetime64[D]"), past.to_numpy(), {})
        draws = predicted(extended(history, AHEAD), np.zeros((1000, len(past))), np.random.default_rng(0))
        estimates = uncurse.Estimate.of_columns(np.column_stack([draws, draws.sum(axis=1)]), 0.9)
    return np.array([[each.mean, each.low, each.high] for each in estimates]).T


def scored(business):
    table = weekly(business)
    for origin in range(len(table) - AHEAD, FEWEST - 1, -STEP):
        past, future = table.iloc[:origin], table.iloc[origin : origin + AHEAD]
        actual = np.append(future["revenue"], future["revenue"].sum())
        mean, low, high = intervals(past, future)
        inside, naive = (low <= actual) & (actual <= high), past["revenue"].iloc[-AHEAD:].mean()
        yield {
            "business": business,
            "error ratio": np.abs(actual - mean)[:-1].sum() / np.abs(actual[:-1] - naive).sum(),
            "weeks inside": inside[:-1].mean(),
            "totals inside": inside[-1],
            "total's miss": abs(mean[-1] / actual[-1] - 1),
            "total's width": (high - low)[-1] / actual[-1],
        }


def main(which):
    rows = pd.DataFrame(row for business in BUSINESSES[which] for row in scored(business))
    rows = pd.concat([rows, rows.assign(business="all")])
    grouped = rows.assign(**{"error ratio": np.log(rows["error ratio"])}).groupby("business", sort=False)
    summary = grouped.mean().assign(origins=grouped.size())
    print(summary.assign(**{"error ratio": np.exp(summary["error ratio"])}).round(2).to_string())

"""A business whose truth is written out here, with two years known and a third to come."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import uncurse

KNOWN, WINDOW = 104, 26
HEIGHTS = {"tv_spend": 900.0, "radio_spend": 150.0}


@dataclass(frozen=True)
class Business:
    table: pd.DataFrame
    baseline: np.ndarray

    def effect(self, name, spend):
        stock = np.convolve(spend, [0.7, 0.2, 0.1])[: len(spend)]
        return HEIGHTS[name] * stock / (stock + 200)

    def with_spend(self, spend, n_weeks):
        """The history after `n_weeks` of some spend by channel and week."""
        table = self.table.iloc[: KNOWN + n_weeks].copy()
        for name, money in spend.items():
            table.loc[KNOWN:, name] = money[:n_weeks]
        media = sum(self.effect(name, table[name]) for name in HEIGHTS)
        return table.assign(revenue=self.baseline[: len(table)] - 40 * (table["price"] - 10) + media)


@pytest.fixture(scope="package")
def business():
    rng, weeks = np.random.default_rng(3), np.arange(KNOWN + 52)
    table = pd.DataFrame({name: 100 * rng.lognormal(0, 0.6, len(weeks)) for name in HEIGHTS})
    table["price"] = 10 + rng.normal(0, 0.5, len(weeks)) + (weeks >= 52)
    table["date"] = pd.date_range("2022-01-03", periods=len(weeks), freq="7D")
    season = 150 * np.sin(2 * np.pi * weeks / 52.18)
    return Business(table, 2000 + 2 * weeks + season + rng.normal(0, 15, len(weeks)))


@pytest.fixture(scope="package")
def model(business):
    return uncurse.fit(business.with_spend({}, 0), draws=200, chains=2)


@pytest.fixture(scope="package")
def plan(model):
    return uncurse.optimize(model, periods=WINDOW)

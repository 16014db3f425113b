"""How well today's plan foretells real advertisers' next quarter, and how often it disturbs a steady one."""

import numpy as np
import pandas as pd

from benchmarks.arena.worlds import world
from benchmarks.harness import SHARED
from uncurse.fitting.worlds import simulate
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.today import today_of

YEAR, QUARTER = 52, 13
COLUMNS = {
    "conjura_apparel_weekly": "^google|^meta",
    "conjura_food_drink_weekly": "^spend_",
    "retailer_weekly": "^mdsp_",
    "flyer_adwords_weekly": "Flyer|Adwords",
}


def today(spend):
    """A year of today's plan from weekly spend, both of shape (week, channel)."""
    line = Saturation(Family.LINEAR, *np.ones((3, 1, 1)))
    channels = tuple(Channel(str(at), each[:, None], each[:, None], line) for at, each in enumerate(spend.T))
    model = MediaModel(channels, np.datetime64("2020-01-06") + 7 * np.arange(len(spend)))
    return np.hstack([channel.spend[-YEAR:] for channel in today_of(model, YEAR).channels])


def real_spends():
    for name, columns in COLUMNS.items():
        table = pd.read_csv(SHARED / "real" / f"{name}.csv", sep=";" if "flyer" in name else ",")
        yield name, table.filter(regex=columns).to_numpy(float)
    daily = pd.read_csv(SHARED / "real" / "conjura_daily.csv").sort_values("DATE_DAY")
    for name, rows in daily.groupby("ORGANISATION_ID"):
        whole = rows[rows["TERRITORY_NAME"] == "All Territories"]
        days = (whole if len(whole) else rows).filter(like="_SPEND").fillna(0).to_numpy()
        yield f"conjura_daily {name[:4]}", days[len(days) % 7 :].reshape(-1, 7, days.shape[1]).sum(axis=1)


def errors(name, spend):
    """At every fourth week, each forecast's miss as a share of the next quarter's spend."""
    for origin in range(len(spend) - QUARTER, YEAR, -4):
        past, actual = spend[:origin], spend[origin : origin + QUARTER].sum(axis=0)
        for rule, weeks in {"today": today(past), "last year": past[-YEAR:]}.items():
            miss = (weeks[:QUARTER].sum(axis=0) - actual) / actual.sum()
            yield {"history": name, "rule": rule, "by channel": abs(miss).sum(), "in total": abs(miss.sum())}


def main():
    rows = pd.DataFrame(row for name, spend in real_spends() for row in errors(name, spend))
    print(rows.pivot_table(index="history", columns="rule", margins=True).round(2), len(rows) // 2, "origins")
    steady = {
        "arena": [world("confirmation", number).spend.T for number in range(112)],
        "simulate": [np.hstack([*simulate(seed=seed).history.spend.values()]) for seed in range(100, 200)],
    }
    for name, spends in steady.items():
        changed = sum(not np.array_equal(today(spend), spend[-YEAR:]) for spend in spends)
        print(f"{name}: changed in {changed} of {len(spends)} steady worlds")


if __name__ == "__main__":
    main()

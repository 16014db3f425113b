"""Arena worlds whose last year is replaced by a year under the plan, with and without a geo holdout."""

import numpy as np
import pandas as pd

import uncurse
from benchmarks.arena import grafts, worlds
from benchmarks.arena.truth import N_LAGS, YEAR
from benchmarks.harness import SHARED

HELD_WEEKS, FEWEST = 26, 78


def media(world, spend):
    """True revenue from media in each week and a tail, with the last year's spend replaced by channel."""
    total = 0.0
    for name, size, curve, past in zip(world.names, world.returns, world.curves, world.spend, strict=True):
        series = np.concatenate([past[:-YEAR], spend.get(name, past[-YEAR:]), past[-N_LAGS:]])
        total += size * curve.effect(series)[N_LAGS:]
    return total


def held_out(plan, dates, baseline, planned, today):
    """What `lift` reads if the business is spread over real stores, some of which keep today's plan."""
    stores = pd.read_csv(SHARED / "geo_panels/walmart_stores_weekly.csv").pivot(index="date", columns="geo")[
        "sales"
    ]
    end = len(dates) - YEAR + HELD_WEEKS
    weeks = np.arange(max(0, end - len(stores)), end)
    shares = stores.div(stores.sum(axis=1), axis=0).iloc[-len(weeks) :].set_axis(dates[weeks])

    def panel(held):
        revenue = np.where(shares.columns.astype(str).isin(held), today[weeks, None], planned[weeks, None])
        return (shares * (baseline[weeks, None] + revenue)).stack().rename("revenue").reset_index()

    before = panel([])
    design = uncurse.design(before[before["date"] < dates[-YEAR]], HELD_WEEKS, plan=plan)
    return uncurse.lift(panel(design.cells[0].geos), design=design)


def reviewed(world):
    table, n_weeks = world.table, len(world.table)
    baseline = table["revenue"].to_numpy() - media(world, {})[:n_weeks]
    past = table.iloc[:-YEAR]
    model = uncurse.fit(past.loc[:, past.ne(0).any()], draws=250, chains=2, keep="small")
    plan = uncurse.optimize(model, range=world.bounds).to_dict()
    unknown = {name: np.zeros(YEAR) for name in world.names}
    spend, otherwise = (unknown | plan["record"][key] for key in ("spend", "current_spend"))
    planned, today = media(world, spend), media(world, otherwise)
    since = table.assign(revenue=baseline + planned[:n_weeks])
    for name, money in spend.items():
        since.loc[since.index[-YEAR:], name] = money
    refitted = uncurse.fit(since.loc[:, past.ne(0).any()], draws=250, chains=2, keep="small")
    alone, true = uncurse.review(plan, refitted), (planned - today).sum()
    if alone.finding == "nothing_promised":
        return None
    lift = held_out(plan, pd.DatetimeIndex(table["date"]), baseline, planned, today)
    tested = uncurse.review(plan, refitted, holdout=lift)
    return {
        "promise": "false" if true < alone.promised.mean / 2 else "kept",
        "promise / margin": alone.promised.mean / (tested.delivered.high - tested.delivered.mean),
        "model covers": alone.delivered.low <= true <= alone.delivered.high,
        "holdout covers": tested.delivered.low <= true <= tested.delivered.high,
        "in forecast": alone.inside_forecast,
        "short": alone.finding == "fell_short",
        "confirmed": alone.finding == "confirmed",
        "short, holdout": tested.finding == "fell_short",
        "confirmed, holdout": tested.finding == "confirmed",
    }


def main(which, n_worlds):
    rows = []
    for family in (worlds, grafts):
        for world in (family.world(which, number) for number in range(n_worlds)):
            if len(world.table) >= FEWEST + YEAR and (row := reviewed(world)):
                rows.append(row | {"family": family.__name__.rpartition(".")[2]})
    rows = pd.DataFrame(rows)
    is_sharp = rows["promise / margin"] > 1
    groups = {
        "all": rows,
        **dict(list(rows.groupby("family"))),
        **dict(list(rows.groupby("promise"))),
        "false, promise over margin": rows[is_sharp & (rows["promise"] == "false")],
    }
    summary = {name: {"worlds": len(g), **g.mean(numeric_only=True)} for name, g in groups.items()}
    print(pd.DataFrame(summary).round(2).to_string())

"""Score every contestant on a set of worlds.

    python -m benchmarks.arena                      # the confirmation set, written to results.csv
    python -m benchmarks.arena --set tuning --family grafted --only uncurse today

Peers' fits take about an hour the first time, and are kept. So are the rows of those left out.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import uncurse
from benchmarks.arena import grafts, track_m, worlds
from benchmarks.arena.oracle import oracle_curves
from benchmarks.arena.peers import SUFFIXES, fit_missing, saved_model
from benchmarks.arena.scoring import score, score_today
from benchmarks.arena.summary import TRUSTING, summary
from benchmarks.arena.world import SETS
from uncurse.fitting.fit import fit_history, prepare

RESULTS = Path(__file__).with_name("results.csv")
# Each family's generator, and how many worlds of the tuning and of the confirmation set each contestant
# enters. The peers' fits are too slow for all of them.
FAMILIES = {
    "grafted": (
        grafts.world,
        {"today": (240, 240), "uncurse": (240, 240), TRUSTING: (240, 240), "pymc": (0, 60)},
    ),
    "track-m": (partial(track_m.world, has_tests=True), {"today": (30, 50), "uncurse": (30, 50)}),
    "track-m-untested": (partial(track_m.world, has_tests=False), {"today": (30, 50), "uncurse": (30, 50)}),
    "simulated": (
        worlds.world,
        {
            **dict.fromkeys(["today", "uncurse", TRUSTING], (175, 280)),
            "oracle": (70, 112),
            "pymc": (28, 84),
            "meridian": (0, 9),
        },
    ),
}
CONTESTANTS = list(FAMILIES["simulated"][1])


def scores(contestant, where):
    """By row name, the scores of one contestant in one world."""
    if contestant == "today":
        return {contestant: score_today(where)}
    if contestant == "oracle":
        return {contestant: score(where, oracle_curves(where))}
    if contestant in SUFFIXES:
        model = uncurse.load(saved_model(contestant, where))
        return {contestant: score(where, model, pool=False), f"{contestant}, pooled": score(where, model)}
    trust = {"follows_demand": "none", "chains": 2} if contestant == TRUSTING else {}
    history, settings = prepare(where.history(), lift_tests=where.lift_tests, keep="small,partial", **trust)
    # The backtests only inform the verdict, which is scored under the defaults alone.
    return {contestant: score(where, fit_history(history, replace(settings, validate=not trust)))}


def rows_of(family, contestant, which):
    generate, entries = FAMILIES[family]
    entered = [generate(which, number) for number in range(entries[contestant][SETS[which] - 1])]
    if contestant in SUFFIXES:
        fit_missing(contestant, entered)
    return pd.DataFrame(
        {"set": which, "family": family, "world": where.name, **where.traits, "contestant": name, **row}
        for where in entered
        for name, row in scores(contestant, where).items()
    )


def keep(rows):
    """Write the rows in place of those that they supersede."""
    keys = ["set", "family", "world", "contestant"]
    if RESULTS.exists():
        rows = pd.concat([pd.read_csv(RESULTS), rows]).drop_duplicates(keys, keep="last")
    rows.sort_values(keys).to_csv(RESULTS, index=False, float_format="%.4g")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", choices=list(SETS), default="confirmation")
    parser.add_argument("--family", nargs="*", choices=list(FAMILIES), default=list(FAMILIES))
    parser.add_argument("--only", nargs="*", choices=CONTESTANTS, default=CONTESTANTS)
    options = parser.parse_args()
    for family in options.family:
        for contestant in (name for name in FAMILIES[family][1] if name in options.only):
            if len(rows := rows_of(family, contestant, options.set)):
                keep(rows)
    print(summary(pd.read_csv(RESULTS).query("set == @options.set")))


if __name__ == "__main__":
    main()

"""Score every contestant on a set of worlds.

    python -m benchmarks.arena                      # the confirmation set, written to results.csv
    python -m benchmarks.arena --set tuning --only uncurse oracle

Peers' fits take about half an hour the first time, and are kept. So are the rows of those left out.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

import uncurse
from benchmarks.arena.oracle import oracle_curves
from benchmarks.arena.peers import SUFFIXES, fit_missing, saved_model
from benchmarks.arena.scoring import score, score_today
from benchmarks.arena.summary import summary
from benchmarks.arena.world import SETS
from benchmarks.arena.worlds import world
from uncurse.fitting.fit import fit_history, prepare

RESULTS = Path(__file__).with_name("results.csv")
# How many of a set's worlds each contestant enters. The peers' fits are too slow for all of them.
ENTRIES = {
    "tuning": {"today": 70, "oracle": 70, "uncurse": 70, "pymc": 28},
    "confirmation": {"today": 112, "oracle": 112, "uncurse": 112, "pymc": 42, "meridian": 9},
}


def scores(contestant, where):
    """By row name, the scores of one contestant in one world."""
    if contestant == "today":
        return {contestant: score_today(where)}
    if contestant == "oracle":
        return {contestant: score(where, oracle_curves(where))}
    if contestant == "uncurse":
        # The defaults, less a second fit that only forecasts held-out weeks.
        history, settings = prepare(where.history())
        model = fit_history(history, replace(settings, validate=False))
    else:
        model = uncurse.load(saved_model(contestant, where))
    warned = {"warned": float(bool(model.source.warnings))}
    found = {contestant: score(where, model) | warned}
    if contestant in SUFFIXES:
        found[f"{contestant} --pool"] = score(where, model, pool=True) | warned
    return found


def rows_of(contestant, which):
    worlds = [world(which, number) for number in range(ENTRIES[which][contestant])]
    if contestant in SUFFIXES:
        fit_missing(contestant, worlds)
    return pd.DataFrame(
        {"set": which, "world": where.name, **where.traits, "contestant": name, **row}
        for where in worlds
        for name, row in scores(contestant, where).items()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", choices=list(SETS), default="confirmation")
    parser.add_argument("--only", nargs="*", choices=list(ENTRIES["confirmation"]))
    options = parser.parse_args()
    for contestant in ENTRIES[options.set]:
        if options.only is not None and contestant not in options.only:
            continue
        rows = rows_of(contestant, options.set)
        if RESULTS.exists():
            kept = pd.read_csv(RESULTS)
            is_stale = (kept["set"] == options.set) & kept["contestant"].isin(rows["contestant"])
            rows = pd.concat([kept[~is_stale], rows])
        rows.sort_values(["world", "contestant"]).to_csv(RESULTS, index=False, float_format="%.4g")
    print(summary(pd.read_csv(RESULTS).query("set == @options.set")))


if __name__ == "__main__":
    main()

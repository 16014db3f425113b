"""`python -m benchmarks.geo_tests {errors,peers,scale,loop} [--part tuning] [--count N]`."""

import argparse

import numpy as np
import pandas as pd

import uncurse
from benchmarks.geo_tests import loop, peers, real_panels
from benchmarks.geo_tests.pretend import PARTS, SOURCES
from benchmarks.harness import SHARED, cpu_seconds
from uncurse.data.panel import Panel

_PEER_TESTS = {"panelkit": 80, "geox": 20}


def rmse(rows):
    return float(np.sqrt((rows["mean"] ** 2).mean()))


def alarms(rows):
    return float(((rows.low > 0) | (rows.high < 0)).mean())


def error_ratio(ours, theirs):
    """Our error over theirs, with its standard error over resampled pairs."""
    squares = np.array([ours["mean"], theirs["mean"]]) ** 2
    means = squares[:, np.random.default_rng(0).integers(len(ours), size=(2000, len(ours)))].mean(axis=2)
    return f"{rmse(ours) / rmse(theirs):.2f} ± {np.sqrt(means[0] / means[1]).std():.2f}"


def errors(part, count):
    for name in SOURCES:
        rows = pd.DataFrame(real_panels.random_readings(name, part, count or 400))
        print(
            f"{name}, random: error {rmse(rows):.2%}, false alarms {alarms(rows):.1%}, "
            f"bias {rows.bias.mean():+.2%} ± {rows.bias.sem():.2%}"
        )
        rows = pd.DataFrame(real_panels.fresh_designs(name, part, (count or 400) // 2))
        print(
            f"{name}, designed: error {rmse(rows):.2%}, false alarms {alarms(rows):.1%}, "
            f"promised {rows.promised.mean():.1%}, found {rows.found.mean():.0%}"
        )
    google = SHARED / "geo_panels" / "google_geo_experiment_daily.csv"
    treated = pd.read_csv(google).query("group == 2").geo.unique()
    print(
        "Google's example:", uncurse.lift(google, treated=treated, start="2015-02-16", end="2015-03-15").roas
    )


def against_peers(part, count):
    for name in SOURCES:
        ours = pd.DataFrame(real_panels.random_readings(name, part, count or max(_PEER_TESTS.values())))
        early = pd.DataFrame(real_panels.early_designs(name, part, 10))
        for peer, n_tests in _PEER_TESTS.items():
            theirs = pd.DataFrame(peers.readings(peer, name, part, count or n_tests)).dropna(subset="mean")
            print(
                f"{name}, {peer}, {len(theirs)} tests: error {rmse(theirs):.2%}, ours over that "
                f"{error_ratio(ours.loc[theirs.index], theirs)}, false alarms {alarms(theirs):.0%}, "
                f"seconds {theirs.seconds.median():.2f} against {ours.seconds.median():.4f}"
            )
            rows = peers.own_designs(peer, name, part, 1)
            if "refused" in rows[0]:
                print(f"  its own design: {rows[0]['refused']}")
                continue
            theirs, reread = pd.DataFrame(rows), pd.DataFrame(real_panels.at_peers_designs(name, part, rows))
            print(
                f"  its own design: error {rmse(theirs):.2%} (read by us {rmse(reread):.2%}) against "
                f"{rmse(early):.2%}, false alarms {alarms(theirs):.0%} (read by us {alarms(reread):.0%}), "
                f"seconds {theirs.design_seconds[0]:.0f} against {early.design_seconds.median():.3f}"
            )


def scale(*_):
    rng, dates = np.random.default_rng(0), np.arange("2024-01-01", "2025-12-31", dtype="datetime64[D]")
    outcome = rng.lognormal(7, 1, 200) * np.exp(rng.normal(0, 0.1, (730, 200)) + rng.normal(0, 0.2, (730, 1)))
    panel = Panel(dates, tuple(map(str, range(200))), outcome)
    design = uncurse.design(panel, 28, start=dates[-28])
    print(f"200 geos by 730 days: design {cpu_seconds(lambda: uncurse.design(panel, 28), 1):.2f} CPU seconds")
    print(f"200 geos by 730 days: lift {cpu_seconds(lambda: uncurse.lift(panel, design=design), 1):.2f}")


def whole_loop(part, count):
    rows = []
    for world in loop.worlds(part, count or 30):
        rows.append(loop.turn(world))
        print(world.name, {name: round(float(value), 1) for name, value in rows[-1].items()}, flush=True)
    rows = pd.DataFrame(rows).eval("arrived = before - after")
    print(rows.agg(["mean", "sem"]).round(2))


if __name__ == "__main__":
    studies = {"errors": errors, "peers": against_peers, "scale": scale, "loop": whole_loop}
    parser = argparse.ArgumentParser()
    parser.add_argument("study", choices=studies)
    parser.add_argument("--part", choices=PARTS, default="confirmation")
    parser.add_argument("--count", type=int)
    arguments = parser.parse_args()
    studies[arguments.study](arguments.part, arguments.count)

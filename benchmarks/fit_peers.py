"""The built-in model beside its peers: `python -m benchmarks.fit_peers [ROW ...]`, by default all rows.

pymc      effective draws per CPU second on examples/history.csv, and the time from history to plan (2 min)
first_run the same history to a plan, on the clock, with nothing compiled on either side (2 min)
meridian  effective draws per CPU second on the same history (1.5 min)
accuracy  forecasts of the last 13 weeks of the public national histories, beside PyMC-Marketing's (2 min)
geo       Meridian's geo sample (3 min). Meridian is cut to 200 iterations, so the ratio is a lower bound.
          With 500 it needs over 24 GB.
preset    PyMC Labs' medium preset, of 8 geos and 8 channels: speed and error beside PyMC-Marketing's (10 min)
audit     an audit of 100 refits, in fits by PyMC-Marketing (3 min)
"""

import sys
import time
from tempfile import TemporaryDirectory

import uncurse
from benchmarks.arena.presets import FOLDER, history_and_truth, median_error, timed_fit
from benchmarks.harness import ROOT, SHARED, empty_caches, peer_process, run_peer, run_process

KINDS = ("search", "tv", "social", "video", "display", "radio", "outdoor", "podcast")


def case(path, date, outcome, channels, controls):
    return {"path": path, "date": date, "outcome": outcome, "channels": channels, "controls": controls}


def meridian_case(name, n_channels, controls):
    channels = [f"Channel{i}_spend" for i in range(n_channels)]
    return case(SHARED / "histories" / f"meridian_{name}.csv", "time", "conversions", channels, controls)


EXAMPLE = case(
    ROOT / "examples" / "history.csv",
    "date",
    "revenue",
    [f"{kind}_spend" for kind in KINDS],
    ["price_index", "promotion"],
)
SCORES = ["competitor_activity_score_control", "sentiment_score_control"]
WITH_PROMO = ["competitor_sales_control", "sentiment_score_control", "Promo"]
PUBLIC = [
    case(
        SHARED / "histories" / "pymc_mmm_example.csv",
        "date_week",
        "y",
        ["x1", "x2"],
        ["event_1", "event_2", "t"],
    ),
    case(
        SHARED / "histories" / "robyn_dt_simulated_weekly.csv",
        "DATE",
        "revenue",
        ["tv_S", "ooh_S", "print_S", "search_S", "facebook_S"],
        ["competitor_sales_B", "events", "newsletter"],
    ),
    meridian_case("national_media", 4, SCORES),
    meridian_case("national_media_rf", 4, SCORES),
    meridian_case("national_all_channels", 5, WITH_PROMO),
]
GEO = meridian_case("geo_all_channels", 5, WITH_PROMO)
GEO_PEER = GEO | {"media": [f"Channel{i}_impression" for i in range(5)]}
NATIONAL_RUN = {"n_chains": 2, "n_adapt": 300, "n_burnin": 50, "n_keep": 500}
SHORT_RUN = {"n_chains": 2, "n_adapt": 50, "n_burnin": 0, "n_keep": 50}


def ours(path, date, outcome, channels, controls):
    """A default fit on exactly these columns, and its CPU time."""
    import pandas as pd

    table = pd.read_csv(path)[[date, outcome, *channels, *controls]]
    start = time.process_time()
    model = uncurse.fit(table, date=date, outcome=outcome, spend=channels, controls=controls)
    return model.diagnostics, time.process_time() - start


def held_out_error(path, date, outcome, channels, controls):
    """Of a forecast of the last 13 weeks, with their spend and controls, by a fit to the rest."""
    import pandas as pd

    table = pd.read_csv(path)[[date, outcome, *channels, *controls]]
    model = uncurse.fit(table[:-13], date=date, outcome=outcome, spend=channels, controls=controls)
    periods = uncurse.forecast(model, table[-13:].drop(columns=outcome)).to_dict()["periods"]
    actual = table[outcome][-13:]
    return (actual - [period["outcome"]["mean"] for period in periods]).abs().sum() / actual.sum()


def command(*arguments):
    return run_process([sys.executable, "-m", "uncurse", *arguments])


def compare_rates(name, peer):
    found, seconds = ours(**EXAMPLE)
    rates = found.min_ess / seconds, peer["ess"] / peer["seconds"]
    print(f"uncurse: {found.min_ess:.0f} effective draws in {seconds:.2f} CPU s, {rates[0]:.0f} a second")
    print(f"{name}: {peer['ess']:.0f} in {peer['seconds']:.1f} s, {rates[1]:.1f} a second")
    print(f"Ratio: {rates[0] / rates[1]:.0f}×")


def pymc():
    run_peer("pymc", "fit_pymc", cases=[EXAMPLE | {"plan": True, "draws": 20}])  # fills its compile cache
    peer = run_peer("pymc", "fit_pymc", cases=[EXAMPLE | {"plan": True}])[0]
    compare_rates("PyMC-Marketing", peer)
    command("plan", EXAMPLE["path"])  # compiles
    seconds, theirs = command("plan", EXAMPLE["path"]).cpu_seconds, peer["script_seconds"]
    print(f"History to plan, warm: {seconds:.1f} CPU s against {theirs:.1f}, or {seconds / theirs:.0%}")


def first_run():
    with TemporaryDirectory() as folder:
        caches = empty_caches(folder)
        seconds = run_process([sys.executable, "-m", "uncurse", "plan", EXAMPLE["path"]], **caches).seconds
        theirs = peer_process("pymc", "fit_pymc", caches, cases=[EXAMPLE | {"plan": True}]).seconds
    print(f"Nothing compiled: {seconds:.1f} s against {theirs:.1f}, or {seconds / theirs:.0%}")


def meridian():
    compare_rates(
        "Meridian", run_peer("meridian", "fit_meridian", cases=[EXAMPLE | {"sampler": NATIONAL_RUN}])[0]
    )


def accuracy():
    peers = run_peer("pymc", "fit_pymc", cases=[one | {"holdout": 13, "draws": 300} for one in PUBLIC])
    print("Mean absolute error over the last 13 weeks: uncurse, PyMC-Marketing")
    for one, peer in zip(PUBLIC, peers, strict=True):
        print(f"{one['path'].name:40} {held_out_error(**one):7.2%} {peer['error']:7.2%}")


def geo():
    done = command("fit", GEO["path"])
    print(f"`uncurse fit`, to convergence: {done.cpu_seconds:.1f} CPU s and {done.megabytes:.0f} MB")
    peer = run_peer("meridian", "fit_meridian", cases=[GEO_PEER | {"sampler": SHORT_RUN}])[0]
    print(f"Meridian, {SHORT_RUN}: {peer['seconds']:.0f} s for {peer['ess']:.0f} effective draws")
    print(f"Ratio: at least {peer['seconds'] / done.cpu_seconds:.1f}×")


def preset():
    table, true = history_and_truth("medium")
    model, seconds = timed_fit(table)
    given = case(FOLDER / "medium_history.csv", "date", "y", list(true.index), list(table.filter(regex="^c")))
    peer = run_peer("pymc", "fit_pymc", cases=[given | {"dims": ["geo"], "draws": 300}])[0]
    means = {name: roas.mean for name, roas in model.roas.items()}
    own = {"ess": model.diagnostics.min_ess, "seconds": seconds, "roas": means}
    for name, fit in (("uncurse", own), ("PyMC-Marketing", peer)):
        print(
            f"{name}: {fit['ess']:.0f} effective draws in {fit['seconds']:.1f} CPU s; "
            f"median error in average ROAS {median_error(fit['roas'], true):.0%}"
        )


def audit():
    uncurse.audit(EXAMPLE["path"], refits=2)
    cpu, wall = time.process_time(), time.monotonic()
    found = uncurse.audit(EXAMPLE["path"], refits=100)
    cpu, wall = time.process_time() - cpu, time.monotonic() - wall
    print(f"{found}: {cpu:.1f} CPU s, {wall:.1f} s on the clock")
    print(f"{found.n_failed} failed, {found.n_unconverged} unconverged")
    # The second of two fits in one process is the peer at its warmest.
    peer = run_peer("pymc", "fit_pymc", cases=[EXAMPLE, EXAMPLE])[1]["seconds"]
    print(f"PyMC-Marketing: {peer:.1f} CPU s a fit, so the audit costs {cpu / peer:.1f} of its fits")


ROWS = {row.__name__: row for row in (pymc, first_run, meridian, accuracy, geo, preset, audit)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(ROWS):
        raise SystemExit(f"There is no row {unknown.pop()!r}. Choose among {', '.join(ROWS)}.")
    ours(**EXAMPLE)  # compiles, or loads what was compiled
    for name in sys.argv[1:] or ROWS:
        print(f"\n{name}", flush=True)
        ROWS[name]()

"""The built-in model beside its peers: `python -m benchmarks.fit_peers [speed | accuracy | geo]`.

`speed` fits examples/history.csv; run it twice, since the first run fills both tools' compile caches.
`accuracy` forecasts the last 13 weeks of the public national histories. `geo` fits Meridian's geo sample,
with Meridian cut to a short run, so the ratio that it prints is a lower bound.
"""

import resource
import subprocess
import sys
import time

from benchmarks.harness import ROOT, SHARED, run_peer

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

    from uncurse.fitting.fit import fit

    table = pd.read_csv(path)[[date, outcome, *channels, *controls]]
    start = time.process_time()
    model = fit(table, date=date, outcome=outcome, spend=channels, controls=controls)
    return model.diagnostics, time.process_time() - start


def command_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "uncurse", *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, after.ru_maxrss / 1024


def speed():
    ours(**EXAMPLE)
    found, seconds = ours(**EXAMPLE)
    rate = found.min_ess / seconds
    print(f"uncurse: {found.min_ess:.0f} effective draws in {seconds:.2f} CPU s, {rate:.0f} a second")
    pymc = run_peer("pymc", "fit_pymc", cases=[EXAMPLE])[0]
    meridian = run_peer("meridian", "fit_meridian", cases=[EXAMPLE | {"sampler": NATIONAL_RUN}])[0]
    for name, peer in (("PyMC-Marketing", pymc), ("Meridian", meridian)):
        theirs = peer["ess"] / peer["seconds"]
        print(
            f"{name}: {peer['ess']:.0f} in {peer['seconds']:.1f} s, {theirs:.1f} a second; {rate / theirs:.0f}×"
        )
    plan = command_seconds("plan", EXAMPLE["path"])[0]
    print(
        f"`uncurse plan`: {plan:.1f} CPU s; PyMC-Marketing's script, fit only: {pymc['script_seconds']:.1f} s"
    )


def accuracy():
    peers = run_peer("pymc", "fit_pymc", cases=[one | {"holdout": 13, "draws": 300} for one in PUBLIC])
    print("Mean absolute error over the last 13 weeks: uncurse, PyMC-Marketing")
    for one, peer in zip(PUBLIC, peers, strict=True):
        print(f"{one['path'].name:40} {ours(**one)[0].holdout_error:7.2%} {peer['error']:7.2%}")


def geo():
    seconds, megabytes = command_seconds("fit", GEO["path"])
    print(f"`uncurse fit`: {seconds:.1f} CPU s and {megabytes:.0f} MB for 4 chains of 1,400 iterations")
    peer = run_peer("meridian", "fit_meridian", cases=[GEO_PEER | {"sampler": SHORT_RUN}])[0]
    print(f"Meridian: {peer['seconds']:.0f} s for 2 chains of 100; {peer['seconds'] / seconds:.1f}× as long")


if __name__ == "__main__":
    {"speed": speed, "accuracy": accuracy, "geo": geo}[sys.argv[1] if sys.argv[1:] else "speed"]()

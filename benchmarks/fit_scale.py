"""Fits from small to large, beside commit d1c0294: `python -m benchmarks.fit_scale [HISTORY ...] [--slow]`.

weekly    examples/history.csv, which is always run, since it is the unit. Also a warm `uncurse plan` from it.
daily     a Conjura brand by day
geo       Meridian's geo sample
preset    the largest of PyMC Labs' presets. That commit fits it only with --slow (8 min more).
geos      200 simulated geos by three years
long      40 simulated channels by ten years of days

Each fit is `uncurse.fit` in a process of its own, after a weekly one has warmed it. All take 4 CPU minutes.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import PEERS, ROOT, SHARED, run_process

EARLIER = "d1c0294"
EXAMPLE = ROOT / "examples" / "history.csv"
FILES = {
    "weekly": EXAMPLE,
    "geo": SHARED / "histories" / "meridian_geo_all_channels.csv",
    "preset": SHARED / "benchmarks" / "param_recovery" / "large_history.csv",
}
WORLDS = {"geos": ["--geos", 200], "long": ["--channels", 40, "--years", 10, "--cadence", "daily"]}
ROLES = {"preset": {"outcome": "y", "spend": "x*", "controls": "c*"}}
HISTORIES = ("weekly", "daily", "geo", "preset", "geos", "long")


def earlier_source():
    """That commit's source, kept with the peers so that it is compiled once."""
    folder = PEERS / EARLIER
    if not (folder / "src").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(
            ["git", "archive", EARLIER, "src"], cwd=ROOT, check=True, capture_output=True
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / "src"


def python(source, *arguments):
    return run_process([sys.executable, "-m", *arguments], PYTHONPATH=str(source), OPENBLAS_NUM_THREADS="1")


def file_of(name, folder):
    path = FILES.get(name, Path(folder) / f"{name}.csv")
    if name in WORLDS:
        python(ROOT / "src", "uncurse", "simulate", *WORLDS[name], "--output", path)
    if name == "daily":
        from benchmarks.arena.businesses import conjura_daily

        conjura_daily("614b").to_csv(path)
    return path


def fit_here(path, keywords):
    import uncurse

    uncurse.fit(EXAMPLE)
    times = []
    while sum(times) < 3:
        start = time.process_time()
        model = uncurse.fit(path, **keywords)
        times.append(time.process_time() - start)
    found, shape = model.diagnostics, [*model.history.outcome.shape, len(model.channels)]
    return {"seconds": min(times), "shape": shape, "ess": found.min_ess, "rhat": found.max_rhat}


def fitted(source, path, **keywords):
    done = python(source, "benchmarks.fit_scale", "--here", path, json.dumps(keywords))
    return json.loads(done.out.splitlines()[-1]) | {"megabytes": done.megabytes}


def main(names, is_slow):
    sources, unit = (ROOT / "src", earlier_source()), None
    # The first of these runs compiles.
    plans = [min(python(s, "uncurse", "plan", EXAMPLE).cpu_seconds for _ in range(3)) for s in sources]
    print(f"A warm `uncurse plan`: {plans[0]:.1f} CPU s, against {plans[1]:.1f} at {EARLIER}.\n")
    head = ["History", "Periods × geos × channels", "CPU s", f"At {EARLIER}", "Ratio", "In its weekly fits"]
    head += ["µs per row and channel", "MB", "Least ESS", "R-hat"]
    print(f"| {' | '.join(head)} |\n{'| --- ' * len(head)}|")
    with TemporaryDirectory() as folder:
        for name in dict.fromkeys(["weekly", *names]):
            path, roles = file_of(name, folder), ROLES.get(name, {})
            now, then = fitted(sources[0], path, keep="small", **roles), None
            if name not in WORLDS and (is_slow or name != "preset"):
                then = fitted(sources[1], path, **roles)["seconds"]
            unit, seconds, (periods, geos, channels) = unit or then, now["seconds"], now["shape"]
            print(
                f"| {name} | {periods:,} × {geos} × {channels} | {seconds:.1f} | "
                + (f"{then:.1f} | {seconds / then:.2f} | " if then else "not run | | ")
                + f"{seconds / unit:.1f} | {1e6 * seconds / (periods * geos * channels):,.0f} | "
                + f"{now['megabytes']:,.0f} | {now['ess']:,.0f} | {now['rhat']:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        print(json.dumps(fit_here(sys.argv[2], json.loads(sys.argv[3]))))
    elif unknown := set(sys.argv[1:]) - {*HISTORIES, "--slow"}:
        raise SystemExit(f"There is no history {unknown.pop()!r}. Choose among {', '.join(HISTORIES)}.")
    else:
        main([name for name in sys.argv[1:] if name in HISTORIES] or HISTORIES, "--slow" in sys.argv)

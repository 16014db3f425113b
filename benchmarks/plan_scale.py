"""Time and memory of large plans: `python -m benchmarks.plan_scale [CASE ...]`.

Each case runs in its own process, after a small plan of the same kind has loaded the compiled code.
Peak memory is the whole process's, inputs included. Working memory is the most that the plan had
allocated at once, less what its result keeps; tracing it slows a run, so only some cases do.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import uncurse
from benchmarks.burst_search import longer_search
from benchmarks.harness import cpu_seconds
from benchmarks.synthetic import REVENUE, hill_draws, media_model, spends

MEGABYTE = 2**20
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def many_arms(n_draws, n_arms):
    draws = hill_draws(n_draws, n_arms)
    (spend, response), names, current = draws.grid(), draws.names, draws.current
    return lambda: uncurse.optimize(
        uncurse.Curves.from_grid(spend, response, channels=names, current=current, source=REVENUE)
    )


def geos_with_totals(n_draws, n_geos, n_channels):
    """Every geo's total stays within 10% of today's and every channel's within 20%."""
    model = media_model(n_draws, n_channels, n_geos=n_geos)
    rules = {
        "geos": {geo: {"min_multiple": 0.9, "max_multiple": 1.1} for geo in model.geos},
        "channels": {name: {"min_multiple": 0.8, "max_multiple": 1.2} for name in model.channel_names},
    }
    return partial(uncurse.optimize, model, by="geo", rules=rules)


def weekly(n_draws, n_channels, s_shaped=False):
    return partial(uncurse.optimize, media_model(n_draws, n_channels, s_shaped=s_shaped), by="period")


def long_geo_model(n_draws, n_geos, n_channels):
    return partial(uncurse.optimize, media_model(n_draws, n_channels, n_geos=n_geos, n_periods=150))


# What each case is, how it is built, its size, and the size that warms it up.
PLANS = {
    "arms": ("2,000 arms x 1,000 draws", many_arms, (1000, 2000), (20, 5)),
    "geos": ("50 geos x 40 channels x 1,000 draws, totals", geos_with_totals, (1000, 50, 40), (20, 3, 3)),
    "weeks": ("52 weeks x 10 channels x 1,000 draws", weekly, (1000, 10), (20, 3)),
    "weeks-s-curves": ("the same on S-curves", partial(weekly, s_shaped=True), (1000, 10), (20, 3)),
    "memory-400": (
        "50 geos x 150 weeks x 40 channels x 400 draws",
        long_geo_model,
        (400, 50, 40),
        (20, 3, 3),
    ),
    "memory-4000": ("the same x 4,000 draws", long_geo_model, (4000, 50, 40), (20, 3, 3)),
}
FRONTIERS = {
    "frontier-curves": ("10 concave curves x 1,000 draws", lambda: hill_draws(1000, 10).curves()),
    "frontier-s-curves": ("10 S-curves x 200 draws", lambda: hill_draws(200, 10, s_shaped=True).curves()),
    "frontier-model": ("a weekly model, 10 channels x 1,000 draws", lambda: media_model(1000, 10)),
}


def measure_plan(name):
    label, build, size, small = PLANS[name]
    build(*small)()
    work, traced = build(*size), name.startswith("memory")
    if traced:
        tracemalloc.start()
    start = time.process_time()
    plan = work()
    seconds = time.process_time() - start
    kept, most = tracemalloc.get_traced_memory()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT / MEGABYTE
    gap = "unproven" if plan.solver_gap is None else f"{plan.solver_gap:.0e}"
    working = f", working {(most - kept) / MEGABYTE:,.0f} MB" if traced else ""
    uplift = plan.expected_uplift.mean / plan.current_response.mean
    return (
        f"{label}: {seconds:.2f} s, peak {peak:,.0f} MB{working}; gap {gap}, "
        f"{len(plan.constraints)} rules bind, uplift {uplift:.1%}"
    )


def measure_frontier(name):
    label, build = FRONTIERS[name]
    source = build()
    plan = cpu_seconds(partial(uncurse.optimize, source), 3)
    frontier = cpu_seconds(partial(uncurse.frontier, source, points=50), 3)
    return f"{label}: 50 points in {frontier:.3f} s, or {frontier / plan:.1f} plans of {plan:.4f} s"


def measure_search(name):
    """How much of a weekly plan's unproven gap on S-curves a far longer search can find."""
    found = []
    for seed in range(4):
        model = media_model(64, 10, s_shaped=True, seed=seed)
        plan = uncurse.optimize(model, by="period")
        found.append(f"{longer_search(model, spends(plan)):.2%} of a gap of {plan.solver_gap:.1%}")
    return f"52 weeks x 10 S-curves x 64 draws: a longer search finds {', '.join(found)}"


def main():
    cases = dict.fromkeys(PLANS, measure_plan) | dict.fromkeys(FRONTIERS, measure_frontier)
    cases["search"] = measure_search
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"a name, or its first word: {', '.join(cases)}")
    wanted = set(parser.parse_args().cases or cases)
    chosen = [name for name in cases if wanted & {name, name.split("-")[0]}]
    if not chosen:
        parser.error(f"the cases are {', '.join(cases)}")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in chosen:
            print(f"{name:18}{pool.submit(cases[name], name).result()}", flush=True)


if __name__ == "__main__":
    main()

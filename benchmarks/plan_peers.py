"""The whole plan against each peer's optimizer: `python -m benchmarks.plan_peers [ROW ...]`.

Times are warm CPU seconds. Ours always include the hold-out, the intervals and the best plan under every
draw. Both sides get the same unpooled draws, budget and bounds, and one yardstick values both plans.
The `process-` rows time a whole command on the clock, from start-up and reading the file to the answer.
The `first-run-` row does so with nothing compiled yet, on either side.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle
from pathlib import Path

import numpy as np

import uncurse
from benchmarks.harness import PEERS, SHARED, cpu_seconds, empty_caches, peer_process, run_peer, run_process
from benchmarks.synthetic import REVENUE, TEN_MULTIPLES, hill_draws, spends

BOUNDS = (0.0, 2.0)  # mmm-framework's default, and wide enough that an S-curve may be left unfunded
TOLERANCE = 1e-4  # the relative gap to which we prove a plan
TAIL = 0.1
WEEKS = 13


@dataclass(frozen=True)
class Row:
    """Each pair is (ours, the peer's)."""

    seconds: tuple[float, float]
    values: tuple[float, float]
    yardstick: str


def worst_tenth(values):
    return np.sort(values)[: round(TAIL * len(values))].mean()


def true_gain(draws, spend):
    """Each draw's gain over today's plan on the exact curves."""
    return (draws.response(np.asarray(spend)) - draws.response(draws.current)).sum(axis=1)


def against_mmm_framework(folder, *, n_draws, n_arms, s_shaped=False, objective="mean", group=False):
    draws = hill_draws(n_draws, n_arms, s_shaped=s_shaped)
    (spend, response), names, current = draws.grid(), draws.names, draws.current
    theirs = {"objective": objective, "min_multiplier": BOUNDS[0], "max_multiplier": BOUNDS[1]}

    def plan(rules=None):
        curves = uncurse.Curves.from_grid(spend, response, channels=names, current=current, source=REVENUE)
        return uncurse.optimize(curves, range=BOUNDS, objective=objective, rules=rules, pool=False)

    if group:
        # Five points more than the first four channels would get anyway, so that the rule binds.
        rule = {"channels": names[:4], "min_share": spends(plan())[:4].sum() / current.sum() + 0.05}
        plan = partial(plan, {"groups": {"digital": rule}})
        theirs["groups"] = [rule | {"name": "digital"}]
    np.savez(folder / "curves.npz", names=names, multiples=TEN_MULTIPLES, current=current, response=response)
    peer = run_peer("mmmf", "plan_mmmf", arrays=folder / "curves.npz", options=theirs)
    measure, label = (np.mean, "mean") if objective == "mean" else (worst_tenth, "CVaR")
    today = measure(draws.response(current).sum(axis=1))
    values = [
        measure(draws.response(np.array(x)).sum(axis=1)) - today for x in (spends(plan()), peer["spend"])
    ]
    return Row((cpu_seconds(plan), peer["seconds"]), tuple(values), f"rise in {label}, exact curves")


def against_hybrid_control(folder, *, n_draws, s_shaped):
    draws = hill_draws(n_draws, 10, s_shaped=s_shaped)
    model, risk = draws.model(), n_draws > 1
    objective = "uplift-cvar10" if risk else "mean"
    plan = partial(uncurse.optimize, model, range=BOUNDS, objective=objective, pool=False)
    ours = plan()
    if ours.solver_gap is None or ours.solver_gap > TOLERANCE:
        raise SystemExit(f"Our gap is {ours.solver_gap}, so the two tolerances would differ.")
    np.savez(folder / "hill.npz", **vars(draws))
    peer = run_peer(
        "chc",
        "plan_chc",
        arrays=folder / "hill.npz",
        bounds=BOUNDS,
        rtol=TOLERANCE,
        level=TAIL if risk else None,
    )
    measure, label = (worst_tenth, "CVaR of uplift") if risk else (np.mean, "uplift")
    values = [measure(true_gain(draws, x)) for x in (spends(ours), peer["spend"])]
    return Row((cpu_seconds(plan), peer["seconds"]), tuple(values), f"{label}, exact curves")


@dataclass(frozen=True)
class Fit:
    """A peer's saved model, its timed solve, and our options that pose the same problem."""

    path: Path
    model: uncurse.MediaModel
    peer: dict
    options: dict


def fitted(peer, name, history):
    """The peer's own fit, made on first use, which takes minutes."""
    path = PEERS / "cache" / name
    if not path.exists():
        print(f"Fitting {name} once...", file=sys.stderr)
        path.parent.mkdir(exist_ok=True)
        run_peer(peer, f"plan_{peer}", history=SHARED / "histories" / history, path=path)
    return path


def between(names, current, low, high):
    return {"channels": {n: {"min": low * x, "max": high * x} for n, x in zip(names, current, strict=True)}}


@cache
def meridian_fit():
    path = fitted("meridian", "meridian_national.binpb", "meridian_national_all_channels.csv")
    peer = run_peer("meridian", "plan_meridian", path=path, repeats=1)
    rules = between(peer["channels"], peer["rounded_current"], 0.7, 1.3)
    options = {"history": True, "pool": False, "budget": sum(peer["spend"]), "rules": rules}
    return Fit(path, uncurse.load(path), peer, options)


@cache
def pymc_fit():
    path = fitted("pymc", "pymc_robyn.nc", "robyn_dt_simulated_weekly.csv")
    model, peer = uncurse.load(path), run_peer("pymc", "plan_pymc", path=path, periods=WEEKS, repeats=5)
    current = [WEEKS * float(channel.spend.mean()) for channel in model.channels]
    # The peer spends evenly, and then nothing until all has been carried over.
    shares = [1] * WEEKS + [0] * model.channels[0].carryover.n_lags
    options = {
        "periods": len(shares),
        "pattern": dict.fromkeys(model.channel_names, shares),
        "today": "last-year",
        "pool": False,
        "budget": sum(current),
    }
    return Fit(path, model, peer, options | {"rules": between(model.channel_names, current, 0.5, 2)})


def valued(fit, ours, peer):
    """Both plans' mean response, after checking that we value the peer's plan as the peer does."""
    typed = dict(zip(peer["channels"], peer["spend"], strict=True))
    theirs = uncurse.score(fit.model, typed, **fit.options).response.mean
    # PyMC-Marketing's objective also counts what past spend yields in and before the window.
    if fit.options.get("history") and not np.isclose(theirs, peer["value"], rtol=1e-6):
        raise SystemExit(f"The peer values its plan at {peer['value']}, and we at {theirs}.")
    return ours, theirs


def against_fit(folder, *, make):
    fit = make()
    plan = partial(uncurse.optimize, fit.model, **fit.options)
    values = valued(fit, plan().response.mean, fit.peer)
    return Row((cpu_seconds(plan), fit.peer["seconds"]), values, f"response, {fit.model.n_draws:,} draws")


def replanning(folder, *, make, quick=False):
    """Ours is for another budget each time, up to a fifth away from the one that is valued."""
    fit = make()
    replanner, multiples = (
        uncurse.Replanner(fit.model, quick=quick, **fit.options),
        cycle(np.linspace(0.8, 1.2, 7)),
    )
    values = valued(fit, replanner.optimize().response.mean, fit.peer)
    seconds = cpu_seconds(lambda: replanner.optimize(next(multiples) * fit.options["budget"]), 21)
    return Row((seconds, fit.peer["seconds"]), values, f"response, {fit.model.n_draws:,} draws")


def command_line(*arguments, **variables):
    """The seconds that `uncurse plan` takes to print its answer, and the plan as JSON.

    With `variables`, which point at empty caches, it is timed once. Otherwise it is the median of warm runs.
    """
    command = [sys.executable, "-m", "uncurse", "plan", *arguments]
    plan = json.loads(run_process([*command, "--json"]).out)
    return np.median([run_process(command, **variables).seconds for _ in range(1 if variables else 5)]), plan


def peer_script(peer, variables=None, **arguments):
    """The seconds that a peer's script takes after a run that warms it up, and what it found."""
    run_peer(peer, f"plan_{peer}", **arguments)
    done = peer_process(peer, f"plan_{peer}", variables, **arguments)
    return done.seconds, json.loads(done.out.splitlines()[-1])


def process_on_fit(folder, *, make, peer, first_run=False, **arguments):
    fit, rules = make(), folder / "rules.toml"
    sections = fit.options["rules"]["channels"].items()
    rules.write_text("".join(f"[channels.{n}]\nmin = {b['min']}\nmax = {b['max']}\n" for n, b in sections))
    window = ["--history"]
    if pattern := fit.options.get("pattern"):
        rows, table = [pattern, *zip(*pattern.values(), strict=True)], folder / "pattern.csv"
        table.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        window = ["--periods", fit.options["periods"], "--pattern", table, "--today", "last-year"]
    caches = empty_caches(folder) if first_run else {}
    ours, plan = command_line(
        fit.path, "--budget", fit.options["budget"], "--rules", rules, "--no-pool", *window, **caches
    )
    theirs, found = peer_script(peer, caches, path=fit.path, repeats=0, **arguments)
    return Row((ours, theirs), valued(fit, plan["response"]["mean"], found), "response")


def process_on_table(folder):
    import pandas as pd

    draws, table = hill_draws(200, 10), folder / "curves.csv"
    spend, response = draws.grid()
    draw, arm, point = np.indices(response.shape).reshape(3, -1)
    columns = {"draw": draw, "channel": np.array(draws.names)[arm], "current_spend": draws.current[arm]}
    pd.DataFrame(columns | {"spend": spend[arm, point], "response": response.ravel()}).to_csv(
        table, index=False
    )
    ours, plan = command_line(table, "--range", *BOUNDS, "--no-pool")
    theirs, found = peer_script("mmmf", table=table)
    values = [
        true_gain(draws, x).mean() for x in ([arm["spend"] for arm in plan["channels"]], found["spend"])
    ]
    return Row((ours, theirs), tuple(values), "uplift, exact curves")


# Each row's least acceptable ratio, and how it is measured.
ROWS = {
    "mmmf-10x1000": (200, partial(against_mmm_framework, n_draws=1000, n_arms=10)),
    "mmmf-200x100": (200, partial(against_mmm_framework, n_draws=100, n_arms=200)),
    "mmmf-s-curves": (50, partial(against_mmm_framework, n_draws=200, n_arms=10, s_shaped=True)),
    "mmmf-cvar": (50, partial(against_mmm_framework, n_draws=200, n_arms=10, objective="cvar10")),
    "mmmf-group": (50, partial(against_mmm_framework, n_draws=200, n_arms=10, group=True)),
    "meridian": (50, partial(against_fit, make=meridian_fit)),
    "pymc": (2, partial(against_fit, make=pymc_fit)),
    "pymc-replanner": (20, partial(replanning, make=pymc_fit)),
    "pymc-replanner-quick": (20, partial(replanning, make=pymc_fit, quick=True)),
    "chc-s-curves": (200, partial(against_hybrid_control, n_draws=1, s_shaped=True)),
    "chc-cvar": (20, partial(against_hybrid_control, n_draws=200, s_shaped=False)),
    "process-meridian": (10, partial(process_on_fit, make=meridian_fit, peer="meridian")),
    "process-pymc": (10, partial(process_on_fit, make=pymc_fit, peer="pymc", periods=WEEKS)),
    "process-mmmf": (10, process_on_table),
    "first-run-pymc": (3, partial(process_on_fit, make=pymc_fit, peer="pymc", first_run=True, periods=WEEKS)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"the start of any of: {', '.join(ROWS)}")
    chosen = [name for name in ROWS if name.startswith(tuple(parser.parse_args().rows or [""]))]
    if not chosen:
        parser.error(f"the rows are {', '.join(ROWS)}")
    print(f"{'':21}{'ours, s':>9}{'peer, s':>9}{'ratio':>8}  {'target':13}{'our plan':>13}{'peer plan':>13}")
    for name in chosen:
        target, measure = ROWS[name]
        with tempfile.TemporaryDirectory() as folder:
            row = measure(Path(folder))
        (ours, theirs), values = row.seconds, "".join(f"{value:13,.0f}" for value in row.values)
        verdict = f"{target} {'met' if theirs / ours >= target else 'MISSED'}"
        print(
            f"{name:21}{ours:9.4f}{theirs:9.3f}{theirs / ours:8.1f}  {verdict:13}{values}  {row.yardstick}",
            flush=True,
        )


if __name__ == "__main__":
    main()

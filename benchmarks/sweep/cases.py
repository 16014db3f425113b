"""What is timed. A case writes its inputs at a given size and returns a `Job`.

Inputs are written in a process of their own, so heavy imports stay inside the functions.
"""

from dataclasses import dataclass, field
from functools import partial

COMMANDS = {"load": "plan", "optimize": "plan", "Replanner": "plan", "portfolio_curse": "curse"}


@dataclass(frozen=True)
class Job:
    """One piece of work, from which both the Python call and the command line are made.

    The API's time is that of `uncurse.<verb>`, of `save` alone where there is an output, or of a
    `Replanner`'s later plans. The verb "app" is the planner's reply to an edit, on the `screen` that is named
    among the options. The command line has none of these, nor `load`, so it plans what it reads. An input
    that is a list is several sources.
    """

    verb: str
    inputs: list[str | list[str]]
    options: dict = field(default_factory=dict)
    output: str | None = None

    def command(self):
        if self.verb == "app":
            return ["plan", *self.inputs]
        words = [COMMANDS.get(self.verb, self.verb)]
        for each in self.inputs:
            words += each if isinstance(each, list) else [each]
        for name, value in (self.options | {"output": self.output}).items():
            flag = f"--{name.replace('_', '-')}"
            if isinstance(value, bool):
                words.append(flag if value else f"--no-{flag[2:]}")
            elif value is not None:
                words += [flag, str(value)]
        return words


def read(tool, folder, **size):
    from benchmarks.sweep import files

    return Job("load", [str(getattr(files, tool)(folder, **size))])


def plan(folder, *, verb="optimize", rules=None, options=None, form=None, window=None, output=None, **size):
    """`form` says how the model differs from the plain one, and `rules` writes a rules file for it."""
    import uncurse
    from benchmarks.sweep import files

    form, options = form or {}, (options or {}) | ({"periods": window} if window else {})
    write = files.pymc_marketing if "log_link" in form else files.meridian
    inputs = [str(write(folder, **{"geos": 1, "periods": 104} | size, **form))]
    model = uncurse.load(inputs[0])
    today = {channel.name: channel.spend[-52:].sum() for channel in model.channels}
    if rules:
        options["rules"] = str(folder / "rules.toml")
        (folder / "rules.toml").write_text(rules(today, model.geos))
    if verb == "score":
        inputs.append(str(folder / "typed.csv"))
        rows = (f"{name},{spend * (1.2, 0.8)[i % 2]}\n" for i, (name, spend) in enumerate(today.items()))
        (folder / "typed.csv").write_text("channel,spend\n" + "".join(rows))
    return Job(verb, inputs, options, output and str(folder / output))


def plan_on_table(folder, **size):
    from benchmarks.sweep import files

    return Job("optimize", [str(files.curve_table(folder, suffix=".parquet", **size))])


def plan_brands(folder, *, sources, seed, **size):
    from benchmarks.sweep import files

    written = (files.meridian(folder, geos=1, periods=104, seed=seed + at, **size) for at in range(sources))
    paths = [str(path.rename(folder / f"brand{at}.binpb")) for at, path in enumerate(written)]
    return Job("optimize", [paths])


def plan_with_tests(folder, *, tests, **size):
    """Each test adds half to one channel's spend for six weeks, and finds a return of 1."""
    import uncurse

    job = plan(folder, **size)
    model, rows = uncurse.load(job.inputs[0]), ["channel,start,end,spend,lift,se"]
    always_on = [channel for channel in model.channels if channel.spend.all()]
    for at in range(tests):
        turn, which = divmod(at, len(always_on))
        channel, first = always_on[which], 13 * (turn + 1)
        extra = 3 * channel.spend.mean()
        rows.append(
            f"{channel.name},{model.dates[first]},{model.dates[first + 5]},{extra},{extra},{extra / 2}"
        )
    (folder / "tests.csv").write_text("\n".join(rows))
    return Job("optimize", job.inputs, {"lift_tests": str(folder / "tests.csv")})


def groups(today, _):
    """Each run of five channels must grow by a tenth, or shrink by as much."""
    names, bounds = list(today), ("min_multiple = 1.1", "max_multiple = 0.9")
    return "".join(
        f"[groups.g{at}]\nchannels = {names[at : at + 5]}\n{bounds[at % 2]}\n"
        for at in range(0, len(names), 5)
    )


def switches(today, _):
    return "".join(f'[channels."{name}"]\nmin_if_on = {0.8 * spend}\n' for name, spend in today.items())


def totals(today, geos):
    sections = [f'geos."{geo}"' for geo in geos] + [f'channels."{name}"' for name in today]
    return "".join(f"[{section}]\nmin_multiple = 0.85\nmax_multiple = 1.15\n" for section in sections)


def goal(*_):
    return "[goal]\nmarginal_roas = 1.2\n"


def average_goal(*_):
    return "[goal]\nroas = 2\n"


def new_channel(today, _):
    return f'[channels.new]\nlike = "{next(iter(today))}"\nmax = {min(today.values())}\n'


def simulated(*, seed, channels, geos=1, periods=104, cadence="weekly"):
    from uncurse.fitting.worlds import CADENCES, simulate
    from uncurse.formats.histories.writing import history_table

    years = periods / CADENCES[cadence].per_year
    return history_table(
        simulate(channels=channels, geos=geos, years=years, cadence=cadence, seed=seed).history
    )


def history(folder, *, verb="fit", draws=None, refits=None, **size):
    simulated(**size).to_csv(folder / "history.csv", index=False)
    options = {name: value for name, value in {"draws": draws, "refits": refits}.items() if value}
    return Job(verb, [str(folder / "history.csv")], options)


def campaign_export(folder, *, campaigns, **size):
    """A row per date, channel and campaign. Only `fit` reads one, and more campaigns add only reading."""
    import numpy as np
    import pandas as pd

    wide = simulated(**size).filter(regex="^date$|^revenue$|_spend$")
    rows = wide.melt(["date", "revenue"], var_name="channel", value_name="spend")
    rows = rows.merge(pd.DataFrame({"campaign": [f"campaign {at}" for at in range(campaigns)]}), how="cross")
    shares = np.random.default_rng(size["seed"]).dirichlet(np.ones(campaigns), len(rows) // campaigns)
    rows["spend"] = (rows.spend * shares.ravel()).round(2)
    rows["channel"] = rows.channel.str.removesuffix("_spend")
    rows.to_csv(folder / "export.csv", index=False)
    return Job("fit", [str(folder / "export.csv")], {"draws": 200})


def geo_test(folder, *, verb, **size):
    """A test of six weeks: to come, or just ended in a fifth of the geos."""
    panel = simulated(channels=1, **size)[["date", "geo", "revenue"]]
    panel.to_csv(folder / "panel.csv", index=False)
    dates, treated = panel.date.astype(str).unique(), ",".join(panel.geo.unique()[::5])
    ended = {"treated": treated, "start": dates[-6], "end": dates[-1]}
    return Job(verb, [str(folder / "panel.csv")], {"periods": 6} if verb == "design" else ended)


def tracked(folder, *, verb, draws, **size):
    """A saved fit. A review also has the plan that was made a quarter before its history ends."""
    import uncurse

    table, inputs = simulated(**size), [str(folder / "model.nc")]
    uncurse.fit(table, draws=draws).save(inputs[0])
    if verb == "review":
        inputs.insert(0, str(folder / "plan.json"))
        uncurse.optimize(uncurse.fit(table[:-13], draws=draws)).save(inputs[0])
    return Job(verb, inputs)


def saved_fit(folder, **size):
    import uncurse

    job = history(folder, **size)
    uncurse.fit(*job.inputs, **job.options).save(folder / "model.nc")
    return Job("load", [str(folder / "model.nc")])


def in_planner(folder, *, screen, edits=None, **size):
    return Job("app", saved_fit(folder, **size).inputs, {"screen": screen, **(edits or {})})


def past_decisions(folder, **size):
    return Job("portfolio_curse", choose(folder, options=5, **size).inputs)


def choose(folder, *, seed, options, groups=1, output=None, **settings):
    import numpy as np
    import pandas as pd

    rng, index = np.random.default_rng(seed), np.arange(options * groups)
    se = rng.uniform(0.5, 1.5, len(index)).round(4)
    columns = {"name": [f"option {i}" for i in index], "estimate": rng.normal(0, np.hypot(1, se)), "se": se}
    table = pd.DataFrame(columns | ({"group": index // options} if groups > 1 else {}))
    table.round(6).to_csv(folder / "options.csv", index=False)
    return Job("choose", [str(folder / "options.csv")], settings, output and str(folder / output))


NATIONAL = {"draws": 1000, "channels": 10}
FILE = NATIONAL | {"geos": 1, "periods": 104}
GEO = {"draws": 500, "channels": 5, "geos": 10}
TABLE = {"draws": 200, "channels": 10, "points": 10}
WEEKLY = {"draws": 500, "channels": 4, "window": 13}
FITTED = {"draws": 250, "channels": 5, "periods": 104}
IN_PLANNER = {"draws": 400, "channels": 4}
PANEL = {"geos": 20, "periods": 104}
S_SHAPED = {"s_shaped": True}
OUTPUTS = ("json", "csv", "xlsx", "html")

# Each case's builder and usual size. Every entry of a size is also tried at ten times its value.
CASES = {
    "read-pymc": (partial(read, "pymc_marketing"), FILE),
    "read-meridian": (partial(read, "meridian"), FILE),
    "read-robyn": (partial(read, "robyn"), {"draws": 100, "channels": 10, "periods": 104}),
    "read-fitted": (saved_fit, {"draws": 250, "channels": 4}),
    **{
        f"read-{ending}": (partial(read, "curve_table", suffix=f".{ending}"), TABLE)
        for ending in ("csv", "xlsx", "parquet")
    },
    "read-campaigns": (partial(campaign_export, channels=5), {"campaigns": 50, "periods": 104}),
    "plan-model": (plan, NATIONAL | {"geos": 1, "window": 52}),
    "plan-table": (plan_on_table, TABLE),
    "plan-s-curves": (partial(plan, form=S_SHAPED), NATIONAL),
    "plan-unpooled": (partial(plan, options={"pool": False}), NATIONAL),
    "plan-groups": (partial(plan, rules=groups), NATIONAL),
    "plan-on-off": (partial(plan, rules=switches), NATIONAL),
    "plan-goal": (partial(plan, rules=goal), NATIONAL),
    "plan-average-goal": (partial(plan, rules=average_goal), NATIONAL),
    "plan-new-channel": (partial(plan, rules=new_channel), NATIONAL),
    "plan-uplift-cvar": (partial(plan, options={"objective": "uplift-cvar10"}), NATIONAL),
    "plan-cvar": (partial(plan, options={"objective": "cvar10"}), NATIONAL),
    "plan-quantile": (partial(plan, options={"objective": "p10"}), NATIONAL),
    "plan-geo": (partial(plan, options={"by": "geo"}), GEO),
    "plan-geo-totals": (partial(plan, options={"by": "geo"}, rules=totals), GEO),
    "plan-weekly": (partial(plan, options={"by": "period"}), WEEKLY),
    "plan-weekly-s-curves": (partial(plan, options={"by": "period"}, form=S_SHAPED), WEEKLY),
    "plan-log-link": (partial(plan, form={"log_link": True}), {"draws": 1000, "channels": 5}),
    "plan-brands": (plan_brands, NATIONAL | {"sources": 2}),
    "plan-lift-tests": (plan_with_tests, NATIONAL | {"tests": 2}),
    "replan": (partial(plan, verb="Replanner"), NATIONAL),
    "score": (partial(plan, verb="score"), NATIONAL),
    "frontier": (partial(plan, verb="frontier"), NATIONAL),
    "fit": (history, {"draws": 1000, "channels": 5, "geos": 1, "periods": 104}),
    "fit-daily": (partial(history, cadence="daily"), {"channels": 5, "periods": 400}),
    "fit-geo": (history, {"channels": 5, "geos": 10, "periods": 104}),
    **{verb: (partial(geo_test, verb=verb), PANEL) for verb in ("design", "lift")},
    **{verb: (partial(tracked, verb=verb), FITTED) for verb in ("forecast", "explain", "review")},
    "audit": (lambda folder, **size: history(folder, verb="audit", channels=5, **size), {"refits": 20}),
    "app-budget": (partial(in_planner, screen="plan"), IN_PLANNER),
    "app-cautious": (partial(in_planner, screen="plan", edits={"objective": "cvar10"}), IN_PLANNER),
    "app-forecast": (partial(in_planner, screen="forecast"), IN_PLANNER),
    "app-report": (partial(in_planner, screen="report"), IN_PLANNER),
    "curse": (past_decisions, {"groups": 100}),
    "choose": (choose, {"options": 20, "groups": 1}),
    "choose-many": (choose, {"options": 100_000}),
    "choose-correlated": (partial(choose, correlation=0.3), {"options": 20}),
    "choose-groups": (partial(choose, options=5), {"groups": 500}),
    **{f"write-{ending}": (partial(plan, output=f"plan.{ending}"), NATIONAL) for ending in OUTPUTS},
    **{f"write-choice-{end}": (partial(choose, output=f"out.{end}"), {"options": 1000}) for end in OUTPUTS},
}

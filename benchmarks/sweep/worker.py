"""The work that needs a process of its own: `python -m benchmarks.sweep.worker write|call JSON`."""

import json
import sys
import time
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.sweep.cases import CASES, Job

_ENOUGH, _LONG = 0.4, 8.0  # seconds: of warm calls, and of a first call that need not be repeated


def write(name, folder, sizes):
    """The job at each size, with its inputs in a folder of its own."""
    jobs = []
    for index, size in enumerate(sizes):
        (own := Path(folder, str(index))).mkdir()
        jobs.append(asdict(CASES[name][0](own, **size)))
    return jobs


def call(on_cpu, **described):
    """The first call's seconds, imports included; the quickest later call's; and the cores it kept busy."""
    job, started = Job(**described), now()
    import uncurse

    if job.verb == "app":
        work = editing(Path(*job.inputs), **job.options)
    elif job.verb == "Replanner":
        work = replanning(uncurse.Replanner(*job.inputs, **job.options))
    else:
        work = partial(getattr(uncurse, job.verb), *job.inputs, **job.options)
    if job.output:
        work, started = partial(work().save, job.output), now()
    work()
    first, later = since(started), []
    while first[1] < _LONG and len(later) < 5 and sum(processor for _, processor in later) < _ENOUGH:
        started = now()
        work()
        later.append(since(started))
    warm = min(later or [first], key=lambda times: times[on_cpu])
    return {"first": first[on_cpu], "warm": warm[on_cpu], "cores": warm[1] / warm[0]}


def now():
    return time.perf_counter(), time.process_time()


def since(started):
    return [end - start for start, end in zip(started, now(), strict=True)]


def replanning(replanner):
    budget, growth = replanner.optimize().budget, count(1.01, 0.01)
    return lambda: replanner.optimize(budget * next(growth))


def editing(model, screen, **edits):
    """The planner's server answers a new budget each time. `app_latency` adds the browser."""
    from uncurse.app.desk import Desk
    from uncurse.app.edits import Edits
    from uncurse.app.screens import Screens
    from uncurse.app.store import Store

    desk = Desk(Store(model.parent))
    saved, reply = desk.imported(desk.store.admit(model), {}), getattr(Screens(desk, None, ""), screen)
    budget, growth = desk.plan(saved.id, Edits()).budget, count(1.01, 0.01)
    return lambda: reply(saved.id, edits | {"budget": f"{budget * next(growth):.0f}"})


if __name__ == "__main__":
    print(json.dumps({"write": write, "call": call}[sys.argv[1]](**json.loads(sys.argv[2]))))

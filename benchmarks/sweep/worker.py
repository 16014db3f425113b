"""The work that needs a process of its own: `python -m benchmarks.sweep.worker write|call JSON`."""

import json
import sys
import time
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.sweep.cases import CASES, Job

_ENOUGH = 1.0  # seconds of warm calls


def write(name, folder, size):
    return asdict(CASES[name][0](Path(folder), **size))


def call(**described):
    """The first call's seconds, imports included; the quickest later call's; and the cores it kept busy."""
    job, started = Job(**described), time.perf_counter()
    import uncurse

    work = partial(getattr(uncurse, job.verb), *job.inputs, **job.options)
    if job.verb == "Replanner":
        replanner = work()
        budget, growth = replanner.optimize().budget, count(1.01, 0.01)

        def work():
            replanner.optimize(budget * next(growth))

    if job.output:
        work, started = partial(work().save, job.output), time.perf_counter()
    work()
    first, later = time.perf_counter() - started, []
    while len(later) < 5 and sum(seconds for seconds, _ in later) < _ENOUGH:
        started, used = time.perf_counter(), time.process_time()
        work()
        later.append((time.perf_counter() - started, time.process_time() - used))
    seconds, processor = min(later)
    return {"first": first, "warm": seconds, "cores": processor / seconds}


if __name__ == "__main__":
    print(json.dumps({"write": write, "call": call}[sys.argv[1]](**json.loads(sys.argv[2]))))

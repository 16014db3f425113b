"""`choose` against multiple-inference on 1,000 options, and its time and memory on large tables."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import cpu_seconds, run_peer
from uncurse.choosing.choose import choose


def options(n, n_groups=1):
    rng = np.random.default_rng(0)
    se = rng.uniform(0.5, 1.5, n).round(4)
    table = pd.DataFrame(
        {
            "name": [f"option {i}" for i in range(n)],
            "estimate": rng.normal(0, np.hypot(1, se)).round(6),
            "se": se,
        }
    )
    return table.assign(group=np.arange(n) % n_groups) if n_groups > 1 else table


def against_peer():
    """Our time is for a whole call, which gives shrinkage, chances and both prior-free intervals."""
    table = options(1000)
    peer = run_peer("mi", "choose_mi", estimates=table.estimate.tolist(), se=table.se.tolist())
    for method, theirs in peer.items():
        is_prior = method in ("plug-in", "nonparametric")

        def work(prior=method if is_prior else "plug-in"):
            return choose(table, prior=prior, level=0.95).group

        group, seconds = work(), cpu_seconds(work)
        value = group[group.naive_choice].adjusted if is_prior else getattr(group.winner, method)
        print(
            f"{method:14} {1000 * seconds:5.1f} ms against {theirs['seconds']:5.2f} s: "
            f"{theirs['seconds'] / seconds:4.0f}×. Winner {value.mean:.3f} against {theirs['winner']:.3f}"
        )
    print(f"default prior  {1000 * cpu_seconds(lambda: choose(table)):5.1f} ms")


def at_scale(folder):
    """The whole command, from a CSV file, with its kernels cached."""
    cases = {"8 options": (8,), "a million options": (10**6,), "5,000 groups of 5": (25_000, 5000)}
    for label, size in cases.items():
        options(*size).to_csv(path := Path(folder, "options.csv"), index=False)
        for flags in ([], ["--json"]):
            # A child's peak memory starts from its parent's, so a small process starts the command.
            command = [Path(sys.executable).with_name("uncurse"), "choose", path, *flags]
            seconds, kilobytes = subprocess.check_output([sys.executable, "-c", _MEASURE, *command]).split()
            print(f"{label:18} {''.join(flags):7} {float(seconds):5.1f} s, {int(kilobytes) / 1024:5.0f} MB")


_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""

if __name__ == "__main__":
    against_peer()
    with TemporaryDirectory() as scratch:
        at_scale(scratch)

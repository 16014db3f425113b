"""Time every feature through the API and the command line, and rank the gaps.

Each case runs at a usual size and at ten times it in each direction. Times are seconds on the clock:

  first    the first API call of a process, imports included, with compiled code on disk
  warm     a later call; `cores` is how many it kept busy
  command  the whole command, with compiled code on disk
  cold     the same with nothing compiled, as just after an install; at the usual size only
  MB       the command's peak memory
  growth   the warm time and the memory, as multiples of those at the usual size
"""

import argparse
import csv
import json
import secrets
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import empty_caches, run_process
from benchmarks.sweep.cases import CASES, Job

MOST_GROWTH = 12
LONG = 2.0  # seconds, from which a job should keep more than one core busy
COLUMNS = {"first": ".2f", "warm": ".3f", "cores": ".1f", "command": ".2f", "cold": ".1f", "MB": ".0f"}
COLUMNS |= {"time growth": ".1f", "MB growth": ".1f"}


def worker(task, **arguments):
    return json.loads(
        run_process([sys.executable, "-m", "benchmarks.sweep.worker", task, json.dumps(arguments)]).out
    )


def measure(described, *, usual, cold, on_cpu):
    def seconds(run):
        return run.cpu_seconds if on_cpu else run.seconds

    command, row = [sys.executable, "-m", "uncurse", *Job(**described).command()], {}
    if cold:
        with TemporaryDirectory() as folder:
            row["cold"] = seconds(run_process(command, **empty_caches(folder)))
    if usual:
        run_process(command)  # compiles what the case needs
    whole = run_process(command)
    return (
        worker("call", on_cpu=on_cpu, **described) | row | {"command": seconds(whole), "MB": whole.megabytes}
    )


def rows_of(name, seed, *, tenfold, cold, on_cpu=False):
    size = CASES[name][1]
    axes = list(size) if tenfold else []
    sizes = [size | {"seed": seed} | change for change in ({}, *({axis: 10 * size[axis]} for axis in axes))]
    with TemporaryDirectory() as folder:
        first, *larger = worker("write", name=name, folder=folder, sizes=sizes)
        usual = measure(first, usual=True, cold=cold, on_cpu=on_cpu)
        yield {"case": name, "size": ", ".join(f"{count} {axis}" for axis, count in size.items())} | usual
        for axis, described in zip(axes, larger, strict=True):
            row = measure(described, usual=False, cold=False, on_cpu=on_cpu)
            growth = {"time growth": row["warm"] / usual["warm"], "MB growth": row["MB"] / usual["MB"]}
            yield {"case": name, "size": f"{axis} × 10"} | row | growth


def show(row):
    cells = (
        (format(row[key], form) if key in row else "").rjust(len(key) + 3) for key, form in COLUMNS.items()
    )
    print(f"{row['case']:21}{''.join(cells)}   {row['size']}", flush=True)


def show_gaps(rows):
    growing = [row for row in rows if max(row.get("time growth", 0), row.get("MB growth", 0)) > MOST_GROWTH]
    rankings = {
        f"Ten times the input costs over {MOST_GROWTH} times as much": growing,
        "Long, and on one core": [row for row in rows if row["warm"] > LONG and row["cores"] < 1.3],
        "Slowest at a usual size": [row for row in rows if "time growth" not in row],
    }
    for title, ranked in rankings.items():
        print(f"\n{title}:{'' if ranked else ' none'}")
        for row in sorted(ranked, key=lambda row: -row["warm"])[: 5 if title.startswith("Slowest") else None]:
            show(row)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help=f"the start of any of: {', '.join(CASES)}")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="a fresh one by default")
    parser.add_argument("--no-cold", action="store_true", help="leave out the runs that compile")
    parser.add_argument("--no-tenfold", action="store_true", help="usual sizes only")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, for a machine with other work")
    parser.add_argument("--csv", type=Path, help="also write the rows to this file")
    asked = parser.parse_args()
    chosen = [name for name in CASES if name.startswith(tuple(asked.cases or [""]))]
    if not chosen:
        parser.error(f"the cases are {', '.join(CASES)}")
    print(f"{f'seed {asked.seed}':21}{''.join(f'   {key}' for key in COLUMNS)}")
    rows = []
    for name in chosen:
        for row in rows_of(
            name, asked.seed, tenfold=not asked.no_tenfold, cold=not asked.no_cold, on_cpu=asked.cpu
        ):
            rows.append(row)
            show(row)
    show_gaps(rows)
    if asked.csv:
        with asked.csv.open("w", newline="", encoding="utf-8") as file:
            table = csv.DictWriter(file, ["case", "size", *COLUMNS], lineterminator="\n")
            table.writeheader()
            table.writerows(
                {key: format(cell, COLUMNS.get(key, "")) for key, cell in row.items()} for row in rows
            )


if __name__ == "__main__":
    main()

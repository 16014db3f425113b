"""The size of a plan's page and workbook, and the CPU time to write them: `python -m benchmarks.reports`."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import vl_convert

import uncurse
from benchmarks.harness import cpu_seconds
from benchmarks.synthetic import media_model

CASES = {
    "10 channels, 1,000 draws": (lambda: media_model(1000, 10), {}),
    "10 channels, 4,000 draws": (lambda: media_model(4000, 10), {}),
    "10 S-shaped channels, 1,000 draws": (lambda: media_model(1000, 10, s_shaped=True), {}),
    "10 channels in 50 geos, 500 draws": (lambda: media_model(500, 10, n_geos=50), {"by": "geo"}),
}


def main():
    start = time.process_time()
    vl_convert.javascript_bundle()
    print(f"Bundling the chart library, once for each install: {time.process_time() - start:.2f} s\n")
    print("| Plan | Planning | Page | Workbook |\n|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for name, (model, options) in CASES.items():
            planning = partial(uncurse.optimize, model(), **options)
            plan, cells = planning(), [f"{cpu_seconds(planning, 1):.2f} s"]
            for path in (Path(folder, "plan.html"), Path(folder, "plan.xlsx")):
                seconds = cpu_seconds(partial(plan.save, path), 3)
                cells.append(f"{seconds:.2f} s, {path.stat().st_size / 1e6:.2f} MB")
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

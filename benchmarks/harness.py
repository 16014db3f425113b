"""Timing, and running a script inside a peer's own environment."""

import json
import os
import statistics
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"
PEERS = Path(os.environ.get("UNCURSE_PEERS", ROOT / ".peers"))

# Each environment's folder name and what `python -m benchmarks.install_peers` puts in it.
REQUIREMENTS = {
    "pymc": ["pymc-marketing==1.3.0", "nutpie", "h5netcdf", "h5py"],
    "meridian": ["google-meridian[schema]==2.1.0"],
    "mmmf": ["mmm-framework==1.5.0"],
    "chc": ["causal-hybrid-control==0.22.0"],
    "mi": ["multiple-inference==1.2.0", "scipy==1.13.*"],
}


def cpu_seconds(work, repeats=5):
    """The median CPU time of `work()` over all threads, after one run that warms it up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def run_peer(peer, script, **arguments):
    """Run `benchmarks/peers/<script>.py` under a peer's Python.

    The script gets `arguments` as JSON in `sys.argv[1]`, and prints JSON as its last line.
    """
    python = PEERS / peer / "bin" / "python"
    if not python.exists():
        raise SystemExit(f"{python} is missing. Run `python -m benchmarks.install_peers {peer}`.")
    command = [python, "-m", f"benchmarks.peers.{script}", json.dumps(arguments, default=str)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{script} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])

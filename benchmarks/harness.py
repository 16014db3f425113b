"""Timing, and running a script inside a peer's own environment."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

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
    "panelkit": ["panelkit==0.3.0"],
    "geox": ["meridian-geox==1.0.1"],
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


@dataclass(frozen=True)
class Finished:
    """A process's output, seconds on the clock, CPU seconds and peak memory."""

    out: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def run_process(command, **variables):
    """Run a command to its end. Its peak memory is never under this process's, so keep this one small.

    Python may cache its bytecode, as it has after `pip install`, whatever the shell says.
    """
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    with TemporaryFile() as out, TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(map(str, command), cwd=ROOT, env=environment, stdout=out, stderr=errors)
        _, status, used = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        for file in (out, errors):
            file.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read().decode()[-3000:]}")
        megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Finished(out.read().decode(), seconds, used.ru_utime + used.ru_stime, megabytes)


def empty_caches(folder):
    """The variables under which neither we nor PyMC-Marketing find anything compiled, as after an install."""
    folder = str(folder)
    return {
        "NUMBA_CACHE_DIR": folder,
        "XDG_CACHE_HOME": folder,
        "PYTENSOR_FLAGS": f"base_compiledir={folder}",
    }


def peer_process(peer, script, variables=None, **arguments):
    """Run `benchmarks/peers/<script>.py` under a peer's Python, with `arguments` as JSON in `sys.argv[1]`.

    Its BLAS gets one thread, as ours does. With more, PyMC-Marketing's optimizer can fail or run for minutes.
    """
    python = PEERS / peer / "bin" / "python"
    if not python.exists():
        raise SystemExit(f"{python} is missing. Run `python -m benchmarks.install_peers {peer}`.")
    command = [python, "-m", f"benchmarks.peers.{script}", json.dumps(arguments, default=str)]
    return run_process(command, OPENBLAS_NUM_THREADS="1", **variables or {})


def run_peer(peer, script, **arguments):
    """What a peer's script prints as its last line, which is JSON."""
    return json.loads(peer_process(peer, script, **arguments).out.splitlines()[-1])

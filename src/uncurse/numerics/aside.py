"""Compiling a kernel in a second process, while this one compiles what it needs before that kernel.

Numba compiles on one core. The second process only fills the disk cache, so if it fails, or cannot start,
the kernel is compiled here as usual.
"""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba

from uncurse.parallel import n_cores

_PATIENCE = 120  # seconds


@dataclass
class _Job:
    exercise: Callable[[], object]
    is_served: Callable[[Any], bool]
    is_due: bool = True
    process: subprocess.Popen[bytes] | None = None


_JOBS: dict[Callable[..., Any], _Job] = {}
_LOCK = threading.Lock()


def compile_aside(kernel: Any, exercise: Callable[[], object], is_served: Callable[[Any], bool]) -> None:
    """Have the function `exercise` run in a second process as soon as another kernel has to be compiled.

    `is_served` says whether it compiles `kernel` for a signature, which is then worth waiting for.
    """
    _JOBS[getattr(kernel, "py_func", kernel)] = _Job(exercise, is_served)


def is_worth_another_look(function: Callable[..., Any], signature: Any) -> bool:
    """Take note that a kernel is not in the cache. True once a second process has been waited for."""
    with _LOCK:
        own = _JOBS.get(function)
        for job in _JOBS.values():
            if job.is_due and job is not own:
                job.process = _started(job.exercise)
            job.is_due = False
    if own is None or own.process is None or not own.is_served(signature):
        return False
    with suppress(subprocess.TimeoutExpired):
        own.process.wait(_PATIENCE)
    return True


def _started(exercise: Callable[[], object]) -> subprocess.Popen[bytes] | None:
    # Where Python is embedded, the executable is the host program.
    if n_cores() < 2 or not Path(sys.executable or "").name.lower().startswith("python"):
        return None
    name, quiet = exercise.__name__, subprocess.DEVNULL
    command = [sys.executable, "-P", "-c", f"from {exercise.__module__} import {name}; {name}()"]
    variables = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "NUMBA_CACHE_DIR": numba.config.CACHE_DIR}
    try:
        process = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, env=os.environ | variables
        )
    except OSError:
        return None
    atexit.register(process.wait)
    atexit.register(process.terminate)
    return process

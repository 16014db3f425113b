"""Running blocks of work on all cores. Kernels release the GIL, so threads suffice."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_WORTH_A_THREAD = 0.02  # seconds for one item
_MOST_THREADS = 8  # each holds a block in memory
_LOCK, _LIMITS = threading.Lock(), ExitStack()
_CALLERS: list[None] = []


def n_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread until the last caller, on any thread, has left.

    Our matrix products are small: idle BLAS threads spin on cores that we need, and their number
    changes the rounding, which a sampler magnifies.
    """
    with _LOCK:
        _CALLERS.append(None)
        _LIMITS.enter_context(_thread_pools("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _LOCK:
            _CALLERS.pop()
            if not _CALLERS:
                _LIMITS.close()


@cache
def _thread_pools(_: bool) -> ThreadpoolController:
    """The libraries loaded now. SciPy brings its own BLAS, so they are looked up again once it has."""
    return ThreadpoolController()


def in_order(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, on threads once an item proves slow. Only a few results wait at a time."""
    remaining, n_threads = iter(items), min(n_cores(), _MOST_THREADS)
    for item in remaining:
        started = time.monotonic()
        result = work(item)
        slow = time.monotonic() - started > _WORTH_A_THREAD
        yield result
        if slow and n_threads > 1:
            break
    else:
        return
    with ThreadPoolExecutor(n_threads) as pool:
        waiting: deque[Future[R]] = deque()
        for item in remaining:
            waiting.append(pool.submit(work, item))
            if len(waiting) > n_threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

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
from itertools import chain, islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_WORTH_A_THREAD = (0.02, 0.001)  # seconds for one item of Python code, and of compiled code
_MOST_IN_A_BATCH = 100
_MOST_THREADS = 8  # each holds a block in memory
_LOCK, _LIMITS = threading.Lock(), ExitStack()
_CALLERS: list[None] = []


class _Worker(threading.local):
    active = False  # a worker thread starts no threads of its own


_WORKER = _Worker()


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


def in_order(
    work: Callable[[T], R], items: Iterable[T], *, compiled: bool = False, is_slow: bool = False
) -> Iterator[R]:
    """`map`, on threads once an item proves slow. Only a few results wait at a time.

    Threads slow Python code down, so quick items get them only if their work is `compiled`. The first item,
    and a last one, run here, where the work inside them may use the cores instead. Items that are known
    to be slow need no such trial.
    """
    remaining, n_threads = iter(items), 1 if _WORKER.active else min(n_cores(), _MOST_THREADS)
    for item in () if is_slow and n_threads > 1 else remaining:
        started = time.monotonic()
        result = work(item)
        slow = time.monotonic() - started > _WORTH_A_THREAD[compiled]
        yield result
        if slow and n_threads > 1:
            break
    ahead = list(islice(remaining, 2))
    if len(ahead) < 2:
        yield from map(work, ahead)
        return
    with ThreadPoolExecutor(n_threads, initializer=setattr, initargs=(_WORKER, "active", True)) as pool:
        waiting: deque[Future[R]] = deque()
        for item in chain(ahead, remaining):
            waiting.append(pool.submit(work, item))
            if len(waiting) > n_threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def in_batches(work: Callable[[T], R], items: Iterable[T], n_items: int) -> Iterator[R]:
    """`in_order`, for items that may each be too quick to be worth a thread."""
    remaining, size = iter(items), min(1 + n_items // 20, _MOST_IN_A_BATCH)
    batches = iter(lambda: list(islice(remaining, size)), [])
    return chain.from_iterable(in_order(lambda batch: list(map(work, batch)), batches))

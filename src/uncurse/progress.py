"""Word of a long wait, on standard error: a bar once it passes two seconds at a terminal, or a notice."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_PATIENCE = 2.0
_notice = threading.Semaphore(0)
_watcher: ContextVar[Callable[[str, float | None], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Callable[[str, float | None], None]) -> Iterator[None]:
    """Tell `watcher` each stage of this thread's work, and the share that is done. Raising stops it."""
    earlier = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(earlier)


def report(stage: str, share: float | None) -> None:
    if watcher := _watcher.get():
        watcher(stage, share)


@contextmanager
def one_notice() -> Iterator[None]:
    """Let the first `announce` be printed. Only the command line does, so the library stays silent."""
    _notice.release()
    try:
        yield
    finally:
        _notice.acquire(blocking=False)


def announce(notice: str) -> None:
    with suppress(Exception):  # the compiler announces, and must not be stopped halfway
        report(notice.partition(".")[0], None)
    if _notice.acquire(blocking=False):
        print(notice, file=sys.stderr)


def steps(
    items: Iterable[T], description: str, total: int, size: Callable[[T], int] = lambda _: 1
) -> Iterator[T]:
    """Yield `items`, each of which counts for `size` steps out of `total`."""
    started, done, remaining = time.monotonic(), 0, iter(items)
    report(description, 0.0)
    for item in remaining:
        yield item
        done += size(item)
        report(description, min(done / total, 1.0))
        if _watcher.get():
            continue
        waited = time.monotonic() - started
        if done < total and waited > 0.2 and waited * total / done > _PATIENCE and sys.stderr.isatty():
            break
    else:
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=total, completed=done)
        for item in remaining:
            yield item
            bar.advance(task, size(item))

"""Word of a long wait, on standard error: a bar once it passes two seconds at a terminal, or a notice."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_PATIENCE = 2.0
_notice = threading.Semaphore(0)


@contextmanager
def one_notice() -> Iterator[None]:
    """Let the first `announce` be printed. Only the command line does, so the library stays silent."""
    _notice.release()
    try:
        yield
    finally:
        _notice.acquire(blocking=False)


def announce(notice: str) -> None:
    if _notice.acquire(blocking=False):
        print(notice, file=sys.stderr)


def steps(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `items`. One that is a tuple counts for as many steps as its first part is long."""
    started, done, remaining = time.monotonic(), 0, iter(items)
    for item in remaining:
        yield item
        done += _size(item)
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
            bar.advance(task, _size(item))


def _size(item: object) -> int:
    return len(item[0]) if isinstance(item, tuple) else 1

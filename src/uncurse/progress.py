"""A progress bar on standard error, for waits that pass two seconds at a terminal."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_PATIENCE = 2.0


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

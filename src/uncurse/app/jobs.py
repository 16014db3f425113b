"""Work that a page waits for: its progress can be asked for, and it can be cancelled."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from uncurse import progress

T = TypeVar("T")

# In one lane. Cancelled work runs on until its next step, and the newest need not wait for that.
_AT_ONCE = 2


class Cancelled(Exception):
    """The page no longer wants this answer."""


@dataclass
class Job:
    """`share` of `stage` is done, where that is known."""

    stage: str = ""
    share: float | None = None
    is_cancelled: bool = False

    def report(self, stage: str, share: float | None) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.stage, self.share = stage, share


class Jobs:
    """A lane is one kind of work in one tab. A new job in a lane cancels the one before it."""

    def __init__(self) -> None:
        self._running: dict[str, Job] = {}
        self._turns: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE))

    async def run(self, lane: str, work: Callable[[], T]) -> T:
        self.cancel(lane)
        job = self._running[lane] = Job()

        def watched() -> T:
            job.report("", None)
            with progress.watching(job.report):
                return work()

        try:
            async with self._turns[lane]:
                return await run_in_threadpool(watched)
        finally:
            if self._running.get(lane) is job:
                del self._running[lane]

    def newest(self, lane: str) -> Job:
        return self._running.get(lane, Job())

    def cancel(self, lane: str) -> None:
        self.newest(lane).is_cancelled = True

"""Fitting in a process of its own, which can be stopped at any moment and takes its memory with it."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from uncurse import progress
from uncurse.errors import InputError, UncurseError

_HEARTBEAT = 0.1  # seconds between looks at whether the fit is still wanted


def fit_apart(history: Path, options: Mapping[str, Any], model: Path) -> None:
    """Fit a history and save the model. Progress is reported to the watcher, who stops it by raising."""
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin is not None
        print(json.dumps([history, options, model], default=str), file=process.stdin, flush=True)
        news: SimpleQueue[dict[str, Any]] = SimpleQueue()
        listener = threading.Thread(target=_relay, args=[process.stdout, news], daemon=True)
        listener.start()
        try:
            latest: dict[str, Any] = {"stage": "Reading the history", "share": None}
            while "stage" in latest:
                progress.report(latest["stage"], latest["share"])
                with suppress(Empty):
                    latest = news.get(timeout=_HEARTBEAT)
        finally:
            process.kill()
            listener.join()
    if latest["error"]:
        raise InputError(latest["error"])


def _relay(lines: Any, news: SimpleQueue[dict[str, Any]]) -> None:
    for line in lines:
        news.put(json.loads(line))
    news.put({"error": "The fit stopped before it was done, perhaps for lack of memory."})


def _main() -> None:
    history, options, model = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_planner, daemon=True).start()
    n_rounds = 0

    def tell(**news: Any) -> None:
        print(json.dumps(news), flush=True)

    def report(stage: str, share: float | None) -> None:
        nonlocal n_rounds
        n_rounds += share == 0
        tell(stage=stage if share is None else f"{stage}, round {n_rounds}", share=share)

    from uncurse.fitting.fit import fit

    try:
        with progress.watching(report):
            fit(history, **options).save(model)
    except UncurseError as error:
        tell(error=error.with_flags)
    else:
        tell(error=None)


def _end_with_the_planner() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    _main()

"""Vega, by way of vl-convert: the script that draws a page's charts, and a chart as an image.

vl-convert aborts where it cannot reserve vast address space, so it runs in a process of its own. That process
is started once, and ends with this one.
"""

import atexit
import json
import os
import re
import sys
import threading
from base64 import b64decode
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

from uncurse import progress
from uncurse.errors import InputError
from uncurse.formats.atomic import replacing

_PROGRAM = """
import base64, json, sys, vl_convert
for function, arguments in map(json.loads, sys.stdin):
    made = getattr(vl_convert, function)(**arguments)
    print(base64.b64encode(made.encode() if isinstance(made, str) else made).decode(), flush=True)
"""
_LOCK = threading.Lock()


@cache
def library() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script. Bundling takes over a second, so it is kept on disk."""
    from importlib.metadata import version

    from platformdirs import user_cache_path

    kept = user_cache_path("uncurse") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    progress.announce("Bundling the chart library. Later pages will be faster.")
    way_out = (
        "Write one page without that limit, after which the library is kept, or write .xlsx, .csv or .json."
    )
    script = _converted("javascript_bundle", {}, "bundle the page's chart library", way_out).decode()
    with suppress(OSError, InputError):  # a read-only home only costs time
        kept.parent.mkdir(parents=True, exist_ok=True)
        with replacing(kept) as draft:
            draft.write_text(script, encoding="utf-8")
    return script


def image(spec: dict[str, Any], kind: str) -> bytes:
    """A Vega-Lite specification as "png", "svg" or "pdf"."""
    arguments = {"vl_spec": spec} | ({"scale": 2} if kind == "png" else {})
    return _converted(
        f"vegalite_to_{kind}", arguments, "draw the chart", "Lift it, or save the chart as .json."
    )


def _converted(function: str, arguments: dict[str, Any], task: str, way_out: str) -> bytes:
    with _LOCK:
        converter, answer = _converter(), b""
        try:
            if answer := converter.ask(json.dumps([function, arguments])):
                return b64decode(answer)
            cause = converter.last_words()
        finally:
            if not answer:  # also after an interrupt, whose answer must not go to the next question
                converter.close()
                _converter.cache_clear()
    raise InputError(f"Cannot {task}: {cause} It fails under a limit on address space (ulimit -v). {way_out}")


class _Converter(ExitStack):
    """The process, which answers a line with a line."""

    def __init__(self) -> None:
        from subprocess import PIPE, Popen
        from tempfile import TemporaryDirectory, TemporaryFile

        super().__init__()
        folder = self.enter_context(TemporaryDirectory())  # which takes any core dump away with it
        self._errors = self.enter_context(TemporaryFile())  # noqa: SIM115
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command = [sys.executable, "-c", _PROGRAM]
        self._process = Popen(
            command, cwd=folder, env=environment, stdin=PIPE, stdout=PIPE, stderr=self._errors
        )
        self.callback(self._process.communicate)
        self.callback(self._process.kill)
        atexit.register(self.close)

    def ask(self, question: str) -> bytes:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{question}\n".encode())
            self._process.stdin.flush()
        return self._process.stdout.readline()

    def last_words(self) -> str:
        self._process.wait()
        self._errors.seek(0)
        causes = re.findall(r"(?:Fatal|\w*Error:) .*", self._errors.read().decode(errors="replace"))
        return causes[-1] if causes else "the converter stopped."


_converter = cache(_Converter)

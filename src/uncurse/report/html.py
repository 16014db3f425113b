"""A document as one self-contained page, or as its summary in a notebook."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from tempfile import TemporaryDirectory
from typing import Any

import jinja2
from platformdirs import user_cache_path

from uncurse import progress
from uncurse.errors import InputError
from uncurse.formats.atomic import replacing
from uncurse.report.charts.chart import THEME
from uncurse.report.document import Document, Slider
from uncurse.report.grid import SIGNED, Figure, known
from uncurse.report.numbers import amount
from uncurse.report.text import plain


def page(document: Document) -> str:
    return _template("page.html").render(document=document, library=_library(), theme=THEME)


def summary(document: Document) -> str:
    """The answer and the first section. With no script, it also shows in an untrusted notebook."""
    return _template("summary.html").render(document=document, section=next(document.sections()))


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("uncurse.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals.update(
        kind=lambda block: type(block).__name__, known=known, views=_views, reach=_reach
    )
    return environment.get_template(name)


@cache
def _library() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script. Bundling takes over a second, so it is kept on disk."""
    kept = user_cache_path("uncurse") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    progress.announce("Bundling the chart library. Later pages will be faster.")
    script = _bundled()
    with suppress(OSError, InputError):  # a read-only home only costs time
        kept.parent.mkdir(parents=True, exist_ok=True)
        with replacing(kept) as draft:
            draft.write_text(script, encoding="utf-8")
    return script


def _bundled() -> str:
    """In a process of its own, since the bundler aborts where it cannot reserve vast address space."""
    import subprocess

    code = "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    with TemporaryDirectory() as folder:  # which takes any core dump away with it
        done = subprocess.run(
            [sys.executable, "-c", code],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": paths},
            capture_output=True,
        )
    if done.returncode:
        causes = re.findall(r"(?:Fatal|\w*Error:) .*", done.stderr.decode(errors="replace"))
        raise InputError(
            f"Cannot bundle the page's chart library: {causes[-1] if causes else 'the bundler stopped.'} It "
            "fails under a limit on address space (ulimit -v). Write one page without that limit, after "
            "which the library is kept, or write .xlsx, .csv or .json."
        )
    return done.stdout.decode()


def _reach(slider: Slider) -> float:
    """The spend that fills a bar."""
    return max(*(max(stop.spend) for stop in slider.stops), *(slider.today or [0])) or 1.0


def _views(slider: Slider) -> list[dict[str, Any]]:
    """What each stop shows. The script only swaps this text in, so numbers are formatted in one place."""

    def figure(each: Figure) -> dict[str, str]:
        return {"value": each.text, "span": each.span, "note": plain(each.note)}

    reach = _reach(slider)
    today: Sequence[float | None] = slider.today or [None for _ in slider.names]
    return [
        {
            "budget": stop.budget,
            "figures": list(map(figure, stop.figures)),
            "rows": [
                {
                    "spend": amount(spend),
                    "change": ""
                    if now is None
                    else SIGNED.show(0 if abs(spend - now) < 1e-9 * reach else spend - now),
                    "width": round(100 * spend / reach, 1),
                }
                for spend, now in zip(stop.spend, today, strict=True)
            ],
        }
        for stop in slider.stops
    ]

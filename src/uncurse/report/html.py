"""A document as one self-contained page, or as its summary in a notebook."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import jinja2

from uncurse.report.charts.chart import THEME
from uncurse.report.document import Document, Slider
from uncurse.report.grid import SIGNED, Figure, known
from uncurse.report.numbers import amount
from uncurse.report.text import plain
from uncurse.report.vega import library
from uncurse.report.wording.glossary import words_in

# Only our own commands, since a backtick elsewhere may be part of a user's name for something.
_COMMAND = re.compile(r"`(uncurse[ .][a-z -]+)`")


def page(document: Document) -> str:
    return _template("page.html").render(document=document, anchor="part", library=library())


def summary(document: Document) -> str:
    """The answer and the first section. With no script, it also shows in an untrusted notebook."""
    return _template("summary.html").render(document=document, section=next(document.sections()))


def _template(name: str) -> jinja2.Template:
    return templates().get_template(name)


@cache
def templates(*packages: str) -> jinja2.Environment:
    """The report's templates, and those of other packages that build on them. Every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (*packages, "uncurse.report")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals.update(
        kind=lambda block: type(block).__name__,
        known=known,
        split_at_commands=_COMMAND.split,
        views=_views,
        reach=_reach,
        theme=THEME,
        words_in=lambda html: words_in(re.sub(r"<script.*?</script>|<[^>]*>", " ", html)),
    )
    return environment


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

"""The planner's HTML. Every sentence and figure about a result comes from its document."""

import datetime
import re
from dataclasses import replace
from typing import Any

from uncurse.app.columns import typed_options
from uncurse.app.edits import Edits
from uncurse.app.loop import FORMS
from uncurse.planning.results.plan import Allocation, ArmPlan, Plan
from uncurse.report.document import Document, Section
from uncurse.report.documents.plan import RULES_SECTION
from uncurse.report.documents.plan import document as plan_document
from uncurse.report.documents.plan_exhibits import matrix, why
from uncurse.report.grid import GROWTH, SIGNED, Figure
from uncurse.report.html import templates
from uncurse.report.numbers import amount, day

_REACH = 2.5  # a channel's slider ends at this multiple of today's spend
_FLAG = (
    r"(?<!\w)'[^'\n]*'(?!\w)|--range or (?:--|the )rules"
    r"|(?<![^\s(])--(today (?:last-year|FILE)|[a-z]+(?:-[a-z]+)*)"
)
_FIELDS = {
    "roas-prior": "Roas priors",
    "objective": "Appetite for risk",
    "by": "Split by",
    "today last-year": "Today: Last year as it was",
    "lift-tests": "Lift tests",
}
_ON_SCREEN = {*typed_options(), *(name for form in (Edits, *FORMS.values()) for name in form.model_fields)}


def html(template: str, **values: Any) -> str:
    return templates("uncurse.app").get_template(template).render(in_words=in_words, dated=_dated, **values)


def document_html(document: Document, anchor: str, **values: Any) -> str:
    """Any result's report, under the files and actions that `values` offer."""
    offered: dict[str, Any] = {"files": {}, "action": None} | values
    return html("result.html", document=_for_the_planner(document), anchor=anchor, **offered)


def live_plan(plan: Plan, command: str) -> dict[str, Any]:
    """What the what-if screen swaps in after an edit. It has no chart, since one takes longer than a plan."""
    document = _for_the_planner(plan_document(plan, with_forecast=False))
    rules = next(section for section in document.sections() if section.title == RULES_SECTION)
    parts = _live_parts(document)
    splits = [matrix(plan, kind) for kind in plan.totals if kind != "channel"]
    rows = plan.totals.get("channel", plan.channels)
    return {
        "parts": {
            "summary": parts.summary(),
            "details": parts.details(),
            "split": "".join(parts.section(Section(grid.name, [grid])) for grid in splits),
            "rules": parts.section(rules),
        },
        "command": command,
        "budget": plan.budget,
        "today": plan.current_budget,
        "test": plan.verdict.channels_to_test,
        "rows": [_row(row, plan) for row in rows],
    }


def live_forecast(document: Document) -> str:
    """A forecast's answer and totals. The gain is left to the plan above it, whose figure is held out."""
    totals = [figure for figure in document.figures if figure.style is not SIGNED]
    return _live_parts(_for_the_planner(replace(document, figures=totals))).outline()


def _live_parts(document: Document) -> Any:
    return templates("uncurse.app").get_template("live.html").make_module({"document": document})


def in_words(message: str) -> str:
    """A message that names the fields of a screen, where it named commands and flags that have one."""

    def field(found: re.Match[str]) -> str:
        if found[0].startswith("'"):  # the user's own text
            return found[0]
        if not (flag := found[1]):
            return "a channel's rule"
        if flag in _FIELDS or flag.replace("-", "_") in _ON_SCREEN:
            return f"“{_FIELDS.get(flag, flag.replace('-', ' ').capitalize())}”"
        return f"the command line's {found[0]}"

    return re.sub(_FLAG, field, message.replace("`uncurse design`", "“Test and review”"))


def _for_the_planner(document: Document) -> Document:
    parts = ("answer", "warnings", "adjustments", "details", "notes")
    reworded: dict[str, Any] = {part: list(map(in_words, getattr(document, part))) for part in parts}
    return replace(document, **reworded)


def _row(row: Allocation, plan: Plan) -> dict[str, Any]:
    today = row.current_spend
    texts = {"spend": amount(row.spend), "change": "", "return": "", "range": "", "why": ""}
    if today is not None:
        growth = f"{GROWTH.show(round(row.spend / today - 1, 9))} on " if today else "against "
        texts["change"] = growth + amount(today)
    if isinstance(row, ArmPlan):
        returns = Figure("", row.marginal_roas)
        texts |= {"return": returns.text, "range": returns.span, "why": why(row, plan.context.objective)}
    return {
        "name": row.name,
        "spend": row.spend,
        "marks": {"today": today, "low": row.spend_low, "high": row.spend_high},
        "reach": max(_REACH * today if today else plan.budget, row.spend),
        "texts": texts,
    }


def _dated(moment: float) -> str:
    when = datetime.datetime.fromtimestamp(moment)
    return f"{day(when.date().isoformat())}, {when:%H:%M}"

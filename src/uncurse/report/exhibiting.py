"""A result's whole report. What it needs solved is solved here, before any of it is rendered."""

from dataclasses import replace
from typing import Any

from uncurse.report.document import Document, document_of
from uncurse.report.provenance import Run


def full_document(result: Any, run: Run | None = None) -> Document:
    """The report for a page or a workbook, where a plan also shows its curves and nearby budgets."""
    if type(result).__name__ == "Plan" and result.exhibits is None:
        from uncurse.planning.exhibits import exhibits_of

        result = replace(result, exhibits=exhibits_of(result))
    return document_of(result, run)

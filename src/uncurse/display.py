"""What lets a result show and save itself. These are the only imports that point up, and they are lazy."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from uncurse.report.charts.chart import Chart


class Displayable:
    """A result that has a page, a workbook and charts."""

    def save(self: Any, path: str | Path) -> None:
        """Write the result to a file ending in .html, .xlsx, .csv or .json."""
        from uncurse.report.files import write

        write(self, path)

    def charts(self) -> dict[str, "Chart"]:
        """Every chart on the result's page, by name."""
        from uncurse.report.exhibiting import full_document

        return {chart.name: chart for chart in full_document(self).charts()}

    def chart(self, name: str) -> "Chart":
        """One chart of the result's page. It shows itself in a notebook, and `save` writes it to a file."""
        from uncurse.report.document import document_of
        from uncurse.report.exhibiting import full_document

        at_hand = (chart for chart in document_of(self).charts() if chart.name == name)
        return next(at_hand, None) or full_document(self).chart(name)

    def _repr_html_(self) -> str:
        from uncurse.report.document import document_of
        from uncurse.report.html import summary

        return summary(document_of(self))


def save_model(model: Any, path: Path) -> None:
    """Write a fitted model's own file."""
    from uncurse.formats.saved_model import write_saved_model

    write_saved_model(model, path)

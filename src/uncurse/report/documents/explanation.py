"""The report of why the outcome changed."""

from collections.abc import Iterator

from uncurse.report.charts.outcomes import waterfall
from uncurse.report.document import Block, Document, PageOnly, Section
from uncurse.report.grid import SIGNED, TEXT, Column, Figure, Grid, estimate_columns
from uncurse.report.numbers import range_at
from uncurse.report.wording.tracking import causes, dated
from uncurse.tracking.results import Explanation


def document(found: Explanation) -> Document:
    steps, within = found.steps, range_at(found.level)
    columns = [
        Column("Cause", [step.name for step in steps], TEXT),
        Column("Kind", [step.kind for step in steps], TEXT, on_page=False),
        *estimate_columns("Change", within, [step.change for step in steps], SIGNED),
        Column("Spend before", [step.spend_before for step in steps]),
        Column("Spend after", [step.spend_after for step in steps]),
    ]

    def chart() -> list[Block]:
        names, changes = [step.name for step in steps], [step.change for step in steps]
        return [waterfall(f"The change in {found.outcome}, step by step", names, changes, within)]

    def sections() -> Iterator[Section]:
        yield Section("Cause by cause", [PageOnly(chart), Grid("Steps", columns, terminal_rows=len(steps))])

    answer, details = causes(found)
    return Document(
        title="Why it changed",
        subtitle=f"{dated(found.after)}, against {dated(found.before)}",
        answer=answer,
        warnings=found.warnings,
        details=details,
        figures=[
            Figure("Before", found.before.actual, note=dated(found.before)),
            Figure("After", found.after.actual, note=dated(found.after)),
            Figure("Change", found.change, SIGNED),
            Figure("Due to paid media", found.media, SIGNED),
        ],
        sections=sections,
        range_name=within,
        inputs=[Figure("Outcome", found.outcome)],
        notes=found.notes,
    )

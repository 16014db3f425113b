"""The report of a geo test's design."""

from collections.abc import Iterator

from uncurse.experiments.results import TODAY, Design
from uncurse.report.charts.placebos import past_placebos
from uncurse.report.document import Block, Document, PageOnly, Section
from uncurse.report.grid import COUNT, DATE, PERCENT, SIGNED, TEXT, Column, Figure, Grid, known
from uncurse.report.numbers import counted, day
from uncurse.report.wording.geo_tests import advice, cell_name, dates


def document(design: Design) -> Document:
    def sections() -> Iterator[Section]:
        if not design.cells:
            return
        yield Section("The cells", [_cells(design)])
        has_plan = any(cell.channel == TODAY for cell in design.cells)
        others = "Follow the new plan" if has_plan else "Leave spend as usual"
        rest = f"{others} in the {counted(len(design.control), 'control geo')}, and for all other channels."
        control = Grid("Control geos", [Column("Geo", design.control, TEXT)], "folded")
        yield Section("For the media buyer", [_sheet(design), rest, PageOnly(lambda: [control])])
        yield Section("How the power was measured", [PageOnly(lambda: _power(design))])

    return Document(
        title="Geo test design",
        subtitle=f"{dates(design)} · Outcome: {design.outcome}",
        answer=advice(design),
        warnings=design.warnings,
        figures=_figures(design),
        sections=sections,
        inputs=[
            Figure("Test", dates(design)),
            Figure("Outcome", design.outcome),
            Figure("Level of the interval", design.level, PERCENT),
            Figure("Seed", str(design.seed)),
        ],
        notes=design.notes,
    )


def _figures(design: Design) -> list[Figure]:
    if len(design.cells) != 1:
        return [Figure(f"Detects: {cell.channel}", cell.detectable_lift, PERCENT) for cell in design.cells]
    (cell,) = design.cells
    figures = [
        Figure("Treated geos", len(cell.geos), COUNT, f"{cell.share:.0%} of {design.outcome}"),
        Figure("Change in spend", cell.spend, SIGNED),
        Figure("Detectable lift", cell.detectable_lift, PERCENT, "found four times in five"),
        Figure("Error of the return", cell.roas_error, note="one standard error"),
    ]
    return known(figures)


def _cells(design: Design) -> Grid:
    cells = design.cells
    columns = [
        Column("Cell", list(map(cell_name, cells)), TEXT),
        Column("Geos", [len(cell.geos) for cell in cells], COUNT),
        Column("Share of outcome", [cell.share for cell in cells], PERCENT),
        Column("Change in spend", [cell.spend for cell in cells], SIGNED),
        Column("Detectable lift", [cell.detectable_lift for cell in cells], PERCENT),
        Column(
            "Expected lift",
            [c.promised_lift and c.promised_lift / c.expected_outcome for c in cells],
            PERCENT,
        ),
        Column("Error of the return", [cell.roas_error for cell in cells]),
        Column("Cost", [cell.cost for cell in cells]),
        Column("Value", [cell.value for cell in cells]),
    ]
    return Grid("Cells", columns)


def _sheet(design: Design) -> Grid:
    orders = design.sheet
    columns = [
        Column("Geo", [order.geo for order in orders], TEXT),
        Column("Channel", [order.channel for order in orders], TEXT),
        Column("Start", [order.start for order in orders], DATE, in_terminal="no"),
        Column("End", [order.end for order in orders], DATE, in_terminal="no"),
        Column("Spend", [order.spend for order in orders]),
        Column("Without the test", [order.usual_spend for order in orders]),
        Column("Change", [order.change for order in orders], SIGNED),
    ]
    return Grid("Media buyer's sheet", columns)


def _power(design: Design) -> Iterator[Block]:
    yield (
        f"The geos were chosen on dates up to {day(design.chosen_until)}, at random among good choices. "
        "Their power comes from pretend tests after that, so the luck of a good fit is not promised again."
    )
    for cell in design.cells:
        label = f": {cell.channel}" if len(design.cells) > 1 else ""
        marks = [cell.detectable_lift, -cell.detectable_lift]
        yield past_placebos(
            f"placebos{label}", f"Pretend tests{label}", cell.placebos, marks, "Detectable lift"
        )

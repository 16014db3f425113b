"""The report of a geo test's reading."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from uncurse.experiments.results import Lift, Period, Reading
from uncurse.inference.estimate import Estimate
from uncurse.report.charts.chart import GREY, INK, MUTED, ORANGE, Chart, Key
from uncurse.report.charts.lines import band, band_keys
from uncurse.report.charts.marks import DATES, axis, dot, layer, panel
from uncurse.report.charts.placebos import past_placebos
from uncurse.report.document import Block, Document, Facts, PageOnly, Section
from uncurse.report.grid import (
    DATE,
    PERCENT,
    SIGNED,
    TEXT,
    Column,
    Figure,
    Grid,
    Style,
    estimate_columns,
    known,
)
from uncurse.report.numbers import amount, counted, day, range_at
from uncurse.report.wording.geo_tests import cell_name, dates, findings

RELATIVE = Style("{:+.1%}".format, "+0.00%;-0.00%;0.00%")
_P_VALUE = Style(lambda value: "<0.001" if value < 0.001 else f"{value:.3f}", "0.0000")
_WEIGHT = Style("{:z.3f}".format, "0.000")


def document(lift: Lift) -> Document:
    within = range_at(lift.level)
    figures = [
        Figure(f"Lift in {lift.outcome}", lift.lift, SIGNED),
        Figure("Relative lift", lift.relative_lift, RELATIVE),
        Figure("Incremental ROAS", lift.roas),
        Figure("p-value", lift.p_value, _P_VALUE),
    ]
    if len(lift.cells) > 1:
        figures = [Figure(f"Lift: {cell.channel}", cell.relative_lift, RELATIVE) for cell in lift.cells]

    def sections() -> Iterator[Section]:
        yield Section("What the test found", [_cells(lift, within)])
        for cell in lift.cells:
            label = f": {cell.channel}" * (len(lift.cells) > 1)
            yield Section(
                f"Actual against expected{label}", [PageOnly(partial(_course, lift, cell, label, within))]
            )
            checks = PageOnly(partial(_checks, cell, label))
            whose = f" For {cell.channel}" if label else ""
            yield Section(f"Could it be noise?{whose}", [_counts(cell), checks])
        yield Section("The geos", [PageOnly(lambda: [_geos(lift)])])

    return Document(
        title="Geo test",
        subtitle=f"{dates(lift)} · Outcome: {lift.outcome} · {counted(len(lift.control), 'control geo')}",
        answer=findings(lift),
        warnings=lift.warnings,
        figures=known(figures),
        sections=sections,
        range_name=within,
        inputs=[Figure("Test", dates(lift)), Figure("Outcome", lift.outcome)],
        notes=lift.notes,
    )


def _cells(lift: Lift, within: str) -> Grid:
    cells = lift.cells
    columns = [
        Column("Cell", list(map(cell_name, cells)), TEXT),
        Column("Change in spend", [cell.spend for cell in cells], SIGNED),
        *estimate_columns("Lift", f"Lift, {within}", [cell.lift for cell in cells], SIGNED),
        Column("Promised", [cell.promised_lift for cell in cells], SIGNED),
        *estimate_columns(
            "Relative lift", f"Relative, {within}", [c.relative_lift for c in cells], RELATIVE, on_page=False
        ),
        *estimate_columns("ROAS", f"ROAS, {within}", [cell.roas for cell in cells]),
        Column("p-value", [cell.p_value for cell in cells], _P_VALUE),
        Column("Standard error", [cell.se for cell in cells], on_page=False),
        Column("Share of outcome", [cell.share for cell in cells], PERCENT, on_page=False),
    ]
    return Grid("Cells", columns)


def _course(lift: Lift, cell: Reading, label: str, within: str) -> list[Block]:
    shown = [*cell.past[-max(2 * len(cell.periods), 26) :], *cell.periods]
    text = (
        "Expected is what these geos would have done without the test, from their own past and the control "
        f"geos. Before the dashed line it is foretold one {lift.cadence} ahead; after it, from the start."
    )
    gaps = [
        Period(
            p.date,
            p.actual - p.expected.mean,
            Estimate(0, p.expected.low - p.expected.mean, p.expected.high - p.expected.mean),
        )
        for p in shown
    ]
    columns = [
        Column("Date", [period.date for period in cell.periods], DATE),
        Column("Actual", [period.actual for period in cell.periods]),
        *estimate_columns("Expected", within, [period.expected for period in cell.periods]),
        Column("Lift", [period.actual - period.expected.mean for period in cell.periods], SIGNED),
    ]
    return [
        text,
        _series(f"actual{label}", f"{lift.outcome} in the treated geos", shown, lift.start, within),
        _series(f"gap{label}", "Actual less expected", gaps, lift.start, within),
        Grid(f"By {lift.cadence}" + f", cell {lift.cells.index(cell) + 1}" * bool(label), columns, "folded"),
    ]


def _series(name: str, title: str, periods: Sequence[Period], start: str, within: str) -> Chart:
    x, actual = [period.date for period in periods], [period.actual for period in periods]
    expected = ([getattr(period.expected, part) for period in periods] for part in ("mean", "low", "high"))
    tips = [f"{day(p.date)}: {amount(p.actual)}, expected {amount(p.expected.mean)}" for p in periods]
    layers = [
        *band(x, *expected, tips=tips),
        layer("line", {"color": ORANGE, "strokeWidth": 2}, x=x, y=actual),
        layer("rule", {"color": MUTED, "strokeDash": [4, 3]}, x=[start]),
    ]
    keys = [
        Key("Actual", "line", ORANGE),
        *band_keys(within, spread=True),
        Key("Test starts", "dashes", MUTED),
    ]
    return Chart(name, title, [panel(layers, x=DATES, y=axis(None, zero=False), height=220)], keys)


def _counts(cell: Reading) -> Facts:
    def as_large(lifts: Sequence[float]) -> str | None:
        count = sum(abs(each) >= abs(cell.relative_lift.mean) for each in lifts)
        return f"{count} of {len(lifts)}" if len(lifts) > 1 else None

    past = as_large([each.relative_lift for each in cell.placebos])
    return Facts(
        [
            Figure("As large a lift in these geos' past", past, note="overlapping pretend tests"),
            Figure(
                "As large a lift in a control geo",
                as_large(list(cell.control_lifts.values())),
                note="scaled to the same noise",
            ),
        ]
    )


def _checks(cell: Reading, label: str) -> Iterator[Block]:
    found = [cell.relative_lift.mean]
    yield "The same method was run where nothing changed. The size of those pretend lifts sets the range."
    if cell.placebos:
        yield past_placebos(f"placebos{label}", "The same geos, earlier", cell.placebos, found, "This test")
    if len(cell.control_lifts) > 2:
        names, lifts = zip(*sorted(cell.control_lifts.items(), key=lambda each: each[1]), strict=True)
        tips = [f"{name}: {each:+.1%}" for name, each in zip(names, lifts, strict=True)]
        layers = [
            layer("rule", {"color": INK}, y=[0.0]),
            layer("point", dot(GREY, 30), x=np.arange(1, len(lifts) + 1), y=lifts, tips=tips),
            layer("rule", {"color": ORANGE, "strokeWidth": 2}, y=found),
        ]
        drawn = panel(layers, x=axis("Control geos, in order"), y=axis("Lift", percent=True), height=180)
        keys = [Key("A control geo, scaled to the same noise", "dot", GREY), Key("This test", "line", ORANGE)]
        yield Chart(f"control_placebos{label}", "The control geos, at the same time", [drawn], keys)


def _geos(lift: Lift) -> Grid:
    treated = [
        (geo, f"Treated: {cell.channel}" if cell.channel else "Treated")
        for cell in lift.cells
        for geo in cell.geos
    ]
    control = sorted(lift.control, key=lambda geo: -lift.weights[geo])
    names, groups = zip(*treated, *((geo, "Control") for geo in control), strict=True)
    weights = [
        Column(
            "Weight" + f": {cell.channel}" * (len(lift.cells) > 1),
            list(map(cell.weights.get, names)),
            _WEIGHT,
        )
        for cell in lift.cells
    ]
    return Grid("Geos", [Column("Geo", names, TEXT), Column("Group", groups, TEXT), *weights], "folded")

"""Charts with one row for each channel or option."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from uncurse.inference.estimate import Estimate
from uncurse.report.charts.chart import (
    BLUE,
    GREY,
    INK,
    MUTED,
    ORANGE,
    PALE_BLUE,
    PALE_ORANGE,
    Chart,
    Key,
    Spec,
)
from uncurse.report.charts.marks import ROWS, axis, bins, dot, layer, panel, ring, row_keys, threshold
from uncurse.report.grid import AMOUNT, Figure, Style

_TINY = 0.005  # of all spend
MOST_ROWS = 20


@dataclass(frozen=True)
class Series:
    """A value for each row, or with `highs` an interval."""

    label: str
    values: Sequence[float | None]
    highs: Sequence[float] | None = None

    @property
    def is_known(self) -> bool:
        return None not in self.values and list(self.values) != list(self.highs or ())


def largest(rows: Sequence[Any], size: Callable[[Any], float]) -> tuple[list[Any], str]:
    """The rows that a chart has room for, largest first, and words for its title if some are left out."""
    cut = f" (the {MOST_ROWS} largest of {len(rows):,})" * (len(rows) > MOST_ROWS)
    return sorted(rows, key=size, reverse=True)[:MOST_ROWS], cut


def not_tiny(rows: Sequence[Any], size: Callable[[Any], float], total: float) -> list[Any]:
    """The rows from the largest down, less the tiny ones if there are several."""
    ordered = sorted(rows, key=size, reverse=True)
    large = [row for row in ordered if size(row) >= _TINY * total]
    return large if 0 < len(large) < len(rows) - 1 else ordered


def before_and_after(
    name: str,
    title: str,
    names: Sequence[str],
    before: Series,
    after: Series,
    *,
    x: Spec,
    band: Series | None = None,
    rival: Series | None = None,
    style: Style = AMOUNT,
    extra: Sequence[Spec] = (),
) -> Chart:
    """A ring joined to a dot in each row, over a band, with a diamond for a third value."""
    rows = row_keys(names)
    points = [
        (series, shape, color, look)
        for series, shape, color, look in (
            (before, "ring", GREY, ring(GREY, 130)),
            (rival, "diamond", ORANGE, dot(ORANGE, 190) | {"shape": "diamond"}),
            (after, "dot", BLUE, dot(BLUE)),
        )
        if series and series.is_known
    ]
    tips = [
        f"{label}: " + ", ".join(f"{s.label.lower()} {style.show(s.values[row])}" for s, *_ in points)
        for row, label in enumerate(names)
    ]
    keys, layers = [Key(s.label, shape, color) for s, shape, color, _ in points], []  # type: ignore[arg-type]
    if band and band.is_known:
        look = {"color": PALE_BLUE, "size": 18, "cornerRadius": 3, "opacity": 0.75}
        layers.append(layer("bar", look, x=band.values, x2=band.highs, y=rows, tips=tips))
        keys.append(Key(band.label, "band", PALE_BLUE))
    if before.is_known:
        layers.append(
            layer("rule", {"color": BLUE, "strokeWidth": 2}, x=before.values, x2=after.values, y=rows)
        )
    layers += [layer("point", look, x=series.values, y=rows, tips=tips) for series, *_, look in points]
    height = len(rows) * (38 if len(rows) <= 8 else 28)
    return Chart(name, title, [panel([*layers, *extra], x=x, y=ROWS, height=height)], keys)


def spreads(
    names: Sequence[str], estimates: Sequence[Estimate], measure: str, *, breakeven: float | None
) -> Spec:
    """Each row's distribution as a mirrored histogram, with its mean and interval."""
    rows, step = row_keys(names), 40 if len(names) <= 8 else 30
    cells = []
    for row, estimate in zip(rows, estimates, strict=True):
        edges, shares = bins(estimate.draws, 32, edge=breakeven) if len(estimate.draws) else ((), np.empty(0))
        cells += [
            (row, low, high, round((step - 8) * share / shares.max(), 1))
            for low, high, share in zip(edges, edges[1:], shares, strict=False)
            if share
        ]
    layers = []
    for color, loses in ((PALE_BLUE, False), (PALE_ORANGE, True)):
        side = [c for c in cells if (breakeven is not None and c[1] + c[2] < 2 * breakeven) == loses]
        y, x, x2, size = zip(*side, strict=True) if side else ((),) * 4
        look = {"color": color, "stroke": color, "strokeWidth": 0.5, "clip": True}
        layers.append(layer("bar", look, y=y, x=x, x2=x2, size=size))
    means, lows, highs = ([getattr(e, part) for e in estimates] for part in ("mean", "low", "high"))
    tips = [Figure(name, estimate).tip for name, estimate in zip(names, estimates, strict=True)]
    layers += [
        layer("rule", {"color": BLUE, "strokeWidth": 1.5}, x=lows, x2=highs, y=rows),
        layer("point", dot(BLUE, 70), x=means, y=rows, tips=tips),
        *(threshold("Break-even", x=breakeven) if breakeven is not None else ()),
    ]
    ends = [min(0.0, *lows), 1.15 * max(*highs, *means, breakeven or 0.0) or 1.0]
    # One wild row must not flatten the rest.
    squeezed = ends[1] > 10 * max(float(np.median(highs)), breakeven or 0.0) > 0
    x_axis = axis(
        measure + " (square-root scale)" * squeezed, domain=ends, type="sqrt" if squeezed else "linear"
    )
    return panel(layers, x=x_axis, y=ROWS, height=step * len(rows))


def spread_keys(range_name: str, *, priced: bool) -> list[Key]:
    sides = [Key("Pays", "band", PALE_BLUE), Key("Loses money", "band", PALE_ORANGE)]
    likely = sides if priced else [Key("Spread", "band", PALE_BLUE)]
    return [Key("Expected", "dot", BLUE), Key(range_name, "line", BLUE), *likely]


def ladder(
    name: str, title: str, steps: Sequence[Figure], measure: str, *, strong: int, range_name: str = ""
) -> Chart:
    """Bars from zero under their own long labels, with the one to believe in colour.

    Ranges are written out, since they can be so wide that drawing them would hide the steps.
    """
    layers = []
    for at, (row, step) in enumerate(zip(row_keys([step.label for step in steps]), steps, strict=True)):
        bar = {"color": BLUE if at == strong else "#c5cbd4", "size": 16, "yOffset": 14, "cornerRadius": 2}
        words = {"x": 0, "align": "left", "fontSize": 13}
        label = words | {"dy": -22, "color": INK if at == strong else MUTED}
        figures = words | {"dy": -5, "fontWeight": 600, "color": BLUE if at == strong else INK}
        layers += [
            layer("bar", bar, x=[0], x2=[step.mean], y=[row]),
            layer("tick", {"color": INK, "size": 22, "yOffset": 14, "opacity": 1}, x=[0], y=[row]),
            layer("text", label, y=[row], text=[step.label]),
            layer(
                "text", figures, y=[row], text=[step.text + f" ({range_name}: {step.span})" * bool(step.span)]
            ),
        ]
    x = axis(measure)
    x["axis"] |= {"grid": False, "domain": True, "ticks": True, "domainColor": GREY, "tickColor": GREY}
    return Chart(name, title, [panel(layers, x=x, y=ROWS | {"axis": None}, height=76 * len(steps))])

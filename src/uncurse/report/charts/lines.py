"""Charts along a continuous axis: distributions, curves and series."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from uncurse.inference.estimate import Estimate
from uncurse.report.charts.chart import BLUE, GREY, MUTED, PALE_BLUE, PALE_ORANGE, Key, Spec
from uncurse.report.charts.marks import axis, bins, layer, panel, threshold
from uncurse.report.numbers import amount, chance

# Paul Tol's muted scheme, which stays distinct under colour blindness; grey is for "all others".
_PALETTE = ("#332288", "#88ccee", "#44aa99", "#ddcc77", "#cc6677", "#117733", "#aa4499", "#999933", "#c5cad1")
MOST_COLORS = len(_PALETTE)
TODAY_LINE = {"color": MUTED, "strokeWidth": 1.5, "strokeDash": [4, 3]}
TODAY_KEY = Key("Today", "dashes", MUTED)


def histogram(
    estimate: Estimate, measure: str, *, breakeven: float | None, of: str, label: str = "Break-even"
) -> Spec | None:
    """How likely each value is, coloured by its side of break-even. None where the draws do not differ."""
    edges, shares = bins(estimate.draws, 44, edge=breakeven)
    if not len(edges):
        return None
    lows, highs = edges[:-1], edges[1:]
    loses = lows + highs < (-float("inf") if breakeven is None else 2 * breakeven)
    layers = [
        layer(
            "rect",
            {"color": color, "stroke": "white", "strokeWidth": 0.6},
            x=lows[side],
            x2=highs[side],
            y=shares[side],
            y2=0 * shares[side],
            tips=[
                f"{amount(low)} to {amount(high)}: {chance(share)}"
                for low, high, share in zip(lows[side], highs[side], shares[side], strict=True)
            ],
        )
        for color, side in ((PALE_BLUE, ~loses), (PALE_ORANGE, loses))
    ]
    layers.append(layer("rule", {"color": BLUE, "strokeWidth": 2}, x=[estimate.mean]))
    if breakeven is not None:
        layers += threshold(label, x=breakeven)
    y = axis(f"Share of {of}s", percent=True)
    y["axis"]["tickCount"] = 3
    return panel(layers, x=axis(measure, zero=False, padding=24), y=y, height=150)


def band(x: Any, mean: Any, low: Any, high: Any, *, tips: Sequence[str] | None = None) -> list[Spec]:
    """A line inside its interval."""
    hover = [layer("point", {"opacity": 0, "size": 400}, x=x, y=mean, tips=tips)] if tips else []
    return [
        layer("area", {"color": PALE_BLUE, "opacity": 0.6}, x=x, y=low, y2=high),
        layer("line", {"color": BLUE, "strokeWidth": 2}, x=x, y=mean),
        *hover,
    ]


def band_keys(range_name: str, *, spread: bool) -> list[Key]:
    return [Key("Expected", "line", BLUE), *[Key(range_name, "band", PALE_BLUE)] * spread]


def stack(
    x: Any, names: Sequence[str], values: Sequence[Any], *, at: Sequence[str], show: Callable[[float], str]
) -> tuple[list[Spec], list[Key]]:
    """Areas piled from zero, one for each of at most `MOST_COLORS` names, with their legend.

    Dates are `datetime64`. The tip at each `x` opens with its `at`, and lists the values from the top down.
    """
    x = np.asarray(x)
    x = x.astype("datetime64[ms]").astype(np.int64) if x.dtype.kind == "M" else x
    layers, keys, floor = [], [], np.zeros(len(x))
    for name, series, color in zip(names, values, _PALETTE, strict=False):
        layers.append(layer("area", {"color": color}, x=x, y=floor, y2=floor + series))
        keys.append(Key(name, "band", color))
        floor = floor + series
    edges = np.concatenate([x[:1], (x[:-1] + x[1:]) / 2, x[-1:]]).astype(x.dtype)
    tips = [
        "\n".join([where, *reversed([f"{name}: {show(v)}" for name, v in zip(names, column, strict=True)])])
        for where, column in zip(at, np.transpose(values), strict=True)
    ]
    return [*layers, layer("rect", {"opacity": 0}, x=edges[:-1], x2=edges[1:], tips=tips)], keys


def diagonal(low: float, high: float) -> Spec:
    return layer(
        "line", {"color": GREY, "strokeDash": [4, 3], "strokeWidth": 1.5}, x=[low, high], y=[low, high]
    )

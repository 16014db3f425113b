"""Charts of the whole outcome: against its forecast, and as a waterfall of changes."""

from collections.abc import Sequence

import numpy as np

from uncurse.inference.estimate import Estimate
from uncurse.report.charts.chart import GREY, INK, ORANGE, PALE_BLUE, PALE_ORANGE, Chart, Key
from uncurse.report.charts.lines import band, band_keys
from uncurse.report.charts.marks import DATES, ROWS, axis, layer, panel, row_keys
from uncurse.report.grid import SIGNED, Figure
from uncurse.report.numbers import day


def against_forecast(
    title: str, expected: dict[str, Estimate], actual: dict[str, float], range_name: str
) -> Chart:
    """Both are by date."""
    parts = ([getattr(each, part) for each in expected.values()] for part in ("mean", "low", "high"))
    tips = [Figure(day(date), each).tip for date, each in expected.items()]
    look = {"color": ORANGE, "strokeWidth": 1.5, "point": len(actual) == 1}
    layers = [
        *band(list(expected), *parts, tips=tips),
        layer("line", look, x=list(actual), y=list(actual.values())),
    ]
    keys = [*[Key("Actual", "line", ORANGE)] * bool(actual), *band_keys(range_name, spread=True)]
    return Chart("forecast", title, [panel(layers, x=DATES, y=axis(None, zero=False), height=260)], keys)


def waterfall(title: str, names: Sequence[str], steps: Sequence[Estimate], range_name: str) -> Chart:
    """Each step starts where the last one ended, and the final bar is their sum."""
    means = np.array([step.mean for step in steps])
    ends, (*rows, last) = np.cumsum(means), row_keys([*names, "Whole change"])
    starts, keys = ends - means, np.array(rows)
    tips = np.array([Figure(name, step, SIGNED).tip for name, step in zip(names, steps, strict=True)])
    layers = [
        layer(
            "bar",
            {"color": color, "size": 18},
            x=starts[side],
            x2=ends[side],
            y=keys[side],
            tips=list(tips[side]),
        )
        for color, side in ((PALE_BLUE, means >= 0), (PALE_ORANGE, means < 0))
    ]
    lows, highs = (starts + [getattr(step, part) for step in steps] for part in ("low", "high"))
    whole = Figure("Whole change", float(ends[-1]), SIGNED).tip
    layers += [
        layer("bar", {"color": GREY, "size": 18}, x=[0.0], x2=ends[-1:], y=[last], tips=[whole]),
        layer("rule", {"color": INK}, x=lows, x2=highs, y=rows),
        layer("rule", {"color": GREY}, x=[0.0]),
    ]
    legend = [
        Key("Adds", "band", PALE_BLUE),
        Key("Takes away", "band", PALE_ORANGE),
        Key(range_name, "line", INK),
    ]
    return Chart(
        "waterfall", title, [panel(layers, x=axis(None), y=ROWS, height=28 * (len(rows) + 1))], legend
    )

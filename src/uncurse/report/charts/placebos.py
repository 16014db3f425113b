"""Pretend tests, beside the lift that a real one found or can find."""

from collections.abc import Sequence

from uncurse.experiments.results import Placebo
from uncurse.report.charts.chart import GREY, INK, ORANGE, Chart, Key
from uncurse.report.charts.marks import DATES, axis, dot, layer, panel
from uncurse.report.numbers import day


def past_placebos(
    name: str, title: str, placebos: Sequence[Placebo], marks: Sequence[float], label: str
) -> Chart:
    """Each pretend test's relative lift by its first day, with a level line at each of `marks`."""
    starts, lifts = [each.start for each in placebos], [each.relative_lift for each in placebos]
    tips = [f"From {day(start)}: {lift:+.1%}" for start, lift in zip(starts, lifts, strict=True)]
    layers = [
        layer("rule", {"color": INK}, y=[0.0]),
        layer("point", dot(GREY, 30), x=starts, y=lifts, tips=tips),
        layer("rule", {"color": ORANGE, "strokeWidth": 2}, y=marks),
    ]
    keys = [Key("A pretend test, where nothing ran", "dot", GREY), Key(label, "line", ORANGE)]
    return Chart(name, title, [panel(layers, x=DATES, y=axis("Lift", percent=True), height=180)], keys)

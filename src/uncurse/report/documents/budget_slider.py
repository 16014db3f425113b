"""The best plans at many budgets, as a slider, a chart and tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from uncurse.inference.estimate import Estimate
from uncurse.planning.results.base import Context
from uncurse.planning.results.frontier import FrontierPoint
from uncurse.report.charts.chart import GREEN, INK, ORANGE, Chart, Key, Spec
from uncurse.report.charts.lines import TODAY_KEY, TODAY_LINE, band, band_keys
from uncurse.report.charts.marks import axis, layer, panel
from uncurse.report.document import Slider, Stop
from uncurse.report.documents import planning_parts as parts
from uncurse.report.grid import GROWTH, SIGNED, TEXT, Column, Figure, Grid, estimate_columns, known
from uncurse.report.numbers import amount
from uncurse.report.wording.terms import from_media, margin, range_name, valuing

_AS_FITTED = "Gain without pooling"

Rows = dict[str, list[str]]  # the arms that each shown row adds up


def by_channel(arms: Iterable[tuple[str | None, str]]) -> Rows:
    """From each arm's channel and name."""
    rows: Rows = {}
    for channel, name in arms:
        rows.setdefault(channel or name, []).append(name)
    return rows


def capped(rows: Rows, spend: Mapping[str, float], most: int) -> Rows:
    """The largest rows first, with those past `most` as one."""
    order = sorted(rows, key=lambda name: -sum(spend[arm] for arm in rows[name]))
    if len(order) <= most:
        return {name: rows[name] for name in order}
    rest = [arm for name in order[most - 1 :] for arm in rows[name]]
    return {name: rows[name] for name in order[: most - 1]} | {f"{len(order) - most + 1:,} others": rest}


def totals(rows: Rows, spend: Mapping[str, float]) -> list[float]:
    return [sum(spend[arm] for arm in arms) for arms in rows.values()]


def slider(
    points: Sequence[FrontierPoint],
    context: Context,
    rows: Rows,
    *,
    today: Mapping[str, float] | None,
    start: float,
    home: str,
    answer: Figure | None = None,
) -> Slider:
    """A slider that opens at the budget nearest to `start`. Its chart marks the budget in `answer`."""
    first = min(range(len(points)), key=lambda at: abs(points[at].budget - start))
    sizes = {arm: max(spend, today[arm] if today else 0) for arm, spend in points[first].spend.items()}
    rows = capped(rows, sizes, 15)
    against = Figure(home, points[first].budget)
    stops = [Stop(p.budget, _figures(p, context, against), totals(rows, p.spend)) for p in points]
    now = None if today is None else sum(today.values())
    chart = _chart(points, context, now, points[first].budget, answer)
    return Slider(stops, first, home, list(rows), None if today is None else totals(rows, today), chart)


def _figures(point: FrontierPoint, context: Context, home: Figure) -> list[Figure]:
    unspent = point.budget - point.spent
    growth = point.budget / home.value - 1 if isinstance(home.value, float) and home.value else 0.0
    remarks = [
        f"{GROWTH.show(growth)} on {home.label}" * bool(growth),
        f"{amount(unspent)} cannot be spent" * (unspent > 1e-6 * point.budget),
    ]
    note = "; ".join(filter(None, remarks))
    return known(
        [
            Figure("Budget", point.budget, note=note),
            parts.gain_figure(point.expected_uplift, context)
            if point.expected_uplift
            else Figure(f"Expected {from_media(context)}", point.response),
            Figure(_AS_FITTED, point.unpooled_uplift, SIGNED),
            Figure("Gain net of spend", parts.net_gain(point, context), SIGNED, valuing(context)),
            parts.price_figure(point.shadow_price, context),
        ]
    )


def _chart(
    points: Sequence[FrontierPoint],
    context: Context,
    today: float | None,
    start: float,
    answer: Figure | None,
) -> Chart:
    budgets, outcome = [point.budget for point in points], context.source.outcome
    x = axis("Budget", domain=[budgets[0], budgets[-1]], nice=False)
    marks_today = today is not None and budgets[0] <= today <= budgets[-1]

    def along(title: str, unit: str, estimates: Sequence[Estimate], extra: Sequence[Spec]) -> Spec:
        tips = [Figure(f"At {amount(at)}", e).tip for at, e in zip(budgets, estimates, strict=False)]
        series = ([getattr(e, part) for e in estimates] for part in ("mean", "low", "high"))
        cursor = layer("rule", {"color": INK, "strokeWidth": 1.5}, x=[start])
        cursor["transform"] = [{"calculate": "budget", "as": "x"}]
        layers = [
            *band(budgets[: len(estimates)], *series, tips=tips),
            layer("rule", TODAY_LINE, x=[today] * marks_today),
            *extra,
            *_marked(answer, budgets),
            cursor,
        ]
        return panel(layers, x=x, y=axis(unit), height=190, title=title)

    gains = [parts.net_gain(point, context) or point.expected_uplift or point.response for point in points]
    title = "Gain over today" if points[0].expected_uplift else "What it brings"
    if parts.net_gain(points[0], context):
        title, outcome = f"{title}, net of spend", "Money" + margin(context, ", ")
    # Once the bounds are reached the price drops to 0, which says nothing about the curves.
    prices = [point.shadow_price for point in points]
    while prices and not prices[-1].draws.any():
        prices.pop()
    priced = bool(prices) and context.unit_value is not None
    line = [layer("rule", {"color": ORANGE, "strokeWidth": 1.5}, y=[1.0] * priced)]
    panels = [along(title, outcome, gains, [])]
    if prices:
        panels.append(along("The next dollar", "Return per unit of spend", prices, line))
    keys = [
        *band_keys(range_name(context), spread=context.n_draws > 1),
        Key("This budget", "line", INK),
    ]
    return Chart(
        "frontier",
        "The best plan at each budget",
        panels,
        keys + [TODAY_KEY] * marks_today + [Key("Break-even", "line", ORANGE)] * priced,
        {"budget": start},
    )


def _marked(answer: Figure | None, budgets: Sequence[float]) -> list[Spec]:
    """A line at the answer, with its name on the side that has more room."""
    if answer is None or not isinstance(answer.value, float):
        return []
    at = min(max(answer.value, budgets[0]), budgets[-1])
    side = "right" if 2 * at > budgets[0] + budgets[-1] else "left"
    words = {"color": GREEN, "fontWeight": 600, "y": -7, "align": side}
    return [
        layer("rule", {"color": GREEN, "strokeWidth": 2.5}, x=[at]),
        layer("text", words, x=[at], text=[answer.tip]),
    ]


def budget_columns(points: Sequence[FrontierPoint], context: Context) -> list[Column]:
    within = range_name(context)
    gain, gain_range = estimate_columns(
        "Gain over today", within, [point.expected_uplift for point in points], SIGNED
    )
    return [
        Column("Budget", [point.budget for point in points]),
        Column("Spent", [point.spent for point in points], on_page=False),
        *estimate_columns(f"Plan's {from_media(context)}", within, [point.response for point in points]),
        gain,
        replace(gain_range, in_terminal="no"),
        Column(
            _AS_FITTED, [point.unpooled_uplift and point.unpooled_uplift.mean for point in points], SIGNED
        ),
        *estimate_columns(
            "Gain net of spend", within, [point.net_uplift for point in points], SIGNED, on_page=False
        ),
        *parts.return_columns("Next dollar returns", [point.shadow_price for point in points], context),
    ]


def frontier_grids(points: Sequence[FrontierPoint], context: Context) -> list[Grid]:
    splits = [Column(f"At {amount(point.budget)}", list(point.spend.values())) for point in points]
    return [
        Grid("Every budget", budget_columns(points, context), "folded"),
        Grid("Split at every budget", [Column("Channel", list(points[0].spend), TEXT), *splits], "no"),
    ]

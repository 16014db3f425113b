"""A choice's report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.choosing.result import Choice, GroupChoice
from uncurse.report.charts.chart import BLUE, GREY, ORANGE, Chart, Key
from uncurse.report.charts.lines import diagonal
from uncurse.report.charts.marks import axis, dot, layer, panel, threshold
from uncurse.report.charts.rows import MOST_ROWS, Series, before_and_after
from uncurse.report.document import Block, Document, Facts, PageOnly, Section
from uncurse.report.grid import (
    CHANCE,
    COUNT,
    TEXT,
    Column,
    Figure,
    Grid,
    Style,
    estimate_columns,
)
from uncurse.report.numbers import range_at
from uncurse.report.wording.choice import (
    CHANCES,
    MOST_GROUPS_IN_FULL,
    PRIORS,
    keeps_status_quo,
    overview,
    shown_rows,
    value_format,
    verdict,
)

_MOST_POINTS = 1500
_IN_FULL = "a .csv file or a workbook lists them all."
_WHY = (
    "The best-looking option usually had some luck. Adjusting pulls each raw value toward the others, "
    "and the noisier it is, the further."
)


def document(choice: Choice) -> Document:
    groups, n_options = choice.groups, sum(map(len, choice.groups))
    if len(groups) == 1:
        answer, figures = verdict(choice, choice.group), _figures(choice, choice.group)
    else:
        answer = overview(choice)
        figures = [
            Figure("Decisions", len(groups), COUNT),
            Figure("Options", n_options, COUNT),
            Figure("Picks changed", choice.n_changed, COUNT),
        ]

    def sections() -> Iterator[Section]:
        if len(groups) > MOST_GROUPS_IN_FULL:
            charted = PageOnly(lambda: [_WHY, _scatter(choice)])
            in_full = PageOnly(lambda: [_every_decision(choice), _options(choice)])
            yield Section("Raw against adjusted", [charted, _first_decisions(choice), in_full])
            return
        for at, group in enumerate(groups):
            yield from _group(choice, group, "" if len(groups) == 1 else f"_{at + 1}")
        yield Section("All the options", [PageOnly(lambda: _all_options(choice))])

    status_quo = choice.status_quo
    inputs = [
        Figure("Prior", PRIORS[choice.prior].capitalize()),
        Figure("Better is", "Lower" if choice.lower_is_better else "Higher"),
        Figure("Status quo", status_quo, _style(choice, groups[0])),
        Figure("Probability inside each range", f"{100 * choice.level:g}%"),
    ]
    subtitle = (
        f"{n_options:,} options"
        + f" in {len(groups):,} groups" * (len(groups) > 1)
        + " · Lower is better" * choice.lower_is_better
    )
    return Document(
        title="Which option is best?",
        subtitle=f"{subtitle} · Prior: {PRIORS[choice.prior]}",
        answer=answer,
        figures=figures,
        sections=sections,
        range_name=range_at(choice.level),
        inputs=inputs,
        notes=choice.notes,
    )


def _all_options(choice: Choice) -> list[Block | None]:
    crowded = max(map(len, choice.groups)) > MOST_ROWS
    return [_scatter(choice) if crowded else None, _options(choice, shown=crowded), _every_decision(choice)]


def _style(choice: Choice, group: GroupChoice) -> Style:
    show = value_format(group, is_rate=choice.is_rate)
    # How zero reads, such as 0.00%, is also the workbook's format for it.
    return Style(show, None if show(0.0) == "0" else f"#,##{show(0.0)}")


def _measure(choice: Choice) -> str:
    return (
        "Success rate" if choice.is_rate else "Value, in the estimates' units"
    ) + " (lower is better)" * choice.lower_is_better


def _figures(choice: Choice, group: GroupChoice) -> list[Figure]:
    style, raw = _style(choice, group), group[group.winner.name]
    figures = [
        Figure("Best raw value", raw.estimate, style, f"for {raw.name}"),
        Figure("Expected disappointment", group.expected_disappointment, style, "in going by the raw values"),
    ]
    if (pick := group.pick) is None:
        return figures
    return [
        Figure("The top pick is worth", pick.adjusted, style, f"for {pick.name}"),
        Figure("Chance it is the best", pick.prob_best, CHANCE),
        *figures,
    ]


def _group(choice: Choice, group: GroupChoice, suffix: str) -> Iterator[Section]:
    style, winner = _style(choice, group), group.winner
    rows = shown_rows(choice, group, MOST_ROWS)
    names = [group.names[row] for row in rows]
    shown = {key: values[rows] for key, values in group.columns.items()}

    def chart() -> list[Block]:
        cut = f" ({len(rows)} of {len(group):,}, the best first)" * (len(rows) < len(group))
        status_quo = choice.status_quo
        drawn = before_and_after(
            f"options{suffix}",
            f"Each option's value{cut}",
            names,
            Series("Raw", shown["estimate"].tolist()),
            Series("Adjusted", shown["adjusted"].tolist()),
            band=Series(range_at(choice.level), shown["low"].tolist(), shown["high"].tolist()),
            x=axis(_measure(choice), percent=choice.is_rate, zero=False, padding=12),
            style=style,
            extra=threshold("Status quo", x=status_quo) if isinstance(status_quo, float | int) else (),
        )
        return [_WHY * (not suffix), drawn]

    columns = [Column("Option", names, TEXT), *_values(choice, shown, style)]
    if isinstance(choice.status_quo, str):  # which has no chance of beating itself
        beats = zip(names, columns[-1].values, strict=True)
        columns[-1] = replace(
            columns[-1], values=[None if keeps_status_quo(choice, group, (n,)) else p for n, p in beats]
        )
    rest = f"And {len(group) - len(rows):,} more; {_IN_FULL}" * (len(rows) < len(group))
    grid = Grid("Options", columns, in_workbook=False, rest=rest)
    title = f"{group.name}: raw against adjusted" if suffix else "Raw against adjusted"
    yield Section(title, [*(verdict(choice, group) if suffix else []), PageOnly(chart), grid])
    figures = [
        Figure("Raw value", group[winner.name].estimate, style),
        Figure("Hybrid", winner.hybrid, style, "Nearly unbiased, with the narrower range."),
        Figure("Conditional", winner.conditional, style, "Unbiased, but very wide when the race was close."),
        Figure("Bootstrap", winner.bootstrap, style),
        Figure("Cross-fitted", winner.crossfit, style),
    ]
    text = (
        f"These allow for {winner.name} having been picked as the best raw value, and assume nothing "
        f"about how alike the options are. Brackets hold the {range_at(choice.level)}."
    )
    yield Section(f"A second opinion on {winner.name}", [PageOnly(lambda: [text]), Facts(figures)])


def _values(choice: Choice, cells: dict[str, FloatArray], style: Style | Sequence[Style]) -> list[Column]:
    return [
        Column("Raw", cells["estimate"], style),
        Column("Standard error", cells["se"], style),
        Column("Adjusted", cells["adjusted"], style),
        Column(range_at(choice.level), cells["low"], style, cells["high"]),
        *(Column(header, cells[key], CHANCE) for key, header in CHANCES.items() if key in cells),
    ]


def _options(choice: Choice, *, shown: bool = True) -> Grid:
    ranked = [(group, choice.best_first(group)) for group in choice.groups]
    numbers = {
        key: np.concatenate([group.columns[key][order] for group, order in ranked])
        for key in choice.groups[0].columns
    }
    styles = [style for group in choice.groups for style in [_style(choice, group)] * len(group)]
    columns = [
        Column("Group", [name for group in choice.groups for name in [group.name] * len(group)], TEXT),
        Column("Option", [group.names[row] for group, order in ranked for row in order], TEXT),
        *_values(choice, numbers, styles),
    ]
    return Grid(
        "Every option",
        columns[choice.groups[0].name is None :],
        "folded" if shown else "no",
        compared=("Raw", "Adjusted") * (len(ranked) == 1),
    )


def _changed_first(choice: Choice) -> list[GroupChoice]:
    return sorted(choice.groups, key=lambda group: not group.is_changed)


def _first_decisions(choice: Choice) -> Grid:
    more = len(choice.groups) - MOST_ROWS
    rest = f"And {more:,} more groups; {_IN_FULL}" * (more > 0)
    return Grid(
        "Decisions", _decisions(choice, _changed_first(choice)[:MOST_ROWS]), in_workbook=False, rest=rest
    )


def _every_decision(choice: Choice) -> Grid:
    return Grid("Every decision", _decisions(choice, _changed_first(choice)), "no")


def _decisions(choice: Choice, groups: Sequence[GroupChoice]) -> list[Column]:
    within = range_at(choice.level)
    styles = [_style(choice, group) for group in groups]
    picks, raws = [group.pick for group in groups], [group[group.winner.name] for group in groups]
    return [
        Column("Group", [group.name for group in groups], TEXT),
        Column("Choose", [", ".join(group.top) for group in groups], TEXT),
        *estimate_columns("Worth", within, [pick.adjusted if pick else None for pick in picks], styles),
        Column("Chance best", [pick and pick.prob_best for pick in picks], CHANCE),
        Column("Raw pick", [raw.name for raw in raws], TEXT),
        Column("Its raw value", [raw.estimate for raw in raws], styles),
        Column("Its adjusted value", [raw.adjusted.mean for raw in raws], styles),
        Column(
            "Expected disappointment",
            [group.expected_disappointment for group in groups],
            styles,
            on_page=False,
        ),
        *estimate_columns("Hybrid", within, [group.winner.hybrid for group in groups], styles, on_page=False),
        *estimate_columns(
            "Conditional", within, [group.winner.conditional for group in groups], styles, on_page=False
        ),
        Column("Bootstrap", [group.winner.bootstrap for group in groups], styles),
        Column("Cross-fitted", [group.winner.crossfit for group in groups], styles),
    ]


def _scatter(choice: Choice) -> Chart:
    """Options by raw and adjusted value. Too many to draw are thinned evenly, the raw picks apart."""
    groups = choice.groups
    raw, adjusted = (
        np.concatenate([group.columns[key] for group in groups]) for key in ("estimate", "adjusted")
    )
    starts = np.cumsum([0, *map(len, groups)])
    picks = np.array(
        [start + group.names.index(group.winner.name) for start, group in zip(starts, groups, strict=False)]
    )
    stride = -(-len(raw) // _MOST_POINTS)
    others, picks = np.delete(np.arange(len(raw)), picks)[::stride], picks[::stride]
    drawn = raw[np.concatenate([others, picks])]
    small = 22 if len(drawn) > 200 else 50
    layers = [
        diagonal(float(drawn.min()), float(drawn.max())),
        layer("point", dot(BLUE, small) | {"opacity": 0.4}, x=raw[others], y=adjusted[others]),
        layer(
            "point",
            dot(ORANGE, 2 * small) | {"shape": "diamond", "opacity": 0.85},
            x=raw[picks],
            y=adjusted[picks],
        ),
    ]
    x, y = (
        axis(f"{kind} {'rate' if choice.is_rate else 'value'}", percent=choice.is_rate, zero=False)
        for kind in ("Raw", "Adjusted")
    )
    keys = [
        Key("Best raw value" + " in its group" * (len(groups) > 1), "diamond", ORANGE),
        Key("Other options", "dot", BLUE),
        Key("No adjustment", "dashes", GREY),
    ]
    title = "Raw and adjusted values" + f" (1 in {stride:,} drawn)" * (stride > 1)
    return Chart("shrinkage", title, [panel(layers, x=x, y=y, height=320)], keys)

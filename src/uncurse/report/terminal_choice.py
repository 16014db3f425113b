"""A choice among named options in the terminal."""

import math
from collections.abc import Callable

import numpy as np
from rich.console import Console

from uncurse.choosing.result import STATUS_QUO, Choice, Group
from uncurse.inference.estimate import Estimate
from uncurse.names import listed
from uncurse.report.console import new_table, plain, print_notes
from uncurse.report.numbers import amount, chance

_MOST_ROWS, _MOST_GROUPS_IN_FULL = 20, 3
_CHANCES = {"prob_best": "Chance best", "prob_top": "In the top", "prob_beats_status_quo": "Beats status quo"}
_PRIORS = {
    "robust": "learned from the table, with heavy tails",
    "normal": "normal, learned from the table",
    "plug-in": "normal, with its spread at the best fit",
    "nonparametric": "of any shape, fitted to the table",
    "stated": "your own",
}

Format = Callable[[float], str]


def show_choice(console: Console, choice: Choice) -> None:
    if len(choice.groups) > _MOST_GROUPS_IN_FULL:
        _show_overview(console, choice)
    else:
        for group in choice.groups:
            _show_group(console, choice, group)
    direction = " Lower is better." * choice.lower_is_better
    console.print(f"Prior: {_PRIORS[choice.prior]}. Ranges are {100 * choice.level:g}% intervals.{direction}")
    print_notes(console, choice.notes)


def value_format(group: Group, *, is_rate: bool) -> Format:
    """One number of decimals for a group: enough to show two digits of its errors, and so its differences."""
    se, estimates = group.columns["se"], group.columns["estimate"]
    detail = float(np.median(se[se > 0]) if se.any() else np.ptp(estimates) / 100 or 1) * (
        100 if is_rate else 1
    )
    decimals = max(0, 1 - math.floor(math.log10(detail / 1.5)))
    if decimals > 9 or np.abs(estimates).max() > 1e15:
        return lambda value: f"{value:.6g}"
    return lambda value: f"{value:z,.{decimals}{'%' if is_rate else 'f'}}"


def verdict(choice: Choice, group: Group) -> list[str]:
    """What to pick, what it is worth, and what the raw numbers would have done."""
    shown = value_format(group, is_rate=choice.is_rate)
    if _keeps_status_quo(choice, group, group.top):
        lines = ["Keep the status quo: once luck is allowed for, no option is expected to beat it."]
    elif len(group.top) > 1:
        worth = float(np.mean(group.columns["adjusted"][np.isin(group.names, group.top)]))
        lines = [f"Choose {listed(group.top, most=10)}: worth {shown(worth)} on average."]
    else:
        option = group[group.choice]
        lines = [
            f"Choose {option.name}: worth {shown(option.adjusted.mean)} ({_range(option.adjusted, shown)}). "
            f"Chance that it is the best: {chance(option.prob_best)}."
        ]
    if not _keeps_status_quo(choice, group, group.naive_top):
        same = set(group.naive_top) == set(group.top)
        picks = "agree" if same else f"pick {listed(group.naive_top, most=10)}"
        claim = float(np.mean(group.columns["estimate"][np.isin(group.names, group.naive_top)]))
        gap = group.expected_disappointment
        size = shown(abs(gap)).replace("%", " points")
        outcome = f"disappoint by {size}" if gap >= 0 else f"turn out better by {size}"
        lines.append(f"The raw numbers {picks} and claim {shown(claim)}. Expect that to {outcome}.")
    return lines


def _keeps_status_quo(choice: Choice, group: Group, picks: tuple[str, ...]) -> bool:
    named = isinstance(choice.status_quo, str) and group[choice.status_quo].name
    return choice.status_quo is not None and picks == (named or STATUS_QUO,)


def _range(estimate: Estimate, shown: Format) -> str:
    return f"{shown(estimate.low)} to {shown(estimate.high)}"


def _show_group(console: Console, choice: Choice, group: Group) -> None:
    shown = value_format(group, is_rate=choice.is_rate)
    first, *rest = verdict(choice, group)
    console.print(plain(f"{group.name}: {first}" if group.name else first), style="bold")
    console.print("".join(f"{plain(line)}\n" for line in rest))

    chances = [key for key in _CHANCES if key in group.columns]
    table = new_table("Option", "Raw", "Error", "Adjusted", "Range", *map(_CHANCES.__getitem__, chances))
    order = np.argsort(group.columns["adjusted"] * (1 if choice.lower_is_better else -1), kind="stable")
    rows = dict.fromkeys([*order[:_MOST_ROWS].tolist(), group.names.index(group.winner.name)])
    for option in map(group.option, rows):
        values = (shown(value) for value in (option.estimate, option.se, option.adjusted.mean))
        odds = [chance(getattr(option, key)) for key in chances]
        if _keeps_status_quo(choice, group, (option.name,)):
            odds[-1] = ""
        table.add_row(plain(option.name), *values, _range(option.adjusted, shown), *odds)
    console.print(table)
    if len(rows) < len(group):
        console.print(f"And {len(group) - len(rows):,} more; -o FILE.csv lists them all.")

    winner = group.winner
    table = new_table(f"{winner.name}, without any prior", "Value", "Range")
    for label, view in (("Hybrid", winner.hybrid), ("Conditional", winner.conditional)):
        table.add_row(label, shown(view.mean), _range(view, shown))
    for label, value in (("Bootstrap", winner.bootstrap), ("Cross-fitted", winner.crossfit)):
        if value is not None:
            table.add_row(label, shown(value), "")
    console.print("", table, "")


def _show_overview(console: Console, choice: Choice) -> None:
    groups = choice.groups
    changed = sum(set(group.top) != set(group.naive_top) for group in groups)
    gap = float(np.mean([group.expected_disappointment for group in groups]))
    console.print(f"The correction changes the pick in {changed:,} of {len(groups):,} groups.", style="bold")
    size = f"{amount(100 * gap)} points" if choice.is_rate else amount(gap)
    console.print(f"Expect the raw picks to disappoint by {size} on average.\n")
    others = [key for key in ("bootstrap", "crossfit") if getattr(groups[0].winner, key) is not None]
    headers = ("Group", "Choose", "Worth", "Chance best", "Raw pick", "Raw", "Adjusted", "Hybrid")
    table = new_table(*headers, *map(str.capitalize, others), text_columns=(0, 1, 4))
    for group in groups[:_MOST_ROWS]:
        shown, raw = value_format(group, is_rate=choice.is_rate), group[group.winner.name]
        picked = group[group.choice] if group.choice in group.names else None
        worth = (
            (f"{shown(picked.adjusted.mean)} ({_range(picked.adjusted, shown)})", chance(picked.prob_best))
            if picked
            else ("", "")
        )
        values = (
            raw.estimate,
            raw.adjusted.mean,
            group.winner.hybrid.mean,
            *(getattr(group.winner, key) for key in others),
        )
        table.add_row(
            plain(group.name or ""),
            plain(listed(group.top, most=2)),
            *worth,
            plain(raw.name),
            *map(shown, values),
        )
    console.print(table)
    if len(groups) > _MOST_ROWS:
        console.print(f"And {len(groups) - _MOST_ROWS:,} more groups; -o FILE.csv lists them all.")
    console.print()

"""A choice among named options in words."""

import math
from collections.abc import Callable

import numpy as np

from uncurse.choosing.result import STATUS_QUO, Choice, GroupChoice
from uncurse.inference.estimate import Estimate
from uncurse.names import listed
from uncurse.report.numbers import amount, chance

MOST_GROUPS_IN_FULL = 3
CHANCES = {"prob_best": "Chance best", "prob_top": "In the top", "prob_beats_status_quo": "Beats status quo"}
PRIORS = {
    "robust": "learned from the table, with heavy tails",
    "normal": "normal, learned from the table",
    "plug-in": "normal, with its spread at the best fit",
    "nonparametric": "of any shape, fitted to the table",
    "stated": "your own",
}

Format = Callable[[float], str]


def value_format(group: GroupChoice, *, is_rate: bool) -> Format:
    """One number of decimals for a group: enough to show two digits of its errors, and so its differences."""
    se, estimates = group.columns["se"], group.columns["estimate"]
    detail = np.median(se[se > 0]) if se.any() else np.ptp(estimates) / 100 or 1
    decimals = max(0, 1 - math.floor(math.log10(detail * (100 if is_rate else 1) / 1.5)))
    if decimals > 9 or np.abs(estimates).max() > 1e15:
        return lambda value: f"{value:.6g}"
    return lambda value: f"{value:z,.{decimals}{'%' if is_rate else 'f'}}"


def verdict(choice: Choice, group: GroupChoice) -> list[str]:
    """What to pick, what it is worth, and what the raw numbers would have done."""
    shown = value_format(group, is_rate=choice.is_rate)
    if keeps_status_quo(choice, group, group.top):
        lines = ["Keep the status quo: once luck is allowed for, no option is expected to beat it."]
    elif len(group.top) > 1:
        lines = [f"Choose {listed(group.top, most=10)}: worth {shown(group.worth)} on average."]
    else:
        option = group[group.choice]
        span = value_range(option.adjusted, shown)
        lines = [
            f"Choose {option.name}: worth {shown(option.adjusted.mean)} ({span}). "
            f"Chance that it is the best: {chance(option.prob_best)}."
        ]
    if not keeps_status_quo(choice, group, group.naive_top):
        picks = f"pick {listed(group.naive_top, most=10)}" if group.is_changed else "agree"
        gap = group.expected_disappointment
        size = shown(abs(gap)).replace("%", " points")
        outcome = f"disappoint by {size}" if gap >= 0 else f"turn out better by {size}"
        lines.append(
            f"The raw numbers {picks} and claim {shown(group.naive_claim)}. Expect that to {outcome}."
        )
    return lines


def keeps_status_quo(choice: Choice, group: GroupChoice, picks: tuple[str, ...]) -> bool:
    named = isinstance(choice.status_quo, str) and group[choice.status_quo].name
    return choice.status_quo is not None and picks == (named or STATUS_QUO,)


def value_range(estimate: Estimate, shown: Format) -> str:
    return f"{shown(estimate.low)} to {shown(estimate.high)}"


def shown_rows(choice: Choice, group: GroupChoice, most: int) -> list[int]:
    """The places of the best options, and of the raw winner if it is not among them."""
    best = choice.best_first(group)[:most].tolist()
    return list(dict.fromkeys([*best, group.names.index(group.winner.name)]))


def overview(choice: Choice) -> list[str]:
    """What the correction does to many decisions."""
    gap = choice.expected_disappointment
    size = f"{amount(100 * gap)} points" if choice.is_rate else amount(gap)
    return [
        f"The correction changes the pick in {choice.n_changed:,} of {len(choice.groups):,} groups.",
        f"Expect the raw picks to disappoint by {size} on average.",
    ]

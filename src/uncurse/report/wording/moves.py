"""What a plan moves, in words whose amounts add up."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from uncurse.names import listed
from uncurse.planning.problem import Goal
from uncurse.planning.results.plan import Allocation, Plan
from uncurse.report.numbers import a_chance, amount
from uncurse.spoken import Spoken

_GOALS = {
    "roas": "the most that can be spent at a ROAS of {}",
    "cpa": "the most that can be spent at {} per unit of outcome",
    "marginal_roas": "everything whose last dollar returns at least {}",
    "response": "the least that brings {}",
}
_MOST_NAMED = 3
_ENOUGH_NAMED = 0.75  # of the money


def moves(plan: Plan) -> list[str]:
    """The plan as instructions, the first of which starts with "Move" or "Spend". None if it is today's."""
    rows: Sequence[Allocation] = plan.totals.get("channel", plan.channels)
    spoken = Spoken(plan.context.channels)
    spend = f"Spend {'at least ' * plan.at_least}{amount(plan.spent)}{_goal(plan)}"
    if plan.current_budget is None:
        funded = sorted((row for row in rows if row.spend), key=lambda row: -row.spend)
        shares = listed(f"{amount(row.spend)} on {spoken(row.name)}" for row in funded)
        return [f"{spend}: {shares or 'nothing pays'}."]
    noticeable = 5e-4 * max(plan.spent, plan.current_budget)
    up, down = (_movers(rows, sign, noticeable, spoken) for sign in (1, -1))
    split = next((kind for kind in plan.totals if kind != "channel"), None)
    elsewhere = [_between(plan.totals[split], split, noticeable)] if split else []
    if abs(plan.spent - plan.current_budget) > noticeable or plan.goal:
        steps = ", and ".join(filter(None, [up and f"raise {up}", down and f"cut {down}"]))
        today = f"against {amount(plan.current_budget)} today"
        return [f"{spend}, {today}{': ' * bool(steps)}{steps}.", *filter(None, elsewhere)]
    if (plan.moved or 0) <= noticeable:
        return []
    assert plan.moved is not None
    across = sum(max(row.change or 0, 0) for row in rows)
    parts = [f"from {down} to {up}"] if up and down else []
    if split and plan.moved - across > noticeable:
        parts = [f"{amount(across)} between channels, {part}" for part in parts]
        parts.append(
            f"{amount(plan.moved - across if parts else plan.moved)} between {split}s within channels"
        )
    move = f"Move {amount(plan.moved)} of the {amount(plan.spent)} budget"
    return [f"{move}{': ' * bool(parts)}{'; and '.join(parts)}.", *filter(None, elsewhere)]


def _goal(plan: Plan) -> str:
    goal = plan.goal
    if goal is None or plan.at_least:
        return ""
    odds = f" with {a_chance(goal.probability)}" if goal.probability else ""
    return f", {_GOALS[goal.kind].format(amount(goal.target))}{odds}"


def cut_short(goal: Goal) -> str:
    return (
        "A bound that you did not set, and not the return, ended the search for "
        f"{_GOALS[goal.kind].format(amount(goal.target))}. Widen it with --range, --rules or longer curves."
    )


def _between(rows: Sequence[Allocation], kind: str, noticeable: float) -> str:
    up, down = (_movers(rows, sign, noticeable, str) for sign in (1, -1))
    steps = ", and ".join(filter(None, [up and f"raises {up}", down and f"cuts {down}"]))
    return steps and f"By {kind}, that {steps}."


def _movers(rows: Sequence[Allocation], sign: int, noticeable: float, say: Callable[[str], str]) -> str:
    """The rows that move one way: the largest by name, and the others as one amount."""
    changes = sorted(((sign * (row.change or 0), row.name) for row in rows), reverse=True)
    changes = [(size, name) for size, name in changes if size > noticeable / len(rows)]
    so_far = list(accumulate(size for size, _ in changes))
    if not so_far or so_far[-1] <= noticeable:
        return ""
    n_named = min(1 + sum(money < _ENOUGH_NAMED * so_far[-1] for money in so_far), _MOST_NAMED)
    n_named += len(changes) == n_named + 1
    parts = [(size, say(name)) for size, name in changes[:n_named]]
    if others := len(changes) - n_named:
        parts.append((so_far[-1] - so_far[n_named - 1], f"{others:,} others"))
    return listed(f"{name} ({amount(sign * size, signed=True)})" for size, name in parts)

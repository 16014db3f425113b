"""A frontier in words."""

import numpy as np

from uncurse.inference.estimate import Estimate
from uncurse.planning.results.base import Context
from uncurse.planning.results.frontier import Frontier
from uncurse.report.numbers import amount, chance
from uncurse.report.wording.terms import draw_name, in_figures, margin


def outlook(frontier: Frontier) -> list[str]:
    context = frontier.context
    if frontier.best_budget is None or frontier.breakeven_budget is None:
        return [
            f"{context.source.outcome!r} has no stated value. "
            "Give --value-per-unit to see where spend stops paying."
        ]
    today = "" if frontier.current_budget is None else f"; today's is {amount(frontier.current_budget)}"
    best = f"{'at least ' * frontier.at_least}{amount(frontier.best_budget)}"
    if frontier.prior_led or context.source.is_unusable:
        why = "is mostly the prior's" if frontier.prior_led else "comes from an unusable model"
        return [f"The data cannot tell how much to spend. The best budget shown, {best}, {why}{today}."]
    sentences = [f"The next dollar pays on average{margin(context)} up to a budget of {best}{today}."]
    end = frontier.points[-1].spent
    if frontier.at_least and frontier.best_budget <= end * (1 + 1e-3):
        sentences.append("A bound that you did not set, and not the return, ends it there.")
    if context.n_draws > 1:
        sentences.append(_draw_by_draw(frontier.breakeven_budget, end, context))
    return [sentences[0], " ".join(sentences[1:])] if sentences[1:] else sentences


def _draw_by_draw(point: Estimate, end: float, context: Context) -> str:
    """Where the budgets end, spend has not been seen to stop paying."""
    each, reaches_end = draw_name(context), float(np.mean(point.draws >= end * (1 - 1e-6)))
    if point.high < end * (1 - 1e-6):
        return f"{each.title()} by {each}, it stops paying at {in_figures(point, context)}."
    up_to = f"In {chance(reaches_end)} of {each}s it pays up to at least {amount(end)}, the most spent here"
    if point.low >= end * (1 - 1e-6):
        return f"{up_to}."
    return f"{up_to}; in {(1 - context.level) / 2:.0%} it stops paying by {amount(point.low)}."

"""The public verbs. Each takes any source: a model, curves, a file of either, or a history to fit."""

from collections.abc import Sequence
from typing import Any

from uncurse.formats.loading import load_model
from uncurse.planning.frontiers import Frontier, trace_frontier
from uncurse.planning.optimizing import best_plan
from uncurse.planning.plan import Plan
from uncurse.planning.problem import Problem
from uncurse.planning.scoring import Score, score_plan
from uncurse.planning.settings import Settings
from uncurse.response.model import MediaModel
from uncurse.response.surface import Surface

_TABLE_OPTIONS = ("encoding", "decimal", "date_order", "sheet")


def optimize(source: Any, budget: float | None = None, **options: Any) -> Plan:
    """The best allocation of a budget, with an interval on every number.

    Parameters
    ----------
    source
        Anything that `load` reads, or a history, which is fitted first.
    budget
        The total over the window. By default, today's.
    **options
        The fields of `Settings`; for a table, those of `load`; for a history, those of `fit`.

    Examples
    --------
    >>> import numpy as np, uncurse
    >>> spend = np.linspace(0, 100, 101)
    >>> curves = uncurse.Curves.from_grid(spend, [8 * spend**0.5, 6 * spend**0.5], channels=["tv", "search"])
    >>> {name: round(money) for name, money in uncurse.optimize(curves, budget=100).spend.items()}
    {'tv': 64, 'search': 36}
    """
    return best_plan(_problem(source, options | {"budget": budget}))


def score(source: Any, spend: Any, **options: Any) -> Score:
    """Value a typed plan against today's and the best, and list the rules that it breaks.

    `spend` maps each arm's name to its total, or is a table with the columns `channel`, `spend` and
    optionally `geo` or `period`, or lists the totals in the arms' order. The options are `optimize`'s;
    the budget defaults to the plan's own total.
    """
    from uncurse.formats.plan_table import read_plan

    reading = {name: options[name] for name in ("encoding", "decimal", "date_order") if options.get(name)}
    typed = read_plan(spend, **reading)
    return score_plan(
        _problem(source, options | {"by": options.get("by") or typed.by}), typed.labels, typed.amounts
    )


def frontier(
    source: Any, budgets: Sequence[float] | None = None, *, points: int = 50, **options: Any
) -> Frontier:
    """The best plan at each of `budgets`, or at `points` even steps over what the rules allow.

    The options are `optimize`'s. By default each arm may get from nothing to twice its current spend.
    """
    return trace_frontier(_problem(source, options), budgets=budgets, n_points=points)


def _problem(source: Any, options: dict[str, Any]) -> Problem:
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name) for name in _TABLE_OPTIONS if name in given}
    settings = Settings.of(given)
    return Problem.of(_opened(source, settings, reading), settings)


def _opened(source: Any, settings: Settings, reading: dict[str, Any]) -> MediaModel | Surface:
    if isinstance(source, MediaModel | Surface):
        return source
    from uncurse.formats.loading import load

    return load_model(source, by_geo=settings.by == "geo") or load(source, **reading)

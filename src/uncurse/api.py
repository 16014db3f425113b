"""The public verbs. Each takes any source: a model, curves, a file of either, or a history to fit."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import is_zipfile

from uncurse.errors import InputError, naming_keywords
from uncurse.model.fitted import FittedModel
from uncurse.parallel import single_threaded_blas
from uncurse.planning.frontiers import trace_frontier
from uncurse.planning.optimizing import best_plan
from uncurse.planning.results.frontier import Frontier
from uncurse.planning.results.plan import Plan
from uncurse.planning.results.score import Score
from uncurse.planning.scoring import score_plan
from uncurse.planning.settings import Settings
from uncurse.request import Request, merged

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from uncurse.auditing.result import Audit


@naming_keywords
@single_threaded_blas()
def optimize(
    source: Any, budget: float | Settings | None = None, *, settings: Settings | None = None, **options: Any
) -> Plan:
    """The best allocation of a budget, with an interval on every number.

    Parameters
    ----------
    source
        Anything that `load` reads, or a history, which is fitted first. A list of them, or a mapping by
        name, plans several brands under one budget.
    budget
        The total over the window. By default, today's.
    settings
        A `Settings`, which may also stand in the place of `budget`.
    **options
        The fields of `Settings`, which take the place of those in `settings`; for a table, the keywords of
        `load`; for a history, those of `fit`.

    Examples
    --------
    >>> import numpy as np, uncurse
    >>> spend = np.linspace(0, 100, 101)
    >>> curves = uncurse.Curves.from_grid(spend, [8 * spend**0.5, 6 * spend**0.5], channels=["tv", "search"])
    >>> {name: round(money) for name, money in uncurse.optimize(curves, budget=100).spend.items()}
    {'tv': 64, 'search': 36}
    """
    if isinstance(budget, Settings):
        budget, settings = None, budget
    return best_plan(Request(settings, options | {"budget": budget}).problem(source))


@naming_keywords
@single_threaded_blas()
def score(
    source: Any,
    spend: Any,
    settings: Settings | None = None,
    *,
    spend_columns: Any = None,
    plan_sheet: str | None = None,
    **options: Any,
) -> Score:
    """Value a typed plan against today's and the best, and list the rules that it breaks.

    `spend` maps each arm's name to its total, or is a table with the columns `channel`, `spend` and
    optionally `geo` or `period`, or lists the totals in the arms' order. The options are `optimize`'s;
    the budget defaults to the plan's own total, and `spend_columns` is `fit`'s `spend`. `plan_sheet` names
    the plan's sheet in a workbook, as `sheet` does where the source is not itself a workbook.
    """
    given = merged(settings, options | {"spend": spend_columns})
    if plan_sheet is None and not _is_workbook(source):
        plan_sheet = given.pop("sheet", None)
    request = _without_test_precision(Request(None, given))
    typed = request.typed_plan(spend, plan_sheet, "give --plan-sheet")
    request.settings = replace(request.settings, by=given.get("by", typed.by))
    try:
        problem = request.problem(source)
    except InputError as error:
        error.keywords = {**error.keywords, "spend": "spend_columns"}
        raise
    return score_plan(problem, typed.labels, typed.amounts)


@naming_keywords
@single_threaded_blas()
def frontier(
    source: Any,
    budgets: Sequence[float] | Settings | None = None,
    *,
    settings: Settings | None = None,
    points: int | None = None,
    **options: Any,
) -> Frontier:
    """The best plan at each of `budgets`, or at `points` even steps over what the rules allow.

    The options are `optimize`'s. By default each arm may get from nothing to twice its current spend, and
    there are 50 points, or 12 where arms interact.
    """
    if isinstance(budgets, Settings):
        budgets, settings = None, budgets
    if budgets is not None and points is not None:
        raise InputError("--budgets and --points each say where to plan. Give one of them.")
    request = _without_test_precision(Request(settings, options))
    return trace_frontier(request.problem(source), budgets=budgets, n_points=points)


@naming_keywords
@single_threaded_blas()
def audit(
    source: Any,
    settings: Settings | None = None,
    *,
    refits: int = 100,
    executor: "Executor | None" = None,
    scheduler: str | None = None,
    **options: Any,
) -> "Audit":
    """Simulate histories with the user's own spend and noise, and fit and plan each again.

    Parameters
    ----------
    source
        A history, or a model from `fit`.
    refits
        Half take a posterior draw as the truth; in the other half today's plan is already the best.
    executor, scheduler
        Any `concurrent.futures` executor, or a Dask scheduler's address. By default, all cores. The same
        seed gives the same result on each.
    settings, **options
        Those of `optimize`, apart from a budget or a goal.
    """
    from uncurse.auditing.running import check_request, run_audit

    request = Request(settings, options)
    check_request(request.settings, refits, executor, scheduler)
    model, settings = request.opened(source)
    if not isinstance(model, FittedModel):
        raise InputError(
            f"An audit fits again many times, which cannot be done for {model.source.tool}. Give the history "
            "itself, or a model from `uncurse fit`; for this source, read the plan's pooled uplift."
        )
    return run_audit(model, settings, refits, executor, scheduler)


def _without_test_precision(request: Request) -> Request:
    if "test_precision" in request.settings.given():
        raise InputError("--test-precision is for the tests that a best plan suggests. Leave it out here.")
    return request


def _is_workbook(source: Any) -> bool:
    return (
        isinstance(source, str | PathLike)
        and (file := Path(source).expanduser()).is_file()
        and is_zipfile(file)
    )

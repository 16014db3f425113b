"""The public verbs. Each takes any source: a model, curves, a file of either, or a history to fit."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uncurse.errors import InputError
from uncurse.formats.loading import load_model
from uncurse.model.settings import FIT_OPTIONS, TABLE_OPTIONS, spelling_options
from uncurse.names import require_distinct
from uncurse.parallel import single_threaded_blas
from uncurse.planning.frontiers import trace_frontier
from uncurse.planning.optimizing import best_plan
from uncurse.planning.problem import Problem
from uncurse.planning.results.frontier import Frontier
from uncurse.planning.results.plan import Plan
from uncurse.planning.results.score import Score
from uncurse.planning.scoring import score_plan
from uncurse.planning.settings import LAST_YEAR, Settings
from uncurse.response.model import MediaModel
from uncurse.response.surface import Surface

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from uncurse.auditing.result import Audit


@single_threaded_blas()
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


@single_threaded_blas()
def score(
    source: Any, spend: Any, *, spend_columns: Any = None, plan_sheet: str | None = None, **options: Any
) -> Score:
    """Value a typed plan against today's and the best, and list the rules that it breaks.

    `spend` maps each arm's name to its total, or is a table with the columns `channel`, `spend` and
    optionally `geo` or `period`, or lists the totals in the arms' order. The options are `optimize`'s;
    the budget defaults to the plan's own total, and `spend_columns` is `fit`'s `spend`. `plan_sheet` names
    the plan's sheet in a workbook, as `sheet` does where the source is not itself a table.
    """
    from uncurse.formats.plan_table import read_plan

    if isinstance(source, str | PathLike):
        source = load_model(source) or source
    if plan_sheet is None and not isinstance(source, str | PathLike):
        plan_sheet = options.pop("sheet", None)
    typed = read_plan(spend, sheet=plan_sheet, **spelling_options(options))
    return score_plan(
        _problem(source, options | {"by": options.get("by") or typed.by, "spend": spend_columns}),
        typed.labels,
        typed.amounts,
    )


@single_threaded_blas()
def frontier(
    source: Any, budgets: Sequence[float] | None = None, *, points: int | None = None, **options: Any
) -> Frontier:
    """The best plan at each of `budgets`, or at `points` even steps over what the rules allow.

    The options are `optimize`'s. By default each arm may get from nothing to twice its current spend, and
    there are 50 points, or 12 where arms interact.
    """
    return trace_frontier(_problem(source, options), budgets=budgets, n_points=points)


@single_threaded_blas()
def audit(
    source: Any,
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
    **options
        Those of `optimize`, apart from a budget or a goal.
    """
    from uncurse.auditing.running import check_request, run_audit
    from uncurse.model.fitted import FittedModel

    settings, others = _split(options)
    check_request(settings, refits, executor, scheduler)
    model = _opened(source, settings, others)
    if not isinstance(model, FittedModel):
        raise InputError(
            f"An audit fits again many times, which cannot be done for {model.source.tool}. Give the history "
            "itself, or a model from `uncurse fit`; for this source, read the plan's pooled uplift."
        )
    return run_audit(model, settings, refits, executor, scheduler)


def _problem(source: Any, options: dict[str, Any]) -> Problem:
    settings, others = _split(options)
    return Problem.of(_opened(source, settings, others), settings)


def _split(options: dict[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """The plan's settings, and the options that are for reading or fitting its source."""
    given = {name: value for name, value in options.items() if value is not None}
    others = {name: given.pop(name) for name in (*TABLE_OPTIONS, *FIT_OPTIONS) if name in given}
    if (pattern := given.get("pattern")) is not None:
        given["pattern"] = _pattern(pattern, others)
    if "today" in given:
        given["today"] = _today(given["today"], others)
    return Settings.of(given), others


def _today(given: Any, options: dict[str, Any]) -> str | dict[str, Any]:
    """The word for last year, or each arm's spend by its name."""
    if isinstance(given, str) and re.fullmatch("last[-_ ]?year", given, re.IGNORECASE):
        return LAST_YEAR
    if isinstance(given, str | PathLike) and not Path(given).expanduser().exists():
        raise InputError(f"--today takes {LAST_YEAR} or the file of a plan, and there is no file {given}.")
    from uncurse.formats.plan_table import read_plan

    typed = read_plan(given, **spelling_options(options))
    if typed.labels is None:
        raise InputError("Today's plan must name its channels, as in today={'tv': 500_000, 'radio': 0}.")
    names = [" / ".join(label) for label in typed.labels]
    require_distinct(names, kind="--today row")
    return dict(zip(names, typed.amounts, strict=True))


def _pattern(given: Any, options: dict[str, Any]) -> str | dict[str, Sequence[float]]:
    if isinstance(given, str) and given.lower() == "flat":
        return "flat"
    from uncurse.formats.plan_table import read_patterns

    return read_patterns(given, **spelling_options(options))


def _opened(source: Any, settings: Settings, options: dict[str, Any]) -> MediaModel | Surface:
    """The source as a model or curves. A table is curves if it has their columns, and else a history."""
    fitting = {name: options[name] for name in FIT_OPTIONS if name in options}
    opened = source if isinstance(source, Surface) else load_model(source, by_geo=settings.by == "geo")
    if opened is None:
        from uncurse.formats.curve_table import is_curve_table, read_curves
        from uncurse.formats.tables.table import read_table

        table = read_table(source, **{name: options[name] for name in TABLE_OPTIONS if name in options})
        if not is_curve_table(table):
            from uncurse.fitting.fit import fit

            return fit(table, level=settings.level, seed=settings.seed, **options)
        opened = read_curves(table)
    if fitting:
        raise InputError(
            f"--{next(iter(fitting)).replace('_', '-')} is for fitting a history, and this source is already "
            f"{'a model' if isinstance(opened, MediaModel) else 'curves'}. Leave it out."
        )
    return opened

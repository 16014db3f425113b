"""The one description of a planning problem, which `optimize`, `score` and `frontier` all solve."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError
from uncurse.inference.folds import Folds
from uncurse.planning.planners.base import Task
from uncurse.planning.planners.objective import Objective
from uncurse.planning.pooling.factors import Pooling
from uncurse.planning.pooling.reading import pooled_reading, pools_by_default, with_findings
from uncurse.planning.rules.constraints import Constraints
from uncurse.planning.rules.limits import Limit, limits_of, other_periods
from uncurse.planning.rules.ranges import Range
from uncurse.planning.settings import Settings
from uncurse.planning.surfaces import surfaces
from uncurse.response.arms import Arms
from uncurse.response.model import MediaModel
from uncurse.response.polynomial import between
from uncurse.response.rescaling import rescaled
from uncurse.response.surface import Surface
from uncurse.solver.region import Region

if TYPE_CHECKING:
    from uncurse.planning.rules.schema import Rules


@dataclass(frozen=True)
class Goal:
    """What sets the budget: "roas", "cpa", "marginal_roas" or "response", and its target."""

    kind: str
    target: float
    probability: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Origin:
    """What was asked: enough to pose a problem again, even if its files have since changed."""

    source: MediaModel | Surface
    settings: Settings

    def problem(self) -> "Problem":
        return Problem.of(self.source, self.settings)


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Curves, an objective, limits and perhaps a goal.

    Attributes
    ----------
    settings
        As given, but with `pool` set where pooling is the default for the source.
    today_response
        Each arm's response under today's plan, shape (draw, arm), if that plan is known.
    frequencies
        The frequencies that the plan buys at, where they differ from today's.
    pooling
        The pooled reading of an imported model. Under `settings.pool` the task's surface has it applied.
    fitted
        The plan's surface before any pooling.
    """

    settings: Settings
    task: Task
    limits: tuple[Limit, ...]
    goal: Goal | None
    today_response: FloatArray | None
    frequencies: dict[str, float]
    pooling: Pooling | None
    fitted: Surface
    origin: Origin

    @classmethod
    def of(cls, source: MediaModel | Surface, settings: Settings) -> "Problem":
        rules = rules_of(settings)
        surface, today_surface, frequencies = surfaces(source, settings, rules.channels if rules else {})
        current = surface.arms.current
        at_today = None if current is None else today_surface.evaluate(current)
        response = None if at_today is None else at_today[0]
        if isinstance(source, MediaModel) and isinstance(settings.today, Mapping):
            # Returns are alike where the business has been spending, whatever plan is compared with.
            usual = surfaces(source, replace(settings, today=None), rules.channels if rules else {})[1]
            pooling = pooled_reading(source, usual, settings, None)
        else:
            pooling = pooled_reading(source, today_surface, settings, at_today)
        today = current if surface is today_surface else None
        if pooling is None and settings.pool is not None and surface.source.is_pooled:
            surface = _noting_its_own_pooling(surface, settings.pool)
        if pooling and settings.pool is None and pools_by_default(surface, settings):
            settings = replace(settings, pool=True)
        fitted = surface
        if pooling and settings.pool and current is not None and response is not None:
            surface = with_findings(rescaled(fitted, pooling.factors), pooling)
            response = (
                surface.evaluate(current)[0] if fitted.channels_interact else response * pooling.factors
            )
        total = np.zeros(surface.n_draws) if response is None else response.sum(axis=1)
        folds = Folds.of(surface.n_draws, surface.source.n_chains, settings.seed)
        task = Task(surface, Objective(), folds, today, total, settings.time_limit)
        origin = Origin(source, settings)
        return cls(settings, task, (), None, response, frequencies, pooling, fitted, origin).under(settings)

    def under(self, settings: Settings) -> "Problem":
        """Another decision on the same curves, which these settings must leave as they are."""
        settings, rules, goal = replace(settings, pool=self.settings.pool), rules_of(settings), None
        limits = tuple(limits_of(rules, self.arms)) if rules else ()
        if rules and rules.goal:
            ((kind, target),) = rules.goal.targets.items()
            goal = Goal("marginal_roas" if kind == "break_even" else kind, target, rules.goal.probability)
        if goal is None and settings.budget is None:
            limits += other_periods(limits, self.arms)
        objective = _objective(settings, goal, self.arms)
        task = replace(self.task, objective=objective, time_limit=settings.time_limit)
        as_read = rules.model_dump(exclude_defaults=True) if rules else None
        origin = Origin(self.origin.source, replace(settings, rules=as_read, goal=None))
        problem = replace(self, settings=settings, task=task, limits=limits, goal=goal, origin=origin)
        problem._check_goal()
        return problem

    def within(self, region: Region) -> "Problem":
        """The same problem, with curves that are quick inside a region's bounds if they were dear."""
        task, today = self.task, self.task.today
        ends = [region.lower, region.upper] + ([] if today is None else [today])
        surface = between(task.surface, np.min(ends, axis=0), np.max(ends, axis=0))
        if surface is task.surface:
            return self
        if today is None:
            return replace(self, task=replace(task, surface=surface))
        response = surface.evaluate(today)[0]  # so that keeping today's plan gains exactly nothing
        task = replace(task, surface=surface, today_total=response.sum(axis=1))
        return replace(self, task=task, today_response=response)

    @property
    def arms(self) -> Arms:
        return self.task.surface.arms

    @property
    def unit_value(self) -> float | None:
        """What one unit of outcome is worth, if that is known."""
        return self.settings.value_per_unit or (1.0 if self.task.surface.source.is_money else None)

    def budget(self) -> float:
        """The budget given; else the periods' budgets if they cover the window; else today's total."""
        if self.settings.budget is not None:
            return float(self.settings.budget)
        periods = [limit for limit in self.limits if limit.key == "budget"]
        if periods and (np.sum([limit.weights for limit in periods], axis=0) == 1).all():
            return sum(limit.amount for limit in periods)
        if self.arms.current is None or not self.arms.current.any():
            why = "is not known" if self.arms.current is None else "is zero"
            has_stopped = self.task.surface.dates and not (self.settings.history or self.settings.today)
            raise InputError(
                f"Today's spend {why}, so there is no default budget. Give one with --budget."
                + " If all spend has only paused, give --today last-year." * bool(has_stopped)
            )
        return float(self.arms.current.sum())

    def constraints(self, budget: float | None) -> Constraints:
        """With the default range for a budget, or without one, the range for goals and frontiers."""
        bounds = Range.of(self.arms, self.limits, self.settings.range, budget)
        return Constraints(self.arms, self.limits, bounds, shares_of_spend=budget is None)

    def _check_goal(self) -> None:
        if self.goal is None:
            return
        if self.settings.budget is not None:
            raise InputError("A goal sets the budget, so it cannot go with --budget. Give one of them.")
        if self.goal.kind.endswith("roas") and self.unit_value is None:
            raise InputError(
                f"This goal weighs {self.task.surface.source.outcome!r} against money, but that outcome has "
                "no value. Give --value-per-unit, or set a cpa or response goal."
            )


def rules_of(settings: Settings) -> "Rules | None":
    if settings.rules is None and settings.goal is None:
        return None
    from uncurse.planning.rules.schema import read_rules  # pydantic is slow to import

    return read_rules(settings.rules, settings.goal)


def _noting_its_own_pooling(surface: Surface, pool: bool) -> Surface:
    note = "this model pooled its channels' returns as it was fitted"
    if pool:
        note = f"--pool changes nothing: {note}. To shrink them toward a range of your own, add --pool-prior."
    else:
        note = f"--no-pool changes nothing: {note}. For separate priors, fit it with --no-pooling."
    noted = copy(surface)
    noted.source = replace(surface.source, notes=(note, *surface.source.notes))
    return noted


def _objective(settings: Settings, goal: Goal | None, arms: Arms) -> Objective:
    objective = Objective.named(settings.objective)
    if objective.of_uplift and arms.current is None:
        raise InputError(f"The objective {objective.name} needs today's spend. Add a current_spend column.")
    if goal is None or goal.probability is None:
        return objective
    if objective.kind != "mean":
        raise InputError("A goal with a probability sets its own objective. Leave out --objective.")
    return Objective("p", round(1 - goal.probability, 12))

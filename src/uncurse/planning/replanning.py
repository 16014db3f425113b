"""Posing one source's problem again and again, with its curves worked out only when they change."""

import json
import threading
from dataclasses import replace

from uncurse.planning.problem import Problem, rules_of
from uncurse.planning.rules.schema import Bounds
from uncurse.planning.settings import Settings
from uncurse.response.interpolated import interpolated
from uncurse.response.model import MediaModel
from uncurse.response.surface import Surface

_WINDOWS_KEPT = 3
# These say what to choose. Any other setting may change the curves.
_DECISIONS = ("budget", "goal", "range", "rules", "objective", "holdout", "level", "time_limit")
_LIMITS = {*Bounds.model_fields, "dark"}


class Problems:
    """The problems of one source. Those on the same curves share one table of them."""

    def __init__(self, source: MediaModel | Surface) -> None:
        self.source = source
        self._kept: dict[str, Problem] = {}
        self._lock = threading.Lock()

    def under(self, settings: Settings) -> Problem:
        key = _curves_key(settings)
        with self._lock:
            problem = self._kept.pop(key, None) or self._tabulated(settings)
            self._kept[key] = problem
            if len(self._kept) > _WINDOWS_KEPT:
                del self._kept[next(iter(self._kept))]
        return problem.under(settings)

    def _tabulated(self, settings: Settings) -> Problem:
        problem = Problem.of(self.source, settings)
        return replace(problem, task=replace(problem.task, surface=interpolated(problem.task.surface)))


def _curves_key(settings: Settings) -> str:
    """All that shapes the curves, as text."""
    rules = rules_of(settings)
    shaping = {
        name: shape
        for name, channel in (rules.channels.items() if rules else ())
        if (shape := channel.model_dump(exclude=_LIMITS, exclude_defaults=True))
    }
    given = {name: value for name, value in settings.to_dict().items() if name not in _DECISIONS}
    if not (shaping or settings.pool_prior):  # the only ones that state a return in money
        given.pop("value_per_unit", None)
    return json.dumps([given, shaping], sort_keys=True)

"""Planning again and again on one source."""

from typing import Any

from uncurse.api import _opened, _split
from uncurse.errors import InputError
from uncurse.parallel import single_threaded_blas
from uncurse.planning.optimizing import best_plan
from uncurse.planning.replanning import Problems
from uncurse.planning.results.plan import Plan


class Replanner:
    """Plans one source many times over, each several times as fast as `optimize` would.

    The source is read, or fitted, once. Its curves are tabulated once for each window, and every plan's
    figures agree with those of `optimize` to six digits or more. Threads may share a replanner.

    Parameters
    ----------
    source, **options
        As for `optimize`. The options hold for every plan that does not give its own.

    Examples
    --------
    >>> import uncurse
    >>> replanner = uncurse.Replanner("examples/curves.csv")
    >>> [round(replanner.optimize(budget).spent) for budget in (2_000_000, 2_200_000)]
    [2000000, 2200000]
    """

    def __init__(self, source: Any, **options: Any) -> None:
        settings, self._reading = _split(options)
        self._options = {name: value for name, value in options.items() if name not in self._reading}
        self._problems = Problems(_opened(source, settings, self._reading))

    @single_threaded_blas()
    def optimize(self, budget: float | None = None, **options: Any) -> Plan:
        """The best plan, as `optimize` gives it. An option that is None goes back to its default."""
        asked = options if budget is None else options | {"budget": budget}
        kept = self._options
        if asked.get("budget") is not None or asked.get("goal") is not None:  # either replaces the other
            kept = kept | {"budget": None, "goal": None}
        settings, reading = _split(self._reading | kept | asked)
        if too_late := reading.keys() & asked.keys():
            raise InputError(
                f"`{min(too_late)}` says how the source is read or fitted, which is done once. "
                "Give it to `Replanner` itself."
            )
        return best_plan(self._problems.under(settings))

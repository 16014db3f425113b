"""Planning again and again on one source."""

from dataclasses import replace
from typing import Any

from uncurse.errors import InputError, naming_keywords
from uncurse.fitting.options import FitOptions
from uncurse.options import flag_of
from uncurse.parallel import single_threaded_blas
from uncurse.planning.optimizing import best_plan
from uncurse.planning.replanning import Problems
from uncurse.planning.results.plan import Plan
from uncurse.planning.settings import Settings
from uncurse.request import Request


class Replanner:
    """Plans one source many times over, each several times as fast as `optimize` would.

    The source is read, or fitted, once. Its curves are tabulated once for each window, and every plan's
    figures agree with those of `optimize` to six digits or more. Threads may share a replanner.

    Parameters
    ----------
    source, settings, **options
        As for `optimize`, with one source. They hold for every plan that does not give its own.
    quick
        Spend less on two side figures. Each draw's own best plan, which gives `spend_low`, `spend_high` and
        `expected_regret`, is found for 400 draws only, and there is no `sampling_gap`. The plan, its verdict
        and all of its other intervals stay the same.

    Examples
    --------
    >>> import uncurse
    >>> replanner = uncurse.Replanner("examples/curves.csv")
    >>> [round(replanner.optimize(budget).spent) for budget in (2_000_000, 2_200_000)]
    [2000000, 2200000]
    """

    @naming_keywords
    def __init__(
        self, source: Any, settings: Settings | None = None, *, quick: bool = False, **options: Any
    ) -> None:
        request = Request(settings, options)
        model, self._settings = request.opened(source)
        self._problems, self._spelling, self._quick = Problems(model), request.tables.spelling(), quick

    @naming_keywords
    @single_threaded_blas()
    def optimize(self, budget: float | None = None, **options: Any) -> Plan:
        """The best plan, as `optimize` gives it. An option that is None goes back to its default."""
        asked = options if budget is None else options | {"budget": budget}
        if too_late := FitOptions.among(asked).keys() - {"level", "seed"}:
            raise InputError(
                f"{flag_of(min(too_late))} bears on how the source is read or fitted, which is done once. "
                "Give it to `Replanner` itself."
            )
        if asked.get("budget") is not None or asked.get("goal") is not None:  # either replaces the other
            asked = {"budget": None, "goal": None} | asked
        given = Request(None, self._spelling | asked).settings
        settings = replace(self._settings, **{name: getattr(given, name) for name in Settings.among(asked)})
        return best_plan(self._problems.under(settings), quick=self._quick)

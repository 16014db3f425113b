"""`uncurse.design`: which geos to treat, for how long, and with how much money."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.data.panel import Panel
from uncurse.errors import naming_keywords
from uncurse.experiments.geos import geos_in, named, names_in
from uncurse.experiments.layout import Ground, Group
from uncurse.experiments.options import DesignOptions, whole
from uncurse.experiments.protocol import period_of
from uncurse.experiments.purposes import Adviser, Purpose, as_asked, kept_on_today, room_for
from uncurse.experiments.results import TODAY, Cell, Design, Order
from uncurse.formats.panels import read_panel
from uncurse.inference.estimate import require_level
from uncurse.names import figure, listed
from uncurse.parallel import single_threaded_blas

if TYPE_CHECKING:
    from uncurse.formats.saved_plans import SavedPlan


@naming_keywords
@single_threaded_blas()
def design(panel: Any, periods: int, **options: Any) -> Design:
    """A geo test whose geos are chosen on the earlier part of the past, and its power measured on the later.

    Parameters
    ----------
    panel
        A table of the outcome by date and geo, and perhaps spend.
    periods
        How many of the panel's periods the test runs.
    **options
        The fields of `DesignOptions`.
    """
    given = DesignOptions.of(options)
    require_level(given.level)
    panel = read_panel(panel, "design", given)
    ground = Ground(
        panel,
        start=len(panel.dates) if given.start is None else period_of(given.start, panel, "--start"),
        periods=whole(periods, "--periods", least=1),
        must_treat=geos_in(given.must_treat, panel),
        never_treat=geos_in(given.never_treat, panel),
        excluded=geos_in(given.exclude, panel),
        max_share=given.max_share,
        seed=given.seed,
    )
    ground.check()
    plan = None
    if given.plan is not None:
        from uncurse.formats.saved_plans import SavedPlan  # pydantic is slow to import
        from uncurse.formats.saved_results import read_saved

        plan = read_saved(given.plan, SavedPlan)
    return _without_model(ground, plan, given) if given.model is None else _by_model(ground, plan, given)


def _without_model(ground: Ground, plan: "SavedPlan | None", given: DesignOptions) -> Design:
    panel, cooldown = ground.panel, given.cooldown or 0
    tested: list[str | None] = [*names_in(given.channels, (), kind="channel")]
    if not tested and plan is None:
        tested = [next(iter(panel.spend)) if len(panel.spend) == 1 else None]
    groups = ground.groups(room_for(ground, len(tested) + (plan is not None)), cooldown)
    purposes = as_asked(ground, tested, groups[: len(tested)], given) if tested else []
    kept = [kept_on_today(ground, plan, groups[-1], 1.0)] if plan else []
    return _assembled(ground, [*purposes, *kept], cooldown, given.level, _money_notes(panel, purposes, given))


def _by_model(ground: Ground, plan: "SavedPlan | None", given: DesignOptions) -> Design:
    from uncurse.experiments.models import coverage_of, opened, positions
    from uncurse.experiments.worth import Appraiser

    model, panel = opened(given.model), ground.panel
    coverage = coverage_of(panel, model)
    spend_by = _multiples_of_today(plan) if plan else {}
    appraiser = Appraiser(model, ground.periods * panel.period_days, panel.span(ground.start, 1)[0], spend_by)
    asked = positions(given.channels, appraiser)
    purposes, groups, cooldown = Adviser(ground, appraiser, given, coverage, int(bool(plan))).advise(asked)
    value, cost = (sum(getattr(each, part) for each in purposes) for part in ("value", "cost"))
    notes = []
    if coverage < 1:
        notes.append(
            f"The panel has {coverage:.0%} of the model's outcome, and is taken as part of the nation."
        )
    # A gain too small to see beside the money moved is the draws' own noise.
    is_worth = value > cost + 1e-4 * appraiser.price * appraiser.region.budget
    if not is_worth and not asked:
        notes.append(
            f"The best test, of {listed(str(each.channel) for each in purposes)}, would add {figure(value)} "
            f"to next year's plan and cost {figure(cost)}. To design it anyway, give --channels."
        )
        purposes = []
        groups = ground.groups(room_for(ground, 1), cooldown) if plan else []
    kept = [kept_on_today(ground, plan, group, coverage) for group in groups if plan]
    return _assembled(ground, [*purposes, *kept], cooldown, given.level, notes, coverage, bool(is_worth))


def _multiples_of_today(plan: "SavedPlan") -> dict[str, float]:
    today = plan.totals("current_spend")
    return {name: money / today[name] for name, money in plan.totals("spend").items() if today[name]}


def _money_notes(panel: Panel, purposes: Sequence[Purpose], given: DesignOptions) -> list[str]:
    changes = [change for purpose in purposes for change in purpose.changes]
    if any(change.change is None for change in changes):
        return [
            f"To size the spend, give --spend, --model, or --roas: the {panel.outcome_name} per unit spent."
        ]
    if any(change.usual is None for change in changes) and not (given.spend or given.roas):
        if len(panel.spend) > 1 and changes[0].channel is None:
            return [
                f"To test one of {listed(panel.spend)}, name it with --channels. This spend is new money."
            ]
        if given.max_cost is None:
            return [
                "The spend is what detects a return of 1. If you expect more, give --roas, and less will do."
            ]
    return []


def _assembled(
    ground: Ground,
    purposes: Sequence[Purpose],
    cooldown: int,
    level: float,
    notes: Sequence[str],
    coverage: float = 1.0,
    is_worth: bool | None = None,
) -> Design:
    panel, stretch = ground.panel, ground.stretch
    start, end = panel.span(ground.start, ground.periods)
    if stretch.n_past * panel.period_days < 364:
        notes = [
            *notes,
            "The panel holds less than a year. If the test meets a peak season, it will detect less.",
        ]
    cells = tuple(_cell(purpose, ground, level) for purpose in purposes)
    treated = np.any([np.zeros(len(panel.geos), bool), *(each.group.geos for each in purposes)], axis=0)
    return Design(
        periods=ground.periods,
        cadence=panel.cadence.name,
        start=start,
        end=end,
        cooldown=cooldown,
        control=named(ground.taking_part & ~treated, panel),
        cells=cells,
        sheet=tuple(order for purpose in purposes for order in _orders(purpose, panel, start, end)),
        worth_running=is_worth,
        chosen_until=panel.span(stretch.first, ground.n_choosing)[1],
        coverage=coverage,
        outcome=panel.outcome_name,
        level=level,
        seed=ground.seed,
        warnings=tuple(warning for cell in cells for warning in _warnings(cell)),
        notes=(*notes, *panel.notes, *stretch.notes(~ground.excluded, panel)),
    )


def _cell(purpose: Purpose, ground: Ground, level: float) -> Cell:
    group: Group = purpose.group
    known = [float(each.change.sum()) for each in purpose.changes if each.change is not None]
    spend = sum(known) if known else None
    if spend and abs(spend) < 0.01 * sum(map(abs, known)):  # two plans for one budget
        spend = 0.0
    cost, value, promised = (
        None if each is None else float(each) for each in (purpose.cost, purpose.value, purpose.promised_lift)
    )
    return Cell(
        channel=purpose.channel,
        geos=named(group.geos, ground.panel),
        share=float(ground.stretch.share[group.geos].sum()),
        spend=spend,
        detectable_lift=group.precision.detectable(level),
        roas_error=float(group.error / abs(spend)) if spend and purpose.channel != TODAY else None,
        cost=cost,
        value=value,
        expected_outcome=float(group.expected),
        promised_lift=promised,
        placebos=ground.stretch.placebos(group.precision.placebos, ground.panel),
    )


def _orders(purpose: Purpose, panel: Panel, start: str, end: str) -> Iterator[Order]:
    for geo in np.flatnonzero(purpose.group.geos):
        for each in purpose.changes:
            usual, change = (
                None if money is None else round(float(money[geo]), 2) for money in (each.usual, each.change)
            )
            spend = None if usual is None or change is None else max(round(usual + change, 2), 0.0)
            yield Order(panel.geos[geo], each.channel, start, end, spend, usual, change)


def _warnings(cell: Cell) -> list[str]:
    if cell.channel != TODAY or abs(cell.promised_lift or 0) >= cell.detectable_lift * cell.expected_outcome:
        return []
    return [
        f"The plan promises {-(cell.promised_lift or 0) / cell.expected_outcome:.2%} in these geos, and this "
        f"test detects only {cell.detectable_lift:.2%}. Run it longer, or raise --max-share."
    ]

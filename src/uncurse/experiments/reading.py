"""`uncurse.lift`: reading a geo test."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from uncurse.arrays import BoolArray
from uncurse.data.panel import Panel
from uncurse.errors import InputError, naming_keywords
from uncurse.experiments.counterfactual import counterfactual
from uncurse.experiments.geos import Stretch, geos_in, named, require_evidence, require_past
from uncurse.experiments.options import LiftOptions
from uncurse.experiments.protocol import Protocol, Treatment, designed, typed
from uncurse.experiments.results import TODAY, Lift, Period, Reading
from uncurse.experiments.spend_change import spend_change, tested_channel
from uncurse.formats.histories.channel_names import find_channel
from uncurse.formats.panels import read_panel
from uncurse.inference.estimate import Estimate, require_level
from uncurse.names import figure, listed
from uncurse.parallel import single_threaded_blas

_AS_DESIGNED = 0.25  # of the designed change in spend, by which the real one may miss it


@naming_keywords
@single_threaded_blas()
def lift(panel: Any, **options: Any) -> Lift:
    """What a change of spend in some geos brought, with an interval calibrated on the panel's own past.

    Parameters
    ----------
    panel
        A table of the outcome by date and geo, and perhaps spend, from well before the test to its end.
    **options
        The fields of `LiftOptions`: either `design`, or `treated`, `start` and `end`.
    """
    given = LiftOptions.of(options)
    require_level(given.level)
    if (given.design is None) == (given.treated is None):
        raise InputError("Say which geos were treated: give either --design, or --treated with its dates.")
    panel = read_panel(panel, "lift", given)
    protocol = typed(panel, given) if given.design is None else designed(panel, given)
    compared = protocol.control if given.control is None else geos_in(given.control, panel)
    cooldown = protocol.cooldown if given.cooldown is None else given.cooldown
    protocol = replace(protocol, control=compared & ~geos_in(given.exclude, panel), cooldown=cooldown)
    protocol.check(panel)
    return _read(panel, protocol, given.level)


def _read(panel: Panel, protocol: Protocol, level: float) -> Lift:
    test, treated = protocol.test, protocol.treated
    n_test = test.stop - test.start + protocol.cooldown
    require_past(test.start, n_test, panel)
    stretch = Stretch.of(panel, test.start, n_test, treated)
    require_past(stretch.n_past, n_test, panel)
    notes = [*panel.notes, *stretch.notes(protocol.control | treated, panel)]
    protocol = replace(protocol, control=protocol.control & stretch.is_usable)
    _require_geos(panel, protocol, stretch)

    treatments = [_with_spend(cell, panel, protocol, stretch, notes) for cell in protocol.cells]
    departures = [_departure(cell) for cell in treatments if not _ran_as_designed(cell)]
    treatments = [
        cell if _ran_as_designed(cell) else replace(cell, promised_lift=None) for cell in treatments
    ]
    cells = tuple(_reading(cell, panel, protocol, stretch, level) for cell in treatments)
    whole_test = (
        cells[0] if len(cells) == 1 else _reading(Treatment(None, treated), panel, protocol, stretch, level)
    )
    start, end = panel.span(test.start, test.stop - test.start)
    return Lift(
        **{each.name: getattr(whole_test, each.name) for each in fields(Reading)},
        cells=cells,
        control=named(protocol.control, panel),
        start=start,
        end=end,
        cooldown=protocol.cooldown,
        cadence=panel.cadence.name,
        plan_uplift=next((_divided(cell.lift, -cell.share) for cell in cells if cell.channel == TODAY), None),
        outcome=panel.outcome_name,
        level=level,
        warnings=(*departures, *(warning for cell in cells for warning in _warnings(cell))),
        notes=tuple(dict.fromkeys(notes)),
    )


def _require_geos(panel: Panel, protocol: Protocol, stretch: Stretch) -> None:
    if not protocol.control.any():
        raise InputError(
            "No geo is left to compare with. A test needs control geos, where spend stayed as usual."
        )
    during = panel.outcome[protocol.test.start : protocol.test.stop + protocol.cooldown]
    is_recorded = ~np.isnan(during[:, protocol.control]).all(axis=1)
    for cell in protocol.cells:
        if not (cell.geos & stretch.is_usable).any():
            raise InputError(
                f"The treated geos, {listed(named(cell.geos, panel))}, have no recent outcome, or "
                "too much of it is missing before or during the test. Add their rows."
            )
    if is_recorded.mean() < 0.7:
        raise InputError("Too many of the test's periods have no rows for any control geo. Add them.")


def _with_spend(
    cell: Treatment, panel: Panel, protocol: Protocol, stretch: Stretch, notes: list[str]
) -> Treatment:
    """The cell with its change of spend: as stated, else as the panel shows, else as planned."""
    if cell.channel == TODAY:
        return replace(cell, spend=cell.spend or cell.planned)
    changes = {
        name: spend_change(spend, panel, protocol.test, cell.geos, protocol.control, stretch.share)
        for name, spend in panel.spend.items()
    }
    column = find_channel(cell.channel, panel.spend) if cell.channel else tested_channel(changes)
    channel, spend = cell.channel or column, cell.spend
    if spend is None and column:
        change, usual = changes[column]
        if abs(change) > (abs(cell.planned) / 4 if cell.planned else usual / 20):
            spend = change
            notes.append(
                f"By the panel, {column!r} changed by {figure(spend)}. To correct that, give --spend."
            )
        else:
            notes.append(
                f"There is no return, as {column!r} hardly changed in the treated geos. Check the geos and "
                "the dates, or give the change with --spend."
            )
    elif spend is None and cell.planned is not None:
        spend = cell.planned
        notes.append(f"Spend is taken to have changed by {figure(spend)}, as designed. If not, give --spend.")
    elif spend is None:
        notes.append("The change in spend is not known, so there is no return. Give it with --spend.")
    if channel is None:
        notes.append("Name the tested channel with --channel, so that --lift-tests can read the CSV file.")
    return replace(cell, channel=channel, spend=spend)


def _ran_as_designed(cell: Treatment) -> bool:
    return not cell.planned or abs((cell.spend or 0.0) - cell.planned) <= _AS_DESIGNED * abs(cell.planned)


def _departure(cell: Treatment) -> str:
    def change(spend: float | None) -> str:
        return f"{figure(abs(spend))} {'more' if spend > 0 else 'less'}" if spend else "about the usual"

    on = f" on {cell.channel}" if cell.channel not in (None, TODAY) else ""
    promise = ", and the design's promise no longer applies" * (cell.promised_lift is not None)
    return (
        f"The test did not run as designed: the design was to spend {change(cell.planned)}{on}, but "
        f"{change(cell.spend)} was spent. The figures are for what was spent{promise}. Check that the design "
        "and the panel belong to the same test."
    )


def _reading(cell: Treatment, panel: Panel, protocol: Protocol, stretch: Stretch, level: float) -> Reading:
    geos: BoolArray = cell.geos & stretch.is_usable
    found = counterfactual(
        stretch.outcome[:, geos],
        stretch.outcome[:, protocol.control],
        stretch.n_past,
        panel.period_days,
        first_placebo=protocol.unchosen - stretch.first,
    )
    controls = named(protocol.control, panel)
    require_evidence(found.freedom, len(controls))
    if not found.total > 1e-6 * abs(found.lift):
        raise InputError(f"The control geos have no {panel.outcome_name} during the test. Check the dates.")
    reach = found.reach(level)
    margin = reach * found.scale
    lift = Estimate(found.lift, found.lift - margin, found.lift + margin)
    # Whatever is not lift was to be expected, so a higher lift is a share of less.
    actual = found.total + found.lift
    low, high = (end / max(actual - end, 0.01 * found.total) for end in (lift.low, lift.high))
    dates = panel.dates[stretch.first : stretch.first + len(found.actual)]
    columns = found.actual, found.expected, reach * found.period_scale
    periods = [
        Period(str(date), actual, Estimate(expected, expected - half, expected + half))
        for date, (actual, expected, half) in zip(dates, np.column_stack(columns).tolist(), strict=True)
    ]
    return Reading(
        channel=cell.channel,
        geos=named(geos, panel),
        share=float(stretch.share[geos].sum()) * protocol.coverage,
        spend=cell.spend,
        lift=lift,
        relative_lift=Estimate(lift.mean / found.total, low, high),
        roas=_divided(lift, cell.spend) if cell.spend and cell.channel != TODAY else None,
        se=margin / float(ndtri((1 + level) / 2)),
        p_value=found.p_value,
        promised_lift=cell.promised_lift,
        periods=tuple(periods[stretch.n_past :]),
        past=tuple(periods[2 : stretch.n_past]),
        placebos=stretch.placebos(found.placebos, panel),
        control_lifts=dict(zip(controls, found.control_errors.tolist(), strict=True)),
        weights=dict(zip(controls, found.weights.tolist(), strict=True)),
    )


def _divided(estimate: Estimate, by: float) -> Estimate:
    low, high = sorted((estimate.low / by, estimate.high / by))
    return Estimate(estimate.mean / by, low, high)


def _warnings(cell: Reading) -> list[str]:
    if cell.roas is None or cell.roas.high >= 0:
        return []
    was, sign = ("withheld", "negative") if (cell.spend or 0) > 0 else ("added", "positive")
    return [
        f"The outcome in {listed(cell.geos, most=4)} moved against the spend. If the money was {was}, give "
        f"--spend as {sign}."
    ]

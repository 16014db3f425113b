"""The sentences that open a geo test's design and its reading."""

from uncurse.experiments.results import TODAY, Cell, Design, Lift, Reading
from uncurse.names import listed
from uncurse.report.numbers import amount, between, counted, day, range_at, span
from uncurse.spoken import Spoken


def dates(result: Design | Lift) -> str:
    after = f", and {counted(result.cooldown, result.cadence)} of cooldown" * bool(result.cooldown)
    return f"{between(result.start, result.end)}{after}"


def cell_name(cell: Cell | Reading) -> str:
    return cell.channel or "The test"


def _spoken(result: Design | Lift, sentences: list[str]) -> list[str]:
    return list(map(Spoken(cell.channel for cell in result.cells if cell.channel).within, sentences))


def findings(lift: Lift) -> list[str]:
    sentences = [sentence for cell in lift.cells for sentence in _finding(cell, lift)]
    if lift.plan_uplift:
        sentences.append(
            f"Across the nation, the new plan is worth {amount(lift.plan_uplift.mean, signed=True)} in "
            f"{lift.outcome} over these {lift.cadence}s ({span(lift.plan_uplift, signed=True)})."
        )
    return _spoken(lift, sentences)


def _finding(cell: Reading, lift: Lift) -> list[str]:
    relative, within = cell.relative_lift, range_at(lift.level)
    where = f"the {counted(len(cell.geos), 'treated geo')}"
    label = f"For {cell.channel}, " * (len(lift.cells) > 1)
    ends = f"{within} {relative.low:+.1%} to {relative.high:+.1%}"
    if cell.is_significant:
        moved = f"{'rose' if relative.mean > 0 else 'fell'} by {abs(relative.mean):.1%}"
        first = f"{label}{lift.outcome} {moved} in {where} ({ends})."
    else:
        first = (
            f"{label}there is no clear effect on {lift.outcome} in {where}: {relative.mean:+.1%} ({ends})."
        )
    sentences = [first if label else first[0].upper() + first[1:]]
    if cell.roas and cell.spend:
        sentences.append(
            f"Each unit of the {amount(abs(cell.spend))} {'added' if cell.spend > 0 else 'withheld'} was "
            f"worth {amount(cell.roas.mean)} in {lift.outcome} ({span(cell.roas)})."
        )
    return sentences


def advice(design: Design) -> list[str]:
    return _spoken(design, _advice(design))


def _advice(design: Design) -> list[str]:
    sentences = [sentence for cell in design.cells for sentence in _instruction(cell, design)]
    if design.worth_running is None:
        return sentences
    if not (valued := [cell for cell in design.cells if cell.value is not None]):
        return [
            "No test of a channel is worth running: none would teach enough to repay its cost.",
            *sentences,
        ]
    value, cost = (sum(getattr(cell, part) for cell in valued) for part in ("value", "cost"))
    balance = f"add about {amount(value)} in {design.outcome} to next year's plan, and cost {amount(cost)}"
    if design.worth_running:
        return [f"Test {listed(map(cell_name, valued))}: it should {balance}.", *sentences]
    return [f"This test is not worth running: it would {balance}.", *sentences]


def _instruction(cell: Cell, design: Design) -> list[str]:
    where = f"{counted(len(cell.geos), 'geo')} with {cell.share:.0%} of {design.outcome}"
    on = f" on {cell.channel}" * bool(cell.channel)
    if cell.channel == TODAY:
        action = f"Keep {where} on today's plan"
    elif cell.spend is None:
        action = f"Change the spend{on} in {where}"
    else:
        action = f"Spend {amount(abs(cell.spend))} {'more' if cell.spend > 0 else 'less'}{on} in {where}"
    sentences = [f"{action}, for {counted(design.periods, design.cadence)} from {day(design.start)}."]
    if len(design.cells) == 1:
        error = f", and measures the return with a standard error of {amount(cell.roas_error or 0)}"
        error *= bool(cell.roas_error)
        sentences.append(f"That finds a change of {cell.detectable_lift:.1%} four times in five{error}.")
    return sentences

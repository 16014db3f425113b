"""A plan's report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from uncurse.inference.estimate import Estimate
from uncurse.names import listed
from uncurse.planning.results.plan import Plan
from uncurse.report.charts.rows import MOST_ROWS, ladder
from uncurse.report.document import Block, Document, Facts, PageOnly, Part, Section
from uncurse.report.documents import plan_exhibits as exhibits
from uncurse.report.documents import planning_parts as parts
from uncurse.report.documents.budget_slider import by_channel, frontier_grids, slider
from uncurse.report.grid import SHARE, SIGNED, TEXT, Column, Figure, Grid, estimate_columns
from uncurse.report.numbers import amount
from uncurse.report.wording.plan import decision, reason
from uncurse.report.wording.terms import (
    draw_name,
    from_media,
    margin,
    range_name,
    readings,
    return_name,
    valuing,
)
from uncurse.spoken import Spoken

RULES_SECTION = "What the rules cost"
_REASONS = {
    "equal return": "no limit holds the amount, so it stops where its next dollar matches the rest.",
    "default floor": "it would get less, but with no limit of yours it is kept near today's spend.",
    "default cap": "it would get more, but with no limit of yours it is kept near today's spend.",
    "shared rule": "a rule on several channels together binds, so their next dollars need not match.",
}


def document(plan: Plan, *, with_forecast: bool = True) -> Document:
    """The forecast takes longer than a re-solve, so a live screen asks for it apart."""
    context = plan.context
    if plan.expected_uplift is not None and plan.expected_uplift.draws.any():
        brings = parts.gain_figure(plan.expected_uplift, context)
        both = readings(plan.pooled_uplift, plan.unpooled_uplift, context)
    else:
        brings, both = Figure(f"Expected {from_media(context)}", plan.response), None
    figures = [
        Figure("Budget", plan.budget, note=_budget_note(plan)),
        brings,
        parts.other_gain_figure(both),
        Figure("Gain net of spend", plan.net_uplift, SIGNED, valuing(context)),
        parts.odds_figure(plan.expected_uplift, plan.net_uplift, context),
        parts.price_figure(plan.shadow_price, context),
    ]

    def sections() -> Iterator[Section]:
        yield _allocation(plan)
        yield Section("What if the budget changes?", [PageOnly(lambda: _budgets(plan))])
        yield Section("Does the next dollar pay?", [PageOnly(lambda: _next_dollar(plan))])
        yield Section("How much of the gain is real?", [PageOnly(lambda: _ladder(plan))])
        yield Section("What each channel brings", [PageOnly(lambda: _curves(plan))])
        yield _rules(plan)
        yield _tests(plan)
        yield _health(plan)

    opening = decision(plan, with_forecast=with_forecast)
    return parts.planning_document("Budget plan", context, *opening, figures, sections)


def _budget_note(plan: Plan) -> str:
    if plan.at_least:
        return "at least: a bound ended the search"
    if plan.unspent > 1e-6 * plan.budget:
        return f"{amount(plan.unspent)} of it stays unspent"
    if plan.current_budget is None:
        return ""
    if amount(plan.current_budget) != amount(plan.budget):
        return f"against {amount(plan.current_budget)} today"
    return "as today" + f", with {amount(plan.moved or 0)} moved" * bool(plan.moved)


def _allocation(plan: Plan) -> Section:
    channels = plan.totals.get("channel", plan.channels)
    doubt = (
        "The pale band shows where the best spend falls across the model's draws, which are the versions of "
        "the truth that fit the data. A wide band means that the data say little about the right amount."
        if plan.context.source.is_posterior
        else "The pale band shows how far the models disagree about the best spend."
    )
    reasons = set() if plan.totals else {reason(arm, plan.context.objective) for arm in plan.channels}
    meanings = " ".join(f"{name.capitalize()}: {text}" for name, text in _REASONS.items() if name in reasons)
    blocks: list[Part] = [
        PageOnly(
            lambda: [
                doubt * (plan.n_draws > 1),
                exhibits.moves("allocation", "channel", channels, plan.context),
            ]
        ),
        exhibits.allocation_grid("By channel" if plan.totals else "Plan", channels, plan),
        PageOnly(lambda: [meanings]),
    ]
    for kind in plan.totals.keys() - {"channel"}:
        blocks += _split(plan, kind)
    return Section(
        "Where the money goes" if plan.current_budget is None else "Today against the plan", blocks
    )


def _split(plan: Plan, kind: str) -> list[Part]:
    rows, context = plan.totals[kind], plan.context

    def chart() -> list[Block]:
        drawn = (
            exhibits.calendar(rows, context)
            if kind == "period"
            else exhibits.moves(kind, kind, rows, context)
        )
        return [drawn, f"The plan's spend in each {kind}:", exhibits.matrix(plan, kind)]

    def every_arm() -> Grid:
        grid = exhibits.allocation_grid(f"Plan by channel and {kind}", plan.channels, plan)
        return grid if len(grid) <= grid.page_rows else replace(grid, on_page="no")

    is_short = len(plan.channels) <= 2 * MOST_ROWS
    arms = every_arm() if is_short else PageOnly(lambda: [every_arm()])
    return [PageOnly(chart), exhibits.allocation_grid(f"By {kind}", rows, plan), arms]


def _next_dollar(plan: Plan) -> list[Block | None]:
    context, arms = plan.context, sorted(plan.channels, key=parts.size, reverse=True)
    columns = [
        *parts.label_columns(arms),
        *parts.return_columns(return_name(context), [arm.marginal_roas for arm in arms], context),
    ]
    is_open = len(parts.sizable(arms)) <= MOST_ROWS and not plan.totals
    grid = Grid("Marginal returns", columns, "open" if is_open else "folded")
    return [exhibits.next_dollar(plan), parts.returns_chart(arms, context), parts.without_tiny(grid, arms)]


def _ladder(plan: Plan) -> list[Block | None]:
    uplift, context = plan.expected_uplift, plan.context
    if uplift is None or not uplift.draws.any() or not (plan.holdout or plan.pooled_uplift):
        return []
    steps = [Figure("As the optimizer sees it", plan.in_sample_uplift, SIGNED)]
    text = "An optimizer picks what looks best, and part of what looks best is luck."
    if plan.holdout:
        steps.append(Figure(f"Checked on fresh {draw_name(context)}s: the one to expect", uplift, SIGNED))
        text += f" So the plan is valued again on {draw_name(context)}s that had no part in choosing it."
    strong = len(steps) - 1
    both = readings(plan.pooled_uplift, plan.unpooled_uplift, context)
    other = Figure(f"If {both[1].premise}", both[1].uplift, SIGNED) if both else None
    if other and plan.pooled_uplift is uplift:
        steps.insert(0, other)
        strong += 1
        text += " Noise can pass for a difference between channels, so their returns were pooled first."
    elif other:
        steps.append(other)
        text += " Noise can also pass for a difference between channels; the last step allows for that."
    elif context.source.is_pooled:
        text += " The model already discounts differences between channels that could be noise."
    measure, within = f"Gain in {context.source.outcome} over today's plan", range_name(context)
    ranges = [step.value if isinstance(step.value, Estimate) else None for step in steps]
    columns = [
        Column("Step", [step.label for step in steps], TEXT),
        Column(measure, [step.mean for step in steps], SIGNED),
        estimate_columns(measure, within, ranges, SIGNED)[1],
    ]
    heading = "From the gain that is claimed to the one to expect"
    chart = ladder("ladder", heading, steps, measure, strong=strong, range_name=within)
    net = "Gain net of the change in spend" + margin(context, ", ")
    spread = exhibits.gain(plan.net_uplift or uplift, net if plan.net_uplift else measure, context)
    return [text, chart, spread, Grid("Gain", columns, "no")]


def _curves(plan: Plan) -> list[Block]:
    if plan.exhibits is None:
        return []
    curves = plan.exhibits.curves
    text = "Where a curve flattens, more money buys little. Each panel has its own scale."
    if plan.totals:
        text += " Each channel keeps the plan's split as its total changes."
    return [text, exhibits.curves(plan, curves), exhibits.curve_grid(plan, curves)]


def _budgets(plan: Plan) -> list[Block]:
    if plan.exhibits is None:
        return []
    points = plan.exhibits.nearby
    if len(points) < 2:
        return ["The rules allow none of the nearby budgets." * bool(plan.budget)]
    rows = by_channel((arm.channel, arm.name) for arm in plan.channels)
    today = (
        None if plan.current_budget is None else {arm.name: arm.current_spend or 0.0 for arm in plan.channels}
    )
    return [
        "Each position of the slider is a full plan for that budget, under the same settings.",
        slider(points, plan.context, rows, today=today, start=plan.budget, home="the plan"),
        *frontier_grids(points, plan.context),
    ]


def _rules(plan: Plan) -> Section:
    rules = sorted(plan.constraints, key=lambda rule: -abs(rule.gain.mean))
    columns = [
        Column("Rule", [rule.name for rule in rules], TEXT),
        Column("Amount", [rule.amount for rule in rules]),
        *estimate_columns("Gain per dollar eased", range_name(plan.context), [rule.gain for rule in rules]),
        Column("Eased by", [f"{rule.eased_by} it" for rule in rules], TEXT),
    ]
    text = "These rules hold the plan back. Beside each is what the plan gains if it gives way by one dollar."

    def range_holds() -> list[Block]:
        spoken = Spoken(plan.context.channels)
        held = listed(
            f"{spoken.within(arm.name)} ({reason(arm, plan.context.objective)})"
            for arm in parts.sizable(plan.channels)
            if arm.bound_by in ("default", "range")
        )
        return [held and f"The allowed range of spend {'also ' * bool(rules)}holds {held}."]

    return Section(
        RULES_SECTION,
        [
            PageOnly(lambda: [text if rules else "No rule of yours holds this plan back."]),
            Grid("Binding rules", columns, "open" if len(rules) <= MOST_ROWS else "folded"),
            PageOnly(range_holds),
        ],
    )


def _tests(plan: Plan) -> Section:
    possible_tests = [test for test in plan.what_to_test if test.value_of_test]
    if not possible_tests:
        text = "No single lift test is expected to change this plan." * bool(plan.what_to_test)
        return Section("What to test next", [PageOnly(lambda: [text])])
    columns = [
        Column("Channel", [test.channel for test in possible_tests], TEXT),
        Column("Gain from a lift test", [test.value_of_test for test in possible_tests]),
        Column("Gain from knowing its return", [test.value_of_knowing for test in possible_tests]),
        Column("Test's standard error", [test.test_error for test in possible_tests]),
    ]
    named = [test for test in possible_tests if test.channel in plan.verdict.channels_to_test]
    first = (named or possible_tests)[0]
    text = (
        f"Planning again after a lift test of {Spoken(plan.context.channels)(first.channel)} should add "
        f"{amount(first.value_of_test)} in {plan.context.source.outcome}. Set that against its cost."
    )
    grid = Grid("What to test", columns)
    return Section("What to test next", [text, PageOnly(lambda: [grid])])


def _health(plan: Plan) -> Section:
    context, uplift = plan.context, plan.expected_uplift
    source, beyond = context.source, sum(arm.extrapolated for arm in plan.channels)
    n_warnings, on_page = len(source.doubts), partial(Figure, in_terminal=False)
    conservative = "For a plan chosen on half of them, so it is conservative." * (plan.holdout == "crossfit")
    figures = [
        Figure("Trust in the fit", source.trust.grade.capitalize() if source.trust else None),
        on_page("Warnings about the model", f"{n_warnings}, shown at the top" if n_warnings else "None"),
        *(on_page(*check) for check in source.checks),
        on_page(
            "Amounts beyond any spend observed", f"{beyond:,} of {len(plan.channels):,}" if beyond else None
        ),
        Figure("Gain as the optimizer sees it", plan.in_sample_uplift if plan.holdout else None, SIGNED),
        Figure(f"The plan's {from_media(context)}", plan.response),
        on_page(f"Today's {from_media(context)}", plan.current_response),
        on_page(
            "Carried in from past spend",
            plan.carried_in_response.mean or None,
            note="Counted apart, since it comes under any plan.",
        ),
        Figure(f"What the next dollar adds to {context.objective}", plan.objective_price),
        Figure(
            "Expected regret",
            plan.expected_regret if plan.n_draws > 1 else None,
            note="What knowing the true curves would add.",
        ),
        on_page(
            "Monte Carlo error of the gain",
            (uplift and uplift.mc_error) or None,
            note="How far it could shift with another set of draws.",
        ),
        on_page("Lost to having finitely many draws, at most", plan.sampling_gap, note=conservative),
        Figure(
            "Proven distance from the best possible plan",
            "Not proven" if plan.solver_gap is None else plan.solver_gap,
            SHARE,
        ),
    ]
    return Section("Health of the model and the plan", [Facts(figures)])

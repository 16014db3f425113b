"""Plans, scores and frontiers in plain words, for every output."""

from collections.abc import Sequence

from uncurse.inference.estimate import Estimate
from uncurse.names import listed
from uncurse.planning.frontiers import Frontier
from uncurse.planning.plan import Allocation, ArmPlan, Plan
from uncurse.planning.results import Context, Return, Uplift
from uncurse.planning.scoring import Score
from uncurse.report.numbers import amount, chance, span

_GOALS = {
    "roas": "the most that can be spent at a ROAS of {}",
    "cpa": "the most that can be spent at {} per unit of outcome",
    "marginal_roas": "everything with a marginal ROAS of at least {}",
    "response": "the least that brings {}",
}


def heading(kind: str, context: Context) -> str:
    window = f", {' to '.join(context.dates)}" if context.dates else ""
    draws = "draw" if context.source.is_posterior else "model"
    return f"{kind} for {context.source.outcome}{window} ({context.source.tool}, {context.n_draws:,} {draws}{'s' * (context.n_draws > 1)})"


def range_name(context: Context) -> str:
    return f"{100 * context.level:g}% {'range' if context.source.is_posterior else 'of models'}"


def return_name(context: Context) -> str:
    return "Marginal return per unit of spend" if context.unit_value is None else "Marginal ROAS"


def with_range(estimate: Estimate, context: Context, *, signed: bool = False) -> str:
    """The interval in brackets, or nothing where there is no spread."""
    return (
        f" ({range_name(context)}: {span(estimate, signed=signed)})" if estimate.low < estimate.high else ""
    )


def decision(plan: Plan) -> list[str]:
    """What to move, what it should bring, the odds that it beats today's plan, and whether more pays."""
    context, uplift = plan.context, plan.expected_uplift
    sentences = [_moves(plan)]
    if uplift is None or not uplift.draws.any():
        sentences.append(
            f"It should bring {amount(plan.response.mean)} in {context.source.outcome}{with_range(plan.response, context)}."
        )
    else:
        sentences += _gain(uplift, plan.net_uplift, context, _premise(plan)) + _other_reading(plan)
    return [*sentences, _next_unit(plan.shadow_price, context)]


def _moves(plan: Plan) -> str:
    rows: Sequence[Allocation] = plan.totals.get("channel", plan.channels)
    why = f", {_GOALS[plan.goal.kind].format(amount(plan.goal.target))}" if plan.goal else ""
    if plan.goal and plan.goal.probability:
        why += f" with a {chance(plan.goal.probability)} chance"
    if plan.current_budget is None:
        funded = sorted((row for row in rows if row.spend), key=lambda row: -row.spend)
        return f"Spend {amount(plan.spent)}{why}: {listed(f'{amount(row.spend)} on {row.name}' for row in funded) or 'nothing pays'}."
    noticeable = 5e-4 * max(plan.spent, plan.current_budget)
    changed = sorted(
        (row for row in rows if abs(row.change or 0) > noticeable), key=lambda row: -abs(row.change or 0)
    )
    up = listed(
        (f"{row.name} ({amount(row.change or 0, signed=True)})" for row in changed if (row.change or 0) > 0),
        most=4,
    )
    down = listed(
        (f"{row.name} ({amount(row.change or 0)})" for row in changed if (row.change or 0) < 0), most=4
    )
    split = next((kind for kind in plan.totals if kind != "channel"), None)
    within = f" Money also moves between {split}s." if split and (plan.moved or 0) > noticeable else ""
    if abs(plan.spent - plan.current_budget) > noticeable or plan.goal:
        steps = ", and ".join(filter(None, [up and f"raise {up}", down and f"cut {down}"]))
        return f"Spend {amount(plan.spent)}{why}, against {amount(plan.current_budget)} today{': ' * bool(steps)}{steps}.{within}"
    if not plan.moved:
        return f"Keep today's plan of {amount(plan.spent)}: no allowed plan does better."
    if not (up and down):
        return f"Move {amount(plan.moved)} of the {amount(plan.spent)} budget{f' between {split}s' if split else ''}; each channel's total hardly changes."
    return f"Move {amount(plan.moved)} of the {amount(plan.spent)} budget: from {down} to {up}.{within}"


_AS_FITTED, _POOLED = "If the model's priors are right", "If channels are more alike than the priors assume"


def _premise(plan: Plan) -> str:
    if plan.pooled_uplift is None:
        return "It"
    return f"{_POOLED if plan.pooled_uplift is plan.expected_uplift else _AS_FITTED}, it"


def _other_reading(plan: Plan) -> list[str]:
    pooled = plan.pooled_uplift is plan.expected_uplift
    other = plan.unpooled_uplift if pooled else plan.pooled_uplift
    if other is None:
        return []
    odds = "" if other.prob_positive is None else f", with a {chance(other.prob_positive)} chance of a gain"
    figures = f"{amount(other.mean, signed=True)}{with_range(other, plan.context, signed=True)}"
    return [f"{_AS_FITTED if pooled else _POOLED}, expect {figures}{odds}."]


def _gain(uplift: Uplift, net: Uplift | None, context: Context, subject: str = "It") -> list[str]:
    way = "more" if uplift.mean >= 0 else "less"
    sentences = [
        f"{subject} should bring {amount(abs(uplift.mean))} {way} {context.source.outcome} than today's plan{with_range(uplift, context, signed=True)}."
    ]
    if net is not None:
        sentences.append(
            f"Net of the change in spend, that is {amount(net.mean, signed=True)}{_margin(context)}{with_range(net, context, signed=True)}."
        )
    odds = (net or uplift).prob_positive
    if odds is not None and context.n_draws > 1:
        sentences.append(
            f"The chance that it beats today's plan{' net of spend' * (net is not None)} is {chance(odds)}."
        )
    return sentences


def _next_unit(price: Return, context: Context) -> str:
    if not price.draws.any():
        return "More budget would bring nothing: it could not be spent to any gain within the bounds."
    figures = f"{amount(price.mean)}{{}}{with_range(price, context)}"
    if context.unit_value is None:
        return f"More budget would bring {figures.format(f' {context.source.outcome} per unit of spend')}. Give --value-per-unit to see whether that pays."
    verdict = "breaks even" if abs(price.mean - 1) < 0.005 else "pays" if price.mean > 1 else "does not pay"
    odds = (
        f", with a {chance(price.prob_below_breakeven)} chance of losing money"
        if price.prob_below_breakeven is not None and context.n_draws > 1
        else ""
    )
    return f"The next dollar {verdict}{' on average' * (context.n_draws > 1)}: it returns {figures.format(_margin(context))}{odds}."


def _margin(context: Context) -> str:
    return " before margin" * context.before_margin


def reason(arm: ArmPlan) -> str:
    """Why an arm got its money."""
    if arm.binding is None:
        return "equal return"
    if arm.binding in ("fixed", "off"):
        return {"fixed": "fixed by rule", "off": "better off"}[arm.binding]
    if arm.bound_by == "curve":
        names = (
            {"min": "curve's start", "max": "curve's end"}
            if arm.spend
            else {"min": "low return", "max": "no history"}
        )
        return names[arm.binding]
    return f"{arm.bound_by} {'cap' if arm.binding == 'max' else 'floor'}"


def ladder(plan: Plan) -> list[tuple[str, str]]:
    """The figures behind the decision, each with its name."""
    context, uplift, rows = plan.context, plan.expected_uplift, []
    if uplift is not None and plan.in_sample_uplift is not None and plan.holdout:
        error = f" (Monte Carlo error {amount(uplift.mc_error)})" if uplift.mc_error else ""
        rows.append(("Uplift as the optimizer sees it", amount(plan.in_sample_uplift, signed=True)))
        rows.append(
            ("Uplift on draws that did not choose the plan", amount(uplift.mean, signed=True) + error)
        )
    if plan.pooled_uplift is not None and plan.pooled_uplift is not uplift:
        rows.append(("Uplift after pooling marginal returns", amount(plan.pooled_uplift.mean, signed=True)))
    rows.append(
        (
            f"Total {context.source.outcome} from the plan",
            amount(plan.response.mean) + with_range(plan.response, context),
        )
    )
    if plan.carried_in_response.mean:
        rows.append(("Carried in from past spend, counted apart", amount(plan.carried_in_response.mean)))
    if plan.objective_price is not None:
        rows.append((f"What the next dollar adds to {context.objective}", amount(plan.objective_price)))
    if context.n_draws > 1:
        rows.append(("Expected regret: the worth of certainty", amount(plan.expected_regret)))
    if plan.sampling_gap is not None:
        rows.append(("Lost to having finitely many draws, at most", amount(plan.sampling_gap)))
    gap = (
        "not proven"
        if plan.solver_gap is None
        else "under 0.0001%"
        if plan.solver_gap < 1e-6
        else f"{plan.solver_gap:.4%}"
    )
    return [*rows, ("Proven distance from the best possible plan", gap)]


def verdict(score: Score) -> list[str]:
    context = score.context
    sentences = [
        f"This plan spends {amount(score.spent)} for {amount(score.response.mean)} in {context.source.outcome}{with_range(score.response, context)}."
    ]
    if score.expected_uplift is not None:
        sentences += (
            _gain(score.expected_uplift, score.net_uplift, context)
            if score.expected_uplift.draws.any()
            else ["It is today's plan."]
        )
    if (shortfall := score.shortfall) is not None:
        way = "more" if shortfall.mean >= 0 else "less"
        sentences.append(
            f"The best allowed plan for {amount(score.budget)} should bring {amount(abs(shortfall.mean))} {way}{with_range(shortfall, context, signed=True)}."
        )
    if score.broken_rules:
        sentences.append(f"It breaks {listed(rule.name for rule in score.broken_rules)}.")
    return sentences


def outlook(frontier: Frontier) -> list[str]:
    context = frontier.context
    if frontier.best_budget is None or frontier.breakeven_budget is None:
        return [
            f"{context.source.outcome!r} has no stated value. Give --value-per-unit to see where spend stops paying."
        ]
    today = "" if frontier.current_budget is None else f"; today's is {amount(frontier.current_budget)}"
    sentences = [
        f"The next dollar pays on average{_margin(context)} up to a budget of {amount(frontier.best_budget)}{today}."
    ]
    if context.n_draws > 1:
        point = frontier.breakeven_budget
        sentences.append(
            f"Draw by draw, it stops paying at {amount(point.mean)}{with_range(point, context)}."
        )
    return sentences

"""A plan in words."""

from uncurse.planning.results.plan import ArmPlan, Plan
from uncurse.report.numbers import amount
from uncurse.report.wording.moves import cut_short, moves
from uncurse.report.wording.terms import (
    from_media,
    gain_in_words,
    in_figures,
    margin,
    more_budget,
    readings,
)
from uncurse.spoken import Spoken


def decision(plan: Plan, *, with_forecast: bool = True) -> tuple[list[str], list[str]]:
    """The verdict and its reasons; then what the best allocation would move and bring."""
    context, verdict, steps = plan.context, plan.verdict, moves(plan)
    why = " ".join(reason for reason in verdict.reasons if reason not in context.source.doubts)
    keeps_budget = not steps or steps[0].startswith("Move")
    if verdict.action == "move":
        n_leading = (2 if "geo" in plan.totals else 1) * keeps_budget
        headline, steps = " ".join(steps[:n_leading]) or _move_to(plan), steps[n_leading:]
    else:
        headline = _wait(plan)
        steps[:1] = [f"The best allocation would {step[0].lower()}{step[1:]}" for step in steps[:1]]
    details = [" ".join(steps), *_gain(plan), _room_for_bias(plan), next_dollar(plan)]
    details += [_forecast(plan)] if with_forecast else []
    return [headline, why], [sentence for sentence in details if sentence]


def _move_to(plan: Plan) -> str:
    """A budget that the user set is not for the verdict to endorse."""
    if plan.verdict.is_against_mix:
        return f"Move to this split, if you are to spend {amount(plan.spent)}."
    return "Move to this plan."


def _wait(plan: Plan) -> str:
    if plan.verdict.action == "test_first":
        channels = Spoken(plan.context.channels).listed(plan.verdict.channels_to_test)
        return f"Test first: measure {channels} before you change the plan."
    if plan.verdict.is_against_mix:
        return "Hold today's mix of channels, as nearly as the budget and the rules allow."
    return f"Hold today's plan of {amount(plan.current_budget or 0)}."


def _gain(plan: Plan) -> list[str]:
    context, uplift = plan.context, plan.expected_uplift
    if uplift is None or not uplift.draws.any():
        return [f"It should bring {in_figures(plan.response, context, f' in {from_media(context)}')}."]
    both = readings(plan.pooled_uplift, plan.unpooled_uplift, context)
    return gain_in_words(uplift, plan.net_uplift, both, context)


def _forecast(plan: Plan) -> str:
    if plan.forecast is None:
        return ""
    whole = in_figures(plan.forecast, plan.context)
    return f"Under this allocation, total {plan.context.source.outcome} is forecast at {whole}."


def _room_for_bias(plan: Plan) -> str:
    share = plan.bias_to_erase_gain
    if not share:
        return ""
    if share > 1:
        return "Some gain would remain even if the whole return of the channels that it raises were bias."
    part = f"{share:.0%}" if share >= 0.01 else "under 1%"
    return f"The gain would vanish if {part} of the measured return of the channels that it raises were bias."


def next_dollar(plan: Plan) -> str:
    if plan.goal and plan.at_least:
        return cut_short(plan.goal)
    return _fixed_total(plan) or more_budget(plan.shadow_price, plan.context)


def _fixed_total(plan: Plan) -> str | None:
    """Where every period has its budget, new money can come in only through one of them."""
    budgets = [rule for rule in plan.constraints if rule.name.endswith(" budget") and rule.price.mean > 0]
    if plan.shadow_price.draws.any() or not budgets:
        return None
    best = max(budgets, key=lambda rule: rule.price.mean)
    brings = in_figures(best.price, plan.context, margin(plan.context))
    return (
        f"The periods' own budgets fix the total. The next dollar would do best in "
        f"{best.name.removesuffix(' budget')}, where it returns {brings}."
    )


def reason(arm: ArmPlan, objective: str = "mean") -> str:
    """Why an arm got its money."""
    if arm.binding is None and arm.shared_rule:
        return "shared rule"
    if arm.binding is None:
        return "equal return" if objective == "mean" else "balances risk"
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

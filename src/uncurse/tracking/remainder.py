"""What to do with the rest of a plan's budget."""

from typing import Any

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.inference.estimate import Estimate
from uncurse.names import folded
from uncurse.planning.optimizing import best_plan
from uncurse.planning.problem import Problem
from uncurse.planning.rules.ranges import DEFAULT
from uncurse.planning.settings import Settings
from uncurse.tracking.results import Advice, Finding, Hindrance, Remainder
from uncurse.tracking.since import Since


def remainder(since: Since, finding: Finding, by_holdout: Estimate | None) -> Remainder | None:
    """Go on as now, unless a holdout says that the plan failed or the refitted model has a sure move."""
    n_left, names = len(since.dates) - since.n_passed, list(since.planned)
    if not n_left:
        return None
    planned, today = (
        np.array([spend[name][since.n_passed :].sum() for name in names])
        for spend in (since.planned, since.today)
    )
    spent = since.model.history.spend.values()
    budget = float(sum(map(np.sum, since.planned.values())) - sum(each[since.passed].sum() for each in spent))

    def advice(
        action: Advice, spend: FloatArray, why: Hindrance | None = None, uplift: Estimate | None = None
    ) -> Remainder:
        was, now = (dict(zip(names, money.tolist(), strict=True)) for money in (planned, spend))
        return Remainder(action, n_left, max(budget, 0.0), was, now, uplift, why)

    if budget <= 1e-6 * sum(map(np.sum, since.planned.values())):
        return advice("stop", 0 * planned)
    is_ruled = np.isin(names, ruled_channels(since))
    # Money that is over or short is shared among the channels that no rule holds.
    free = budget - planned[is_ruled].sum()
    if free <= 0 or not planned[~is_ruled].any():
        affordable = planned * min(1.0, budget / (planned.sum() or budget))
        return advice("continue", affordable, "rules" if is_ruled.any() else None)
    going_on = np.where(is_ruled, planned, free * planned / planned[~is_ruled].sum())
    as_before = np.where(is_ruled, planned, today * min(1.0, free / (today[~is_ruled].sum() or free)))
    action: Advice = "continue"
    if by_holdout and finding == "fell_short":  # the model that made the promise is no guide to a new one
        return advice("revert", as_before) if by_holdout.mean <= 0 else advice(action, going_on, "refuted")
    if finding == "not_followed" and as_before.any():
        action, going_on = "stay", as_before
    if is_ruled.any() and np.count_nonzero(~is_ruled) < 2:
        return advice(action, going_on, "rules")
    model, own = since.model, dict(zip(names, going_on.tolist(), strict=True))
    if len(model.history.dates) > since.passed.stop:  # spend is in for periods whose outcome is not
        return advice(action, going_on, "pending")
    stated = dict.fromkeys(model.channel_names, 0.0) | {new: own[old] for old, new in since.names.items()}
    rules = {name: {"fixed": "current"} for name in stated} | _left_of_range(since, going_on, is_ruled)
    settings = Settings(periods=n_left, today=stated, rules={"channels": rules}, level=since.plan.level)
    best = best_plan(Problem.of(model, settings))
    if best.verdict.action != "move":
        return advice(action, going_on, "unsure")
    moved = [best.spend[since.names[name]] if name in since.names else own[name] for name in names]
    return advice("change", np.array(moved), uplift=best.expected_uplift)


def ruled_channels(since: Since) -> list[str]:
    """Those that the plan's rules name or held. Rules are on the whole window, so these stay as planned."""
    plan, rules = since.plan, since.plan.rules
    if any(rules.get(key) for key in ("max_moved", "max_moved_share", "periods", "geos")):
        return list(since.planned)
    groups = rules.get("groups", {}).values()
    named = [
        *rules.get("channels", {}),
        *(n for g in groups for n in (*g.get("channels", ()), *g.get("weights", ()))),
    ]
    return [
        arm.channel
        for arm in plan.channels
        if arm.bound_by == "rule" or arm.shared_rule or folded(arm.channel) in map(folded, named)
    ]


def _left_of_range(since: Since, going_on: FloatArray, is_ruled: BoolArray) -> dict[str, dict[str, Any]]:
    """Each free channel's bounds: the plan's own range around today's plan, and wide enough to go on."""
    planned, today = (sum(map(np.sum, spend.values())) for spend in (since.planned, since.today))
    scale = planned / (today or planned)
    low, high = map(float, since.plan.settings.get("range") or (DEFAULT[0] * scale, DEFAULT[1] * scale))
    limits = {}
    for name, money, is_held in zip(since.planned, going_on.tolist(), is_ruled, strict=True):
        if not is_held and name in since.names:
            usual = float(since.today[name][since.n_passed :].sum())
            most = min(high * usual, float(going_on.sum())) if usual else 0.0
            limits[since.names[name]] = {"min": min(low * usual, money), "max": max(most, money)}
    return limits

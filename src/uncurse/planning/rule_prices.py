"""What each binding rule costs."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.inference.estimate import Estimate
from uncurse.planning.results.plan import RulePrice
from uncurse.planning.rules.constraints import Constraints
from uncurse.planning.rules.limits import Limit
from uncurse.planning.valuation import Valuation
from uncurse.solver.local import NUDGE
from uncurse.solver.region import Region


def rule_prices(
    constraints: Constraints, region: Region, valuation: Valuation
) -> list[tuple[Limit, FloatArray]]:
    """Each binding limit, with the outcome gained in each draw per unit of money by which it is eased.

    A fixed amount is raised, so its price may be negative. A period's budget is raised with new money;
    every other rule is eased inside the same total.
    """
    spend, budget = valuation.optimum.spend, region.budget
    region = region.switched_as(spend)
    step = NUDGE * region.money
    binding = [
        limit
        for limit in constraints.limits
        if abs(limit.excess(spend, constraints.arms, budget)) <= 1e-7 * region.money
        and (limit.amount or limit.side not in ("min", "on"))  # a minimum of zero asks for nothing
    ]

    def moved(limits: list[Limit], signs: list[float]) -> FloatArray:
        regions = [
            replace(
                constraints.changed(limit, sign * step, budget).region(budget),
                budget=budget + sign * step * (limit.key == "budget"),
            )
            for limit, sign in zip(limits, signs, strict=True)
        ]
        return valuation.optimum.model.movements(region, [other.switched_as(spend) for other in regions])[
            :, 0
        ]

    if not binding:
        return []
    moves = moved(binding, [-1.0 if limit.side in ("min", "on") else 1.0 for limit in binding])
    for move, limit in zip(moves, binding, strict=True):
        if np.isnan(move).any():  # a fixed amount that cannot rise is priced by what lowering it loses
            move[:] = -np.nan_to_num(moved([limit], [-1.0])[0])
    moves[np.abs(moves) < 1e-6] = 0.0
    return list(zip(binding, moves @ valuation.slope.T, strict=True))


def rule_price(limit: Limit, budget: float, gains: FloatArray, level: float) -> RulePrice:
    """One of `rule_prices`, in money. A fixed amount gives way in whichever direction gains."""
    price = Estimate.of(gains, level)
    is_too_high = limit.side == "fixed" and price.mean < 0
    way = "lowering" if is_too_high or limit.side in ("min", "on") else "raising"
    gain = Estimate.of(-gains, level) if is_too_high else price
    return RulePrice(limit.name, limit.money(budget), price, gain, way)

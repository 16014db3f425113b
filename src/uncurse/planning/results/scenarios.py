"""Named plans on one model, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.planning.results.plan import Plan


@dataclass(frozen=True, eq=False, repr=False)
class Scenarios:
    """Plans that rest on the same draws, so that they can be compared draw by draw."""

    plans: Mapping[str, Plan]

    def chance_of_beating(self, name: str, rival: str) -> float | None:
        """How often one plan brings more than another: net of spend, if the first gives its outcome a value.

        Both outcomes are valued as the first plan values them, so a higher margin alone wins nothing. None
        where the plans are the same or cover different windows, or the draws are not a posterior's.
        """
        plan, other = self.plans[name], self.plans[rival]
        context = plan.context
        if context.dates != other.context.dates or not context.source.is_posterior or context.n_draws == 1:
            return None
        if all(
            abs(spend - other.spend.get(arm, np.inf)) <= 1e-6 * plan.budget
            for arm, spend in plan.spend.items()
        ):
            return None
        lead = _held_out_response(plan) - _held_out_response(other)
        if context.unit_value is not None:
            lead = context.unit_value * lead - (plan.spent - other.spent)
        return float(np.mean(lead > 0))


def _held_out_response(plan: Plan) -> FloatArray:
    """Each draw's response to a plan that it did not help to choose, where the plan has that."""
    if plan.expected_uplift is None or plan.current_response is None:
        return plan.response.draws
    return plan.current_response.draws + plan.expected_uplift.draws

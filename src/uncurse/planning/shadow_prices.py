"""What the next unit of budget brings, and whether the data say that it pays."""

from statistics import NormalDist

import numpy as np

from uncurse.inference.vagueness import is_prior_led
from uncurse.planning.problem import Problem
from uncurse.planning.results.base import Context, Return, ShadowPrice
from uncurse.planning.valuation import Valuation

_SURE = 0.9


def shadow_price(problem: Problem, valuation: Valuation, context: Context) -> ShadowPrice:
    if valuation.held_price is None:
        return ShadowPrice(0.0, 0.0, 0.0, np.zeros(len(valuation.draws)))
    price = context.returns(valuation.held_price[:, None])[0]
    prior_led = _rests_on_priors(problem, valuation)
    can_tell = context.unit_value is not None and not prior_led and not context.source.is_unusable
    return ShadowPrice(**vars(price), pays=_pays(price) if can_tell else None, prior_led=prior_led)


def _pays(price: Return) -> bool | None:
    """A prior that rules out negative returns thins the lower tail, so a normal must agree that it pays."""
    if price.share_above(1 - 1e-6) <= 1 - _SURE:
        return False
    lead = price.mean - 1 - 1e-6
    is_clear = lead > NormalDist().inv_cdf(_SURE) * price.draws.std()
    return True if is_clear and price.share_above(1) >= _SURE else None


def _rests_on_priors(problem: Problem, valuation: Valuation) -> bool:
    """Whether most of the plan's money is in channels whose return is mostly the prior's."""
    surface, channels, spend = problem.task.surface, problem.arms.by_channel, valuation.optimum.spend
    money = channels.total(spend)
    if surface.source.trust:
        vague = np.isin(channels.names, surface.source.prior_led)
    elif surface.source.is_posterior and surface.dates and money.any():  # another tool's model
        slope = valuation.slope
        if problem.pooling and problem.settings.pool:  # pooling narrows a return without measuring it
            slope = slope / problem.pooling.factors[valuation.draws]
        funded = money > 0
        vague = np.zeros(len(money), dtype=bool)
        vague[funded] = is_prior_led(channels.total(slope * spend)[:, funded] / money[funded])
    else:
        return False
    return bool(money[vague].sum() > money.sum() / 2)

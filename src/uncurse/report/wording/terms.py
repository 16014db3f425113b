"""The words that plans, scores, frontiers and audits have in common."""

from typing import NamedTuple

from uncurse.inference.estimate import Estimate
from uncurse.names import figure
from uncurse.planning.results.base import Context, ShadowPrice, Uplift
from uncurse.report.numbers import a_chance, amount, chance, counted, span


def basis(context: Context) -> str:
    return f"{context.source.tool}, {counted(context.n_draws, draw_name(context))}"


def draw_name(context: Context) -> str:
    return context.source.draw_name


def range_name(context: Context) -> str:
    kind = "range" if context.source.is_posterior else f"of {draw_name(context)}s"
    return f"{100 * context.level:g}% {kind}"


def return_name(context: Context) -> str:
    return "Marginal return per unit of spend" if context.unit_value is None else "Marginal ROAS"


def with_range(estimate: Estimate, context: Context, *, signed: bool = False) -> str:
    """The interval in brackets, or nothing where there is no spread."""
    return (
        f" ({range_name(context)}: {span(estimate, signed=signed)})" if estimate.low < estimate.high else ""
    )


def in_figures(estimate: Estimate, context: Context, unit: str = "", *, signed: bool = False) -> str:
    """A mean, its unit and its interval."""
    return f"{amount(estimate.mean, signed=signed)}{unit}{with_range(estimate, context, signed=signed)}"


def from_media(context: Context) -> str:
    """A response is what the planned spend brings, and never the business's whole outcome."""
    return f"{context.source.outcome} from media"


class ConditionalUplift(NamedTuple):
    """An uplift, and the condition under which to expect it."""

    premise: str
    uplift: Uplift


def readings(
    pooled: Uplift | None, unpooled: Uplift | None, context: Context
) -> tuple[ConditionalUplift, ConditionalUplift] | None:
    """Where returns can be pooled: the reading that the result rests on, then the other one.

    The premises name no priors, since Robyn and a table of curves have none.
    """
    if pooled is None or unpooled is None:
        return None
    if draw_name(context) == "model":
        as_given, claim = "the models are taken at their word", "the models say"
    elif context.dates is None:
        as_given, claim = "the curves are taken at their word", "the curves say"
    else:
        as_given, claim = "the model is taken at its word", "the model assumes"
    alike = f"channels are more alike than {claim}"
    if "pool_prior" in context.settings:
        alike = "returns tend to lie in your range"
    both = ConditionalUplift(alike, pooled), ConditionalUplift(as_given, unpooled)
    return both if context.settings.get("pool") else (both[1], both[0])


def gain_in_words(
    uplift: Uplift,
    net: Uplift | None,
    both: tuple[ConditionalUplift, ConditionalUplift] | None,
    context: Context,
) -> list[str]:
    """What a plan should bring over today's and the odds of that; then the same on the other reading."""
    subject = f"If {both[0].premise}, it" if both else "It"
    gain = f"{amount(abs(uplift.mean))} {'more' if uplift.mean >= 0 else 'less'} {context.source.outcome}"
    sentences = [
        f"{subject} should bring {gain} than today's plan{with_range(uplift, context, signed=True)}."
    ]
    if net is not None:
        sentences.append(
            f"Net of the change in spend, that is {in_figures(net, context, margin(context), signed=True)}."
        )
    odds = (net or uplift).prob_positive
    if odds is not None and context.n_draws > 1:
        sentences.append(
            f"The chance that it beats today's plan{' net of spend' * (net is not None)} is {chance(odds)}."
        )
    return [" ".join(sentences), *([_other_reading(both[1], net is not None, context)] if both else [])]


def _other_reading(other: ConditionalUplift, spend_changes: bool, context: Context) -> str:
    expect = f"If {other.premise}, expect {in_figures(other.uplift, context, signed=True)}"
    if spend_changes:
        return f"{expect}, before counting the change in spend."
    odds = other.uplift.prob_positive
    return f"{expect}." if odds is None else f"{expect}, with {a_chance(odds)} of a gain."


def more_budget(price: ShadowPrice, context: Context) -> str:
    """The shadow price. That it pays, or does not, is said only where the data settle it."""
    if not price.draws.any():
        return "More budget would bring nothing: it could not be spent to any gain within the bounds."
    unit = f" {context.source.outcome} per unit of spend" if context.unit_value is None else margin(context)
    returns = f"return, the shadow price, is {in_figures(price, context, unit)}"
    if price.prior_led or context.source.is_unusable:
        why = "is mostly the prior's" if price.prior_led else "comes from an unusable model"
        return f"The data cannot tell what more budget would bring. Its {returns}, but that figure {why}."
    if context.unit_value is None:
        return f"The next dollar's {returns}. Give --value-per-unit to see whether that pays."
    if price.prob_below_breakeven is not None and context.n_draws > 1:
        returns += f", with {a_chance(price.prob_below_breakeven)} of losing money"
    if abs(price.mean - 1) < 0.005:
        return f"The next dollar breaks even{' on average' * (context.n_draws > 1)}: its {returns}."
    if price.pays is None:
        return f"The data do not settle whether more budget would pay: its {returns}."
    return f"The next dollar {'pays' if price.pays else 'does not pay'}: its {returns}."


def valuing(context: Context) -> str:
    """How outcome was turned into money, where a reader could be in doubt."""
    if "value_per_unit" in context.settings:
        return f"with {context.source.outcome} valued at {figure(context.settings['value_per_unit'])}"
    return "before margin" * context.before_margin


def margin(context: Context, after: str = " ") -> str:
    """`valuing`, to follow other words."""
    return after + note if (note := valuing(context)) else ""

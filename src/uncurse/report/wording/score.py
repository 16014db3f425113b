"""A score in words."""

from uncurse.names import listed
from uncurse.planning.results.score import Score
from uncurse.report.numbers import amount
from uncurse.report.wording.terms import (
    draw_name,
    from_media,
    gain_in_words,
    in_figures,
    readings,
    with_range,
)


def assessment(score: Score) -> list[str]:
    context = score.context
    brings = in_figures(score.response, context, f" in {from_media(context)}")
    sentences = [f"This plan spends {amount(score.spent)} for {brings}."]
    if score.expected_uplift is not None:
        both = readings(score.pooled_uplift, score.unpooled_uplift, context)
        sentences += (
            gain_in_words(score.expected_uplift, score.net_uplift, both, context)
            if score.expected_uplift.draws.any()
            else ["It is today's plan."]
        )
    if (shortfall := score.shortfall) is not None:
        best = f"The best allowed plan for {amount(score.budget)}"
        if shortfall.mean <= 0 and not score.broken_rules:
            sentences.append(f"{best} does no better on {draw_name(context)}s that did not choose it.")
        else:
            gap = f"{amount(abs(shortfall.mean))} {'more' if shortfall.mean >= 0 else 'less'}"
            sentences.append(f"{best} should bring {gap}{with_range(shortfall, context, signed=True)}.")
    if score.broken_rules:
        sentences.append(f"It breaks {listed(rule.name for rule in score.broken_rules)}.")
    return sentences

"""An audit in words."""

from uncurse.auditing.result import Audit
from uncurse.report.numbers import amount, range_at

_TO_RULE_OUT = 19  # refits; if none of so many matches the claim, luck would do that in 1 case of 20


def findings(audit: Audit) -> list[str]:
    share, claim = audit.share_arriving, amount(audit.expected_uplift.mean, signed=True)
    sentences = [f"The plan claims {claim} in {audit.context.source.outcome} over today's."]
    if share is not None:
        sentences.append(
            f"On simulated histories like yours, {share.mean:.0%} of the claimed uplift arrives "
            f"({range_at(audit.level)}: {share.low:.0%} to {share.high:.0%})."
        )
    lucky = f"{audit.n_by_chance} of {audit.n_null} refits"
    too_few = " That is too few to rule out luck." * (audit.n_null < _TO_RULE_OUT and not audit.n_by_chance)
    return [
        *sentences,
        f"The plan loses to today's in {audit.prob_loses:.0%} of them.",
        f"Where today's plan is already the best, {lucky} claimed as much.{too_few}",
        *[f"{audit.n_failed} of {audit.n_refits} refits failed."] * bool(audit.n_failed),
    ]

"""An audit in words, and in the terminal."""

from rich.console import Console

from uncurse.auditing.result import Audit
from uncurse.report.numbers import amount, chance
from uncurse.report.terminal.console import new_table, print_notes
from uncurse.report.terminal.plan import print_opening, print_table


def findings(audit: Audit) -> list[str]:
    share, claim = audit.share_arriving, amount(audit.expected_uplift.mean, signed=True)
    sentences = [f"The plan claims {claim} in {audit.context.source.outcome} over today's."]
    if share is not None:
        sentences.append(
            f"On simulated histories like yours, {share.mean:.0%} of the claimed uplift arrives "
            f"({100 * audit.level:g}% range: {share.low:.0%} to {share.high:.0%})."
        )
    return [
        *sentences,
        f"The plan loses to today's in {audit.prob_loses:.0%} of them.",
        f"Where today's plan is already the best, a claim this large appears {chance(audit.prob_by_chance)} "
        "of the time.",
        *[f"{audit.n_failed} of {audit.n_refits} refits failed."] * bool(audit.n_failed),
    ]


def show_audit(console: Console, audit: Audit) -> None:
    print_opening(console, "Audit", audit.context, findings(audit))
    table = new_table("The truth", "Refits", "Mean claim", "Mean true uplift")
    rows = [
        ("is as the model fitted it", (audit.n_refits + 1) // 2, audit.mean_claimed, audit.mean_true),
        ("makes today's plan the best", audit.n_refits // 2, audit.null_claimed, audit.null_true),
    ]
    for truth, count, claimed, true in rows:
        table.add_row(truth, str(count), amount(claimed, signed=True), amount(true, signed=True))
    print_table(console, table)
    console.print(
        f"\nThe {100 * audit.level:g}% interval held the true uplift in {audit.coverage:.0%} of the first "
        "kind."
    )
    print_notes(console, audit.context.source.notes)

"""A score in the terminal."""

from rich.console import Console

from uncurse.planning.scoring import Score
from uncurse.report import wording
from uncurse.report.numbers import amount, span
from uncurse.report.terminal.console import print_notes
from uncurse.report.terminal.plan import known, print_opening, print_table, table_of


def show_score(console: Console, score: Score) -> None:
    context = score.context
    print_opening(console, "Score", context, wording.verdict(score))
    arms = [
        {
            "Channel": arm.name,
            "Today": known(arm.current_spend),
            "This plan": amount(arm.spend),
            "Best plan": known(arm.best_spend),
            "Response": amount(arm.response.mean),
            wording.return_name(context): amount(arm.marginal_roas.mean),
            wording.range_name(context): span(arm.marginal_roas),
            "Note": "beyond any past spend" * arm.extrapolated,
        }
        for arm in score.channels
    ]
    print_table(console, table_of(arms, context))
    if score.broken_rules:
        rules = [
            {"Broken rule": rule.name, "Sets": amount(rule.amount), "Plan has": amount(rule.actual)}
            for rule in score.broken_rules
        ]
        print_table(console, table_of(rules, context))
    print_notes(console, context.source.notes)

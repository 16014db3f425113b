"""The expected size of the optimizer's curse in the terminal."""

from rich.console import Console

from uncurse.choosing.curse import Curse
from uncurse.choosing.portfolio import PortfolioCurse
from uncurse.report.choice_wording import forecast, value_added
from uncurse.report.numbers import amount
from uncurse.report.terminal.console import new_table, plain, print_notes


def show_curse(console: Console, curse: Curse) -> None:
    disappointment, claim = forecast(curse)
    console.print(disappointment, style="bold")
    console.print(claim)


def show_portfolio(console: Console, curse: PortfolioCurse) -> None:
    console.print(f"{plain(value_added(curse))}\n", style="bold")
    table = new_table("Noise", "Claimed", "Delivered", "Claim too high by", text_columns=())
    for level in curse.levels:
        overstated = "all of it" if level.overstated is None else f"{level.overstated:z.0%}"
        table.add_row(f"{100 * level.noise:g}%", amount(level.claimed), amount(level.delivered), overstated)
    console.print(table)
    print_notes(console, curse.notes)

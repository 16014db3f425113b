"""The expected size of the optimizer's curse in the terminal."""

from rich.console import Console

from uncurse.choosing.curse import Curse
from uncurse.choosing.portfolio import PortfolioCurse
from uncurse.report.console import new_table, plain, print_notes
from uncurse.report.numbers import amount


def show_curse(console: Console, curse: Curse) -> None:
    picked = "the best" if curse.top == 1 else f"each of the best {curse.top:,}"
    gap = curse.expected_disappointment
    errors = f" ({gap / curse.noise:.2f} standard errors)" if curse.noise not in (0, 1) else ""
    console.print(
        f"Expect {picked} of {curse.n_options:,} estimates to disappoint by {amount(gap)}{errors}.",
        style="bold",
    )
    console.print(
        f"It will claim to beat the average option by {amount(curse.claimed_gain)}, and will truly "
        f"beat it by {amount(curse.true_gain)}."
    )


def show_portfolio(console: Console, curse: PortfolioCurse) -> None:
    baseline = "the average option" if curse.baseline is None else plain(curse.baseline)
    console.print(
        f"With exact values, these decisions add {amount(curse.value_added)} over {baseline}.\n",
        style="bold",
    )
    table = new_table("Noise", "Claimed", "Delivered", "Claim too high by", text_columns=())
    for level in curse.levels:
        overstated = "all of it" if level.overstated is None else f"{level.overstated:z.0%}"
        table.add_row(f"{100 * level.noise:g}%", amount(level.claimed), amount(level.delivered), overstated)
    console.print(table)
    print_notes(console, curse.notes)

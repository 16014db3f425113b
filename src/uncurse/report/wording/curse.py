"""The size of the curse in words."""

from typing import TYPE_CHECKING

from uncurse.report.numbers import amount

if TYPE_CHECKING:
    from uncurse.choosing.curse import Curse
    from uncurse.choosing.portfolio import Overstatement, PortfolioCurse


def forecast(curse: "Curse") -> list[str]:
    picked = "the best" if curse.top == 1 else f"each of the best {curse.top:,}"
    gap = curse.expected_disappointment
    errors = f" ({gap / curse.noise:.2f} standard errors)" if curse.noise not in (0, 1) else ""
    return [
        f"Expect {picked} of {curse.n_options:,} estimates to disappoint by {amount(gap)}{errors}.",
        f"It will claim to beat the average option by {amount(curse.claimed_gain)}, and will truly "
        f"beat it by {amount(curse.true_gain)}.",
    ]


def value_added(curse: "PortfolioCurse") -> list[str]:
    """The disappointment at the middle level of noise, and what exact values would add."""
    baseline = "the average option" if curse.baseline is None else curse.baseline
    level = middle_level(curse)
    return [
        f"With {100 * level.noise:g}% noise in the estimates, expect these decisions to disappoint by "
        f"{amount(level.claimed - level.delivered)}.",
        f"They would claim to add {amount(level.claimed)}, and would deliver {amount(level.delivered)}.",
        f"With exact values, these decisions add {amount(curse.value_added)} over {baseline}.",
    ]


def middle_level(curse: "PortfolioCurse") -> "Overstatement":
    return sorted(curse.levels, key=lambda level: level.noise)[len(curse.levels) // 2]

"""What a plan must say about where its curves came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from uncurse.names import listed
from uncurse.spoken import Spoken

_LIKELY = 0.5


@dataclass(frozen=True)
class Trust:
    """How far a fit can be trusted, and why no further.

    Attributes
    ----------
    intervals_hold
        False where a reason is a fault that the intervals do not allow for, so that high odds mean little.
    """

    grade: Literal["good", "weak", "unusable"]
    reasons: tuple[str, ...] = ()
    intervals_hold: bool = True

    def to_dict(self) -> dict[str, Any]:
        return {"grade": self.grade, "reasons": list(self.reasons)}


@dataclass(frozen=True)
class Source:
    """The origin and standing of a set of draws.

    Attributes
    ----------
    tool
        What made the draws, such as "Meridian 2.1.0".
    outcome
        The outcome's name, in the user's own text.
    is_money
        Whether the file or the column name says that the outcome is revenue.
    n_chains
        Draws are stored chain after chain, in chains of equal length.
    is_posterior
        False where the draws' spread is disagreement and not probability, as among rival models.
    is_approximate
        The draws stand in for one model's posterior, as a bootstrap's or a variational fit's do.
    is_pooled
        Whether the prior already pools marginal returns across channels, as the built-in model's does.
    notes, warnings
        Sentences for the plan. A warning, such as chains that have not converged, opens the output.
    checks
        Figures on the model's health, each as a label and its text.
    adjustments
        Those of the notes that say what was left out of the user's data or changed in it, or in today's
        plan. They come right after the answer.
    trust
        The grade of a built-in fit. Other sources do not hold what a grade needs.
    prior_led
        The channels whose return the data cannot tell from zero, so that its size is mostly the prior's.
    tested
        The channels whose return a lift test has informed.
    prob_follows_demand
        By channel, the chance that its spend rises when people are already buying. Empty if not assessed.
    """

    tool: str = "sampled curves"
    outcome: str = "response"
    is_money: bool = False
    n_chains: int = 1
    is_posterior: bool = True
    is_pooled: bool = False
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    checks: tuple[tuple[str, str], ...] = ()
    adjustments: tuple[str, ...] = ()
    trust: Trust | None = None
    prior_led: tuple[str, ...] = ()
    tested: tuple[str, ...] = ()
    prob_follows_demand: Mapping[str, float] = field(default_factory=dict, hash=False)
    is_approximate: bool = False

    @property
    def draw_name(self) -> str:
        return "draw" if self.is_posterior or self.is_approximate else "model"

    @property
    def doubts(self) -> tuple[str, ...]:
        """Every warning: those on the fit as a whole, and those on the draws."""
        return tuple(dict.fromkeys((*(self.trust.reasons if self.trust else ()), *self.warnings)))

    @property
    def is_unusable(self) -> bool:
        return self.trust is not None and self.trust.grade == "unusable"

    @property
    def follows_demand(self) -> tuple[str, ...]:
        """The channels that more likely follow demand than not, the likeliest first."""
        odds = self.prob_follows_demand
        return tuple(sorted((name for name in odds if odds[name] >= _LIKELY), key=lambda name: -odds[name]))

    def following_demand(self, spoken: Spoken) -> str:
        """`follows_demand` as a sentence, or nothing."""
        odds = self.prob_follows_demand
        named = [
            spoken(name) + f" ({min(odds[name], 0.99):.0%} likely)" * (odds[name] < 1)
            for name in self.follows_demand
        ]
        if not named:
            return ""
        return (
            f"Spend on {listed(named, most=4)} follows demand: it rises when people are already buying, so "
            "the history overstates what it brings."
        )

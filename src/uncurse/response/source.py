"""What a plan must say about where its curves came from."""

from dataclasses import dataclass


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
        False where draws are rival models, whose spread is disagreement and not probability.
    is_pooled
        Whether the prior already pools marginal returns across channels, as the built-in model's does.
    notes, warnings
        Sentences for the plan. A warning, such as chains that have not converged, opens the output.
    checks
        Figures on the model's health, each as a label and its text.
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

"""What to do about a plan."""

from dataclasses import dataclass
from typing import Literal

Action = Literal["move", "test_first", "hold"]


@dataclass(frozen=True)
class Verdict:
    """Whether to "move", "test_first" or "hold", and why. The plan holds the best allocation regardless.

    Attributes
    ----------
    reasons
        Sentences. Every warning about the model is among them.
    channels_to_test
        Under "test_first", the channel whose lift test would do most to settle the move.
    is_against_mix
        Whether the budget or the rules rule today's plan out, so that the plan was judged against the allowed
        plan that is most like it.
    """

    action: Action
    reasons: tuple[str, ...]
    channels_to_test: tuple[str, ...] = ()
    is_against_mix: bool = False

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
    """

    action: Action
    reasons: tuple[str, ...]
    channels_to_test: tuple[str, ...] = ()

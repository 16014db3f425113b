"""The words of the trade that a page may use, each with its meaning."""

import re

# Each word's name, the pattern that finds it, and its meaning.
_WORDS = (
    (
        "Draw",
        r"\bdraws?\b",
        "One version of the truth that fits the data: a full set of returns for every channel or option. "
        "Each figure is worked out under every draw. Its range, and any chance, count those draws.",
    ),
    (
        "Default floor and cap",
        r"\bdefault (floor|cap|bound)",
        "The least and the most that a channel may get where you have set no limit: half and twice today's "
        "spend, scaled with the budget, or under a goal and on a frontier, nothing and twice. They keep a "
        "plan near the spend that the model has seen. A rule or --range replaces them.",
    ),
    (
        "Shadow price",
        r"\bshadow price",
        "What one more dollar of budget would return, if it were spent where it does best.",
    ),
    (
        "Marginal ROAS",
        r"\bmarginal ROAS",
        "What one more dollar in one channel would return. It is usually less than its dollars so far have.",
    ),
    (
        "Prior",
        r"\bprior\b",
        "What the model assumed before it saw your data. A figure that is mostly the prior's is a guess.",
    ),
    (
        "Pooling",
        r"\bpool(ed|ing)\b",
        "Drawing noisy returns toward each other, so that luck does not pass for a difference.",
    ),
    (
        "Lift test",
        r"\blift test",
        "An experiment that changes a channel's spend in some regions only, and so measures what it causes.",
    ),
)


def words_in(text: str) -> dict[str, str]:
    """The meaning of each of these words that the text uses."""
    return {name: meaning for name, pattern, meaning in _WORDS if re.search(pattern, text, re.IGNORECASE)}

"""Channels as a sentence says them: "TV" for tv_spend. Tables, rules and JSON keep the user's names."""

import re
from collections import Counter
from collections.abc import Iterable

from uncurse.names import listed

_MONEY = {"spend", "spends", "spending", "cost", "costs", "budget", "investment", "usd", "eur", "gbp"}
_INITIALS = {"tv", "ctv", "ooh", "dooh", "ott", "olv", "vod", "sem", "seo", "ppc", "sms", "crm", "pr", "dsp"}
_ROBYN_SPEND = "S"
_BETWEEN_WORDS = re.compile(r"[_\s]+")
_AS_TYPED = r"""'[^'\s]+'|"[^"]*"|`[^`]*`|--[\w-]+[ =]\S+"""  # in quotes, or the value of an option


class Spoken:
    """How to say each of a set of channels. Names that would sound alike are said as they were typed."""

    def __init__(self, channels: Iterable[str]) -> None:
        said = {name: _said(name) for name in channels}
        uses = Counter(words.casefold() for words in said.values())
        self._said = {name: words for name, words in said.items() if uses[words.casefold()] == 1}

    def __call__(self, channel: str) -> str:
        return self._said.get(channel, channel)

    def listed(self, channels: Iterable[str], *, most: int = 4) -> str:
        return listed(map(self, channels), most=most)

    def within(self, sentence: str) -> str:
        """A sentence with its channels spoken, except where it tells the reader what to type."""
        names = [name for name, words in self._said.items() if words != name and name in sentence]
        if not names:
            return sentence
        any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        pattern = rf"{_AS_TYPED}|(?<![\w-])(?P<name>{any_name})(?![\w=-])"
        return re.sub(pattern, lambda found: self(found["name"]) if found["name"] else found[0], sentence)


def _said(name: str) -> str:
    words = _BETWEEN_WORDS.split(name.strip("_ "))
    while len(words) > 1 and (words[-1].casefold().strip("()") in _MONEY or words[-1] == _ROBYN_SPEND):
        words.pop()
    if len(words) > 1 and words[0].casefold() in _MONEY and words[1].casefold() not in ("of", "per", "on"):
        words.pop(0)
    if not any(map(str.isalpha, "".join(words))):
        return name
    return " ".join(word.upper() if word.casefold() in _INITIALS else word for word in words)

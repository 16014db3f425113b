"""The errors that a user can cause. Each message names the cause and a way out.

Messages are written with the command line's flags. `naming_keywords` turns them into keywords for Python.
"""

import re
import shlex
from collections.abc import Callable, Mapping
from functools import wraps
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")
_NUMBER = r"\d+(?:\.\d+)?"
_CHOICES = "geo|period|month|last-year|zeros?|partial|small|none|point|comma|dmy|mdy|ymd|daily|weekly|monthly"
_FLAGS = rf"""(?x)
    `uncurse[^`\n]*` | (?m:^\s*uncurse\b.*)  # a command to paste stays one,
    | (?<!\w)'[^'\n]*'(?!\w)  # and a user's text stays as it is
    | (?<![^\s(])--(?P<flag>[a-z]+(?:-[a-z]+)*)\b
      (?:[ ](?P<value>'[^'\n]*' | \w+(?:[=,]\w+)+ | (?:{_CHOICES}|{_NUMBER})(?![\w%-])))?
"""


class UncurseError(Exception):
    """Base class. The command line prints these without a traceback and exits 2."""

    names_keywords = False
    # The flags that are not named as their keyword.
    keywords: Mapping[str, str] = {"roas_prior": "roas_priors", "column": "columns"}

    def __str__(self) -> str:
        if not self.names_keywords:
            return self.with_flags
        return re.sub(_FLAGS, lambda found: _as_keyword(found, self.keywords), self.with_flags)

    @property
    def with_flags(self) -> str:
        """The message as the command line prints it."""
        return super().__str__()


class InputError(UncurseError, ValueError):
    """A file, table or option is malformed."""


class UnsupportedModel(InputError):
    """A model uses a feature that cannot be represented exactly."""


class InfeasiblePlan(UncurseError, ValueError):
    """No plan meets the budget, the rules and the goal together."""


def naming_keywords(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """For a public function: the errors that leave it name keywords, where their messages have flags."""

    @wraps(function)
    def public(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        try:
            return function(*arguments, **keywords)
        except UncurseError as error:
            error.names_keywords = True
            raise

    return public


def _as_keyword(found: re.Match[str], keywords: Mapping[str, str]) -> str:
    if not found["flag"]:
        return found[0]
    name, value = found["flag"].replace("-", "_"), found["value"]
    if name.startswith("no_"):
        return f"`{name.removeprefix('no_')}=False`" + (f" {value}" if value else "")
    name = keywords.get(name, name)
    if value is None:
        return f"`{name}`"
    if name == "columns":
        role, _, column = value.partition("=")
        return f"`columns={ {role: column} }`"
    is_number = re.fullmatch(_NUMBER, value)
    return f"`{name}={value if is_number else repr(shlex.split(value)[0])}`"

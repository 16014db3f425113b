"""Options, each declared once: as a keyword, a flag, a line of help and a row of the reference.

The command line imports every class of options as it starts, so their modules import nothing heavy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from inspect import cleandoc
from numbers import Integral
from pathlib import Path
from textwrap import fill
from typing import Annotated, Any, NewType, Self, get_type_hints

from uncurse.errors import InputError, naming_keywords
from uncurse.names import match

Amount = NewType("Amount", float)  # typed as 2000000, 2,000,000 or 2M


@dataclass(frozen=True, repr=False)
class Option:
    """What an `Annotated` field of an `Options` class says of itself.

    Attributes
    ----------
    section
        Its heading in `--help`. Without one, the option has no flag unless a command declares it.
    typed_as
        Its type at the command line, if that is neither text nor the field's own `bool`, `int` or `float`.
    flag
        Where it is not the field's name.
    in_python
        What else the keyword takes.
    """

    help: str
    section: str | None = None
    metavar: str | None = None
    typed_as: Any = None
    flag: str | None = None
    in_python: str = ""

    def __repr__(self) -> str:
        return "..."  # `help()` shows the signature, and the docstring has the words


@dataclass(frozen=True)
class Options:
    """The base of frozen dataclasses whose fields are annotated with an `Option`, and checked in `check`."""

    def __init_subclass__(cls) -> None:
        entries = [
            f"{name}\n"
            + fill(f"{option.help} {option.in_python}", 100, initial_indent="    ", subsequent_indent="    ")
            for name, (_, option) in cls.declared().items()
        ]
        cls.__doc__ = "\n".join([cleandoc(cls.__doc__ or ""), "", "Parameters", "----------", *entries])

    @naming_keywords
    def __post_init__(self) -> None:
        for name, (kind, _) in self.declared().items():
            value = getattr(self, name)
            if kind in (bool, bool | None) and value not in (True, False, None):
                raise InputError(f"`{name}` must be True or False, not {value!r}.")
        self.check()

    def check(self) -> None:
        """Refuse bad values, and `put` the others in their standard form. Call `super().check()` too."""

    def put(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    @classmethod
    @cache
    def declared(cls) -> dict[str, tuple[Any, Option]]:
        """Each option's type and description."""
        hints = get_type_hints(cls, include_extras=True)
        return {
            name: (hint.__origin__, hint.__metadata__[0])
            for name, hint in hints.items()
            if hasattr(hint, "__metadata__")
        }

    @classmethod
    def flag_for(cls, name: str) -> str:
        """The flag of any keyword, which one of this class's may have declared to be other than its name."""
        declared = cls.declared()[name][1].flag if name in cls.declared() else None
        return declared or flag_of(name)

    @classmethod
    def names(cls) -> list[str]:
        return [each.name for each in fields(cls)]

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """From keywords, where None stands for the default. A misspelt one is named."""
        return cls(**stated(keywords, cls))

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the keywords that belong to this class."""
        return {name: keywords[name] for name in cls.names() if name in keywords}

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        plain = type(self)()
        return {
            name: getattr(self, name)
            for name in self.names()
            if not _is_same(getattr(self, name), getattr(plain, name))
        }


def stated(keywords: Mapping[str, Any], *kinds: type[Options]) -> dict[str, Any]:
    """The keywords that are not None, each of which must be an option of one of the classes."""
    known = list(dict.fromkeys(name for kind in kinds for name in kind.names()))
    return {match(name, known, kind="option"): value for name, value in keywords.items() if value is not None}


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, zero or more, not {seed!r}.")
    return int(seed)


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _is_same(value: Any, default: Any) -> bool:
    """A table or an array cannot be compared with `==`, and is never a default."""
    return value is default or (isinstance(value, str | int | float | tuple | list) and value == default)


# The options that both a fit and a plan have.
Level = Annotated[float, Option("Probability inside each interval.", "Output")]
Seed = Annotated[int, Option("Seed of the random stream.", "Output")]
LiftTests = Annotated[
    Any,
    Option(
        "A table of channel, start, end, spend, lift, se.",
        "Evidence",
        typed_as=Path,
        in_python="A path or a DataFrame, which may also have geo and share.",
    ),
]
FollowsDemand = Annotated[
    Any, Option("Channels whose spend reacts to sales, none or all; by default inferred.", "Evidence", "A,B")
]

"""What the user has asked on the what-if screen, as options of `optimize` and as a command."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict

from uncurse.errors import InputError
from uncurse.fitting.options import FitOptions
from uncurse.formats.tables.number_spellings import parse_money, parse_number
from uncurse.names import require_distinct
from uncurse.planning.rules.schema import read_rules

RULES_FILE = "rules.toml"
_LONGEST_WINDOW = 10_000


class Fields(BaseModel):
    """Fields as they were typed. Nothing else is let in, so no option that names a file can be."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class TypedRule(Fields):
    """On one channel, or with `channels` on a group. The amount may be a share of the budget, as in "20%"."""

    name: str
    rule: Literal["", "current", "fixed", "max", "min"] = ""
    amount: str = ""
    channels: tuple[str, ...] = ()

    def bounds(self) -> dict[str, Any]:
        """Nothing, while it is still being filled in."""
        if self.rule == "current":
            return {"fixed": "current"}
        if not (self.rule and self.amount):
            return {}
        if not self.amount.endswith("%"):
            return {self.rule: parse_money(self.amount)}
        sides = ("min", "max") if self.rule == "fixed" else (self.rule,)
        return {f"{side}_share": percentage(self.amount, "A share of the budget") for side in sides}


class Edits(Fields):
    goal: Literal["", "break_even", "marginal_roas", "roas", "cpa", "response"] = ""
    budget: str = ""
    target: str = ""
    probability: str = ""
    margin: str = ""
    value_per_unit: str = ""
    objective: str = ""
    periods: str = ""
    start: str = ""
    today: Literal["", "last-year"] = ""
    by: Literal["", "geo", "month", "period"] = ""
    max_moved: str = ""
    channels: tuple[TypedRule, ...] = ()
    groups: tuple[TypedRule, ...] = ()

    def options(self) -> dict[str, Any]:
        """The keywords of `optimize`."""
        worth = parse_money(self.value_per_unit) if self.value_per_unit else None
        options = {
            "budget": parse_money(self.budget) if self.budget and not self.goal else None,
            "value_per_unit": percentage(self.margin, "The margin") if self.margin else worth,
            "objective": self.objective or None,
            "periods": count(self.periods, "The length of the window"),
            "start": self.start or None,
            "today": self.today or None,
            "by": self.by or None,
            "rules": self._rules() or None,
        }
        return {name: value for name, value in options.items() if value is not None}

    def rules_file(self) -> str:
        return tomli_w.dumps(read_rules(self._rules()).model_dump(exclude_defaults=True))

    def command(self, source: Path, reading: Mapping[str, Any]) -> str:
        """What gives the same plan in a folder that holds the source and the rules file."""
        options = {**reading, **self.options()}
        return command_line("plan", source, options | ({"rules": RULES_FILE} if "rules" in options else {}))

    def _rules(self) -> dict[str, Any]:
        groups = [group for group in self.groups if group.channels and group.bounds()]
        require_distinct((group.name for group in groups), kind="group")
        moved = "max_moved_share" if self.max_moved.endswith("%") else "max_moved"
        rules = {
            moved: self.max_moved,
            "goal": self._goal(),
            "channels": {rule.name: rule.bounds() for rule in self.channels if rule.bounds()},
            "groups": {group.name: {"channels": list(group.channels), **group.bounds()} for group in groups},
        }
        return {name: part for name, part in rules.items() if part}

    def _goal(self) -> dict[str, Any]:
        if self.goal in ("", "break_even"):
            return {self.goal: True} if self.goal else {}
        if not self.target:
            raise InputError("Give the goal a target.")
        goal: dict[str, Any] = {self.goal: parse_money(self.target)}
        if self.goal == "response" and self.probability:
            goal["probability"] = percentage(self.probability, "The chance")
        return goal


def percentage(text: str, what: str) -> float:
    """The fraction that "40" or "40%" stands for."""
    share = parse_number(text.removesuffix("%")) / 100
    if not 0 <= share <= 1:
        raise InputError(f"{what} is a percentage from 0 to 100, not {text}.")
    return share


def count(text: str, what: str) -> int | None:
    if text and not (text.isdecimal() and len(text) < 9 and int(text) <= _LONGEST_WINDOW):
        raise InputError(f"{what} is a whole number of periods, up to {_LONGEST_WINDOW:,}, not {text}.")
    return int(text) if text else None


def command_line(verb: str, source: Path, options: Mapping[str, Any]) -> str:
    """A command that names each file as it is called when downloaded."""
    words = ["uncurse", verb, source.name]
    for name, given in options.items():
        flag = FitOptions.flag_for(name)
        for value in given if isinstance(given, list) else [given]:
            text = repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
            words += [flag, value.name if isinstance(value, Path) else text]
    return shlex.join(words)

"""Which columns of a history are its date, geo, channel, outcome, spend and impressions."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError
from uncurse.formats.histories import vocabulary
from uncurse.formats.histories.options import HistoryOptions, Names
from uncurse.formats.histories.periods import date_columns, row_dates
from uncurse.formats.histories.selecting import columns_named, entries, is_pattern, pattern_of, terms_of
from uncurse.formats.histories.suggesting import unclear_roles
from uncurse.formats.histories.vocabulary import called, letters, stem, words
from uncurse.formats.tables.table import Table
from uncurse.names import folded, listed


@dataclass
class Roles:
    """The column that plays each role, in the user's own text.

    Attributes
    ----------
    date
        The column of dates, or those of the year and the week.
    channel
        In an export with one row per date and channel, the column that names the channel.
    outcome
        The columns that add up to the outcome, each with its sign.
    exposure
        By spend column, the column of impressions that it bought.
    organic, controls
        Those that the user named.
    """

    date: list[str] = field(default_factory=list)
    geo: str | None = None
    channel: str | None = None
    population: str | None = None
    outcome: dict[str, int] = field(default_factory=dict)
    spend: list[str] = field(default_factory=list)
    exposure: dict[str, str] = field(default_factory=dict)
    organic: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)

    @property
    def taken(self) -> list[str]:
        single = filter(None, [self.geo, self.channel, self.population])
        media = [*self.spend, *self.exposure.values(), *self.organic]
        return [*self.date, *single, *self.outcome, *media, *self.controls]

    @property
    def outcome_name(self) -> str:
        terms = (f"{'+' if sign > 0 else '-'} {column}" for column, sign in self.outcome.items())
        return " ".join(terms).removeprefix("+ ")

    @property
    def is_money(self) -> bool:
        return vocabulary.names_money(self.outcome_name)

    def free(self, table: Table, *kinds: str) -> list[str]:
        """The columns of these kinds, or of any, that have no role."""
        taken = set(self.taken)
        return [c for c in table.columns if c not in taken and (not kinds or table.kind(c) in kinds)]

    def outcomes(self, table: Table) -> FloatArray:
        """Each row's outcome, NaN where its first column is blank. In a later one, a blank is nothing."""
        (first, _), *others = self.outcome.items()
        total = table.numbers(first, allow_empty=True)
        for column, sign in others:
            values = np.nan_to_num(table.numbers(column, allow_empty=True))
            if sign < 0 and values.min() < 0 and values.max() <= 0:
                raise InputError(
                    f"{column!r} is negative in {table.name}, so taking it off would raise the outcome. "
                    "Join it with + in --outcome."
                )
            total += sign * values
        return total


def find_roles(table: Table, options: HistoryOptions, *, needs_spend: bool = True) -> Roles:
    """The roles that are given, which are never overruled, and the others by their names."""
    roles = _given_roles(table, options)
    roles.date = roles.date or date_columns(table, roles.free(table))
    if len(np.unique(row_dates(table, roles.date)[0])) < len(table):
        geos = called(vocabulary.GEOS, roles.free(table, "text", "number"))
        roles.geo = roles.geo or max(geos, key=lambda column: table.codes(column).max(), default=None)
        channels = called(vocabulary.CHANNELS, roles.free(table, "text"))
        roles.channel = roles.channel or next(iter(channels), None)
    if roles.geo:
        roles.population = next(iter(called(("population",), roles.free(table, "number"))), None)
    if options.spend is None:
        roles.spend = spend_columns(roles.free(table, "number", "empty"))
    outcomes = [roles.outcome_name] if roles.outcome else _outcome_columns(roles.free(table, "number"))
    if len(outcomes) != 1 or (needs_spend and not roles.spend):
        spend = roles.spend if roles.spend or not needs_spend else None
        raise unclear_roles(table, roles.date, outcomes, spend, roles.free(table, "number"))
    roles.outcome = roles.outcome or {outcomes[0]: 1}
    roles.exposure = _exposure_columns(table, roles, options.exposure)
    if roles.channel and len(roles.spend) > 1:
        raise InputError(
            f"{table.name} has one row per date and {roles.channel!r}, so it needs one column of "
            f"spend, not {listed(roles.spend)}. Choose it with --spend."
        )
    return roles


def _given_roles(table: Table, options: HistoryOptions) -> Roles:
    roles = Roles(
        date=columns_named(table, options.date),
        geo=table.require(options.geo) if options.geo else None,
        channel=table.require(options.channel) if options.channel else None,
        outcome=terms_of(table, options.outcome) if options.outcome else {},
    )
    lists = {
        role: entries(getattr(options, role), table.columns) for role in ("spend", "organic", "controls")
    }
    lists["controls"] = [name for name in lists["controls"] if name != "auto" or table.find(name)]
    exact = [table.require(name) for names in lists.values() for name in names if not is_pattern(table, name)]
    for role, names in lists.items():
        setattr(roles, role, columns_named(table, names, taken={*roles.taken, *exact}))
    if twice := [column for column in roles.taken if roles.taken.count(column) > 1]:
        raise InputError(f"The column {twice[0]!r} is given two roles, or one role twice. Name it once.")
    return roles


def spend_columns(columns: Sequence[str]) -> list[str]:
    """Those that are named as the spend of a channel."""
    excluded = vocabulary.OUTSIDE | vocabulary.NOT_MEDIA | vocabulary.DERIVED
    return [c for c in columns if set(words(c)) & vocabulary.SPEND and not letters(c) & excluded]


def _outcome_columns(columns: list[str]) -> list[str]:
    """The likeliest outcomes: revenue before counts, and a bare name before a qualified one."""
    excluded = vocabulary.OUTSIDE | vocabulary.SETTINGS | vocabulary.SPEND | {"per", "organic"}
    columns = [column for column in columns if not set(words(column)) & excluded]
    for outcome in vocabulary.OUTCOMES:
        plain = {outcome, "total", "all", *vocabulary.CURRENCIES}
        if bare := [c for c in columns if outcome in words(c) and set(words(c)) <= plain]:
            return bare
    qualified = [column for column in columns if set(words(column)) & set(vocabulary.OUTCOMES)]
    return (
        [column for column in qualified if vocabulary.names_revenue(column)]
        or qualified
        or [column for column in columns if words(column) in (["y"], ["target"], ["outcome"])]
    )


def _exposure_columns(table: Table, roles: Roles, given: Names) -> dict[str, str]:
    """Impressions are matched to spend by the rest of their names, or given as SPEND=IMPRESSIONS."""
    if given is None:
        shown = {
            stem(column): column
            for column in reversed(roles.free(table, "number"))
            if set(words(column)) & vocabulary.IMPRESSIONS and "per" not in words(column)
        }
        return {spend: shown.pop(stem(spend)) for spend in roles.spend if stem(spend) in shown}
    found = {}
    for pair in entries(given):
        spend, _, impressions = pair.partition("=")
        columns = [column for column in columns_named(table, [spend]) if column in roles.spend]
        if not impressions or not columns:
            raise InputError(
                f"--exposure takes pairs such as tv_spend=tv_impressions, or none, not {pair!r}. The spend "
                f"columns are {listed(roles.spend, most=20)}."
            )
        for column in columns:
            matched = pattern_of(spend).fullmatch(folded(column))
            name = impressions
            for part in matched.groups() if matched else ():
                name = name.replace("*", part, 1)
            found[column] = table.require(name)
    return found

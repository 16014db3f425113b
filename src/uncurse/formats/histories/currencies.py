"""The currency and the country that a table names."""

import re

from uncurse.errors import InputError
from uncurse.formats.histories import vocabulary
from uncurse.formats.histories.options import Question
from uncurse.formats.histories.roles import Roles
from uncurse.formats.histories.vocabulary import letters
from uncurse.formats.tables.number_spellings import CURRENCY_CODES
from uncurse.formats.tables.table import Table
from uncurse.names import listed

_NAMES = {"currency", "ccy", "wahrung", "waehrung", "devise", "moneda", "moeda", "valuta"}
_SIGNS = {"€": "EUR", "£": "GBP"}
_OTHER_NAMES = {"greatbritain": "GB", "deutschland": "DE", "españa": "ES", "brasil": "BR", "italia": "IT"}


def currency_columns(table: Table, roles: Roles) -> list[str]:
    """The columns that give each row's currency: by their names, or because they hold currency codes."""
    return [
        column
        for column in roles.free(table, "text")
        if letters(column) & _NAMES
        or {table.cell(0, column), table.cell(len(table) - 1, column)} <= {*CURRENCY_CODES}
    ]


def require_one_currency(table: Table, roles: Roles) -> None:
    """Refuse rows in several currencies, and columns of money whose names or signs give different ones."""
    for column in currency_columns(table, roles):
        found = [name for name in table.labels(column, allow_empty=True)[0] if name]
        if len(found) > 1:
            raise Question(
                f"{table.name} has amounts in {listed(found)}, by its column {column!r}, and they cannot be "
                "added up. Plan one currency at a time; or convert them, and remove that column.",
                where=[f"{column}={found[0]}"],
            )
    by_currency = {_currency_of(table, column): column for column in (*roles.spend, *roles.outcome)}
    by_currency.pop("", None)
    if any(re.fullmatch(r"USD|CAD|AUD|NZD|SGD|HKD|MXN", code) for code in by_currency):
        by_currency.pop("$", None)
    if len(by_currency) > 1:
        found = [f"{column!r} in {currency}" for currency, column in by_currency.items()]
        raise InputError(
            f"{table.name} mixes currencies: it has {listed(found)}. Convert them, or name the columns of "
            "one currency with --spend and --outcome."
        )


def _currency_of(table: Table, column: str) -> str:
    """A column's currency code, "$" for any dollar, or "" if neither its name nor its cells say."""
    named = sorted(letters(column) & vocabulary.CURRENCIES) or re.findall("[$€£]", column)
    unit = (named[0] if named else table.unit(column)).upper()
    unit = _SIGNS.get(unit, unit)
    return unit if unit in (*CURRENCY_CODES, "$") else ""


def country_of(table: Table, roles: Roles) -> str | None:
    """The ISO code of the one country that a column names, or else of the one that has the currency."""
    columns = [c for c in table.columns if letters(c) & vocabulary.COUNTRIES and table.kind(c) == "text"]
    for column in sorted(columns, key=lambda column: len(letters(column))):
        names = table.labels(column, allow_empty=True)[0]
        codes = {_country_code(name) for name in names if name}
        if len(codes) > 1:
            return None
        if codes - {None}:
            return codes.pop()
    currencies = [table.cell(0, column).upper() for column in currency_columns(table, roles)]
    # A currency's code starts with its country's.
    return next((_country_code(code[:2]) for code in currencies if len(code) == 3 and code != "EUR"), None)


def _country_code(name: str) -> str | None:
    from holidays.registry import COUNTRIES

    key = "".join(filter(str.isalpha, name.casefold()))
    codes = {each.casefold(): spellings[1] for spellings in COUNTRIES.values() for each in spellings}
    return codes.get(key) or _OTHER_NAMES.get(key)

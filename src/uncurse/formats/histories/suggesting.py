"""What to suggest when names do not say which columns are the outcome and the spend.

A suggestion gets pasted, so a column is offered as spend only on evidence that it is money.
"""

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError
from uncurse.formats.histories import vocabulary
from uncurse.formats.histories.behaviour import moves_with, same_medium
from uncurse.formats.histories.options import UNKNOWN, Question, joined
from uncurse.formats.histories.selecting import terms_of
from uncurse.formats.histories.vocabulary import letters, names_a_medium, words
from uncurse.formats.tables.table import Table
from uncurse.names import listed

_NEVER_SPEND = (
    vocabulary.OUTSIDE
    | vocabulary.SETTINGS
    | vocabulary.RESULTS
    | vocabulary.ACTIVITY
    | vocabulary.CALENDAR
    | vocabulary.ORGANIC
    | vocabulary.DRIVERS
    | vocabulary.DERIVED
    | vocabulary.FROM_SALES
    | {"population", "column"}
)


def unclear_roles(
    table: Table, date: list[str], outcomes: list[str], spend: list[str] | None, numbers: list[str]
) -> Question:
    """`outcomes` are those that names allow, `spend` is None if it is not known, and `numbers` are free."""
    values = _readable(table, numbers)
    problems = []
    if len(outcomes) > 1:
        problems.append(f"{listed(outcomes)} could each be the outcome")
    elif not outcomes:
        problems.append("no column is named like an outcome (revenue, sales, conversions)")
    outcome = outcomes[0] if len(outcomes) == 1 else _likeliest_outcome(outcomes, values)
    answer = {"date": joined(date), "outcome": outcome or UNKNOWN}
    if spend is None:
        terms = list(terms_of(table, outcome)) if outcome else []
        sales = _readable(table, terms[:1]).get(terms[0]) if terms else None
        money = _money(table, {c: v for c, v in values.items() if c not in (*terms, *outcomes)}, sales)
        answer["spend"] = joined(money or [UNKNOWN, UNKNOWN])
        problems.append(
            "no column is named like spend (tv_spend, tv_cost, tv_S), "
            + (
                f"though the amounts in {listed(money)} look like money"
                if money
                else "nor is any plainly money"
            )
        )
    return Question(
        f"The roles of the columns of {table.name} are unclear: {'; '.join(problems)}. The numeric columns "
        f"without a role are {listed(numbers, most=30) or 'none'}."
        + " A plan needs spend in money: impressions or ratings will not do."
        * (answer.get("spend", "").startswith(UNKNOWN)),
        **answer,
    )


def _readable(table: Table, columns: list[str]) -> dict[str, FloatArray]:
    found = {}
    for column in columns:
        try:
            found[column] = np.nan_to_num(table.numbers(column, allow_empty=True))
        except InputError:  # it is refused if it is given a role
            continue
    return found


def _likeliest_outcome(named: list[str], values: dict[str, FloatArray]) -> str | None:
    """The largest result, since the others are parts or counts of it; less its discounts if it is gross."""
    excluded = vocabulary.OUTSIDE | {"visits", "visitors", "sessions", "traffic", "users", "per"}
    results = named or [c for c in values if letters(c) & vocabulary.RESULTS and not letters(c) & excluded]
    results = [column for column in results if column in values]
    results = [column for column in results if "net" in letters(column)] or results
    if not results:
        return None
    largest = max(results, key=lambda column: values[column].sum())
    discounts = [
        column
        for column in values
        if letters(column) & {"discount", "discounts"}
        and words(column)[0] == words(largest)[0]
        and 1 < values[column].max() < values[largest].max()
    ]
    is_gross = bool(letters(largest) & {"gross", "original"})
    return f"{largest} - {discounts[0]}" if is_gross and len(discounts) == 1 else largest


def _money(table: Table, values: dict[str, FloatArray], sales: FloatArray | None) -> list[str]:
    """The columns that are plainly money spent, or none if that cannot be told."""
    values = {
        column: amounts
        for column, amounts in values.items()
        if not letters(column) & _NEVER_SPEND and amounts.min() >= 0 and len(np.unique(amounts)) > 2
    }
    marked = [c for c in values if table.unit(c) not in ("", "%") or letters(c) & vocabulary.CURRENCIES]
    worded = [column for column in values if letters(column) & vocabulary.FOREIGN_SPEND]
    if sales is None:
        return worded
    found = worded or marked or [column for column in values if _looks_like_money(values[column], sales)]
    found = [c for c in found if names_a_medium(c) or not moves_with(values[c], sales)]
    if media := [column for column in found if names_a_medium(column)]:
        families = set(map(_family, media))
        found = [column for column in found if column in media or _family(column) in families]
    elif not worded:
        found = [column for column in found if _has_cents(values[column])]
    # Two measures of one medium cannot both be its spend, and nothing says which is.
    pairs = ((one, other) for at, one in enumerate(found) for other in found[:at])
    if not worded and any(same_medium(one, values[one], other, values[other]) for one, other in pairs):
        return []
    return found


def _family(column: str) -> str:
    return next(iter(words(column)), "").rstrip("0123456789")


def _looks_like_money(amounts: FloatArray, sales: FloatArray) -> bool:
    """Impressions and clicks are whole, and ratings have one decimal. Spend also swings, within sales."""
    is_fine = (np.abs(10 * amounts - np.round(10 * amounts)) > 1e-4).any()
    swings = amounts.std() > 0.1 * amounts.mean()
    return bool(
        is_fine and swings and 1e-5 * sales.mean() < amounts.mean() < sales.mean() and amounts.max() > 5
    )


def _has_cents(amounts: FloatArray) -> bool:
    """Two decimals, on amounts too large for a temperature, a price or a percentage."""
    return bool(np.allclose(amounts, amounts.round(2), rtol=0, atol=1e-6) and amounts.max() > 300)

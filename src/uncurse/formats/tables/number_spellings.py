"""Numbers as people and spreadsheets write them."""

import math
import re
from dataclasses import dataclass

from uncurse.errors import InputError

MISSING = frozenset(["", "-", "--", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"])

CURRENCY_CODES = (
    *("USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF"),
    *("INR", "BRL", "MXN", "CNY", "SGD", "HKD", "ZAR", "KRW", "TRY", "AED"),
)
_CURRENCY = (
    r"(?:US|AU|A|CA|C|NZ|HK|S|R|MX|CN|JP)?[$¢£¤¥\u20a0-\u20bf]|kr\.?|zł|Kč|Ft|Fr\.|Rs\.?|Rp|円|元"
    rf"|{'|'.join(CURRENCY_CODES)}"
)
_DECORATED = re.compile(
    rf"'?(?P<a>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<b>[-+(]?) ?"
    r"(?:(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,400}[0-9])?[.,]?)(?P<power>[eE][-+]?[0-9]{1,3}| ?[kKmMbB])?|-)"
    rf" ?(?P<c>[-)]?) ?(?P<after>{_CURRENCY}|%)? ?(?P<d>\)?)"
)
_PLAIN_CHARACTERS = str.maketrans("−–’０１２３４５６７８９．，－＋％￥", "--'0123456789.,-+%¥")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_MULTIPLES = {"k": 3, "m": 6, "b": 9}


def _digits_pattern(mark: str, group: str) -> re.Pattern[str]:
    """Digits with this decimal mark, grouped in threes or in the Indian way."""
    grouped = rf"[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\1\d{{3}})*|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return re.compile(rf"(?:\d*|{grouped})(?:[{mark}]\d*)?")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", r"\.")}
_UNGROUP = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


@dataclass(slots=True)
class Spelling:
    """A written number, taken apart. `marks` holds the decimal marks under which it can be read."""

    sign: int
    digits: str
    power: int
    unit: str
    marks: str

    @property
    def is_ambiguous(self) -> bool:
        return len(self.marks) == 2 and not self.digits.replace(" ", "").replace("'", "").isdigit()

    def value(self, mark: str) -> float:
        return self.sign * float(f"{self.digits.translate(_UNGROUP[mark])}e{self.power}")


def spelling_of(text: str) -> Spelling | None:
    """Take a number apart, or give None if the text is not one."""
    found = _DECORATED.fullmatch(" ".join(text.translate(_PLAIN_CHARACTERS).split()))
    if not found:
        return None
    a, before, b, digits, power, c, after, d = found.groups("")
    # Accounting formats write zero as a currency sign and a dash.
    if a + b + c + d not in _SIGNS or (before and after) or not (digits or before or after.strip("%")):
        return None
    digits = digits or "0"
    marks = "".join(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))
    multiple = _MULTIPLES.get(power.strip().lower())
    if power and not multiple and len(marks) == 2:
        marks = "," if "," in digits else "." if "." in digits else marks
    exponent = (multiple or int(power[1:] or 0)) - 2 * (after == "%")
    return Spelling(_SIGNS[a + b + c + d], digits, exponent, before or after, marks) if marks else None


def parse_number(text: str) -> float:
    """An amount as someone types it.

    Where both readings are possible, as in "500,000", the point is the decimal mark.

    Examples
    --------
    >>> parse_number("$1,200.50"), parse_number("500,000"), parse_number("2.5M"), parse_number("40%")
    (1200.5, 500000.0, 2500000.0, 0.4)
    """
    typed = re.sub(r"(?<=\d)_(?=\d)", "", text).strip("\ufeff \t\r\n")
    if (spelling := spelling_of(typed)) and math.isfinite(value := spelling.value(spelling.marks[0])):
        return value
    raise InputError(f"{text!r} is not a number. Write it like 1200.5, 1,200.50 or 1.2k.")


def parse_money(text: str) -> float:
    """As `parse_number`, but a change or a share, such as "+10%", is not taken for the amount itself."""
    if text.strip().startswith("+") or text.strip().endswith(("%", "％")):
        raise InputError(
            f"{text!r} is a change or a share, not an amount. Give the money itself, such as 2.2M."
        )
    return parse_number(text)

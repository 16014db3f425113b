"""Matching the names that users type to the names in their data, and writing names and amounts in prose."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from uncurse.errors import InputError


def folded(name: str) -> str:
    """The form in which names are compared: case, stray spaces and how accents are stored do not count."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def match(name: str, known: Sequence[str], *, kind: str) -> str:
    """The one of `known` that `name` means; `kind`, such as "channel", words the error."""
    if name in known:
        return name
    by_fold = {folded(candidate): candidate for candidate in known}
    wanted = folded(name)
    if wanted in by_fold:
        return by_fold[wanted]
    longer = [key for key in by_fold if wanted and key.startswith(wanted)]
    close = get_close_matches(wanted, by_fold, n=1) or longer
    hint = f" Did you mean {by_fold[close[0]]!r}?" if close else ""
    choices = f" Choose from: {listed(known, most=20)}." if known else f" This input has no {kind}s."
    fault = f"Unknown {kind} {name!r}." if wanted else f"The {kind} is blank."
    raise InputError(f"{fault}{hint}{choices}")


def require_distinct(names: Iterable[str], *, kind: str) -> None:
    """Refuse names that `match` could not tell apart."""
    seen: set[str] = set()
    for name in names:
        if folded(name) in seen:
            raise InputError(f"The {kind} {name!r} appears twice (names ignore case). Rename one of them.")
        seen.add(folded(name))


def listed(names: Iterable[str], *, most: int = 6) -> str:
    """Names as prose: "a, b and c", or "a, b and 7 more"."""
    shown = list(names)
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def figure(value: float) -> str:
    """An amount for a message, with separators and without float noise: 2,300,000 or 0.125."""
    return f"{value:,.0f}" if abs(value) >= 1e5 else f"{value:,.6g}"


def amount(value: float, *, signed: bool = False) -> str:
    """Three significant digits, with k, M, B or T from ten thousand up: 1.23M, 45.6k, 1,230, 0.0123."""
    if value == 0:
        return "0"
    value = float(f"{value:.3g}") if abs(value) >= 9999.5 else value
    sign = "-" if value < 0 else "+" * signed
    size = abs(value)
    if not 1e-4 <= size < 1e15:
        return f"{sign}{size:.2e}"
    units = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
    unit, suffix = next((u for u in units if size >= max(u[0], 1e4)), (1.0, ""))
    decimals = max(0, 2 - math.floor(math.log10(float(f"{size / unit:.3g}"))))
    return f"{sign}{size / unit:,.{decimals}f}{suffix}"

"""Numbers as people read them, the same in every output."""

from datetime import date

from uncurse.inference.estimate import Estimate
from uncurse.names import amount as amount


def span(estimate: Estimate, *, signed: bool = False) -> str:
    """An estimate's interval: "1.20M to 3.40M"."""
    return f"{amount(estimate.low, signed=signed)} to {amount(estimate.high, signed=signed)}"


def chance(probability: float | None) -> str:
    """A probability. A finite sample cannot show certainty, so the ends read "<1%" and ">99%"."""
    if probability is None:
        return "n/a"
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def a_chance(probability: float) -> str:
    """A probability inside a sentence: "a 57% chance", "an 80% chance"."""
    shown = chance(probability)
    return f"{'an' if shown.startswith(('8', '11%', '18%')) else 'a'} {shown} chance"


def share(part: float) -> str:
    """A proportion that may be small: 12%, 0.034%, under 0.0001%."""
    return "0%" if part == 0 else "under 0.0001%" if abs(part) < 1e-6 else f"{amount(100 * part)}%"


def day(iso: str) -> str:
    """A date that reads the same in every country: 2 Jan 2023."""
    when = date.fromisoformat(iso)
    return f"{when.day} {when:%b %Y}"


def between(first: str, last: str) -> str:
    return day(first) if first == last else f"{day(first)} to {day(last)}"


def counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'s' * (count != 1)}"


def range_at(level: float) -> str:
    """What an interval is called: "90% range"."""
    return f"{100 * level:g}% range"

"""The real panels, and which pretend tests tune the method and which confirm it.

After the shortest past that a test may have, time is cut into blocks that go to the two parts in turn. A
pretend test lies within one block, so the parts share no test period. Their seeds differ too.
The part "all" takes any start.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.harness import SHARED

PARTS = ("tuning", "confirmation", "all")
SHARE = 0.25  # of the outcome, that a design may treat


@dataclass(frozen=True)
class Source:
    file: str
    outcome: str
    periods: int
    shortest_past: int
    block: int


SOURCES = {
    "avocado": Source("avocado_markets_weekly.csv", "sales", 6, 52, 11),
    "walmart": Source("walmart_stores_weekly.csv", "sales", 6, 52, 11),
    "mexico": Source("mexico_ecommerce_daily.csv", "sessions", 28, 112, 42),
}


def table(name):
    """A panel with a row for each date and a column for each geo."""
    source = SOURCES[name]
    rows = pd.read_csv(SHARED / "geo_panels" / source.file, parse_dates=["date"], dtype={"geo": str})
    return rows.pivot(index="date", columns="geo", values=source.outcome)


def starts(name, part, n_periods):
    source = SOURCES[name]
    first = np.arange(source.shortest_past, n_periods - source.periods + 1)
    if part == "all":
        return first
    block, within = np.divmod(first - source.shortest_past, source.block)
    return first[(block % 2 == PARTS.index(part)) & (within + source.periods <= source.block)]


def spread_starts(name, part, n_periods, count=8):
    allowed = starts(name, part, n_periods)
    return allowed[np.linspace(0, len(allowed) - 1, count).round().astype(int)].tolist()


def pretend_tests(name, part, count, shape):
    """Each test's first period, a random fifth of the geos, and a seed. A longer list extends a shorter."""
    rng = np.random.default_rng([PARTS.index(part), list(SOURCES).index(name)])
    n_periods, n_geos = shape
    allowed = starts(name, part, n_periods)
    for _ in range(count):
        treated = np.sort(rng.choice(n_geos, round(n_geos / 5), replace=False))
        yield int(rng.choice(allowed)), treated, int(rng.integers(2**31))

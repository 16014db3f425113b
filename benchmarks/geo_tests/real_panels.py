"""Our readings and designs of pretend tests on the real panels."""

import time
from dataclasses import replace

import numpy as np

import uncurse
from benchmarks.geo_tests.pretend import SHARE, SOURCES, pretend_tests, spread_starts, table
from uncurse.data.panel import Panel

INJECTED = 0.05


def panel_of(name):
    wide = table(name)
    return Panel(wide.index.to_numpy("datetime64[D]"), tuple(wide.columns), wide.to_numpy())


def head(panel, n_periods):
    return replace(panel, dates=panel.dates[:n_periods], outcome=panel.outcome[:n_periods].copy())


def read(panel, start, periods, geos, *, injected=0.0, design=None):
    """The relative lift found in a test of `geos`, whose outcome is first raised by `injected`."""
    seen = head(panel, start + periods)
    seen.outcome[start:, np.isin(panel.geos, geos)] *= 1 + injected
    which = {"design": design} if design else {"treated": geos}
    began = time.process_time()
    found = uncurse.lift(seen, start=seen.dates[start], end=seen.dates[-1], **which)
    return found.relative_lift.to_dict() | {"seconds": time.process_time() - began}


def random_readings(name, part, count):
    panel, periods = panel_of(name), SOURCES[name].periods
    for start, treated, _ in pretend_tests(name, part, count, panel.outcome.shape):
        geos = [panel.geos[geo] for geo in treated]
        injected = read(panel, start, periods, geos, injected=INJECTED)["mean"]
        yield read(panel, start, periods, geos) | {"bias": injected - INJECTED}


def _design(panel, n_past, periods, seed):
    began = time.process_time()
    design = uncurse.design(head(panel, n_past), periods, max_share=SHARE, seed=seed)
    return design, time.process_time() - began


def _designed_reading(panel, start, design, seconds):
    (cell,) = design.cells
    test = panel, start, design.periods, cell.geos
    raised, lowered = (read(*test, design=design, injected=sign * cell.detectable_lift) for sign in (1, -1))
    found = np.mean([raised["low"] > 0, lowered["high"] < 0])
    return read(*test, design=design) | {
        "found": found,
        "promised": cell.detectable_lift,
        "design_seconds": seconds,
    }


def fresh_designs(name, part, count):
    """Each test is designed on all of its own past."""
    panel = panel_of(name)
    for start, _, seed in pretend_tests(name, part, count, panel.outcome.shape):
        yield _designed_reading(panel, start, *_design(panel, start, SOURCES[name].periods, seed))


def early_designs(name, part, count):
    """As the peers': designed once on the shortest past, and read at later starts."""
    panel, source = panel_of(name), SOURCES[name]
    for seed in range(count):
        designed = _design(panel, source.shortest_past, source.periods, seed)
        for start in spread_starts(name, part, len(panel.dates)):
            yield _designed_reading(panel, start, *designed)


def at_peers_designs(name, part, rows):
    """Our readings of the geos that a peer chose."""
    panel = panel_of(name)
    starts = spread_starts(name, part, len(panel.dates))
    for start, row in zip(np.resize(starts, len(rows)), rows, strict=True):
        yield read(panel, start, SOURCES[name].periods, [panel.geos[geo] for geo in row["treated"]])

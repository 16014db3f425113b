"""The peers' readings of pretend tests, kept on disk because they are slow."""

import json

import numpy as np

from benchmarks.geo_tests.pretend import SHARE, SOURCES, pretend_tests, spread_starts, table
from benchmarks.harness import PEERS, run_peer


def readings(peer, name, part, count):
    """A row for each of the first `count` pretend tests."""
    tests = pretend_tests(name, part, count, table(name).shape)
    return _kept(
        peer, name, f"{part}-random", [([start], geos.tolist(), seed) for start, geos, seed in tests]
    )


def own_designs(peer, name, part, count):
    """The peer makes `count` designs on the shortest past. A row for each design and later start."""
    starts = spread_starts(name, part, len(table(name)))
    return _kept(peer, name, f"{part}-designed", [(starts, None, seed) for seed in range(count)])


def _kept(peer, name, study, tests):
    kept = PEERS / "cache" / "geo_tests" / f"{peer}-{name}-{study}.json"
    kept.parent.mkdir(parents=True, exist_ok=True)
    rows, each = json.loads(kept.read_text()) if kept.exists() else [], len(tests[0][0])
    if len(rows) < each * len(tests):
        source, panel = SOURCES[name], kept.with_suffix(".npy")
        np.save(panel, table(name).to_numpy())
        job = {"panel": panel, "periods": source.periods, "past": source.shortest_past, "share": SHARE}
        rows += run_peer(peer, f"geo_{peer}", tests=tests[len(rows) // each :], **job)
        kept.write_text(json.dumps(rows))
    return rows[: each * len(tests)]

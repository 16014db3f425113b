"""The peers' fits, which are slow, and so are kept between runs."""

from benchmarks.harness import PEERS, run_peer

CACHE = PEERS / "cache" / "arena"
SUFFIXES = {"pymc": ".nc", "meridian": ".binpb"}


def saved_model(peer, world):
    return CACHE / f"{world.name}{SUFFIXES[peer]}"


def fit_missing(peer, worlds):
    """Fit, in one process, each world that the peer has not fitted yet."""
    missing = {CACHE / f"{w.name}.csv": w for w in worlds if not saved_model(peer, w).exists()}
    CACHE.mkdir(parents=True, exist_ok=True)
    for path, world in missing.items():
        world.history().to_csv(path, index=False)
    if missing:
        run_peer(peer, f"arena_{peer}", histories=list(missing))

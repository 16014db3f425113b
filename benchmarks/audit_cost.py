"""An audit of 100 refits against fits by PyMC-Marketing: `python -m benchmarks.audit_cost`."""

import time

import uncurse
from benchmarks.fit_peers import EXAMPLE
from benchmarks.harness import run_peer

if __name__ == "__main__":
    uncurse.audit(EXAMPLE["path"], refits=2)
    cpu, wall = time.process_time(), time.monotonic()
    audit = uncurse.audit(EXAMPLE["path"], refits=100)
    cpu, wall = time.process_time() - cpu, time.monotonic() - wall
    print(
        f"{audit}: {cpu:.1f} CPU s, {wall:.1f} s on the clock; {audit.n_failed} failed, "
        f"{audit.n_unconverged} unconverged"
    )
    # The second of two fits in one process is the peer at its warmest.
    peer = run_peer("pymc", "fit_pymc", cases=[EXAMPLE, EXAMPLE])[1]["seconds"]
    print(
        f"PyMC-Marketing: {peer:.1f} CPU s a fit, so the audit costs {cpu / peer:.1f} of its fits (target: "
        "under 5)"
    )

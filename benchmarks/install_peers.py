"""Build the peers' environments: `python3.12 -m benchmarks.install_peers [NAME ...]`."""

import subprocess
import sys
import venv

from benchmarks.harness import PEERS, REQUIREMENTS

if __name__ == "__main__":
    if sys.version_info[:2] < (3, 12):
        raise SystemExit("The peers need Python 3.12. Run this with python3.12.")
    for name in sys.argv[1:] or REQUIREMENTS:
        venv.create(PEERS / name, with_pip=True)
        subprocess.run([PEERS / name / "bin" / "pip", "install", "-q", *REQUIREMENTS[name]], check=True)

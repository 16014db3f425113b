"""What the peers' arena scripts share: the histories still to fit, and the baseline that each is given."""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd


def fit_each(fit, suffix):
    """Call `fit(table, channels, controls, path)` for each history that has no saved model yet."""
    warnings.simplefilter("ignore")
    seconds = {}
    for history in map(Path, json.loads(sys.argv[1])["histories"]):
        saved, partial = history.with_suffix(suffix), history.with_suffix(f".partial{suffix}")
        if saved.exists():
            continue
        table = pd.read_csv(history, parse_dates=["date"])
        # Neither peer has a trend by default, and any analyst would give it one.
        table["trend"] = np.linspace(-1, 1, len(table))
        table["bend"] = table["trend"] ** 2
        controls = [name for name in ("price", "promotion", "trend", "bend") if name in table]
        table[controls] = (table[controls] - table[controls].mean()) / table[controls].std()
        start = time.process_time()
        fit(table, [name for name in table if name.endswith("_spend")], controls, partial)
        partial.rename(saved)
        seconds[history.stem] = time.process_time() - start
        history.with_suffix(f"{suffix}.seconds").write_text(f"{seconds[history.stem]:.1f}\n")
    print(json.dumps(seconds))

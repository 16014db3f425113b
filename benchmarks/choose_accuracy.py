"""How well `choose` does with default settings: on simulated truths, and on real hold-outs."""

import numpy as np
import pandas as pd

from benchmarks.harness import SHARED
from uncurse.choosing.choose import choose
from uncurse.choosing.shrinkage.learned import shrink
from uncurse.choosing.shrinkage.posterior import Noise

WORLDS = {
    "tied": lambda rng, n: np.zeros(n),
    "normal, sd 0.5": lambda rng, n: rng.normal(0, 0.5, n),
    "normal, sd 1": lambda rng, n: rng.normal(0, 1, n),
    "normal, sd 2": lambda rng, n: rng.normal(0, 2, n),
    "one leader, +4": lambda rng, n: 4.0 * (np.arange(n) == 0),
}


def simulate(world, n_options, n_studies, *, heavy_tails=True, seed=2):
    """With unit errors: the raw winner's bias, RMSE and 95% coverage, and the first option's coverage."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(n_studies):
        truth = WORLDS[world](rng, n_options)
        estimates = truth + rng.standard_normal(n_options)
        mean, _, low, high = shrink(estimates, Noise(np.ones(n_options)), heavy_tails=heavy_tails).summary(
            0.95
        )
        winner, covered = estimates.argmax(), (low <= truth) & (truth <= high)
        rows.append((mean[winner] - truth[winner], covered[winner], covered[0]))
    error, covers, covers_first = np.array(rows).T
    return {
        "bias": error.mean(),
        "rmse": np.sqrt(np.mean(error**2)),
        "covers": covers.mean(),
        "covers_first": covers_first.mean(),
    }


def upworthy(folder):
    """The chosen arm's lead over its test's mean, in points: raw, predicted, and in the other half."""
    arms = pd.read_csv(folder / "estimates/upworthy_exploratory.csv").query("suspect_period == 0")
    arms = arms.sort_values("test_id", kind="stable")
    table = choose(
        arms, columns={"group": "test_id", "successes": "clicks_a", "trials": "impressions_a"}
    ).table()
    table["held_out"] = arms.eval("(clicks - clicks_a) / (impressions - impressions_a)").to_numpy()
    rates = table[["estimate", "adjusted", "held_out"]]
    return 100 * (rates - rates.groupby(table.group).transform("mean"))[table.chosen].mean()


def baseball(folder):
    """Each year's top ten non-pitchers, by raw and by adjusted average, against their second half."""
    players = pd.read_csv(folder / "estimates/mlb_half_seasons_2002_2012.csv").query("pitcher == 0")
    players = players.sort_values("year", kind="stable")
    counts = {"group": players.year, "successes": players.hits_1, "trials": players.at_bats_1}
    table = choose(pd.DataFrame(counts), top=10).table()
    table["held_out"] = players.eval("hits_2 / at_bats_2").to_numpy()
    raw = table.sort_values("estimate", ascending=False, kind="stable").groupby("group").head(10)
    tops = {"raw top ten": raw, "adjusted top ten": table[table.chosen]}
    return pd.DataFrame(
        {name: top[["estimate", "adjusted", "held_out"]].mean() for name, top in tops.items()}
    ).T


def main():
    rows = {
        (n, world, prior): simulate(world, n, 2000, heavy_tails=prior == "robust")
        for n in (10, 50)
        for world in WORLDS
        for prior in ("robust", "normal")
    }
    print(pd.DataFrame(rows).T.round(3).to_string())
    print("\nUpworthy", upworthy(SHARED).round(4).to_dict())
    print("\nMLB", baseball(SHARED).round(4), sep="\n")


if __name__ == "__main__":
    main()

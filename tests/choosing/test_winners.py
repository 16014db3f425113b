import numpy as np
import pandas as pd
import pytest

from uncurse.choosing import winners
from uncurse.choosing.choose import choose
from uncurse.choosing.shrinkage.posterior import Noise


def triple(estimate):
    return estimate.mean, estimate.low, estimate.high


def test_ladder():
    winner = choose({"estimate": range(5), "se": [1] * 5}, level=0.95).group.winner
    assert triple(winner.conditional) == pytest.approx((3.686276, 0.067427, 5.932672), abs=1e-6)
    assert triple(winner.hybrid) == pytest.approx((3.687402, 0.865407, 5.976934), abs=1e-6)


def test_near_tie_reaches_far_into_the_tail():
    winner = choose({"estimate": [2, 1.95, 0.5, 0, -1, -2], "se": [1] * 6}, level=0.95).group.winner
    assert winner.conditional.low == pytest.approx(-71.8, abs=0.05)


@pytest.mark.parametrize("case", ["ladder5", "eight_schools", "near_tie", "correlated4"])
def test_independent_reference_rows(shared_data, case):
    inputs = pd.read_csv(shared_data / "reference/peer_inputs.csv").query("input == @case")
    rows = pd.read_csv(shared_data / "reference/peer_outputs.csv").query(
        "input == @case and source == 'independent'"
    )
    rho, at = inputs.common_correlation.iloc[0], rows.winner_index.iloc[0]

    def group(**options):
        return choose(inputs[["estimate", "se"]], correlation=rho, level=0.95, **options).group

    y, se = inputs.estimate.iloc[at], inputs.se.to_numpy()
    noise = Noise.of_covariance(np.where(np.eye(len(se)), 1, rho) * np.outer(se, se))
    reach, plugged = se[at] * winners.projection_reach(noise, 0.05, 0), group(prior="plug-in")
    found = {
        "naive": triple(group(prior_mean=0, prior_sd=1e7).option(at).adjusted),
        "eb_normal_mle": triple(plugged.option(at).adjusted),
        "bayes_prior_mean0_var1": triple(group(prior_mean=0, prior_sd=1).option(at).adjusted),
        "conditional": triple(plugged.winner.conditional),
        "hybrid_beta0.005": triple(plugged.winner.hybrid),
        "projection": (y, y - reach, y + reach),
    }
    assert set(rows.method) == set(found)
    for row in rows.itertuples():
        is_sampled = rho and row.method in ("projection", "hybrid_beta0.005")
        expected = row.estimate, row.lower95, row.upper95
        assert found[row.method] == pytest.approx(expected, abs=2e-3 if is_sampled else 2e-6), row.method


@pytest.mark.parametrize("errors", ["independent", "shared control", "rivals that move more"])
@pytest.mark.parametrize("truth", ["tied", "spread", "leader"])
def test_intervals_cover_at_their_level(truth, errors):
    rng, n, sd = np.random.default_rng(0), 3000, np.linspace(0.5, 2, 10)
    noise = {
        "independent": Noise(np.ones(10)),
        "shared control": Noise(sd**2, shared=1),
        "rivals that move more": Noise.of_covariance((0.8 + 0.2 * np.eye(10)) * np.outer(sd, sd)),
    }[errors]
    values = {
        "tied": np.zeros((n, 10)),
        "spread": rng.standard_normal((n, 10)),
        "leader": np.eye(10)[[0] * n] * 4,
    }[truth]
    y = values + rng.multivariate_normal(np.zeros(10), noise.dense(), n)
    best, reach = y.argmax(axis=1), winners.projection_reach(noise, winners.hybrid_miss(0.95), 0)
    wins = np.array([(*winners.margins(row, noise, at), reach) for row, at in zip(y, best, strict=True)])
    error = (y - values)[np.arange(n), best] / np.sqrt(noise.variance[best])
    for middle, low, high in (falls.T for falls in winners.corrections(wins, 0.95)):
        # The hybrid may exceed its level by the 0.005 that it spends on projection.
        assert np.mean((high < error) & (error < low)) == pytest.approx(
            0.952, abs=3.5 * (0.05 * 0.95 / n) ** 0.5
        )
        assert np.mean(error < middle) == pytest.approx(0.5, abs=3.5 * 0.5 / n**0.5)


def test_an_exact_tie_is_finite_and_noted():
    choice = choose({"name": ["b", "a", "c"], "successes": [9, 9, 3], "trials": [90] * 3})
    winner = choice.group.winner
    assert winner.name == "a"
    assert 0 <= winner.hybrid.low < winner.hybrid.high
    assert any("tied" in note for note in choice.notes)


def test_disagreement_is_said():
    choice = choose({"estimate": [9, 0, 1], "se": [1, 1, 1]}, prior_mean=0, prior_sd=0.5)
    assert not choice.group.winner.views_agree
    assert "disagree" in choice.notes[0]
    assert choose({"estimate": [9, 0, 1], "se": [1, 1, 1]}).group.winner.views_agree

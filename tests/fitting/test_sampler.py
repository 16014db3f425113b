"""The compiled chains against the posterior that they claim to sample, written again in NumPy.

The reference draws from the prior and weighs each draw by its likelihood, so it shares no step with a chain.
"""

import numpy as np
import pytest

from uncurse.fitting.sampling.chains import Target, sample
from uncurse.fitting.sampling.records import NO_BIAS, Beliefs, Evidence, Guide, State
from uncurse.inference.convergence import bulk_ess

N_MEDIA, N_SCALES, N_SATURATIONS, N_CANDIDATES, N_SIGNS, N_ROWS = 3, 3, 4, 8, 2, 6


def problem(seed, follows):
    """Three alike media: the first has a lift test, the second a range, and the last is not pooled."""
    rng, shape = np.random.default_rng(seed), (N_MEDIA, N_CANDIDATES)
    columns = (rng.normal(size=N_ROWS) + 0.6 * rng.normal(size=(*shape, N_ROWS))).astype(np.float32) / 2
    signs = columns[:, :N_SIGNS] + rng.normal(size=(N_MEDIA, N_SIGNS, N_ROWS))
    signs = (signs / np.linalg.norm(signs, axis=2, keepdims=True)).astype(np.float32)
    squares = (columns.astype(float) ** 2).sum(axis=2)
    overlap = np.concatenate([columns @ signs.transpose(0, 2, 1), np.sqrt(squares)[..., None]], axis=2)
    lifts = rng.uniform(0.5, 2, shape) * np.array([[1], [0], [0]])
    outcome = 1.5 * columns[:, 0].sum(axis=0) + rng.normal(size=N_ROWS)
    shares, ranges = rng.uniform(0.05, 0.3, shape), rng.normal(0, 0.3, shape)
    evidence = Evidence(
        outcome,
        columns,
        squares,
        signs,
        overlap,
        1.5 * lifts,
        lifts**2,
        shares,
        ranges,
        np.array([0, 1.0, 0]),
    )
    means = rng.uniform(0.5, 3, (N_MEDIA, 3))
    beliefs = Beliefs(
        is_pooled=np.array([True, True, False]),
        own_level=np.tile([-0.3, 0.7], (N_MEDIA, 1)),
        offset=np.array([0.2, -0.3, 0]),
        level=(0.0, 0.6),
        spread=(-1.0, 0.5),
        least_spread=0.1,
        outlier=(0.2, 0.8),
        dead=(0.2, 3.0),
        most_media=(0.6, 0.3),
        log_business=np.log(rng.dirichlet(np.full(N_SCALES, 5))),
        log_candidate=np.log(rng.dirichlet(np.full(N_CANDIDATES, 2), N_SCALES)),
        n_saturations=N_SATURATIONS,
        n_concave=N_SCALES,
        log_habit=np.log([0.6, 0.4]),
        follows=np.array(follows, dtype=float),
        bias_direction=np.arange(3),
        bias_chance=np.array([0.2, 0.3, 0.5]),
        bias_mean=means,
        bias_variance=(0.8 * means) ** 2,
    )
    proposals = rng.dirichlet(np.full(N_CANDIDATES, 3), N_MEDIA)
    guide = Guide(proposals.cumsum(axis=1), np.log(proposals), np.array([[1, 2], [0, 2], [0, 1]]))
    return Target(evidence, beliefs, guide, np.ones(N_MEDIA))


def prior_draws(beliefs, n, rng):
    def pick(chances):
        return (chances.cumsum(axis=-1)[..., :-1] < rng.random((*chances.shape[:-1], 1))).sum(axis=-1)

    def each(chances):
        return np.broadcast_to(chances, (n, N_MEDIA, chances.shape[-1]))

    level, log_spread = rng.normal(*beliefs.level, (n, 1)), rng.normal(*beliefs.spread, (n, 1))
    business, habit = (rng.choice(len(p), n, p=np.exp(p)) for p in (beliefs.log_business, beliefs.log_habit))
    centre = np.where(beliefs.is_pooled, level + beliefs.offset, beliefs.own_level[:, 0])
    spread = np.where(beliefs.is_pooled, beliefs.least_spread + np.exp(log_spread), beliefs.own_level[:, 1])
    apart = (rng.random((n, N_MEDIA)) < beliefs.outlier[0]) * beliefs.outlier[1]
    chance, weight = beliefs.dead
    dead = np.where(beliefs.is_pooled, rng.beta(chance * weight, (1 - chance) * weight, (n, 1)), chance)
    returns = rng.lognormal(centre, np.hypot(spread, apart)) * (rng.random((n, N_MEDIA)) > dead)
    kind = pick(each(beliefs.bias_chance / beliefs.bias_chance.sum()))
    mean, sd = (x[np.arange(N_MEDIA), kind] for x in (beliefs.bias_mean, np.sqrt(beliefs.bias_variance)))
    bias = rng.normal(mean, sd)
    follows = rng.random((n, N_MEDIA)) < beliefs.follows[habit]
    candidate = pick(each(np.exp(beliefs.log_candidate)[business, None]))
    shared = np.column_stack([level, log_spread, business, habit])
    return State(candidate, returns, np.where(follows, kind, NO_BIAS), bias * follows, shared)


def log_likelihood(evidence, beliefs, state):
    at = np.arange(N_MEDIA), state.candidate
    own = evidence.columns[at] / np.sqrt(evidence.squares[at])[..., None]
    direction = beliefs.bias_direction[state.bias_kind]
    along = np.where((direction == N_SIGNS)[..., None], own, evidence.signs[at[0], direction % N_SIGNS])
    explained = state.returns[..., None] * evidence.columns[at] + state.bias[..., None] * along
    tests = state.returns * (evidence.test_score[at] - state.returns * evidence.test_information[at] / 2)
    ranges = -evidence.roas_precision * (np.log(state.returns + 1e-300) + evidence.log_roas[at]) ** 2 / 2
    excess = np.maximum((state.returns * evidence.share[at]).sum(axis=1) - beliefs.most_media[0], 0)
    misfit = ((evidence.outcome - explained.sum(axis=1)) ** 2).sum(axis=1)
    return (tests + ranges).sum(axis=1) - (misfit + (excess / beliefs.most_media[1]) ** 2) / 2


def summaries(state):
    parts = state.returns, state.returns == 0, state.candidate, state.bias, state.bias_kind, state.shared
    return np.concatenate([*parts, state.returns**2, state.returns[..., :1] * state.returns], axis=-1)


@pytest.mark.parametrize(
    ("seed", "follows"), [(0, [[0.1, 0.3, 0.2], [0.6, 0.9, 0.5]]), (1, [[1, 0, 1], [1, 0, 1]])], ids=str
)
def test_the_chains_sample_the_stated_posterior(seed, follows):
    target = problem(seed, follows)
    reference = prior_draws(target.beliefs, 400_000, np.random.default_rng(seed))
    weight = np.exp(log_likelihood(target.evidence, target.beliefs, reference))
    weight, expected = weight / weight.sum(), summaries(reference)
    mean = weight @ expected
    draws = summaries(sample(target, [[seed, chain] for chain in range(4)], tune=50, draws=8000, sweeps=2))
    varies = draws.std(axis=(0, 1)) > 0
    assert draws[0, 0, ~varies] == pytest.approx(mean[~varies], abs=1e-9)
    draws, expected, mean = draws[..., varies], expected[:, varies], mean[varies]
    error = np.sqrt(weight**2 @ (expected - mean) ** 2 + draws.var(axis=(0, 1)) / bulk_ess(draws))
    assert (error < 0.03 * draws.std(axis=(0, 1))).all()
    assert (np.abs(draws.mean(axis=(0, 1)) - mean) < 4 * error).all()

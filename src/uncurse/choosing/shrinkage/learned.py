"""Pooling noisy estimates toward each other, by as much as the estimates themselves warrant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.choosing.shrinkage.correlated import SampledPosterior, sample_errors
from uncurse.choosing.shrinkage.evidence import Sample
from uncurse.choosing.shrinkage.mixture import MixturePosterior, Nodes
from uncurse.choosing.shrinkage.nonparametric import fitted_prior
from uncurse.choosing.shrinkage.normal import NormalPosterior
from uncurse.choosing.shrinkage.posterior import Noise, OptionPosterior, Pending
from uncurse.choosing.shrinkage.prior import Lattice, learned_priors, step_range
from uncurse.parallel import in_batches

MANY_GROUPS = 8
_MOST_TOGETHER = 10_000  # groups that learn from each other at a time, which caps memory


@dataclass(frozen=True, eq=False)
class _Group:
    """Estimates, and the same about their median in units of their typical error."""

    estimates: FloatArray
    noise: Noise

    @property
    def can_pool(self) -> bool:
        return len(self.estimates) > 1 and bool(self.noise.own.any())

    @cached_property
    def origin(self) -> float:
        return _median(self.estimates)

    @cached_property
    def scale(self) -> float:
        """The noise that bears on differences, so an error that all estimates share does not count."""
        if self.noise.matrix is None:
            return float(_median(self.noise.own[self.noise.own > 0]) ** 0.5)
        own, matrix = self.noise.own, self.noise.matrix
        typical = _median(own[own > 0])
        return float(
            max(typical - max(_median(matrix[np.triu_indices(len(own), 1)]), 0), typical / 1e4) ** 0.5
        )

    @cached_property
    def sample(self) -> Sample:
        return Sample.of((self.estimates - self.origin) / self.scale, self.noise.own / self.scale**2)

    @cached_property
    def steps(self) -> tuple[int, int]:
        return step_range((self.estimates - self.origin) / self.scale, self.noise.own / self.scale**2)

    def log_evidence(self, lattice: Lattice) -> FloatArray:
        return self.sample.log_evidence(lattice, *self.steps)

    def posterior_on(self, lattice: Lattice, log_evidence: FloatArray, prior: FloatArray) -> MixturePosterior:
        return self.posterior(self.sample.nodes(lattice, log_evidence, prior), lattice.doubt)

    def posterior(self, nodes: Nodes, doubt: float = 1.0) -> MixturePosterior:
        thinned = nodes.thinned(len(self.estimates))
        return MixturePosterior(self.estimates, self.noise, thinned, self.origin, self.scale, doubt)


def _median(values: FloatArray) -> float:
    """`numpy.median`, without the overhead that counts over thousands of groups."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def shrink(
    estimates: FloatArray, noise: Noise, *, heavy_tails: bool = True, seed: int = 0
) -> OptionPosterior:
    """The posterior of true values that share a prior, whose centre, spread and tails are integrated out.

    Parameters
    ----------
    estimates
        Unbiased, with normal errors. Shape (option,).
    noise
        `Noise(se**2)`, or `Noise.of_covariance(matrix)`.
    heavy_tails
        False gives the hierarchical normal model, which flattens a lone leader.
    seed
        Only a full covariance needs sampling. The rest is quadrature.

    Examples
    --------
    >>> posterior = shrink(np.array([0.0, 0.3, -0.2, 0.1, 9.0]), Noise(np.ones(5)))
    >>> posterior.summary(0.9).mean.round().tolist()
    [0.0, 0.0, 0.0, 0.0, 9.0]
    >>> posterior.draws(1000, np.random.default_rng(0)).shape
    (1000, 5)
    """
    group = _Group(estimates, noise)
    if not group.can_pool:
        return NormalPosterior.around(estimates, noise)
    lattice = Lattice.spanning(*group.steps, len(estimates), heavy_tails=heavy_tails)
    if noise.matrix is None:
        return group.posterior_on(lattice, group.log_evidence(lattice), lattice.prior())
    values, covariance = (estimates - group.origin) / group.scale, noise.matrix / group.scale**2
    mean, draws, is_outlier = sample_errors(values, covariance, lattice, np.random.default_rng(seed))
    return SampledPosterior(
        estimates - group.scale * mean, estimates - group.scale * draws, is_outlier, lattice.doubt
    )


def shrink_groups(
    estimates: Sequence[FloatArray],
    noises: Sequence[Noise],
    *,
    heavy_tails: bool = True,
    seed: int = 0,
) -> Iterator[Pending]:
    """`pool` for each group. Each has its own centre, and `MANY_GROUPS` learn spread and tails together.

    A group with a full covariance stands alone.
    """
    n_batches = -(-len(estimates) // _MOST_TOGETHER)
    for batch in np.array_split(np.arange(len(estimates)), n_batches):
        groups = [_Group(estimates[at], noises[at]) for at in batch]
        related = [group for group in groups if group.can_pool and group.noise.matrix is None]
        together = _shrink_together(related, heavy_tails) if len(related) >= MANY_GROUPS else {}
        for group in groups:
            alone = partial(shrink, group.estimates, group.noise, heavy_tails=heavy_tails, seed=seed)
            yield together.get(group, alone)


def _shrink_together(groups: list[_Group], heavy_tails: bool) -> dict[_Group, Pending]:
    lowest, highest = zip(*(group.steps for group in groups), strict=True)
    largest = max(len(group.estimates) for group in groups)
    lattice = Lattice.spanning(min(lowest), max(highest), largest, heavy_tails=heavy_tails)
    evidence = np.array(list(in_batches(lambda group: group.log_evidence(lattice), groups, len(groups))))
    priors = learned_priors(lattice, evidence, np.array([group.scale for group in groups]))
    return {
        group: partial(group.posterior_on, lattice, own_evidence, prior)
        for group, own_evidence, prior in zip(groups, evidence, priors, strict=True)
    }


def shrink_nonparametric(estimates: FloatArray, noise: Noise) -> OptionPosterior:
    """The posterior under a prior of any shape. It needs hundreds of options, and no full covariance."""
    group = _Group(estimates, noise)
    return group.posterior(fitted_prior(group.sample)) if group.can_pool else shrink(estimates, noise)

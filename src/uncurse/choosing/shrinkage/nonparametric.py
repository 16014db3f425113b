"""A prior of any shape, fitted by maximum likelihood (Kiefer and Wolfowitz)."""

import numpy as np

from uncurse.choosing.shrinkage.evidence import Sample
from uncurse.choosing.shrinkage.mixture import Nodes

_N_COMPONENTS = 64
_ROUNDS = 400


def fitted_prior(sample: Sample) -> Nodes:
    """Narrow normals that tile the estimates' range, closest near the median, with shares found by EM.

    The exact maximum is a few spikes, whose intervals cover badly. The components' width, and
    stopping EM early, keep the prior smooth.
    """
    bulk = max(1.0, float(np.average(np.minimum(np.abs(sample.values), 1e3), weights=sample.counts)))
    low, high = np.arcsinh(np.array([sample.values.min() - 1, sample.values.max() + 1]) / (2 * bulk))
    means = 2 * bulk * np.sinh(np.linspace(low, high, _N_COMPONENTS))
    variances = np.gradient(means) ** 2
    total = sample.variances[:, None] + variances
    likelihood = -((sample.values[:, None] - means) ** 2 / total + np.log(total)) / 2
    likelihood = np.exp(np.maximum(likelihood - likelihood.max(axis=1, keepdims=True), -100))
    shares = np.full(_N_COMPONENTS, 1 / _N_COMPONENTS)
    for _ in range(_ROUNDS):
        # One made-up option, spread over all components, keeps every value possible.
        shares = shares * (sample.counts / (likelihood @ shares) @ likelihood) + 1 / _N_COMPONENTS
        shares /= shares.sum()
    return Nodes(np.ones(1), means[None], variances[None], np.log(shares)[None], np.zeros(1, np.int64))

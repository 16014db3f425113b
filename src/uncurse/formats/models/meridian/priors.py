"""Meridian's priors on ROI, marginal ROI or contribution, from a file or from the model object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.models.effect_priors import effect_prior
from uncurse.response.effect_prior import EffectPrior

# The posterior holds only the one of these that the model put its prior on.
SIZES = {
    "media": ("roi_m", "mroi_m", "contribution_m"),
    "rf": ("roi_rf", "mroi_rf", "contribution_rf"),
}
_PYMC_NAMES = {
    "loc": "mu",
    "scale": "sigma",
    "low": "lower",
    "high": "upper",
    "concentration": "alpha",
    "rate": "beta",
    "concentration1": "alpha",
    "concentration0": "beta",
}
_READ = {"LogNormal", "Normal", "HalfNormal", "TruncatedNormal", "Gamma", "Beta", "Uniform"}
_JOINED = "IndependentMultivariateDistribution"
# For a KPI with no price, Meridian swaps its default ROI prior for one on all media's share of the KPI.
_DEFAULT_ROI = {"mu": 0.2, "sigma": 0.9}
_SHARE_MEAN, _SHARE_SD = 0.4, 0.2

_Distribution = tuple[str, dict[str, float]]


@dataclass(frozen=True, eq=False)
class Sizes:
    """Draws of one of `SIZES`, shape (chain, draw, channel), and the prior on each channel or on all."""

    variable: str
    draws: FloatArray
    distributions: Sequence[_Distribution]

    @property
    def is_default(self) -> bool:
        return self.variable.startswith("roi") and all(
            family == "LogNormal"
            and all(np.isclose(given.get(k, np.nan), v) for k, v in _DEFAULT_ROI.items())
            for family, given in self.distributions
        )

    def sharing(self, kpi: float, spends: FloatArray) -> "Sizes":
        """Under the prior that Meridian derives from the total KPI and each paid channel's total spend."""
        variance = np.log1p((_SHARE_SD / _SHARE_MEAN * spends.sum()) ** 2 / (spends @ spends))
        mu = np.log(_SHARE_MEAN * kpi / spends.sum()) - variance / 2
        return replace(self, distributions=[("LogNormal", {"mu": mu, "sigma": variance**0.5})])

    def prior(self, channel: int) -> EffectPrior | None:
        if len(self.distributions) not in (1, self.draws.shape[2]):
            return None
        family, parameters = self.distributions[channel % len(self.distributions)]
        return effect_prior(family, parameters, self.draws[..., channel].reshape(-1, 1))


def distributions_of_object(distribution: Any) -> list[_Distribution]:
    """From a TensorFlow Probability distribution."""
    family, given = type(distribution).__name__, getattr(distribution, "parameters", {})
    if family == _JOINED:
        return [each for part in given["distributions"] for each in distributions_of_object(part)]
    return _by_channel(family, given)


def distributions_of_message(distribution: Any) -> list[_Distribution]:
    """From a saved one."""
    given = {entry.key: entry.value for entry in distribution.parameters}
    if distribution.distribution_type == _JOINED and "distributions" in given:
        parts = given["distributions"].list_value.values
        return [each for part in parts for each in distributions_of_message(part.distribution_value)]
    return _by_channel(distribution.distribution_type, {name: _numbers(v) for name, v in given.items()})


def _by_channel(family: str, given: Mapping[str, Any]) -> list[_Distribution]:
    """A distribution for each entry of the parameters. One that is not read has no family."""
    named = {_PYMC_NAMES[k]: np.ravel(v) for k, v in given.items() if k in _PYMC_NAMES and v is not None}
    length = max(map(len, named.values()), default=1)
    if family not in _READ or not named or {len(values) for values in named.values()} - {1, length}:
        return [("", {})] * length
    return [(family, {k: float(v[i % len(v)]) for k, v in named.items()}) for i in range(length)]


def _numbers(value: Any) -> Any:
    if value.HasField("scalar_value") or value.HasField("int_value"):
        return value.scalar_value + value.int_value
    if value.HasField("list_value"):
        return [part.scalar_value + part.int_value for part in value.list_value.values]
    tensor = value.tensor_value
    size = int(np.prod([axis.size for axis in tensor.tensor_shape.dim]))
    if size and len(tensor.tensor_content) in (4 * size, 8 * size):
        return np.frombuffer(tensor.tensor_content, f"<f{len(tensor.tensor_content) // size}")
    return [*tensor.float_val, *tensor.double_val] or None

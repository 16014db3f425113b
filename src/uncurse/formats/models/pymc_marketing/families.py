"""PyMC-Marketing's saturation and adstock classes, in this package's families."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import UnsupportedModel
from uncurse.names import listed
from uncurse.response.carryover import Carryover
from uncurse.response.saturation import Family, Saturation

_ONE = np.ones((1, 1))
# All that a saved adstock or saturation may hold.
_SETTINGS = {
    "__type__",
    "lookup_name",
    "class",
    "prefix",
    "priors",
    "l_max",
    "normalize",
    "mode",
    "parametrization",
}


def _tanh(height: FloatArray, scale: FloatArray) -> Saturation:
    # The curve is odd, so a negative scale is a negative height.
    return Saturation(Family.TANH, height * np.sign(scale), np.abs(scale))


def _sigmoid(sigma: FloatArray, beta: FloatArray, lam: FloatArray) -> Saturation:
    return Saturation(Family.SIGMOID, sigma * np.sign(beta), 1 / np.abs(beta), np.abs(beta) * lam)


# Each takes the class's own parameters and gives the curve in the model's scaled units.
_SATURATIONS: dict[str, Callable[..., Saturation]] = {
    "LogisticSaturation": lambda lam, beta: _tanh(beta, 2 / lam),
    "InverseScaledLogisticSaturation": lambda lam, beta: _tanh(beta, 2 * lam / np.log(3)),
    "TanhSaturation": lambda b, c: _tanh(b, b * c),
    "TanhSaturationBaselined": lambda x0, gain, r, beta: _tanh(beta * gain * x0 / r, x0 / np.arctanh(r)),
    "MichaelisMentenSaturation": lambda alpha, lam: Saturation(Family.HYPERBOLA, alpha, lam),
    "HillSaturation": lambda slope, kappa, beta: Saturation(Family.HILL, beta, kappa, slope),
    "HillSaturationSigmoid": _sigmoid,
    "RootSaturation": lambda alpha, beta: Saturation(Family.POWER, beta, _ONE, alpha),
    "LogSaturation": lambda beta: Saturation(Family.LOG, beta, _ONE),
    "NoSaturation": lambda beta: Saturation(Family.LINEAR, beta, _ONE),
}
# The parameter to which a curve is proportional, where that is not beta. TanhSaturation has none.
_HEIGHTS = {"MichaelisMentenSaturation": "alpha", "HillSaturationSigmoid": "sigma"}
# Each takes the number of lags and the class's own parameters.
_ADSTOCKS: dict[str, Callable[..., tuple[str, tuple[FloatArray, ...]]]] = {
    "GeometricAdstock": lambda _, alpha=None, halflife=None: (
        "geometric",
        (0.5 ** (1 / halflife) if alpha is None else alpha,),
    ),
    "DelayedAdstock": lambda _, theta, alpha=None, halflife=None: (
        "delayed",
        (0.5 ** (1 / halflife**2) if alpha is None else alpha, theta),
    ),
    "BinomialAdstock": lambda n_lags, alpha: ("binomial", (alpha, _ONE * (n_lags + 1))),
    "WeibullPDFAdstock": lambda _, lam, k: ("weibull_pdf", (lam, k)),
    "WeibullCDFAdstock": lambda _, lam, k: ("weibull_cdf", (lam, k)),
    "NoAdstock": lambda _: ("given", (_ONE,)),
}
# Earlier releases save a `lookup_name` in place of the class.
_BY_LOOKUP_NAME = {
    "logistic": "LogisticSaturation",
    "inverse_scaled_logistic": "InverseScaledLogisticSaturation",
    "tanh": "TanhSaturation",
    "tanh_baselined": "TanhSaturationBaselined",
    "michaelis_menten": "MichaelisMentenSaturation",
    "hill": "HillSaturation",
    "hill_sigmoid": "HillSaturationSigmoid",
    "root": "RootSaturation",
    "no_saturation": "NoSaturation",
    "geometric": "GeometricAdstock",
    "delayed": "DelayedAdstock",
    "binomial": "BinomialAdstock",
    "weibull_pdf": "WeibullPDFAdstock",
    "weibull_cdf": "WeibullCDFAdstock",
    "no_adstock": "NoAdstock",
}


def class_name(settings: Mapping[str, Any]) -> str:
    """The class that a saved component names."""
    name = settings.get("__type__") or settings.get("lookup_name") or settings.get("class", "unnamed")
    return _BY_LOOKUP_NAME.get(name, name.rpartition(".")[2])


def saturation_of(settings: Mapping[str, Any], parameters: Mapping[str, FloatArray]) -> Saturation:
    """One channel's curve in scaled units, from its parameters, each (draw, geo)."""
    curve = _known(settings, parameters, _SATURATIONS, "saturation")(**parameters)
    # A mask sets a parameter to zero. Where that leaves no height or no slope, the curve is zero throughout.
    is_flat = (curve.height == 0) | (np.isinf(curve.scale) & np.isfinite(curve.height))
    if is_flat.any():
        curve = replace(
            curve, height=np.where(is_flat, 0, curve.height), scale=np.where(is_flat, 1, curve.scale)
        )
    return curve


def height_name(settings: Mapping[str, Any]) -> str:
    return _HEIGHTS.get(class_name(settings), "beta")


def carryover_of(
    settings: Mapping[str, Any], parameters: Mapping[str, FloatArray], version: str
) -> Carryover:
    """One channel's carry-over under a release of the library, from its parameters, each (draw, geo)."""
    n_lags = int(settings["l_max"])
    if n_lags < 1:
        raise ValueError(f"its l_max is {n_lags}")
    family, values = _known(settings, parameters, _ADSTOCKS, "adstock")(n_lags, **parameters)
    if family == "given":
        return Carryover()
    if family == "weibull_cdf" and version.startswith(("0.", "1.0.", "1.1.", "1.2.")):
        n_lags += 1
    if settings["mode"] != "After":
        raise UnsupportedModel(
            f"The model's adstock has mode={settings['mode']!r}, under which media acts before it runs. Fit "
            "it with the default mode, 'After'."
        )
    return Carryover(family, values, n_lags, bool(settings["normalize"]))


def _known(
    settings: Mapping[str, Any], parameters: Iterable[str], known: Mapping[str, Callable[..., Any]], kind: str
) -> Any:
    name = class_name(settings)
    if name not in known:
        raise UnsupportedModel(
            f"The model's {kind} is {name!r}, whose formula is not in the file. Fit with one of "
            f"{listed(known, most=10)}, or give the model's response curves as a curve table."
        )
    if unknown := (set(parameters) - set(signature(known[name]).parameters)) | (set(settings) - _SETTINGS):
        raise UnsupportedModel(
            f"The model's {name} has the term {listed(sorted(unknown))}, which is not read. Fit it "
            "without, or give the model's response curves as a curve table."
        )
    return known[name]

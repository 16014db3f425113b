"""What every model reader does with posterior draws once it has found them."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import ABSURD, BoolArray, FloatArray, IntArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.models.labelled import ArrayGroup
from uncurse.inference.convergence import describe_convergence
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family


def divergences_in(tree: ArrayGroup) -> int:
    """How many of an inference tree's draws diverged."""
    if "sample_stats" in tree and "diverging" in (stats := tree.child("sample_stats")):
        return int(np.count_nonzero(stats.read("diverging").values))
    return 0


def spot_draws(model: MediaModel) -> IntArray:
    """The first, middle and last draw, on which a model is held to its tool's own figures."""
    return np.unique(np.linspace(0, model.n_draws - 1, 3).astype(np.int64))


def first_difference(ours: FloatArray, theirs: FloatArray, usual: float, tolerance: float) -> int | None:
    """Where the two part. A value far below the `usual` size is allowed that size's rounding."""
    agree = np.abs(ours - theirs) <= tolerance * (np.abs(theirs) + 0.01 * usual)
    return None if agree.all() else int(agree.argmin())


def finished(model: MediaModel, *, divergences: int = 0) -> MediaModel:
    """Refuse draws for which a curve is undefined, and add what a plan should say about the sampler."""
    sizes = [model.multiplier, *(channel.saturation.height for channel in model.channels)]
    if any(size is not None and max(size.max(), -size.min()) > ABSURD for size in sizes):
        raise InputError(
            f"Some of the model's effects pass {ABSURD:g}, so it is damaged or its fit failed. Save or fit "
            "it again."
        )
    for channel in model.channels:
        _require_defined(channel)
    source, (draws, names) = model.source, _sampled_parameters(model)
    by_chain = draws.reshape(source.n_chains, model.n_draws // source.n_chains, len(names))
    warnings, notes = describe_convergence(by_chain, names, divergences=divergences)
    checks = (("Chains", f"{source.n_chains}"), ("Divergent draws", f"{divergences:,} of {model.n_draws:,}"))
    source = replace(source, warnings=source.warnings + warnings, notes=source.notes + notes, checks=checks)
    return replace(model, source=source)


def _sampled_parameters(model: MediaModel) -> tuple[FloatArray, list[str]]:
    """Their draws, shape (draw, parameter), and their names for a message."""
    columns, names = [np.empty((model.n_draws, 0))], []
    for channel in model.channels:
        for name, draws in channel.parameters.items():
            if len(draws) > 1:
                # Geos often share one parameter, each in its own units.
                shared = np.allclose(draws[:2] * draws[1::-1, :1], draws[1::-1] * draws[:2, :1], atol=0)
                places = [""] if shared else [f" in {geo!r}" for geo in model.geos]
                columns.append(draws[:, : len(places)])
                names += [f"the {name} of {channel.name!r}{place}" for place in places]
    return np.hstack(columns), names


def _require_defined(channel: Channel) -> None:
    curve, carryover = channel.saturation, channel.carryover
    _refuse(curve.scale <= 0, f"The saturation scale of {channel.name!r} is not positive")
    if curve.family in (Family.HILL, Family.POWER):
        _refuse(curve.shape <= 0, f"The saturation exponent of {channel.name!r} is not positive")
    if carryover.family in ("geometric", "delayed", "binomial"):
        retention = carryover.parameters[0]
        _refuse((retention < 0) | (retention > 1), f"The carry-over of {channel.name!r} is outside 0 to 1")
    elif carryover.family != "given":
        for parameter in carryover.parameters:
            _refuse(parameter <= 0, f"A Weibull parameter of {channel.name!r} is not positive")


def _refuse(bad: BoolArray, fault: str) -> None:
    if bad.any():
        raise UnsupportedModel(
            f"{fault} in {bad.any(axis=1).sum():,} of {len(bad):,} draws, and the curve is undefined there. "
            "Fit again with a prior that keeps it in range."
        )

"""From a plan's settings to the pooled reading that they ask for, and what the plan must say of it."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError
from uncurse.formats.histories.channel_names import stated_followers
from uncurse.planning.pooling.factors import Knowledge, Pooling, pooling_of
from uncurse.planning.settings import Settings
from uncurse.response.model import MediaModel
from uncurse.response.surface import Surface

if TYPE_CHECKING:
    from uncurse.planning.pooling.lift_tests import Tested

# These tools give each channel its own wide prior. Robyn has no posterior, and a table has no known origin.
_POOLED_BY_DEFAULT = ("PyMC-Marketing", "Meridian", "mmm-framework")


def pooled_reading(
    source: MediaModel | Surface,
    surface: Surface,
    settings: Settings,
    today: tuple[FloatArray, FloatArray] | None,
) -> Pooling | None:
    """None for the built-in model, whose prior has pooled already. The rest is as for `pooling_of`."""
    evidence = _evidence(surface, settings)
    if surface.source.is_pooled and settings.pool_prior is None and not evidence:
        return None
    if settings.pool is False and evidence:
        raise InputError(
            f"--no-pool keeps the model as it was fitted, so it cannot go with {evidence}. Give one of them."
        )
    prior = None
    if settings.pool_prior is not None:
        low, high = np.divide(settings.pool_prior, settings.value_per_unit or 1.0).tolist()
        prior = low, high
    followers = stated_followers(settings.follows_demand, surface.arms.by_channel.names)
    if followers is None and not surface.source.tool.startswith(_POOLED_BY_DEFAULT):
        followers = ()
    tests, notes = _tests(source, settings)
    pooling = pooling_of(source, surface, Knowledge(prior, followers, tests), today)
    if pooling is None and (settings.pool or prior or evidence):
        raise InputError(
            "There is nothing to pool: that takes several draws, and two channels with current spend of "
            f"which one pays. Leave out {evidence or '--pool and --pool-prior'}."
        )
    return pooling and replace(pooling, notes=(*pooling.notes, *notes))


def pools_by_default(surface: Surface, settings: Settings) -> bool:
    """A replay stays as fitted, so that its figures equal the source tool's, unless it is given evidence."""
    is_imported = surface.source.tool.startswith(_POOLED_BY_DEFAULT)
    return (is_imported and not settings.history) or bool(_evidence(surface, settings))


def with_findings(surface: Surface, pooling: Pooling) -> Surface:
    """A pooled surface, with a source that says what the reading found."""
    source, described = surface.source, copy(surface)
    described.source = replace(
        source,
        notes=(*pooling.notes, *source.notes),
        warnings=(*source.warnings, *pooling.warnings),
        tested=(*source.tested, *pooling.tested),
        prob_follows_demand={**source.prob_follows_demand, **pooling.prob_follows_demand},
    )
    return described


def _evidence(surface: Surface, settings: Settings) -> str | None:
    """The option, if any, that gives evidence which only the pooled reading can take in."""
    if settings.lift_tests is not None:
        return "--lift-tests"
    followers = stated_followers(settings.follows_demand, surface.arms.by_channel.names)
    return "--follows-demand" if followers else None


def _tests(
    source: MediaModel | Surface, settings: Settings
) -> tuple[Mapping[str, "Tested"], tuple[str, ...]]:
    if settings.lift_tests is None:
        return {}, ()
    if not isinstance(source, MediaModel) or not source.source.is_posterior:
        kind = "Approximate" if source.source.is_approximate else "Rival"
        no_posterior = f"{kind} {source.source.draw_name}s are no posterior"
        lack = "These curves have no dates" if isinstance(source, Surface) else no_posterior
        raise InputError(
            f"{lack}, so they cannot bear a lift test. Give --lift-tests with the history, or with a "
            "PyMC-Marketing or Meridian model."
        )
    from uncurse.planning.pooling.lift_tests import tested_channels

    return tested_channels(source, settings.lift_tests)

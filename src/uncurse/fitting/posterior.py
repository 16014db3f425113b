"""Sampling a history's posterior, for longer if need be, and turning the draws into channels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.fitting.estimates import MediaEstimates
from uncurse.fitting.evidence import Inputs
from uncurse.fitting.rounds import Round, settled
from uncurse.fitting.sampling.chains import sample
from uncurse.fitting.sampling.records import State
from uncurse.inference.convergence import bulk_ess, rhat
from uncurse.model.baseline.baseline import Baseline
from uncurse.model.baseline.learning import learn
from uncurse.model.effects import saturated, with_lead_in
from uncurse.model.settings import FitSettings
from uncurse.response.model import Channel

_SWEEPS = 5  # to a draw, and three times as many at each new attempt
_LAST_STEPS = 2
_DRIFT_AHEAD = 0.4  # years: about the variance of a wandering return's mean over the coming year
_LEAST_GEO_EFFECT = 0.1  # of the channel's


@dataclass(frozen=True, eq=False)
class Posterior:
    """The last round's draws, shaped (chain, draw, ...), in the model's own units."""

    last: Round
    draws: State
    attempts: int

    @property
    def inputs(self) -> Inputs:
        return self.last.before.inputs

    @cached_property
    def media(self) -> MediaEstimates:
        return self.last.after(self.draws)

    @cached_property
    def baseline(self) -> Baseline:
        """The last round's, with the newest periods at full weight, so that their outliers are seen too."""
        whole, media = replace(self.last.baseline, weights=1.0), self.media
        return learn(whole, media.rest, media.unsure, self.inputs.settings.priors, _LAST_STEPS)

    @cached_property
    def parameters(self) -> tuple[list[str], FloatArray]:
        """Every channel parameter's name, and its draws (chain, draw, parameter)."""
        forms = self.inputs.forms
        carried, bent = np.divmod(self.draws.candidate, len(forms.scale))
        kinds = {
            "marginal return": self.draws.returns,
            "saturation scale": forms.scale[bent],
            "carry-over": (forms.weights @ np.arange(forms.n_lags))[carried],
        }
        names = [f"the {kind} of {medium.name!r}" for kind in kinds for medium in self.inputs.media]
        return names, np.concatenate(list(kinds.values()), axis=-1)

    @cached_property
    def mixing(self) -> tuple[float, float]:
        """The least bulk ESS and the greatest R-hat."""
        draws = self.parameters[1]
        return float(bulk_ess(draws).min()), float(np.nan_to_num(rhat(draws), nan=1.0, posinf=1e6).max())

    @property
    def has_converged(self) -> bool:
        """R-hat under 1.01 and ESS over 400, eased in proportion for a short run."""
        shortness = max(1.0, 4000 / self.draws.returns[..., 0].size)
        least_ess, most_rhat = self.mixing
        return least_ess > 400 / shortness and most_rhat < 1 + 0.01 * shortness

    @property
    def prob_follows_demand(self) -> dict[str, float]:
        found = dict(zip(self.inputs.history.spend, self.media.follows.tolist(), strict=False))
        return found | dict.fromkeys(self.inputs.settings.follows_demand or (), 1.0)

    @cached_property
    def channels(self) -> tuple[Channel, ...]:
        """Paid and then organic media in the user's units. Organic ones cost nothing."""
        history, forms, frame = self.inputs.history, self.inputs.forms, self.inputs.design.frame
        rng = np.random.default_rng([self.inputs.settings.seed, len(self.draws.returns)])
        drift = np.sqrt(_DRIFT_AHEAD * self.last.baseline.variances.drift)
        channels = []
        for i, medium in enumerate(self.inputs.media):
            picks, returns = self.draws.candidate[..., i].ravel(), self.draws.returns[..., i].ravel()
            national = returns * medium.heights(self.media.multiplier)[picks] * frame.unit.sum()
            national *= rng.lognormal(-(drift**2) / 2, drift, len(picks))
            height = national[:, None] * history.sizes * self._by_geo(i, len(picks), rng)
            media = history.media[medium.name]
            spend, media = (
                with_lead_in(x, forms.n_lags) for x in (history.spend.get(medium.name, 0 * media), media)
            )
            curve = forms.saturation(picks, height, medium.typical)
            channels.append(Channel(medium.name, spend, media, curve, forms.carryover(picks)))
        return tuple(channels)

    @cached_property
    def contributions(self) -> dict[str, FloatArray]:
        """Each medium's mean effect, shape (period, geo). Draws that share a candidate are taken together."""
        added = {}
        for i, channel in enumerate(self.channels):
            picks, height = self.draws.candidate[..., i].ravel(), channel.saturation.height
            _, firsts, groups = np.unique(picks, return_index=True, return_inverse=True)
            totals = np.zeros((len(firsts), height.shape[1]))
            np.add.at(totals, groups, height / len(picks))
            mean = np.zeros(self.inputs.history.outcome.shape)
            for part in np.array_split(np.arange(len(firsts)), 1 + len(firsts) * mean.size // 2**20):
                mean += np.einsum("kg,kgt->tg", totals[part], saturated(channel, firsts[part]))
            added[channel.name] = mean * self.media.multiplier[:, None]
        return added

    @cached_property
    def expected(self) -> FloatArray:
        """The mean outcome without its noise, shape (period, geo). Where it is missing, its forecast."""
        media, baseline = self.media, self.baseline
        expected = baseline.expected(media.rest, baseline.pull(media.rest)) + (
            media.effects + media.biases
        ).sum(axis=0)
        return expected.T * self.inputs.design.frame.unit

    def _by_geo(self, i: int, n_draws: int, rng: np.random.Generator) -> FloatArray:
        """Draws of each geo's multiple of a medium's effect per head. They keep the national effect."""
        if len(self.inputs.history.geos) < 2:
            return np.ones((n_draws, 1))
        mean, variance = (each[i] for each in self._geo_effects)
        log_variance = np.log1p(variance / mean**2)
        multiples = mean * rng.lognormal(-log_variance / 2, np.sqrt(log_variance), (n_draws, len(mean)))
        weights = self.inputs.history.media[self.inputs.media[i].name].sum(axis=0)
        return multiples * (mean @ weights / (multiples @ weights))[:, None]

    @cached_property
    def _geo_effects(self) -> tuple[FloatArray, FloatArray]:
        """The mean and the variance of those multiples, shape (medium, geo)."""
        mean, variance = self.last.baseline.geo_effects(self.media.rest)
        return np.maximum(mean, _LEAST_GEO_EFFECT), variance


def sample_posterior(history: History, settings: FitSettings) -> Posterior:
    last = settled(Inputs.of(history, settings))
    target = last.target
    for attempt in range(settings.retries + 1):
        seeds = [[settings.seed, attempt, chain] for chain in range(settings.chains)]
        sweeps, tune = _SWEEPS * 3**attempt, -(-settings.tune // _SWEEPS)
        draws = sample(target, seeds, tune=tune, draws=settings.draws, sweeps=sweeps, cores=settings.cores)
        posterior = Posterior(last, draws, attempt + 1)
        if attempt == settings.retries or posterior.has_converged:
            break
        target = last.guided_by(draws)
    return posterior


def rough_posterior(history: History, settings: FitSettings) -> Posterior:
    """Enough for a posterior mean, as a forecast of held-out periods needs."""
    last = settled(Inputs.of(history, settings), n_rounds=2)
    return Posterior(last, sample(last.target, [[0]], tune=30, draws=200, sweeps=2), 1)

"""Meridian's model: what a fit consists of, and the response curves that follow from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import DateArray, FloatArray, ratio
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.model_limits import require_within_limits
from uncurse.formats.models.meridian.checks import checked
from uncurse.formats.models.meridian.priors import SIZES, Sizes
from uncurse.formats.models.posterior import finished
from uncurse.names import listed
from uncurse.response.carryover import Carryover
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.source import Source

# The posterior's variables for plain media, and for reach and frequency.
VARIABLES = {
    "media": {"alpha": "alpha_m", "ec": "ec_m", "slope": "slope_m", "beta": "beta_gm"},
    "rf": {"alpha": "alpha_rf", "ec": "ec_rf", "slope": "slope_rf", "beta": "beta_grf"},
}
# Beside those, a paid channel has only the mean and spread of its coefficient over geos, and their deviates.
_HIERARCHY = ("beta_m", "eta_m", "beta_gm_dev", "beta_rf", "eta_rf", "beta_grf_dev")
NOT_FITTED = "This Meridian model has no posterior. Call `sample_posterior`, then save it."
CHANGEPOINTS = (
    "This Meridian model has changepoints in its media effects, which are not read. Fit it without them, or "
    "give its response curves as a curve table."
)
_LUMP_NOTE = (
    "The model has only a total spend for some channels. It is spread over geos and periods in step with "
    "their media."
)


@dataclass(frozen=True, eq=False)
class Paid:
    """The paid channels of one kind.

    Attributes
    ----------
    media, frequency
        Impressions or reach, and frequency or None, shape (period, geo, channel), lead-in included.
    spend
        Shape (period, geo, channel) without the lead-in, or one total per channel.
    draws
        By the keys of `VARIABLES`: beta is (chain, draw, geo, channel) and the rest (chain, draw, channel).
    sizes
        What the prior on the size of their effects was put on, unless that is the coefficient.
    is_calibrated
        Whether an ROI among `sizes` may cover only a part of the history.
    """

    names: tuple[str, ...]
    media: FloatArray
    frequency: FloatArray | None
    spend: FloatArray
    draws: Mapping[str, FloatArray]
    sizes: Sizes | None
    is_calibrated: bool


@dataclass(frozen=True, eq=False)
class MeridianFit:
    """A fit in Meridian's own terms. `kpi` and `revenue_per_kpi` are (period, geo), without the lead-in."""

    version: str
    dates: DateArray
    geos: tuple[str, ...]
    population: FloatArray
    kpi: FloatArray
    kpi_is_revenue: bool
    revenue_per_kpi: FloatArray | None
    paid: tuple[Paid, ...]
    max_lag: int
    hill_before_adstock: bool
    decay: str | Mapping[str, str]
    saturation: str | Mapping[str, str]
    divergences: int

    @property
    def n_lead_in(self) -> int:
        return len(self.dates) - len(self.kpi)


def require_known_terms(axes: Mapping[str, Iterable[str]]) -> None:
    """Refuse a posterior, given as each variable's axes, that says more of paid channels than is read."""
    known = set(_HIERARCHY).union(*SIZES.values(), *(names.values() for names in VARIABLES.values()))
    paid = {"media_channel", "rf_channel"}
    if unknown := [
        name for name, dims in axes.items() if "draw" in dims and paid & set(dims) and name not in known
    ]:
        raise UnsupportedModel(
            f"This Meridian model has the term {listed(unknown)} for its paid channels, which is not read. "
            "Fit it without, or give its response curves as a curve table."
        )


def media_model(fit: MeridianFit) -> MediaModel:
    """Rebuild the scales that Meridian does not store, and fold them into the curves."""
    if not fit.paid:
        raise InputError("This Meridian model has no paid channels, so there is nothing to plan.")
    fit = _with_priors_used(fit)
    n_chains, length, _ = fit.paid[0].draws["alpha"].shape
    if not n_chains * length:
        raise InputError(NOT_FITTED)
    require_within_limits("The model", draws=n_chains * length, lags=min(fit.max_lag + 1, len(fit.dates)))
    unit, multiplier = ratio(fit.kpi, fit.population).std() * fit.population, None
    price = None if fit.kpi_is_revenue else fit.revenue_per_kpi
    if price is not None and (price == price[0]).all():
        unit = unit * price[0]
    elif price is not None:
        multiplier = np.pad(price, ((fit.n_lead_in, 0), (0, 0)), mode="edge").T[None]
    channels = tuple(_channel(fit, paid, i, unit) for paid in fit.paid for i in range(len(paid.names)))
    is_money = fit.kpi_is_revenue or price is not None
    notes = (_LUMP_NOTE,) if any(paid.spend.ndim == 1 for paid in fit.paid) else ()
    tool = f"Meridian {fit.version}".strip()
    source = Source(tool, "revenue" if is_money else "KPI", is_money, n_chains, notes=notes)
    geos = fit.geos if len(fit.geos) > 1 else ()
    model = MediaModel(channels, fit.dates, source, geos, fit.n_lead_in, multiplier)
    sampled = [
        (paid.sizes, i) if paid.sizes and not paid.is_calibrated else None
        for paid in fit.paid
        for i in range(len(paid.names))
    ]
    outcome = (fit.kpi if price is None else fit.kpi * price).sum()
    return checked(finished(model, divergences=fit.divergences), sampled, outcome)


def _channel(fit: MeridianFit, paid: Paid, index: int, outcome_unit: FloatArray) -> Channel:
    """`outcome_unit` is what one unit of the scaled KPI is worth in each geo."""
    name, media = paid.names[index], paid.media[..., index]
    frequency = None if paid.frequency is None else paid.frequency[..., index]
    draws = {
        key: values[..., index].copy().reshape(values.shape[0] * values.shape[1], -1)
        for key, values in paid.draws.items()
    }
    per_person = ratio(media, fit.population)
    median = np.median(per_person[per_person != 0]) if per_person.any() else 1.0
    media_scale = np.where(fit.population > 0, fit.population * median, 1)[None]
    height = draws["beta"] * outcome_unit
    # Reach enters in proportion; it is frequency, unscaled, that saturates.
    height, unit = (height, media_scale) if frequency is None else (height / media_scale, np.ones((1, 1)))
    if _choice(fit.saturation, name, "saturation", ("hill", "none")) == "hill":
        curve = Saturation(Family.HILL, height, draws["ec"] * unit, draws["slope"])
    else:
        curve = Saturation(Family.LINEAR, height, unit)
    n_lags = min(fit.max_lag + 1, len(fit.dates))
    decay = _choice(fit.decay, name, "adstock decay", ("geometric", "binomial"))
    horizon = (np.full((1, 1), float(n_lags)),) * (decay == "binomial")
    carryover = Carryover(decay, (draws["alpha"], *horizon), n_lags)
    spend = paid.spend[..., index]
    if spend.ndim == 0:
        bought = (media if frequency is None else media * frequency)[fit.n_lead_in :]
        spend = spend * ratio(bought, bought.sum())
    spend = np.pad(spend, ((fit.n_lead_in, 0), (0, 0)))
    saturate_first = fit.hill_before_adstock and frequency is None
    prior = paid.sizes.prior(index) if paid.sizes else None
    return Channel(name, spend, media, curve, carryover, saturate_first, frequency, prior)


def _with_priors_used(fit: MeridianFit) -> MeridianFit:
    """The saved priors are those asked for. For a KPI with no price, Meridian replaces the default ones."""
    if fit.kpi_is_revenue or fit.revenue_per_kpi is not None:
        return fit
    spends = np.concatenate([paid.spend.reshape(-1, len(paid.names)).sum(axis=0) for paid in fit.paid])
    defaults = [paid.sizes for paid in fit.paid if paid.sizes and paid.sizes.is_default]
    if len(defaults) < len(fit.paid) or not (spends.sum() > 0 and fit.kpi.sum() > 0):
        return fit
    shared = (sizes.sharing(fit.kpi.sum(), spends) for sizes in defaults)
    return replace(fit, paid=tuple(replace(paid, sizes=next(shared)) for paid in fit.paid))


def _choice(setting: str | Mapping[str, str], channel: str, kind: str, known: tuple[str, str]) -> str:
    """A setting that is given for all channels or for some. The first of `known` is the default."""
    chosen = (setting if isinstance(setting, str) else setting.get(channel)) or known[0]
    if chosen not in known:
        raise UnsupportedModel(
            f"The {kind} of {channel!r} is {chosen!r}, which is not read. Fit with {known[0]!r} or "
            f"{known[1]!r}, or give the model's response curves as a curve table."
        )
    return chosen

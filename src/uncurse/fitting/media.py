"""A history's media in the units that the model works in, which owe nothing to currency or scale."""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.fit_settings import Priors, Settings
from uncurse.formats.histories.history import History
from uncurse.numerics.compiling import kernel
from uncurse.response.saturation import Family, hill, hyperbola

_LONGEST_CARRYOVER_DAYS = 112
_LONGEST_DAILY_CARRYOVER = 56


@dataclass(frozen=True)
class Form:
    """Which curve families a channel takes."""

    delayed: bool = False
    s_shaped: bool = False


@dataclass(frozen=True, eq=False)
class Medium:
    """One paid or organic series.

    Attributes
    ----------
    series
        Media over `typical`, shape (geo, lead-in + period).
    typical
        Shape (geo,): the level at which most of the media ran, the same per head in every geo.
    current
        Shape (period,): 1 in the periods over which the marginal return is taken, as a rule the last year.
    current_spend, total_spend
        Spend in those periods and in all, in periods' worth of all channels' spend. Organic media
        count as if they cost one period's worth in each.
    """

    name: str
    is_paid: bool
    series: FloatArray
    typical: FloatArray
    current: FloatArray
    current_spend: float
    total_spend: float


@dataclass(frozen=True, eq=False)
class Scaled:
    """A history whose outcome, shaped (geo, period), and whose total spend each average 1 a period."""

    outcome: FloatArray
    media: tuple[Medium, ...]
    sizes: FloatArray
    outcome_unit: float
    spend_unit: float
    n_lags: int
    period_weeks: float


def lags_of(history: History, settings: Settings) -> int:
    """How many periods one period's media acts in, its own included."""
    if settings.max_lag is not None:
        return settings.max_lag + 1
    return min(round(_LONGEST_CARRYOVER_DAYS / history.period_days), _LONGEST_DAILY_CARRYOVER) or 1


def with_lead_in(series: FloatArray, n_lags: int) -> FloatArray:
    """A series (period, geo) preceded by what is assumed of the time before: its own opening average."""
    return np.concatenate([np.tile(series[:n_lags].mean(axis=0), (n_lags - 1, 1)), series])


def scale_history(history: History, settings: Settings) -> Scaled:
    n_lags, sizes = lags_of(history, settings), history.sizes
    outcome_unit = float(np.abs(history.outcome).sum(axis=1).mean())
    spend_unit = float(sum(spend.sum(axis=1).mean() for spend in history.spend.values()))
    weeks, per_year = history.period_days / 7, history.cadence.per_year
    media = []
    for name, values in history.media.items():
        series = with_lead_in(values, n_lags).T / sizes[:, None]
        retention = np.float64(1 / (1 + weeks / settings.priors.mean_lag[0]))
        stock = carried(series, (retention ** np.arange(n_lags))[None])[0]
        typical = sizes @ (stock**2).sum(axis=1) / (sizes @ stock.sum(axis=1))
        # The stock spreads a burst at the very end of the history into periods that are not seen.
        share = sizes @ stock / values.sum()
        current = (np.arange(len(values)) >= len(values) - per_year).astype(float)
        if share @ current < 0.2 * share.sum() * current.mean():
            current[:] = 1
        total = history.spend[name].sum() / spend_unit if name in history.spend else float(len(values))
        price = _recent_price(history, name, current)
        media.append(
            Medium(
                name,
                name in history.spend,
                series / typical,
                typical * sizes,
                current,
                float(total * (share @ current) * price),
                float(total),
            )
        )
    return Scaled(
        history.outcome.T / outcome_unit, tuple(media), sizes, outcome_unit, spend_unit, n_lags, weeks
    )


def _recent_price(history: History, name: str, current: FloatArray) -> float:
    """The price of exposure in the current periods, as a multiple of its mean price."""
    if name not in history.exposure:
        return 1.0
    spend, exposure = history.spend[name].sum(axis=1), history.exposure[name].sum(axis=1)
    if not (current @ spend and current @ exposure):
        return 1.0
    return float(current @ spend / (current @ exposure) * exposure.sum() / spend.sum())


def carried(series: FloatArray, weights: FloatArray) -> FloatArray:
    """The stock of `series` (geo, lead-in + period) under each of `weights` (option, lag), normalized."""
    windows = np.lib.stride_tricks.sliding_window_view(series, weights.shape[1], axis=1)
    return np.tensordot(weights[:, ::-1] / weights.sum(axis=1, keepdims=True), windows, (1, 2))


def saturated(family: Family, stock: FloatArray, shape: FloatArray) -> FloatArray:
    """The value of a hyperbola or Hill curve at `stock` (option, ...), given each option's `shape`."""
    value = np.array(stock, order="C")
    _saturate(family == Family.HILL, value.reshape(len(value), -1), np.ascontiguousarray(shape))
    return value


@kernel
def _saturate(is_hill: bool, stock: FloatArray, shape: FloatArray) -> None:
    for i in range(len(stock)):
        row, exponent = stock[i], shape[i]
        if is_hill:
            for t in range(len(row)):
                row[t] = hill(row[t], exponent)[0]
        else:
            for t in range(len(row)):
                row[t] = hyperbola(row[t])[0]


def curve_priors(form: Form, priors: Priors, scaled: Scaled) -> dict[str, tuple[float, float]]:
    """The normal prior of each curve parameter that a form has, on the scale on which it is sampled.

    That is the logit for retention and the logarithm otherwise. Times are in periods.
    """
    per_week = 1 / scaled.period_weeks
    medians = {"scale": priors.s_scale if form.s_shaped else priors.scale}
    median, sd = priors.width if form.delayed else priors.mean_lag
    medians["retention"] = (median * per_week ** (1 + form.delayed), sd)
    if form.s_shaped:
        medians["shape"] = priors.shape
    if form.delayed:
        medians["peak"] = (priors.peak[0] * per_week, priors.peak[1])
    return {name: (float(np.log(median)), sd) for name, (median, sd) in medians.items()}

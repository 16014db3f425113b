"""Each medium's candidate effects, in units that owe nothing to currency or scale."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.model.baseline.timeframe import Timeframe
from uncurse.model.effects import carried, with_lead_in
from uncurse.model.forms import Forms
from uncurse.parallel import in_order

_LONGEST_CARRYOVER_DAYS = 112
_LONGEST_DAILY_CARRYOVER = 56
_USUAL_LAG_WEEKS = 0.6
# Hundreds of candidates differ in few ways, so this many series hold them all, to about a thousandth.
_RANK = 48


@dataclass(frozen=True, eq=False)
class MediaSeries:
    """One paid or organic series. Amounts of outcome are in multiples of its national mean.

    Attributes
    ----------
    typical
        Shape (geo,): the level at which most of the media ran, the same per head in every geo.
    mix, basis
        Each candidate's effect at a height of 1 is its row of `mix` times `basis`, shape (rank, geo, period).
    slopes
        The national effect's slope in a multiple of the media, shape (candidate, period), in the last
        periods: those over which the marginal return is taken, as a rule a year.
    current_spend, total_spend
        In those periods and in all, in the outcome that they would bring at a return of 1. Organic media
        count as if they cost as much as all paid media.
    """

    name: str
    is_paid: bool
    typical: FloatArray
    mix: FloatArray
    basis: FloatArray
    slopes: FloatArray
    current_spend: float
    total_spend: float

    def heights(self, multiplier: FloatArray) -> FloatArray:
        """Each candidate's height at a marginal return of 1."""
        return self.current_spend / np.maximum(self.slopes @ multiplier[-self.slopes.shape[1] :], 1e-12)

    def effect(self, heights: FloatArray) -> FloatArray:
        """The sum of all candidates at these heights, shape (geo, period), before the multiplier."""
        return (heights @ self.mix @ self.basis.reshape(len(self.basis), -1)).reshape(self.basis.shape[1:])


def lags_of(history: History, max_lag: int | None) -> int:
    """How many periods one period's media acts in, its own included."""
    if max_lag is not None:
        return max_lag + 1
    return min(round(_LONGEST_CARRYOVER_DAYS / history.period_days), _LONGEST_DAILY_CARRYOVER) or 1


def unit_return(history: History, frame: Timeframe) -> float:
    """The return that the model calls 1: last year's outcome over last year's spend."""
    per_year, spend = history.cadence.per_year, np.sum(list(history.spend.values()), axis=(0, 2))
    outcome = (frame.unit @ np.abs(frame.outcome))[frame.seen]
    recent = [max(series[-per_year:].mean(), 0.1 * series.mean()) for series in (outcome, spend)]
    return float(recent[0] / recent[1])


def media_series(
    shown: Iterable[tuple[str, FloatArray]], history: History, frame: Timeframe, forms: Forms
) -> tuple[MediaSeries, ...]:
    """The candidates of each medium, by its name and the values (period, geo) that show its effect."""
    spend = {name: values.sum() for name, values in history.spend.items()}
    all_paid, worth = sum(spend.values()), unit_return(history, frame) / frame.unit.sum()

    def one(named: tuple[str, FloatArray]) -> MediaSeries:
        return _series_of(*named, float(spend.get(named[0], all_paid) * worth), history, frame, forms)

    return tuple(in_order(one, shown))


def _series_of(
    name: str, values: FloatArray, total_spend: float, history: History, frame: Timeframe, forms: Forms
) -> MediaSeries:
    sizes, n_periods = history.sizes, len(values)
    series = with_lead_in(values, forms.n_lags).T / sizes[:, None]
    retention = 1 / (1 + history.period_days / 7 / _USUAL_LAG_WEEKS)
    stock = carried(series, (np.power(retention, np.arange(forms.n_lags, dtype=float)))[None])[0]
    typical = sizes @ (stock**2).sum(axis=1) / (sizes @ stock.sum(axis=1))
    # The stock spreads a burst at the very end of the history into periods that are not seen.
    share = sizes @ stock / values.sum()
    n_current = min(history.cadence.per_year, n_periods)
    if share[-n_current:].mean() < 0.2 * share.mean():
        n_current = n_periods
    effects = np.empty((len(forms.retention), len(forms.scale), *frame.outcome.shape), np.float32)
    slopes = np.empty((*effects.shape[:2], n_current))
    for i, stock in enumerate(carried(series / typical, forms.weights)):
        effects[i], slope = forms.saturated(stock)
        slopes[i] = sizes @ slope[..., -n_current:]
    mix, basis = _compressed(effects.reshape(-1, frame.outcome.size))
    return MediaSeries(
        name,
        name in history.spend,
        typical * sizes,
        mix,
        basis.reshape(-1, *frame.outcome.shape) * (sizes / frame.shares)[:, None],
        slopes.reshape(-1, n_current),
        float(total_spend * share[-n_current:].sum() * _recent_price(history, name, n_current)),
        total_spend,
    )


def _compressed(rows: np.ndarray) -> tuple[FloatArray, FloatArray]:
    """Coefficients and orthonormal rows whose product is nearly `rows` (Halko and others, 2011)."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows)) + np.float32(1e-30)
    blend = np.random.default_rng(0).standard_normal((_RANK, len(rows)), np.float32) / lengths
    basis = np.linalg.qr((blend @ rows).T.astype(float))[0].T
    return (rows @ basis.T.astype(np.float32)).astype(float), basis


def _recent_price(history: History, name: str, n_current: int) -> float:
    """The price of exposure in the current periods, as a multiple of its mean price."""
    if name not in history.exposure:
        return 1.0
    spend, exposure = history.spend[name].sum(axis=1), history.exposure[name].sum(axis=1)
    spent, bought = spend[-n_current:].sum(), exposure[-n_current:].sum()
    return float(spent / bought * exposure.sum() / spend.sum()) if spent and bought else 1.0

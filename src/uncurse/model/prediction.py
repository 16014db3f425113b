"""Forecasting the national outcome less paid media.

Three forecasts are blended: the baseline with its trend carried on; the same with only as much trend as
stands out from its error; and last year's swings around the recent level. Backtests on the history's last
quarters weigh the three, and stretch the baseline's own uncertainty to the size of the misses.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.model.baseline.baseline import Baseline, BaselineDesign
from uncurse.model.baseline.learning import first_guess, learn
from uncurse.model.national import is_daily, weekly, weeks_of
from uncurse.model.priors import Priors

_STEPS = 8  # of learning the baseline's sizes
_QUARTER_DAYS, _MOST_BACKTESTS = 91, 4
_LEAST_SHOWN = 0.45  # of the history: what the earliest backtest still sees
_BACKTEST_DRAWS = 300
_USUAL_WEIGHTS = np.array([0.1, 0.55, 0.35])  # of the three forecasts, before any backtest
_SHARPNESS = 1.0  # with each backtest, a weight falls with this power of its forecast's miss
# Errors are stretched in two parts: what a forecast's periods share, and each one's own. These are the usual
# stretches, the number of backtests that they count for, and the SDs of their logarithms.
_USUAL_STRETCH, _USUAL_COUNT, _STRETCH_DOUBT = np.array([1.4, 1.2]), 1.0, np.array([0.2, 0.15])
_LEAST_STRETCH, _MOST_STRETCH = 0.6, 4.0
_MOST_SKEW = 0.5
_RECENT_WEEKS = 26


@dataclass(frozen=True, eq=False)
class _Rivals:
    """Three forecasts of the same periods.

    Attributes
    ----------
    means, errors
        Shape (forecast, period), and the baseline's errors were media known, shape (draw, period).
    offsets
        How each draw's credit to past media moves the forecast, shape (draw, period).
    media
        What media usually add in a period.
    """

    means: FloatArray
    errors: FloatArray
    offsets: FloatArray
    media: float


@dataclass(frozen=True, eq=False)
class Backtest:
    """A quarter's outcome less media: as it came, and as forecast (draw, period) from the periods before."""

    first: int
    actual: FloatArray
    draws: FloatArray
    rivals: _Rivals


def learned(history: History, media: FloatArray) -> tuple[Baseline, FloatArray]:
    """The baseline of a national history whose media add `media` (period,), and the rest, in its units."""
    design, priors = BaselineDesign.of(history), Priors()
    effects = media[None, None] / design.frame.unit[0]
    rest = design.frame.outcome - effects[0]
    baseline = Baseline(design, first_guess(design, rest, priors), effects)
    return learn(baseline, rest, design.frame.centred(effects), priors, _STEPS), rest


def predicted(
    history: History, media: FloatArray, rng: np.random.Generator, unknown: Collection[str] = ()
) -> FloatArray:
    """Draws of the outcome less media (draw, period) in a national history's periods after `media`.

    `media` holds draws of what paid media added (draw, period). A draw that credits them with more leaves
    less to the baseline. Nothing here depends on what is spent later. The `unknown` controls are
    forecast too, also in the backtests.
    """
    n_past = media.shape[1]
    if is_daily(history):
        return _by_day(history, media, rng, unknown)
    tests = backtests(until(history, n_past), media.mean(axis=0), rng, unknown)
    return _blended(_rivals(history, media, rng, unknown), tests, rng)


def backtest_origins(history: History) -> tuple[list[int], int]:
    """The first period of each quarter that is held out, and their length."""
    seen = np.flatnonzero(history.observed.any(axis=1))
    n_held = max(1, min(round(_QUARTER_DAYS / history.period_days), len(seen) // 5))
    count = int(np.clip((1 - _LEAST_SHOWN) * len(seen) // n_held, 1, _MOST_BACKTESTS))
    firsts = seen[-n_held * np.arange(count, 0, -1)].tolist()
    return [first for first in firsts if np.ptp(history.outcome[:first][history.observed[:first]])], n_held


def backtests(
    history: History, media: FloatArray, rng: np.random.Generator, unknown: Collection[str] = ()
) -> list[Backtest]:
    """The last quarters of a national history, each forecast with the help of the earlier backtests only."""
    firsts, n_held = backtest_origins(history)
    found: list[Backtest] = []
    for first in firsts:
        shown = until(history, first + n_held)
        rivals = _rivals(shown, np.broadcast_to(media[:first], (_BACKTEST_DRAWS, first)), rng, unknown)
        actual = (shown.outcome[:, 0] - media[: first + n_held])[first:]
        found.append(Backtest(first, actual, _blended(rivals, found, rng), rivals))
    return found


def until(history: History, n_periods: int) -> History:
    return replace(history.with_series(lambda series: series[:n_periods]), dates=history.dates[:n_periods])


def extended(history: History, n_periods: int) -> History:
    """With further periods that have no outcome, and in which every other series stays as it ended."""
    longer = history.with_series(lambda series: np.pad(series, [(0, n_periods), (0, 0)], mode="edge"))
    longer.outcome[len(history.dates) :] = np.nan
    return replace(longer, dates=np.append(history.dates, history.cadence.after(history.dates, n_periods)))


def _rivals(
    history: History, media: FloatArray, rng: np.random.Generator, unknown: Collection[str]
) -> _Rivals:
    n_past, n_periods = media.shape[1], len(history.dates)
    assumed = {
        name: _carried_on(history.controls[name][:, 0], n_past, history.cadence.per_year) for name in unknown
    }
    hidden = replace(
        history,
        outcome=np.where(np.arange(n_periods)[:, None] < n_past, history.outcome, np.nan),
        controls={**history.controls, **{name: values[:, None] for name, values in assumed.items()}},
    )
    mean, ahead = media.mean(axis=0), (0, n_periods - n_past)
    usual = float(mean[-history.cadence.per_year :].mean())
    baseline, rest = learned(hidden, np.pad(mean, ahead, constant_values=usual))
    frame, pull = baseline.design.frame, baseline.pull(rest)
    trend, controls = (baseline.share([part], pull)[0] for part in ("trend", "controls"))
    expected = baseline.expected(rest, pull)[0]
    known = np.where(frame.seen, rest[0], expected) - controls
    repeated = _repeating(known[:n_past], frame.swing[:n_past], ahead[1], history.cadence.per_year)
    errors = baseline.errors(len(media), rng)[:, 0, n_past:]
    errors, onward = errors - errors.mean(axis=0), trend[n_past:] - trend[np.flatnonzero(frame.seen)[-1]]
    offsets = baseline.completed(np.pad(mean - media, [(0, 0), ahead])[:, None])[:, 0, n_past:]
    damped = expected[n_past:] - onward / (1 + onward**2 / errors.var(axis=0))
    means = np.array([expected[n_past:], damped, repeated + controls[n_past:]])
    return _Rivals(means * frame.unit[0], errors * frame.unit[0], offsets, usual)


def _carried_on(control: FloatArray, n_past: int, per_year: int) -> FloatArray:
    """After `n_past` periods: last year's values, or a recent mean, whichever has been nearer so far."""
    past, quarter = control[:n_past], max(per_year // 4, 1)

    def guesses(end: int, n_ahead: int) -> list[FloatArray]:
        means = [np.full(n_ahead, past[:end][-length:].mean()) for length in (per_year, quarter, 1)]
        return [*means, np.resize(past[:end][-per_year:], n_ahead) if end >= per_year else means[0]]

    ends = range(per_year if n_past > per_year else 1, n_past, max(quarter // 4, 1))
    misses = [((guesses(end, len(then := past[end:][:quarter])) - then) ** 2).sum(axis=1) for end in ends]
    best = int(np.argmin(np.sum(misses, axis=0))) if misses else 0
    return np.append(past, guesses(n_past, len(control) - n_past)[best])


def _repeating(series: FloatArray, size: FloatArray, n_ahead: int, per_year: int) -> FloatArray:
    """The last quarter's median, plus how the year before went on from its own, widened by growth."""
    n_recent = min(max(per_year // 4, 1), len(series) - per_year)
    if n_recent < 1:
        return np.full(n_ahead, np.median(series[-max(per_year // 4, 1) :]))
    recent, earlier = slice(-n_recent, None), slice(-per_year - n_recent, -per_year)
    growth = np.clip(size[recent].mean() / size[earlier].mean(), 0.5, 2) ** 0.5
    # Weeks do not fall on the same dates each year, so a peak is shared with its neighbours.
    shares = [0.25, 0.5, 0.25] if per_year > 12 else [0.0, 1.0, 0.0]
    year = np.convolve(np.pad(series, 1, mode="edge"), shares, "valid")[-per_year:]
    return np.asarray(
        np.median(series[recent]) + growth * (np.resize(year, n_ahead) - np.median(series[earlier]))
    )


def _blended(rivals: _Rivals, tests: Sequence[Backtest], rng: np.random.Generator) -> FloatArray:
    weights = _weights(tests)
    mean, (scores, sd) = weights @ rivals.means, _scores(rivals, weights, rng)
    stretch = _stretch(tests, weights, rng) * rng.lognormal(0, _STRETCH_DOUBT, (len(scores), 2))
    shared = scores.mean(axis=1, keepdims=True)
    scores = stretch[:, :1] * shared + stretch[:, 1:] * (scores - shared)
    # Sales can double more easily than they can vanish.
    skew = np.clip(sd / np.maximum(mean + rivals.media, sd), 1e-6, _MOST_SKEW / (scores.std() + 1e-9))
    below = np.expm1(skew * np.minimum(scores, 0)) / skew
    skewed = np.where(scores > 0, scores + skew * scores**2 / 2, below)
    return np.asarray(mean + rivals.offsets + sd * (skewed - skewed.mean(axis=0)))


def _scores(rivals: _Rivals, weights: FloatArray, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """The blend's errors in their SDs, and those. Where the three disagree, any of them may be right."""
    picked = rivals.means[rng.choice(len(weights), len(rivals.errors), p=weights)]
    errors = rivals.errors + picked - weights @ rivals.means
    sd = errors.std(axis=0) + 1e-300
    return errors / sd, sd


def _weights(tests: Sequence[Backtest]) -> FloatArray:
    if not tests:
        return _USUAL_WEIGHTS
    misses = sum(np.nansum(np.abs(test.actual - test.rivals.means), axis=1) for test in tests) + 1e-300
    weights = _USUAL_WEIGHTS * (np.min(misses) / misses) ** (_SHARPNESS * len(tests))
    return np.asarray(weights / weights.sum())


def _stretch(tests: Sequence[Backtest], weights: FloatArray, rng: np.random.Generator) -> FloatArray:
    """How many times their SDs the shared and the periods' own misses were. One wild quarter is capped."""
    squares = _USUAL_COUNT * _USUAL_STRETCH**2
    for test in tests:
        scores, sd = _scores(test.rivals, weights, rng)
        misses = ((test.actual - weights @ test.rivals.means) / sd)[seen := ~np.isnan(test.actual)]
        expected = [scores[:, seen].mean(axis=1).var(), scores[:, seen].var(axis=1).mean()]
        found = np.array([misses.mean() ** 2, misses.var()]) / np.maximum(expected, 1e-12)
        # One period alone cannot tell its own miss from a shared one.
        squares = squares + np.minimum(found if len(misses) > 1 else found[0], _MOST_STRETCH**2)
    return np.maximum(np.sqrt(squares / (_USUAL_COUNT + len(tests))), _LEAST_STRETCH)


def _by_day(
    history: History, media: FloatArray, rng: np.random.Generator, unknown: Collection[str]
) -> FloatArray:
    """Weeks are forecast, and each is shared among its days as a recent week was."""
    n_past = media.shape[1]
    n_ahead = len(history.dates) - n_past
    weeks = predicted(weekly(extended(history, -n_ahead % 7)), weeks_of(media), rng, unknown)
    first = n_past - 7 * min(n_past // 7, _RECENT_WEEKS)
    outcome, added = (
        days[first:n_past].reshape(-1, 7) for days in (history.outcome[:, 0], media.mean(axis=0))
    )
    is_whole = np.isfinite(outcome).all(axis=1) & (outcome.sum(axis=1) > 0)
    days = np.repeat(weeks[..., None] / 7, 7, axis=2)
    if is_whole.any():
        rest = (outcome - added)[is_whole]
        shapes = (rest - rest.mean(axis=1, keepdims=True)) / outcome[is_whole].sum(axis=1, keepdims=True)
        sizes = np.maximum(weeks.mean(axis=0) + 7 * added.mean(), 0)[:, None]
        days += sizes * shapes[rng.integers(len(shapes), size=weeks.shape)]
    return days.reshape(len(days), -1)[:, :n_ahead]

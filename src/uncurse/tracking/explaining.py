"""The change in the outcome between two spans, cause by cause."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.data.history import History
from uncurse.errors import InputError, naming_keywords
from uncurse.inference.estimate import Estimate
from uncurse.model.fitted import FittedModel
from uncurse.model.national import is_daily, national, weekly, weeks_of
from uncurse.model.outlook import contribution_draws
from uncurse.model.prediction import learned
from uncurse.options import flag_of
from uncurse.parallel import single_threaded_blas
from uncurse.request import EVIDENCE, Request
from uncurse.response.arrivals import repeated
from uncurse.tracking.results import Explanation, Span, Step

_DAYS_FOR_WEEKS = 56  # a daily history is read by week, which is far quicker, where both spans are this long
_DAY = r"\d{4}(?:-\d\d){0,2}"


@naming_keywords
@single_threaded_blas()
def explain(source: Any, compare: Sequence[Any] | None = None, **options: Any) -> Explanation:
    """Why the outcome changed: a waterfall of channels, controls, calendar, trend and what is unexplained.

    Parameters
    ----------
    source
        A model from `fit`, or a history, which is fitted first.
    compare
        Two spans, each as "2024-01-01..2024-03-31", "2024-03", "2024" or a pair of dates. A span holds the
        periods dated within it. By default, the last year against the one before.
    **options
        `level`, and for a history the keywords of `fit`.
    """
    request = Request(None, options)
    if unused := [name for name in request.settings.given() if name not in ("level", "seed", *EVIDENCE)]:
        raise InputError(f"{flag_of(unused[0])} is for planning. To choose the periods, give --compare.")
    model, settings = request.opened(source)
    if not isinstance(model, FittedModel):
        raise InputError(
            f"A change is explained with the outcome and its baseline, which are not read from "
            f"{model.source.tool}. Give the history itself, or a model from `uncurse fit`."
        )
    history = national(model.history)
    before, after = _spans(history, compare)
    steps = _changes(model, history, before, after)
    spans = [_span(history, each) for each in (before, after)]
    change = spans[1].actual - spans[0].actual
    media = np.sum([steps[name, "channel"] for name in model.channel_names], axis=0)
    steps["Unexplained", "unexplained"] = change - np.sum(list(steps.values()), axis=0)

    def step(name: str, kind: str) -> Step:
        spend = [float(history.spend[name][each].sum()) for each in (before, after) if kind == "channel"]
        return Step(name, kind, Estimate.of(steps[name, kind], settings.level), *spend)

    return Explanation(
        before=spans[0],
        after=spans[1],
        change=change,
        media=Estimate.of(media, settings.level),
        steps=tuple(step(*key) for key in steps),
        outcome=history.outcome_name,
        cadence=history.cadence.name,
        level=settings.level,
        warnings=model.source.doubts,
        notes=(
            "A channel's step is the change in what it added, carry-over included. Trend is the slow change "
            "that nothing in the history accounts for, and unexplained is noise.",
            *["Periods without an outcome are left out."] * (not history.observed.all()),
        ),
    )


def _span(history: History, within: BoolArray) -> Span:
    dates = history.dates[within]
    return Span(str(dates[0]), str(dates[-1]), len(dates), float(history.outcome[within].sum()))


def _spans(history: History, compare: Sequence[Any] | None) -> tuple[BoolArray, BoolArray]:
    seen = history.observed[:, 0]
    if compare is None:
        ago = np.flatnonzero(seen)[-1] - np.arange(len(seen))
        year = 52 * 7 if is_daily(history) else history.cadence.per_year  # so that weekdays match
        # With under two years, the periods that have a match a year earlier; with about one, the two halves.
        length = min(year, ago[0] + 1 - year)
        if length < year / 4:
            length = year = (ago[0] + 1) // 2
        spans = [(ago >= back) & (ago < back + length) & seen for back in (year, 0)]
    elif isinstance(compare, str) or not hasattr(compare, "__len__") or len(compare) != 2:
        raise InputError("--compare takes two spans, as in 2023-01-01..2023-03-31 2024-01-01..2024-03-31.")
    else:
        spans = [_within(history, given) & seen for given in compare]
    if not all(span.any() for span in spans):
        raise InputError("One of the two spans has no period with an outcome. Give others with --compare.")
    if (spans[0] & spans[1]).any():
        shared = history.dates[spans[0] & spans[1]][0]
        raise InputError(f"The two spans overlap, from {shared}. Give spans that share no period.")
    return spans[0], spans[1]


def _within(history: History, given: Any) -> BoolArray:
    text = (
        "..".join(str(end)[:10] for end in given) if isinstance(given, list | tuple) else str(given).strip()
    )
    try:
        if not (found := re.fullmatch(rf"({_DAY})(?:\s*\.\.\s*({_DAY}))?", text)):
            raise ValueError(text)
        first = np.datetime64(found[1]).astype("datetime64[D]")
        end = (np.datetime64(found[2] or found[1]) + 1).astype("datetime64[D]")
    except ValueError:
        raise InputError(
            f"Cannot read the span {text!r}. Write it as 2024-01-01..2024-03-31, 2024-03 or 2024."
        ) from None
    if end <= first:
        raise InputError(f"The span {text} ends before it starts. Put the earlier date first.")
    dates, cadence = history.dates, history.cadence
    if first <= cadence.before(dates, 1)[0] or end > cadence.after(dates, 1)[0]:
        raise InputError(
            f"The span {text} is not inside the history, from {dates[0]} to {dates[-1]}. Shorten it."
        )
    return np.asarray((dates >= first) & (dates < end))


def _changes(
    model: FittedModel, history: History, before: BoolArray, after: BoolArray
) -> dict[tuple[str, str], FloatArray]:
    """Draws of each step, by its name and kind. Unequal spans are compared at the second's length."""
    stretch = after.sum() / before.sum()
    contrast = after - stretch * before
    added = {name: repeated(draws) for name, draws in contribution_draws(model).items()}
    organic = {name: model.contributions[name].sum(axis=1) for name in history.organic}
    steps = {(name, "channel"): draws @ contrast for name, draws in added.items()}
    media = np.sum(list(added.values()), axis=0) + sum(organic.values())
    # Only the mean effect of organic media is kept. As controls too, they get a range around it.
    controls = {**history.controls, **{name: effect[:, None] for name, effect in organic.items()}}
    rows, weights = replace(history, controls=controls), contrast
    if is_daily(history) and min(before.sum(), after.sum()) >= _DAYS_FOR_WEEKS:
        rows, weights, media = weekly(rows), weeks_of(contrast) / 7, weeks_of(media)
    parts = _baseline_changes(rows, media, weights, np.random.default_rng(model.settings.seed))
    for name, effect in organic.items():
        doubt = parts.pop((name, "control"), np.zeros(len(media)))
        steps[name, "organic"] = effect @ contrast + doubt - doubt.mean()
    if stretch != 1:
        longer = (stretch - 1) * history.outcome[before].sum()
        parts[f"Number of {history.cadence.name}s", "length"] = np.full(len(media), longer)
    return steps | parts


def _baseline_changes(
    history: History, media: FloatArray, contrast: FloatArray, rng: np.random.Generator
) -> dict[tuple[str, str], FloatArray]:
    """Joint draws of each part of the baseline, weighted by `contrast`, given each draw of `media`."""
    baseline, _ = learned(history, media.mean(axis=0))
    design, frame = baseline.design, baseline.design.frame
    contrast = frame.centred(contrast[None])[0]
    columns = design.controls[:, 0]
    # Each part's covariance with the outcome, through the contrast. The parts are independent beforehand.
    links = {(n, "control"): c * (c @ contrast) for n, c in zip(design.control_names, columns, strict=True)}
    links["Calendar", "calendar"] = baseline.part(["calendar"]).national_kernel.times(contrast)
    links["Trend", "trend"] = baseline.part(["trend"]).national_kernel.times(contrast)
    # How the controls' effects follow the size of the business is one term for all, so it is shared out.
    if len(columns):
        steady = baseline.part(["controls"]).national_kernel.times(contrast)
        scaled = columns * (frame.size - frame.size[frame.seen].mean())
        own = scaled * (scaled @ contrast)[:, None]
        size = steady @ contrast / max(own.sum(axis=0) @ contrast, 1e-300)
        for name, link in zip(design.control_names, own, strict=True):
            links[name, "control"] = links[name, "control"] + size * link
    linked = np.array(list(links.values()))
    gains = baseline.covariance().solve(linked[:, None])[:, 0]
    rests = frame.centred(frame.outcome - media[:, None] / frame.unit[0])[:, 0]
    variances, axes = np.linalg.eigh(np.diag(linked @ contrast) - gains @ linked.T)
    errors = rng.normal(size=(len(media), len(links))) * np.sqrt(np.maximum(variances, 0)) @ axes.T
    draws = (rests @ gains.T + errors - errors.mean(axis=0)) * frame.unit[0]
    return dict(zip(links, draws.T, strict=True))

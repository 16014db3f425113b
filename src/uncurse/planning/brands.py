"""Several brands or products, each with its own model and margin, under one budget."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.errors import InputError, UnsupportedModel
from uncurse.names import folded, listed, match, require_distinct
from uncurse.planning.problem import Problem
from uncurse.planning.rules.schema import CURVE_KEYS, Rules, read_rules
from uncurse.planning.settings import LAST_YEAR, Settings
from uncurse.response.joined import joined, joined_arms
from uncurse.response.model import MediaModel
from uncurse.response.source import Source, Trust
from uncurse.response.surface import Surface

_GRADES = ("good", "weak", "unusable")


def combined(
    models: Sequence[MediaModel | Surface], names: Sequence[str], settings: Settings
) -> tuple[Surface, Settings]:
    """The arguments of `Problem.of` that plan all brands together. Channels are named "brand: channel".

    The rules' `[brands.NAME]` gives each brand's `margin`, which is the profit on one unit of its outcome,
    and any bounds on its total.
    """
    require_distinct(names, kind="brand")
    rules = read_rules(settings.rules, has_brands=True)
    stated = {match(name, names, kind="brand"): brand for name, brand in rules.brands.items()}
    margins = {name: brand.margin for name, brand in stated.items() if brand.margin}
    _require_comparable(dict(zip(names, (model.source for model in models), strict=True)), margins, settings)
    if not isinstance(settings.pattern, str | None):
        raise InputError("With several brands, give each channel's `pattern` in the rules, not --pattern.")
    start = settings.start or _common_start(models, settings)
    parts = {
        name: _laid_out(name, model, replace(settings, start=start), _curve_rules(name, rules))
        for name, model in zip(names, models, strict=True)
    }
    _require_one_window(parts)
    arms = joined_arms([replace(p.arms, channels=_named(name, p.arms.channels)) for name, p in parts.items()])
    worth = [margins.get(name, 1.0) for name in names]
    surface = joined(list(parts.values()), worth, arms, _source(parts, margins))
    if stated:
        settings = replace(settings, rules=_with_brands_as_groups(rules, parts))
    return surface, replace(settings, value_per_unit=1.0) if margins else settings


def _named(brand: str, channels: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{brand}: {channel}" for channel in channels)


def _require_comparable(sources: Mapping[str, Source], margins: Mapping[str, float], given: Settings) -> None:
    how = f"in the rules, as in [brands.{next(iter(sources))}] margin = 0.4"
    if margins and (missing := [name for name in sources if name not in margins]):
        raise InputError(f"There is no margin for {listed(missing)}. Give every brand's {how}, or none.")
    if margins and given.value_per_unit is not None:
        raise InputError("The brands' margins say what an outcome is worth. Leave out --value-per-unit.")
    outcomes = {"" if source.is_money else folded(source.outcome) for source in sources.values()}
    if len(outcomes) > 1 and not margins:
        each = listed(f"{source.outcome} for {name}" for name, source in sources.items())
        raise InputError(f"The outcomes cannot be added up: {each}. Give the profit on a unit of each {how}.")


def _common_start(models: Sequence[MediaModel | Surface], settings: Settings) -> str | None:
    """Where histories end on different dates, the day after the latest."""
    ends = {model.dates[-1] for model in models if isinstance(model, MediaModel)}
    is_dated = all(isinstance(model, MediaModel) for model in models) and not settings.history
    return str(max(ends) + 1) if len(ends) > 1 and is_dated else None


def _curve_rules(brand: str, rules: Rules) -> dict[str, Any]:
    """The rules that shape one brand's curves, under its own names for its channels."""

    def own(name: str) -> str:
        prefix, _, channel = name.partition(":")
        return channel.strip() if folded(prefix) == folded(brand) else ""

    channels = {}
    for name, rule in rules.channels.items():
        if own(name):
            channels[own(name)] = rule.model_dump(include=CURVE_KEYS, exclude_defaults=True)
            channels[own(name)]["like"] = [own(other) or other for other in rule.like]
    return {"channels": channels}


def _laid_out(name: str, model: MediaModel | Surface, settings: Settings, rules: dict[str, Any]) -> Surface:
    """One brand's surface as it would be planned alone. Pooling that was asked for is left to the whole."""
    is_asked = settings.pool or settings.pool_prior is not None
    alone = replace(
        settings,
        budget=None,
        goal=None,
        objective="mean",
        rules=rules,
        today=LAST_YEAR if settings.today == LAST_YEAR else None,
        pool=False if is_asked and not model.source.is_pooled else None if is_asked else settings.pool,
        pool_prior=None,
    )
    try:
        problem = Problem.of(model, alone)
    except InputError as error:
        raise type(error)(f"For {name}: {error}") from error
    surface = problem.task.surface
    if surface.channels_interact or problem.frequencies:
        raise UnsupportedModel(
            f"{name} has a log link or a planned frequency, which cannot share a budget with other brands. "
            "Plan it alone."
        )
    if problem.pooling and problem.settings.pool:
        notes = (problem.pooling.note, *surface.source.notes)
        surface.source = replace(surface.source, is_pooled=True, notes=notes)
    return surface


def _require_one_window(parts: Mapping[str, Surface]) -> None:
    """Weeks that start on different days are near enough, unless money is split by period."""
    dated = {name: part.dates for name, part in parts.items() if part.dates}
    days = np.array(list(dated.values()), dtype="datetime64[D]").astype(int)
    periods = {frozenset(part.arms.periods) for part in parts.values()}
    if len(periods) > 1 or (dated and np.ptp(days, axis=0).max() >= 7):
        each = listed(f"{first} to {last} for {name}" for name, (first, last) in dated.items())
        raise InputError(
            f"The brands' windows do not line up: {each}. Fit them on periods of the same length and dates; "
            "--cadence weekly adds days up."
        )


def _source(parts: Mapping[str, Surface], margins: Mapping[str, float]) -> Source:
    sources = {name: part.source for name, part in parts.items()}
    first = next(iter(sources.values()))

    def sentences(of: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
        """Each once: as it is where all brands have it, and else with the brand's name."""
        shared = set.intersection(*map(set, of.values()))
        said = (text if text in shared else f"{name}: {text}" for name in of for text in of[name])
        return tuple(dict.fromkeys(said))

    def gathered(field: str) -> tuple[str, ...]:
        return sentences({name: getattr(source, field) for name, source in sources.items()})

    def channels(field: str) -> tuple[str, ...]:
        return tuple(c for name, source in sources.items() for c in _named(name, getattr(source, field)))

    trusts = {name: source.trust for name, source in sources.items() if source.trust}
    trust = None
    if trusts:
        trust = Trust(
            max((each.grade for each in trusts.values()), key=_GRADES.index),
            tuple(f"{name}: {reason}" for name, each in trusts.items() for reason in each.reasons),
            all(each.intervals_hold for each in trusts.values()),
        )
    note = "The brands' outcomes count alike. To weigh them by profit, give each a margin in the rules."
    if margins:
        note = f"Profit is the outcome times {listed(f'{m:g} for {name}' for name, m in margins.items())}."
    odds = [chance for source in sources.values() for chance in source.prob_follows_demand.values()]
    return Source(
        f"{len(sources)} brands, from {listed(dict.fromkeys(source.tool for source in sources.values()))}",
        "profit" if margins else first.outcome,
        bool(margins) or first.is_money,
        first.n_chains if len({source.n_chains for source in sources.values()}) == 1 else 1,
        is_posterior=all(source.is_posterior for source in sources.values()),
        is_pooled=all(source.is_pooled for source in sources.values()),
        notes=(note, "One brand's spend is taken to do nothing for another's sales.", *gathered("notes")),
        warnings=gathered("warnings"),
        checks=tuple((f"{name}: {label}", text) for name, s in sources.items() for label, text in s.checks),
        adjustments=gathered("adjustments"),
        trust=trust,
        prior_led=channels("prior_led"),
        tested=channels("tested"),
        prob_follows_demand=dict(zip(channels("prob_follows_demand"), odds, strict=True)),
    )


def _with_brands_as_groups(rules: Rules, parts: Mapping[str, Surface]) -> dict[str, Any]:
    """Bounds on a brand are bounds on the group of its channels."""
    plain = rules.model_dump(exclude_defaults=True, exclude={"brands"})
    for given, brand in rules.brands.items():
        name = match(given, list(parts), kind="brand")
        if bounds := brand.model_dump(exclude_defaults=True, exclude={"margin"}):
            channels = list(_named(name, parts[name].arms.by_channel.names))
            plain.setdefault("groups", {})[name] = bounds | {"channels": channels}
    return plain

"""The caveats that travel with a choice."""

from collections.abc import Iterator

from uncurse.choosing.candidates import Candidates, Criteria
from uncurse.choosing.result import GroupChoice
from uncurse.choosing.winners import TIE, TIE_LEAD
from uncurse.names import listed


def notes_on(
    by_group: list[Candidates], groups: tuple[GroupChoice, ...], prior: str, criteria: Criteria
) -> Iterator[str]:
    def where(found: list[str | None]) -> str:
        return f" in {listed(map(repr, found), most=4)}" if len(groups) > 1 else ""

    if apart := [group.name for group in groups if not group.winner.views_agree]:
        yield (
            f"The two views disagree{where(apart)}: the raw winner's adjusted value lies outside its "
            "prior-free interval. Either the prior does not suit it, or a near tie has pulled that interval "
            "away. More data would settle it."
        )
    if tied := [candidates.group for candidates in by_group if _is_tied(candidates)]:
        yield (
            f"The best raw estimates are tied{where(tied)}. The prior-free figures take the winner's lead as "
            f"{TIE_LEAD:g} standard errors."
        )
    if isinstance(name := criteria.status_quo, str) and name.strip().isdecimal():
        yield f"The status quo is the option named {name!r}. If you meant a value, write {name.strip()}.0."
    if prior != "stated":
        yield from _on_learning(by_group, prior)


def _is_tied(candidates: Candidates) -> bool:
    best = candidates.estimates[:2]
    return len(best) == 2 and bool(best[0] - best[1] < TIE * candidates.noise.variance[0] ** 0.5)


def _on_learning(by_group: list[Candidates], prior: str) -> Iterator[str]:
    sizes = [len(candidates.values) for candidates in by_group]
    advice = "If you know what such options are usually worth, give --prior-mean and --prior-sd"
    if min(sizes) == 1:
        yield f"An option that has no rival keeps its raw estimate. {advice}."
    if prior in ("plug-in", "nonparametric"):
        yield "This prior is taken as known once fitted, so its intervals can be too narrow."
        return
    from uncurse.choosing.shrinkage.learned import MANY_GROUPS

    related = sum(size > 1 and p.value_noise.matrix is None for size, p in zip(sizes, by_group, strict=True))
    if related >= MANY_GROUPS:
        yield f"How far options tend to differ was learned across {related:,} groups."
    elif 1 < max(sizes) <= 3:
        yield (
            "Two or three options say little about how far options differ, so the correction rests on a "
            f"default: that they differ about as much as their errors. {advice}; that would also correct "
            "luck that all of them share, and narrow the intervals."
        )

"""From each group's posterior to its decision."""

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.choosing import winners
from uncurse.choosing.candidates import Candidates, Criteria
from uncurse.choosing.ranking import contenders, over_draws, top_shares
from uncurse.choosing.resampling import bootstrapped
from uncurse.choosing.result import STATUS_QUO, GroupChoice, Winner
from uncurse.choosing.shrinkage.posterior import OptionPosterior, Pending
from uncurse.inference.estimate import Estimate


def prior_free(by_group: list[Candidates], criteria: Criteria) -> FloatArray:
    """The raw winners' values, shape (group, conditional or hybrid, estimate or low or high)."""
    wins, raw = [], []
    for candidates in by_group:
        below, above = winners.margins(candidates.estimates, candidates.noise, 0)
        best, se = candidates.estimates[0], candidates.noise.variance[0] ** 0.5
        if isinstance(criteria.status_quo, float) and se and best > candidates.sign * criteria.status_quo:
            # Having to beat the status quo is one more way of being selected.
            below = min(below, max((best - candidates.sign * criteria.status_quo) / se, winners.TIE))
        reach = winners.projection_reach(candidates.noise, winners.hybrid_miss(criteria.level), criteria.seed)
        wins.append(winners.Win(below, above, reach))
        raw.append((best, se))
    bests, ses = np.array(raw).T[:, :, None, None]
    found = bests - ses * np.stack(winners.corrections(np.array(wins), criteria.level), axis=1)
    found = found if by_group[0].sign > 0 else -found[:, :, [0, 2, 1]]
    return np.clip(found, 0, 1) if by_group[0].is_rate else found


def decide(
    criteria: Criteria, candidates: Candidates, pending: Pending, views: FloatArray, crossfit: float | None
) -> GroupChoice:
    """One group's decision. `views` and `crossfit` are its parts of `prior_free` and `cross_fitted`."""
    posterior = pending()
    pooled = posterior.summary(criteria.level)
    adjusted, _, low, high = candidates.in_user_units(pooled)
    signed = candidates.sign * adjusted
    columns = {"estimate": candidates.sign * candidates.estimates, "se": np.sqrt(candidates.noise.variance)}
    columns |= {"adjusted": adjusted, "low": low, "high": high}
    columns |= _chances(candidates, posterior, pooled.mean, criteria)

    naive, top = (_best(candidates, scores, criteria) for scores in (candidates.estimates, signed))
    conditional, hybrid = (Estimate(*view) for view in views.tolist())
    agree = bool(hybrid.low <= adjusted[0] <= hybrid.high or not columns["se"][0])
    bootstrap = bootstrapped(candidates, criteria) if criteria.bootstrap else None
    restored = np.argsort(candidates.order)
    return GroupChoice(
        candidates.group,
        naive_top=_names(candidates, naive),
        top=_names(candidates, top),
        naive_claim=_mean_of(columns["estimate"][naive], criteria),
        worth=_mean_of(adjusted[top], criteria),
        expected_disappointment=float((candidates.estimates - signed)[naive].mean()) if naive else 0.0,
        winner=Winner(candidates.names[candidates.order[0]], hybrid, conditional, agree, bootstrap, crossfit),
        names=candidates.names,
        columns={key: values[restored] for key, values in columns.items()},
    )


def _mean_of(picked: FloatArray, criteria: Criteria) -> float:
    """Nothing is picked only where a status quo of known value is kept."""
    return float(picked.mean()) if len(picked) else float(criteria.status_quo or 0)


def _names(candidates: Candidates, picks: list[int]) -> tuple[str, ...]:
    return tuple(candidates.names[at] for at in candidates.order[picks]) or (STATUS_QUO,)


def _best(candidates: Candidates, scores: FloatArray, criteria: Criteria) -> list[int]:
    """The top options that beat the status quo. Failing any: the option that is the status quo, or none."""
    best, status_quo = np.argsort(-scores, kind="stable")[: criteria.top], criteria.status_quo
    if isinstance(status_quo, str):
        at = candidates.position(status_quo)
        return best[scores[best] > scores[at]].tolist() or [at]
    return (best if status_quo is None else best[scores[best] > candidates.sign * status_quo]).tolist()


def _chances(
    candidates: Candidates, posterior: OptionPosterior, means: FloatArray, criteria: Criteria
) -> dict[str, FloatArray]:
    """Each option's chance of being the best, of being among the top, and of beating the status quo."""
    rng, status_quo, top = criteria.rng(), criteria.status_quo, min(criteria.top, len(means))
    rival = candidates.position(status_quo) if isinstance(status_quo, str) else None
    options = contenders(posterior, means, top, rng) if rival is None else np.arange(len(means))

    def tally(draws: FloatArray) -> FloatArray:
        counts = np.zeros((3, len(options)))
        counts[0] = top_shares(draws, 1)
        if criteria.top > 1:
            counts[1] = top_shares(draws, top)
        if rival is not None:
            counts[2] = np.count_nonzero(draws > draws[rival], axis=1)
        return counts

    tallies = np.zeros((3, len(means)))
    tallies[:, options] = sum(over_draws(tally, posterior, options, criteria.n_groups, rng))
    best, among_top, beats = tallies / tallies[0].sum()
    if isinstance(status_quo, float):
        beats = posterior.above(float(candidates.value_of(status_quo)))
    chances = {"prob_best": best} | ({"prob_top": among_top} if criteria.top > 1 else {})
    return chances if status_quo is None else chances | {"prob_beats_status_quo": beats}

"""The arena's tables, in Markdown. Figures are means over worlds, each with its standard error."""

import numpy as np

from benchmarks.arena.peers import SUFFIXES

_AMOUNTS = {"Claimed": "claimed", "True": "true", "Overstated": "overstated", "Regret": "regret"}
_COVERAGES = {
    "Uplift covered": "covers_uplift",
    "Shadow price covered": "covers_shadow_price",
    "Marginal ROAS covered": "covers_marginal_roas",
}
_ORDER = ["uncurse", "pymc", "pymc --pool", "meridian", "meridian --pool", "oracle", "today"]


def summary(results):
    """Contestants are compared on the same worlds only, and confounded worlds are kept apart."""
    results = results.assign(overstated=results["claimed"] - results["true"])
    clean, confounded = results[results["kind"] != "demand"], results[results["kind"] == "demand"]
    parts = {"All worlds": _table(_shared(clean, "uncurse"), "contestant")}
    for peer in SUFFIXES:
        if (matched := _shared(clean, peer)).size:
            parts[f"The worlds that {peer} entered"] = (
                f"{_table(matched, 'contestant')}\n\n{_ratios(matched, peer)}"
            )
    for factor in ("kind", "spread", "noise", "buying"):
        parts[f"uncurse by {factor}"] = _table(clean[clean["contestant"] == "uncurse"], factor)
    parts["Spend follows demand"] = _table(_shared(confounded, "uncurse"), "contestant")
    parts["Spend follows demand, in the worlds that pymc entered"] = _table(
        _shared(confounded, "pymc"), "contestant"
    )
    return "\n\n".join(f"### {title}\n\n{text}" for title, text in parts.items())


def _shared(results, contestant):
    """The worlds that a contestant entered, and the rows of those who entered them all."""
    results = results[results["world"].isin(results.loc[results["contestant"] == contestant, "world"])]
    return results[results.groupby("contestant")["world"].transform("size") == results["world"].nunique()]


def _table(results, by):
    lines = [[by.capitalize(), "Worlds", *_AMOUNTS, *_COVERAGES]]
    lines.append(["---"] * len(lines[0]))
    groups = sorted(
        results.groupby(by), key=lambda group: _ORDER.index(group[0]) if by == "contestant" else 0
    )
    for name, rows in groups:
        amounts = [f"{rows[c].mean():.1f} ± {rows[c].sem():.1f}" for c in _AMOUNTS.values()]
        shares = [
            f"{rows[c].mean():.0%} ± {100 * rows[c].sem():.0f}" if rows[c].notna().any() else ""
            for c in _COVERAGES.values()
        ]
        lines.append([str(name), str(len(rows)), *amounts, *shares])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _ratios(results, peer):
    wide = results.pivot(index="world", columns="contestant")
    over, regret, true = wide["overstated"], wide["regret"], wide["true"]
    removed = wide["claimed"][peer] - wide["pooled_claim"][peer]
    lines = {
        "Share of the peer's overstatement that `pooled_uplift` removes": _ratio(removed, over[peer]),
        "Its interval covers": _ratio(wide["covers_pooled_claim"][peer], 1 + 0 * removed),
        "True uplift that `--pool` adds": _ratio(true[f"{peer} --pool"] - true[peer], 1 + 0 * removed),
    }
    if {"uncurse", "oracle"} <= set(regret):
        gained = regret[peer] - regret["uncurse"]
        lines |= {
            "Our overstatement over the peer's": _ratio(over["uncurse"], over[peer]),
            "The peer's regret over ours": _ratio(regret[peer], regret["uncurse"]),
            "Share of the gap to the oracle that we close": _ratio(gained, regret[peer] - regret["oracle"]),
        }
    return "\n".join(f"- {name}: {figure}" for name, figure in lines.items())


def _ratio(above, below):
    """A ratio of means over the same worlds, with its standard error by the delta method."""
    ratio = above.mean() / below.mean()
    return f"{ratio:.2f} ± {(above - ratio * below).sem() / np.abs(below.mean()):.2f}"

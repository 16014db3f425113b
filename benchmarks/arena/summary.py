"""The arena's tables, in Markdown. Figures are means over worlds, each with its standard error."""

import numpy as np

TRUSTING = "trusting"  # the built-in model with --follows-demand none
_AMOUNTS = {"Claimed": "claimed", "True": "true", "Regret": "regret"}
_COVERAGES = {
    "Uplift covered": "covers_uplift",
    "Shadow price covered": "covers_shadow_price",
    "Marginal ROAS covered": "covers_marginal_roas",
}
_ORDER = ["uncurse", TRUSTING, "pymc", "pymc, pooled", "meridian", "meridian, pooled", "oracle", "today"]
_GROUPS = {
    "Grafted, calendar": "family == 'grafted' and not follows",
    "Grafted, follows demand": "family == 'grafted' and follows",
    "Grafted, all": "family == 'grafted'",
    "Track M, with tests": "family == 'track-m'",
    "Track M, no tests": "family == 'track-m-untested'",
    "Simulated, clean": "family == 'simulated' and not follows",
    "Simulated, follows demand": "family == 'simulated' and follows",
}


def summary(results):
    """Contestants are compared on the same worlds only."""
    groups = {name: rows for name, query in _GROUPS.items() if len(rows := results.query(query))}
    parts = {
        "All worlds": _table({name: _shared(rows, "uncurse") for name, rows in groups.items()}),
        "Verdicts": _verdicts(groups | {"All": results}),
    }
    for peer in ("pymc", "meridian"):
        if matched := {name: same for name, rows in groups.items() if len(same := _shared(rows, peer))}:
            beside = {
                name: rows[rows["contestant"].str.match(f"uncurse|{peer}")] for name, rows in matched.items()
            }
            parts[f"The worlds that {peer} entered"] = (
                f"{_table(beside)}\n\n{_ratios(matched, peer, 'uncurse')}"
            )
    known = {name: same for name, rows in groups.items() if len(same := _shared(rows, "oracle"))}
    parts["Beside the oracle"] = _ratios(known, "uncurse", "oracle")
    both = {name: same for name, rows in groups.items() if len(same := _shared(rows, TRUSTING))}
    parts["The price of doubt"] = _ratios(both, "uncurse", TRUSTING)
    ours = results.query(_GROUPS["Simulated, clean"]).query("contestant == 'uncurse'")
    for factor in ("kind", "spread") if len(ours) else ():
        parts[f"Clean simulated worlds by {factor}"] = _table(dict(list(ours.groupby(factor))))
    return "\n\n".join(f"### {title}\n\n{text}" for title, text in parts.items())


def _shared(results, contestant):
    """The worlds that a contestant entered, and the rows of those who entered them all."""
    results = results[results["world"].isin(results.loc[results["contestant"] == contestant, "world"])]
    return results[results.groupby("contestant")["world"].transform("size") == results["world"].nunique()]


def _markdown(header, lines):
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])


def _table(groups):
    lines = []
    for group, results in groups.items():
        for name, rows in sorted(results.groupby("contestant"), key=lambda pair: _ORDER.index(pair[0])):
            amounts = [f"{rows[c].mean():.1f} ± {rows[c].sem():.1f}" for c in _AMOUNTS.values()]
            lines.append(
                [f"{group} ({len(rows)})", name, *amounts, *(_share(rows[c]) for c in _COVERAGES.values())]
            )
    return _markdown(["Worlds", "Contestant", *_AMOUNTS, *_COVERAGES], lines)


def _share(values):
    return f"{values.mean():.0%} ± {100 * values.sem():.0f}" if values.notna().any() else ""


def _verdicts(groups):
    lines = []
    for group, results in groups.items():
        ours = results[results["contestant"] == "uncurse"]
        moves = ours[ours["verdict"] == "move"]
        held = f"{moves['true'].sum() / ours['true'].sum():.0%}" if ours["true"].sum() > 0 else ""
        lines.append([group, f"{len(moves)} of {len(ours)}", _share(1.0 * (moves["true"] > 0)), held])
    return _markdown(["Worlds", "Say move", "Of those, gain", "Their share of all gain"], lines)


def _ratios(groups, above, below):
    """Ratios of mean regret over the same worlds, with standard errors by the delta method."""
    lines = []
    for group, results in groups.items():
        regret = results.pivot(index="world", columns="contestant")["regret"].astype(float)
        ratio = regret[above].mean() / regret[below].mean()
        error = (regret[above] - ratio * regret[below]).sem() / np.abs(regret[below].mean())
        lines.append([group, f"{ratio:.2f} ± {error:.2f}"])
    return _markdown(["Worlds", f"Regret of {above} over that of {below}"], lines)

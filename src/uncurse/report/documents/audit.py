"""An audit's report."""

from collections.abc import Iterator
from dataclasses import replace

from uncurse.auditing.result import Audit
from uncurse.auditing.trials import AS_FITTED, NO_GAIN
from uncurse.report.charts.chart import BLUE, GREY, INK, ORANGE, Chart, Key
from uncurse.report.charts.lines import diagonal
from uncurse.report.charts.marks import axis, dot, layer, panel, threshold
from uncurse.report.charts.rows import ladder
from uncurse.report.document import Block, Document, Facts, PageOnly, Section
from uncurse.report.documents import planning_parts as parts
from uncurse.report.grid import COUNT, SIGNED, TEXT, Column, Figure, Grid, Style
from uncurse.report.wording.audit import findings
from uncurse.report.wording.terms import range_name

_WHOLE_PERCENT = Style("{:.0%}".format, "0%")
_TRUTHS = {AS_FITTED: "The model is right", NO_GAIN: "Today's plan is already the best"}


def document(audit: Audit) -> Document:
    figures = [
        Figure("The plan claims", audit.expected_uplift, SIGNED),
        Figure("Share that arrives", audit.share_arriving, _WHOLE_PERCENT),
        Figure("Loses to today's plan", audit.prob_loses, _WHOLE_PERCENT, "of simulated histories"),
        Figure(
            "Claimed by luck alone",
            f"{audit.n_by_chance} of {audit.n_null}",
            note="refits with nothing to gain",
        ),
    ]

    def sections() -> Iterator[Section]:
        yield Section("How much of a claimed gain arrives?", [PageOnly(lambda: _arrival(audit))])
        yield Section("Could the claim be luck?", [PageOnly(lambda: _luck(audit))])
        yield _refits(audit)

    opening = parts.opening(findings(audit), audit.context)
    report = parts.planning_document("Audit of the plan", audit.context, *opening, figures, sections)
    return replace(report, inputs=[Figure("Refits", audit.n_refits, COUNT), *report.inputs])


def _outcomes(audit: Audit, world: str) -> tuple[list[float], list[float]]:
    """What each finished refit claimed, and what its plan truly brought."""
    done = [t for t in audit.trials if t.world == world and not t.error]
    return [t.claimed or 0.0 for t in done], [t.true or 0.0 for t in done]


def _means(audit: Audit, name: str, claimed: float, true: float) -> Chart:
    steps = [Figure("Claimed", claimed, SIGNED), Figure("Truly brought", true, SIGNED)]
    measure = f"Gain in {audit.context.source.outcome} over today's plan"
    return ladder(name, "On average", steps, measure, strong=1)


def _scatter(audit: Audit, name: str, world: str) -> Chart:
    (claimed, true), outcome = _outcomes(audit, world), audit.context.source.outcome
    tips = [f"Claimed {SIGNED.show(c)}, brought {SIGNED.show(t)}" for c, t in zip(claimed, true, strict=True)]
    color = BLUE if world == AS_FITTED else ORANGE
    layers = [
        layer("rule", {"color": INK}, y=[0.0]),
        diagonal(min(0.0, *claimed), max(0.0, *claimed)),
        layer("point", dot(color, 60) | {"opacity": 0.7}, x=claimed, y=true, tips=tips),
        *threshold("Your claim", x=audit.expected_uplift.mean),
    ]
    keys = [
        Key("One refit", "dot", color),
        Key("Arrives as claimed", "dashes", GREY),
        Key("No better than today", "line", INK),
    ]
    drawn = panel(layers, x=axis(f"Claimed gain in {outcome}"), y=axis(f"True gain in {outcome}"), height=260)
    return Chart(name, "Refit by refit", [drawn], keys)


def _arrival(audit: Audit) -> list[Block]:
    text = (
        "Each refit takes one version of the model as the truth, simulates a history with your own spend and "
        "noise, fits it and plans. Since the truth is known, so is what that plan would really bring."
    )
    means = _means(audit, "arrival", audit.mean_claimed, audit.mean_true)
    return [text, means, _scatter(audit, "refits", AS_FITTED)]


def _luck(audit: Audit) -> list[Block]:
    text = (
        "In these refits today's plan is already the best, so every claimed gain is luck. The more of them "
        "that pass your claim, the less your claim means."
    )
    means = _means(audit, "luck", audit.null_claimed, audit.null_true)
    return [text, means, _scatter(audit, "lucky_refits", NO_GAIN)]


def _refits(audit: Audit) -> Section:
    trials, within = audit.trials, range_name(audit.context)
    figures = [
        Figure(
            f"The {within} held the true gain in", audit.coverage, _WHOLE_PERCENT, "Where the model is right."
        ),
        Figure("Refits that failed", audit.n_failed, COUNT),
        Figure("Refits that had not converged", audit.n_unconverged, COUNT),
    ]
    columns = [
        Column("The truth", [_TRUTHS[t.world] for t in trials], TEXT),
        Column("Claimed", [t.claimed for t in trials], SIGNED),
        Column(within, [t.claimed_low for t in trials], SIGNED, [t.claimed_high for t in trials]),
        Column("Truly brought", [t.true for t in trials], SIGNED),
        Column("Note", [t.error or "Not converged" * (t.converged is False) for t in trials], TEXT),
    ]
    means = [
        Column("The truth", list(_TRUTHS.values()), TEXT),
        Column("Refits", [audit.n_refits - audit.n_failed - audit.n_null, audit.n_null], COUNT),
        Column("Mean claim", [audit.mean_claimed, audit.null_claimed], SIGNED),
        Column("Mean true gain", [audit.mean_true, audit.null_true], SIGNED),
    ]
    every = PageOnly(lambda: [Grid("Every refit", columns, "folded")])
    return Section("Health of the refits", [Facts(figures), Grid("On average", means), every])

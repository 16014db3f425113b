"""The report of `curse`, before a study or over past decisions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from uncurse.choosing.curse import Curse
from uncurse.report.charts.marks import axis
from uncurse.report.charts.rows import Series, before_and_after, ladder
from uncurse.report.document import Document, PageOnly, Section
from uncurse.report.grid import COUNT, TEXT, Column, Figure, Grid, Style
from uncurse.report.wording.curse import forecast, middle_level, value_added

if TYPE_CHECKING:
    from uncurse.choosing.portfolio import PortfolioCurse

_TITLE = "How much will the best option disappoint?"


def document(curse: "Curse | PortfolioCurse") -> Document:
    return _study(curse) if isinstance(curse, Curse) else _portfolio(curse)


def _study(curse: Curse) -> Document:
    gains = [Figure("Claimed gain", curse.claimed_gain), Figure("True gain", curse.true_gain)]
    measure = "Lead over the average option, in the estimates' units"
    chart = PageOnly(lambda: [ladder("gain", "The pick's lead, on average", gains, measure, strong=1)])
    inputs = [
        Figure("Options", curse.n_options, COUNT),
        Figure("Picked", curse.top, COUNT),
        Figure("Standard error of each estimate", curse.noise),
    ]
    return Document(
        title=_TITLE,
        subtitle=f"Before a study of {curse.n_options:,} options",
        answer=forecast(curse),
        figures=[*gains, Figure("Expected disappointment", curse.expected_disappointment)],
        sections=lambda: iter([Section("Claim against truth", [chart])]),
        inputs=inputs,
    )


def _portfolio(curse: "PortfolioCurse") -> Document:
    levels, middle = curse.levels, middle_level(curse)
    names = [f"{100 * level.noise:g}% noise" for level in levels]
    claimed, delivered = [level.claimed for level in levels], [level.delivered for level in levels]

    def sections() -> Iterator[Section]:
        series = Series("Claimed", claimed), Series("Delivered", delivered)
        title = "Value added at each level of noise"
        x = axis("Value added, in the estimates' units", zero=True)
        columns = [
            Column("Estimates with", names, TEXT),
            Column("Claimed", claimed),
            Column("Delivered", delivered),
            Column("Disappointment", [level.claimed - level.delivered for level in levels]),
            Column(
                "Claim too high by", [level.overstated for level in levels], Style("{:z.0%}".format, "0.0%")
            ),
        ]
        yield Section(
            "Claim against delivery",
            [
                "With noisy estimates the same decisions claim more and deliver less.",
                PageOnly(lambda: [before_and_after("gain", title, names, *series, x=x)]),
                Grid("Levels of noise", columns, compared=("Claimed", "Delivered")),
            ],
        )

    return Document(
        title=_TITLE,
        subtitle=f"Over {curse.n_decisions:,} past decisions",
        answer=value_added(curse),
        figures=[
            Figure("Decisions", curse.n_decisions, COUNT),
            Figure("Value added with exact values", curse.value_added),
            Figure(
                "Expected disappointment",
                middle.claimed - middle.delivered,
                note=f"with {100 * middle.noise:g}% noise",
            ),
        ],
        sections=sections,
        inputs=[Figure("Gains are counted from", curse.baseline or "The average option")],
        notes=curse.notes,
    )

"""What a report says, apart from its format. The terminal, page, workbook and notebook all show this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any

from uncurse import __version__
from uncurse.errors import InputError
from uncurse.names import folded, match
from uncurse.report.charts.chart import Chart
from uncurse.report.grid import Figure, Grid, known
from uncurse.report.provenance import Run

# Results are found by name, so that a choice does not load the planner.
_MODULES = {
    "Plan": "plan",
    "Scenarios": "scenarios",
    "Score": "score",
    "Frontier": "frontier",
    "Audit": "audit",
    "Design": "design",
    "Lift": "lift",
    "Forecast": "forecast",
    "Explanation": "explanation",
    "Review": "review",
    "FittedModel": "fit",
    "World": "world",
    "Choice": "choice",
    "Curse": "curse",
    "PortfolioCurse": "curse",
}


@dataclass(frozen=True, eq=False)
class Facts:
    """Named figures, one to a line."""

    figures: Sequence[Figure]


@dataclass(frozen=True, eq=False)
class Stop:
    """One position of the slider: its figures, the first of them the budget, and each row's spend."""

    budget: float
    figures: Sequence[Figure]
    spend: Sequence[float]


@dataclass(frozen=True, eq=False)
class Slider:
    """Plans to step through. `start` is the stop shown first, and `home` says what that stop is."""

    stops: Sequence[Stop]
    start: int
    home: str
    names: Sequence[str]
    today: Sequence[float] | None
    chart: Chart


Block = str | Chart | Grid | Facts | Slider


@dataclass(frozen=True, eq=False)
class PageOnly:
    """Blocks for the page and the workbook. The terminal never builds them."""

    build: Callable[[], Iterable[Block | None]]


Part = str | Grid | Facts | PageOnly | None


@dataclass(frozen=True, eq=False)
class Section:
    """A heading over paragraphs, charts and tables. Blocks that are None or empty are left out."""

    title: str
    parts: Sequence[Part]

    @cached_property
    def blocks(self) -> list[Block]:
        built = (part.build() if isinstance(part, PageOnly) else [part] for part in self.parts)
        return [block for blocks in built for block in blocks if block]

    @property
    def terminal_blocks(self) -> list[str | Grid | Facts]:
        return [part for part in self.parts if part and not isinstance(part, PageOnly)]

    @property
    def is_on_page(self) -> bool:
        return any(not isinstance(block, Grid) or block.on_page != "no" for block in self.blocks)


@dataclass(frozen=True, eq=False, kw_only=True)
class Document:
    """A result's report.

    Attributes
    ----------
    answer, warnings, adjustments, details
        The sentences that open it, in this order: the headline and why; doubts about the model; what was
        left out of the input or changed in it; and the main figures in words.
    figures
        Those figures as tiles. The terminal has them in the sentences.
    sections
        Yields them in order. Some take work, which a notebook's summary or a single chart can skip.
    inputs
        What the run was given.
    """

    title: str
    subtitle: str
    answer: Sequence[str]
    warnings: Sequence[str] = ()
    adjustments: Sequence[str] = ()
    details: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    sections: Callable[[], Iterator[Section]]
    range_name: str = "range"
    inputs: Sequence[Figure] = ()
    notes: Sequence[str] = ()

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections() for block in section.blocks)

    def charts(self) -> Iterator[Chart]:
        drawn = (block.chart if isinstance(block, Slider) else block for block in self.blocks())
        return (block for block in drawn if isinstance(block, Chart))

    def chart(self, name: str) -> Chart:
        passed = {}
        for chart in self.charts():
            if folded(chart.name) == folded(name):
                return chart
            passed[chart.name] = chart
        return passed[match(name, list(passed), kind="chart")]


def document_of(result: Any, run: Run | None = None) -> Document:
    """A result's report, whose inputs end with the command, files and version behind it."""
    kind = type(result).__name__
    if kind not in _MODULES:
        raise InputError(f"A {kind} has no report. Plan, score or audit it first.")
    document: Document = import_module(f"uncurse.report.documents.{_MODULES[kind]}").document(result)
    run = run or Run()
    origin = [
        Figure("Command", run.command),
        *(
            Figure("Input file", path.name, note=f"SHA-256 {digest}")
            for path, digest in run.digests().items()
        ),
        Figure("Made by", f"uncurse {__version__}"),
    ]
    return replace(document, inputs=known([*document.inputs, *origin]))

"""A chart as a Vega-Lite specification, and the look that all charts share."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from uncurse.errors import InputError
from uncurse.formats.atomic import replacing, require_new_output
from uncurse.names import listed
from uncurse.report.text import plain
from uncurse.report.vega import image

Spec = dict[str, Any]

# Blue against orange survives every common colour blindness; shape or position repeats what colour says.
INK, MUTED, GREY, FAINT = "#17212e", "#566273", "#7d8897", "#e9ecf0"
BLUE, PALE_BLUE, ORANGE, PALE_ORANGE = "#17579e", "#bcd5f0", "#b85400", "#f5c79c"
GREEN = "#117733"  # for one line that is also named in words

THEME: Spec = {
    "font": "Inter, Segoe UI, Helvetica Neue, Arial, sans-serif",
    "background": "white",
    "padding": {"left": 1, "right": 8, "top": 4, "bottom": 2},
    "view": {"stroke": None},
    "axis": {
        "labelColor": MUTED,
        "labelFontSize": 12,
        "labelPadding": 6,
        "labelSeparation": 10,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": 400,
        "titlePadding": 8,
        "gridColor": FAINT,
        "domain": False,
        "ticks": False,
    },
    "axisYDiscrete": {"labelColor": INK, "labelFontSize": 13, "labelPadding": 12, "labelLimit": 220},
    "legend": {"orient": "top", "title": None, "labelColor": MUTED, "labelFontSize": 12, "labelLimit": 320},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 14,
        "fontWeight": 600,
        "offset": 12,
        "frame": "group",
    },
    "text": {"color": INK, "fontSize": 12},
}
_FORMATS = (".png", ".svg", ".pdf", ".json")
_SYMBOLS = {"dot": "circle", "ring": "circle", "diamond": "diamond", "band": "square"}
_STROKES = {"line": "M-1,-.15H1V.15H-1Z", "dashes": "M-1,-.1H-.4V.1H-1ZM.4,-.1H1V.1H.4Z"}


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    label: str
    shape: Literal["dot", "ring", "diamond", "band", "line", "dashes"]
    color: str


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """One chart, of one panel or several. It shows itself in a notebook."""

    name: str
    title: str
    panels: Sequence[Spec]
    keys: Sequence[Key] = ()
    variables: Mapping[str, float] = field(default_factory=dict)  # what the page's slider sets

    @property
    def params(self) -> list[Spec]:
        return [{"name": name, "value": value} for name, value in self.variables.items()]

    def to_dict(self) -> Spec:
        """The Vega-Lite specification, which `altair.Chart.from_dict` takes for restyling."""
        columns = len(self.panels) if len(self.panels) < 3 else 2 if len(self.panels) == 4 else 3
        panels: list[Spec] = [panel | {"width": 660 // columns - 20} for panel in self.panels]
        if self.keys:
            panels[0]["layer"] = [*panels[0]["layer"], _legend(self.keys)]
        return {
            "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
            "title": {"text": plain(self.title), "fontSize": 16, "frame": "bounds"},
            "params": self.params,
            "concat": panels,
            "columns": columns,
            "padding": 12,
            "config": THEME,
        }

    def save(self, path: str | Path) -> None:
        """Write the chart to a file ending in .png, .svg, .pdf or .json."""
        path = Path(path)
        require_new_output(path, ())
        content = self._rendered(path.suffix.lower())
        with replacing(path) as draft:
            draft.write_bytes(content)

    def image_address(self) -> str:
        """The chart as an image inside a URL, which shows even where scripts do not run."""
        return f"data:image/svg+xml;base64,{b64encode(self._rendered('.svg')).decode()}"

    def _rendered(self, suffix: str) -> bytes:
        if suffix not in _FORMATS:
            raise InputError(
                f"A chart cannot be saved as {suffix!r}. End its name in one of {listed(_FORMATS)}."
            )
        spec = self.to_dict()
        return json.dumps(spec).encode() if suffix == ".json" else image(spec, suffix[1:])

    def _repr_svg_(self) -> str:
        return self._rendered(".svg").decode()

    def __repr__(self) -> str:
        return f"Chart({self.name!r}: {self.title})"


def _legend(keys: Sequence[Key]) -> Spec:
    """A layer that draws nothing but the legend. The page sets its own in HTML, which wraps on a phone."""
    looks = {
        "shape": [(_SYMBOLS | _STROKES)[key.shape] for key in keys],
        "fill": ["white" if key.shape == "ring" else key.color for key in keys],
        "stroke": [key.color for key in keys],
    }
    labels = [plain(key.label) for key in keys]
    return {
        "data": {"values": []},
        "mark": {"type": "point", "opacity": 1},
        "encoding": {
            channel: {
                "field": "key",
                "type": "nominal",
                "scale": {"domain": labels, "range": look},
                "legend": {"columns": 5},
            }
            for channel, look in looks.items()
        },
    }

"""A marketing budget optimizer whose numbers hold up.

Names are imported on first use, so `import uncurse` loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from uncurse.errors import InfeasiblePlan, InputError, UncurseError, UnsupportedModel

if TYPE_CHECKING:
    from uncurse.api import frontier, optimize, score
    from uncurse.formats.loading import load
    from uncurse.inference.estimate import Estimate
    from uncurse.planning.frontiers import Frontier
    from uncurse.planning.plan import Plan
    from uncurse.planning.scoring import Score
    from uncurse.planning.settings import Settings
    from uncurse.report.files import write
    from uncurse.response.curves import Curves
    from uncurse.response.model import MediaModel

__version__ = "0.1.0"

_HOMES = {
    "Curves": "response.curves",
    "Estimate": "inference.estimate",
    "Frontier": "planning.frontiers",
    "MediaModel": "response.model",
    "Plan": "planning.plan",
    "Score": "planning.scoring",
    "Settings": "planning.settings",
    "frontier": "api",
    "load": "formats.loading",
    "optimize": "api",
    "score": "api",
    "write": "report.files",
}
__all__ = [
    "Curves",
    "Estimate",
    "Frontier",
    "InfeasiblePlan",
    "InputError",
    "MediaModel",
    "Plan",
    "Score",
    "Settings",
    "UncurseError",
    "UnsupportedModel",
    "frontier",
    "load",
    "optimize",
    "score",
    "write",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'uncurse' has no attribute {name!r}")
    return getattr(import_module(f"uncurse.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

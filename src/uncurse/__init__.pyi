from .api import audit, frontier, optimize, score
from .auditing.result import Audit
from .choosing.choose import choose
from .choosing.curse import curse
from .choosing.options import ChooseOptions, CurseOptions, PortfolioOptions
from .choosing.portfolio import portfolio_curse
from .choosing.result import Choice
from .errors import InfeasiblePlan, InputError, UncurseError, UnsupportedModel
from .experiments.designing import design
from .experiments.options import DesignOptions, LiftOptions
from .experiments.reading import lift
from .experiments.results import Design, Lift
from .fitting.fit import fit
from .fitting.options import FitOptions
from .formats.loading import load
from .formats.tables.table import read_table
from .inference.estimate import Estimate
from .model.fitted import FittedModel
from .planning.results.frontier import Frontier
from .planning.results.plan import Plan
from .planning.results.score import Score
from .planning.settings import Settings
from .replanner import Replanner
from .report.files import write
from .response.curves import Curves
from .response.model import MediaModel
from .tracking.explaining import explain
from .tracking.forecasting import forecast
from .tracking.results import Explanation, Forecast, Review
from .tracking.reviewing import review

__version__: str
__all__ = [
    "Audit",
    "Choice",
    "ChooseOptions",
    "CurseOptions",
    "Curves",
    "Design",
    "DesignOptions",
    "Estimate",
    "Explanation",
    "FitOptions",
    "FittedModel",
    "Forecast",
    "Frontier",
    "InfeasiblePlan",
    "InputError",
    "Lift",
    "LiftOptions",
    "MediaModel",
    "Plan",
    "PortfolioOptions",
    "Replanner",
    "Review",
    "Score",
    "Settings",
    "UncurseError",
    "UnsupportedModel",
    "audit",
    "choose",
    "curse",
    "design",
    "explain",
    "fit",
    "forecast",
    "frontier",
    "lift",
    "load",
    "optimize",
    "portfolio_curse",
    "read_table",
    "review",
    "score",
    "write",
]

"""What a plan's page shows beyond the plan: its response curves, and the plans for nearby budgets."""

from dataclasses import dataclass

from uncurse.arrays import FloatArray
from uncurse.planning.results.frontier import FrontierPoint


@dataclass(frozen=True, eq=False, repr=False)
class ResponseCurve:
    """One channel's response as its planned split over geos or periods is scaled.

    The arrays run over points. `observed` is the spend beyond which the curve is an extrapolation.
    """

    channel: str
    spend: FloatArray
    mean: FloatArray
    low: FloatArray
    high: FloatArray
    observed: float


@dataclass(frozen=True, eq=False, repr=False)
class Exhibits:
    """Each channel's curve, and the plans for half to one and a half times the budget, this one included."""

    curves: tuple[ResponseCurve, ...]
    nearby: tuple[FrontierPoint, ...]

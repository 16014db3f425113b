"""The one interpolant: Schumaker's (1983) quadratic spline.

Between two knots, the slope runs in a straight line to one bend and on to the next knot. The bend is
placed so that slopes are continuous and concave or convex data stay so.
"""

from uncurse.numerics.compiling import inlined


@inlined
def bend(secant: float, first: float, last: float) -> tuple[float, float]:
    """Where an interval bends, as a share of its width, and the slope there.

    `first` and `last` are the slopes at its ends and `secant` is its average slope.
    """
    above, below = first - secant, secant - last
    total = abs(above) + abs(below)
    share = abs(below) / total if total > 0.0 else 0.5
    if above * below >= 0.0:
        return share, secant
    return share, secant - share * above + (1.0 - share) * below


@inlined
def between(offset: float, width: float, rise: float, first: float, last: float) -> tuple[float, float]:
    """The gain over the left knot, and the slope, at `offset` into an interval."""
    share, middle = bend(rise / width, first, last)
    if offset < share * width:
        slope = first + (middle - first) * offset / (share * width)
        return 0.5 * offset * (first + slope), slope
    if offset >= width:
        return rise, last
    left = width - offset
    slope = last + (middle - last) * left / ((1.0 - share) * width)
    return (rise - 0.5 * left * (last + slope) if offset > 0.0 else 0.0), slope

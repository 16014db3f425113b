"""What the built-in model believes before it sees a history. Nothing here has a unit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Priors:
    """Unless it says otherwise, each pair is the median of a lognormal and the SD of its logarithm.

    Attributes
    ----------
    level
        The typical channel's marginal return, as a multiple of last year's outcome over last year's spend.
    spread, least_spread
        The SD of log marginal returns around that level is `least_spread` plus `spread`.
    outlier
        The chance that a channel stands apart from the rest, and the SD that this adds to its log return.
    dead
        The chance that a channel does nothing, and how many channels' worth of evidence that belief weighs.
    organic
        What doubling an organic series would add at its current slope, as a share of the outcome.
    most_media
        The share of the outcome above which media's part grows implausible, and the SD of that fall.
    scale, scale_spread
        The business's half-saturation point, in multiples of typical media, and the log SD of each
        channel's around it.
    gentle, s_shaped, delayed
        The chance that a concave curve bends late, that a curve is S-shaped, and that a carry-over is
        delayed.
    s_scale, shape
        The half-saturation point and the Hill exponent of an S-shaped curve.
    mean_lag, peak
        The mean delay of a geometric carry-over, and the peak of a delayed one, in weeks.
    geo_spread, drift
        The usual SD of a channel's effect per head across geos, and of its change in a year, as shares of it.
    multiplies
        The chance that media's effect rises and falls with demand.
    own_error, follower_error
        The SD of the model's own error in measuring a return, as a share of it; and of its error in telling a
        return from a bias, as a share of both. No amount of data shrinks them.
    follows, bidder_follows, follows_spread
        The chance that a channel's spend follows demand; the same where its name says that it bids for
        demand; and the SD of a shift in log odds that all of a business's channels share.
    follower_return
        The usual return of a channel with a large bias, as a multiple of the others'. Its sales look like its
        own doing, so it tends to be funded past the point where the others stop.
    """

    level: tuple[float, float] = (0.25, 0.75)
    spread: tuple[float, float] = (0.41, 0.8)
    least_spread: float = 0.08
    outlier: tuple[float, float] = (0.12, 0.9)
    dead: tuple[float, float] = (0.07, 5.0)
    organic: tuple[float, float] = (0.01, 1.0)
    most_media: tuple[float, float] = (0.7, 0.15)
    scale: tuple[float, float] = (2.3, 1.0)
    scale_spread: float = 0.5
    gentle: float = 0.6
    s_shaped: float = 0.03
    delayed: float = 0.1
    s_scale: tuple[float, float] = (0.9, 0.45)
    shape: tuple[float, float] = (2.0, 0.35)
    mean_lag: tuple[float, float] = (0.6, 1.1)
    peak: tuple[float, float] = (1.8, 0.5)
    geo_spread: float = 0.2
    drift: float = 0.1
    multiplies: float = 0.25
    own_error: float = 0.1
    follower_error: float = 0.6
    follows: float = 0.3
    bidder_follows: float = 0.7
    follows_spread: float = 0.8
    follower_return: float = 0.6

"""A channel's true curve. Nothing here comes from the package, so the truth is an independent check on it."""

from dataclasses import dataclass

import numpy as np

YEAR = 52
N_LAGS = 20  # longer than any contestant's carry-over

# Each is about a half at u = 1.
SATURATIONS = {
    "hill": lambda u, shape: u**shape / (1 + u**shape),
    "exponential": lambda u, _: 1 - 0.5**u,
    "tanh": lambda u, _: np.tanh(0.55 * u),
    "log": lambda u, _: np.log1p(2 * u) / 2.2,
    "power": lambda u, shape: 0.5 * u**shape,
}


@dataclass(frozen=True, eq=False)
class Curve:
    """Carry-over, then saturation, then a strength for each week of the past, the next year and its tail."""

    weights: np.ndarray
    family: str
    scale: float
    shape: float
    strength: np.ndarray
    goes_on: bool = True

    def effect(self, spend):
        """The outcome that each week gets from a series of spend, or from each row of several."""
        stock = np.apply_along_axis(np.convolve, -1, spend, self.weights)[..., : spend.shape[-1]]
        return SATURATIONS[self.family](stock / self.scale, self.shape) * self.strength[: spend.shape[-1]]

    def response(self, past, multiples):
        """All that the next year's spend causes, if it repeats the last year at each of `multiples`.

        After that year, spend goes on at the last one's average rate, unless `goes_on` is false.
        """
        coming = np.concatenate([np.zeros(len(past)), past[-YEAR:], np.zeros(N_LAGS)])
        plans = (
            np.concatenate([past, np.zeros(YEAR), np.full(N_LAGS, past[-YEAR:].mean() * self.goes_on)])
            + np.append(multiples, 0)[:, None] * coming
        )
        totals = self.effect(plans).sum(axis=1)
        return totals[:-1] - totals[-1]

    def marginal_return(self, past, multiple=1.0):
        below, above = self.response(past, [multiple - 1e-4, multiple + 1e-4])
        return (above - below) / (2e-4 * past[-YEAR:].sum())


def best_response(responses, spends, budget, n_steps=3000):
    """The most that a budget can bring, by dynamic programming, which S-shaped curves do not mislead.

    `responses` and `spends` tabulate each channel from its least spend to its most, shape (channel, point).
    """
    step = (budget - spends[:, 0].sum()) / n_steps
    best = np.append(0.0, np.full(n_steps, -np.inf))
    for response, spend in zip(responses, spends, strict=True):
        n_choices = min(n_steps, int((spend[-1] - spend[0]) / step)) + 1
        gains = np.interp(spend[0] + step * np.arange(n_choices), spend, response)
        padded = np.concatenate([np.full(n_choices - 1, -np.inf), best])
        best = (np.lib.stride_tricks.sliding_window_view(padded, n_choices) + gains[::-1]).max(axis=1)
    return best[-1]

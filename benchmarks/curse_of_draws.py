"""The optimism that comes from the draws, and its remedies: `python -m benchmarks.curse_of_draws`.

The six-channel world and the 1.40 shadow price are from Matthew Reda's post "The Optimizer's Curse" (2026).
Every figure is a mean over simulated runs, with its Monte Carlo standard error.
"""

import argparse
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

import uncurse
from benchmarks.synthetic import REVENUE, HillDraws, hill_draws, spends

BUDGET = 300.0
GREEDY_STEPS = 400
LOG_SD = 0.72
MULTIPLES = np.linspace(0, 6, 121)  # of an even split, so each grid runs from nothing to the whole budget
SIX_CHANNELS = HillDraws(
    current=np.full(6, BUDGET / 6),
    height=np.array([[70.0, 55, 90, 40, 65, 50]]),
    scale=np.array([[40.0, 55, 70, 25, 60, 45]]),
    shape=np.array([[1.3, 1.1, 1.4, 1.2, 1.0, 1.3]]),
)
PUBLISHED = {120: 0.52, 150: 0.41, 200: 0.33}  # the greedy walk's overstatement, %, by number of draws


@dataclass(frozen=True)
class Mean:
    """A Monte Carlo mean and its standard error."""

    value: float
    error: float

    @classmethod
    def of(cls, runs):
        return cls(float(np.mean(runs)), float(np.std(runs, ddof=1) / np.sqrt(len(runs))))

    def __format__(self, spec):
        return f"{self.value:{spec}} ± {self.error:{spec}}"


def height_errors(rng, n_draws):
    """Each draw's mean-one factor on each channel's height."""
    return rng.lognormal(-(LOG_SD**2) / 2, LOG_SD, (n_draws, 6))


def greedy_walk(factors):
    """For each row of `factors` (run, channel), the true response of each channel at the end of the walk.

    The walk gives each step to the channel whose mean curve, joined by straight lines, rises most over it.
    """
    spend, response = SIX_CHANNELS.grid(MULTIPLES)
    steps = np.linspace(0, BUDGET, GREEDY_STEPS + 1)
    levels = np.array([np.interp(steps, spend[0], curve) for curve in response[0]])
    rises, channels, runs = np.diff(levels), np.arange(6), np.arange(len(factors))
    taken = np.zeros(factors.shape, dtype=int)
    for _ in range(GREEDY_STEPS):
        taken[runs, (factors * rises[channels, taken]).argmax(axis=1)] += 1
    return levels[channels, taken]


def greedy_study(n_draws, n_runs, *, seed=0):
    """The greedy walk's overstatement, in % of its plan's value on the true curves, and its true value.

    A sample's error at one fixed plan has mean zero and is most of a run's noise, so it is subtracted.
    """
    rng = np.random.default_rng(seed)
    factors = np.array([height_errors(rng, n_draws).mean(axis=0) for _ in range(n_runs)])
    chosen, fixed = greedy_walk(factors), greedy_walk(np.ones((1, 6)))
    overstatement = ((factors - 1) * (chosen - fixed)).sum(axis=1)
    return Mean.of(100 * overstatement / fixed.sum()), Mean.of(chosen.sum(axis=1))


def six_channel_plan(factors):
    draws = replace(SIX_CHANNELS, height=SIX_CHANNELS.height * factors)
    return uncurse.optimize(draws.curves(MULTIPLES), range=(0, MULTIPLES[-1]))


def noiseless_values():
    """What the greedy walk and `optimize` reach when given the true curves."""
    exact = SIX_CHANNELS.response(spends(six_channel_plan(np.ones((1, 6)))))
    return float(greedy_walk(np.ones((1, 6))).sum()), float(exact.sum())


@dataclass(frozen=True)
class Holdout:
    """Biases against the true uplift of the recommended plan, in % of the optimum's response."""

    in_sample: Mean
    held_out: Mean
    share_removed: Mean
    true_value: Mean


def holdout_study(n_draws, n_runs, *, seed=0):
    """How much of our own in-sample bias `expected_uplift` removes, with the same control variate."""
    rng = np.random.default_rng(seed)
    today = SIX_CHANNELS.response(SIX_CHANNELS.current)[0]
    best = SIX_CHANNELS.response(spends(six_channel_plan(np.ones((1, 6)))))[0]
    runs = []
    for _ in range(n_runs):
        factors = height_errors(rng, n_draws)
        plan = six_channel_plan(factors)
        value = SIX_CHANNELS.response(spends(plan)).sum()
        expected = value - today.sum() + (factors.mean(axis=0) - 1) @ (best - today)
        runs.append([plan.in_sample_uplift - expected, plan.expected_uplift.mean - expected, value])
    in_sample, held_out, value = np.transpose(runs)
    # A correction that overshoots leaves a bias too, so what remains counts by its size.
    left = held_out.mean() / in_sample.mean()
    removed = Mean(1 - abs(left), Mean.of(held_out - left * in_sample).error / in_sample.mean())
    return Holdout(
        *(Mean.of(100 * bias / best.sum()) for bias in (in_sample, held_out)), removed, Mean.of(value)
    )


def shadow_price_example(n_draws=4000, *, seed=0):
    """The plan's shadow price where the next dollar's return is lognormal with median 1.40 and CV 0.35."""
    quantiles = np.array([NormalDist().inv_cdf((draw + 0.5) / n_draws) for draw in range(n_draws)])
    price = 1.40 * np.exp(np.sqrt(np.log1p(0.35**2)) * np.random.default_rng(seed).permutation(quantiles))
    spend = np.linspace(0, 100, 101)
    # At their best split of 100, 16 sqrt(a) and 12 sqrt(b) both have a slope of 1.
    response = price[:, None, None] * np.array([[16], [12]]) * np.sqrt(spend)
    return uncurse.optimize(uncurse.Curves.from_grid(spend, response, source=REVENUE), 100).shadow_price


def simulated_posterior(rng, centre, n_draws, *, prior_sd=0.4, noise_sd=0.4):
    """A true set of curves drawn from a prior, and the exact posterior after one noisy look at it."""
    prior = np.log([centre.height, centre.scale])
    truth = rng.normal(prior, prior_sd)
    weight = prior_sd**2 / (prior_sd**2 + noise_sd**2)
    mean = prior + weight * (rng.normal(truth, noise_sd) - prior)
    draws = rng.normal(mean, noise_sd * np.sqrt(weight), (2, n_draws, len(centre.current)))
    return [replace(centre, height=height, scale=scale) for height, scale in (np.exp(truth), np.exp(draws))]


def coverage_study(n_draws, n_runs, *, s_shaped=False, level=0.9, seed=0):
    """How often each interval holds the truth, by the name of its field."""
    rng, hits = np.random.default_rng(seed), []

    def holds(estimate, truth):
        return estimate.low <= truth <= estimate.high

    for _ in range(n_runs):
        centre = hill_draws(1, 6, s_shaped=s_shaped, spread=0, seed=rng.integers(2**32))
        truth, posterior = simulated_posterior(rng, centre, n_draws)
        curves, extra = posterior.curves(np.linspace(0, 2.5, 26)), 1e-4 * centre.current.sum()
        plan = uncurse.optimize(curves, range=(0.5, 2), level=level)
        richer = uncurse.optimize(curves, plan.budget + extra, range=(0.5, 2))
        today, chosen, more = (truth.response(x).sum() for x in (truth.current, spends(plan), spends(richer)))
        returns = map(holds, (arm.marginal_roas for arm in plan.channels), truth.slope(spends(plan))[0])
        price = (more - chosen) / extra
        hits.append(
            [
                holds(plan.expected_uplift, chosen - today),
                holds(plan.shadow_price, price),
                np.mean([*returns]),
            ]
        )
    names = ("expected_uplift", "shadow_price", "marginal_roas")
    return dict(zip(names, map(Mean.of, np.transpose(hits)), strict=True))


@dataclass(frozen=True)
class Smoothing:
    """True uplifts, in % of the best plan's on the same draws without their noise."""

    raw: Mean
    smoothed: Mean
    gain: Mean


def smoothing_study(noise, n_runs, *, n_draws=100, n_points=41, s_shaped=False, seed=0):
    """Plans on curves whose every draw has independent noise, a share `noise` of its value, at each point."""
    rng, multiples, runs = np.random.default_rng(seed), np.linspace(0, 2.5, n_points), []
    for _ in range(n_runs):
        draws = hill_draws(n_draws, 6, s_shaped=s_shaped, seed=rng.integers(2**32))
        spend, exact = draws.grid(multiples)
        jagged = exact * (1 + noise * rng.standard_normal(exact.shape))
        # A table of one draw has no folds to choose a smoothing on, so its curves are used as they are.
        tables = exact.mean(axis=0), jagged.mean(axis=0), jagged
        plans = [uncurse.optimize(uncurse.Curves.from_grid(spend, t, current=draws.current)) for t in tables]
        today = draws.response(draws.current)
        runs.append([(draws.response(spends(plan)) - today).sum(axis=1).mean() for plan in plans])
    best, raw, smoothed = 100 * np.transpose(runs) / np.mean(runs, axis=0)[0]
    return Smoothing(Mean.of(raw - best + 100), Mean.of(smoothed - best + 100), Mean.of(smoothed - raw))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600, help="simulated runs behind each of our figures")
    runs = parser.parse_args().runs
    print(
        "Six channels. On the true curves the greedy walk reaches {:.2f} and we reach {:.2f}.".format(
            *noiseless_values()
        )
    )
    for n_draws, published in PUBLISHED.items():
        overstatement, value = greedy_study(n_draws, 20 * runs)
        ours = holdout_study(n_draws, runs)
        print(
            f"{n_draws} draws\n"
            f"  greedy: overstates by {overstatement:.3f}% (published {published}%); true value {value:.2f}\n"
            f"  ours: in sample {ours.in_sample:.3f}%, held out {ours.held_out:.3f}%, "
            f"removed {ours.share_removed:.0%} (target 70%); true value {ours.true_value:.2f}",
            flush=True,
        )
    price = shadow_price_example()
    print(
        f"Shadow price of 1.40: {price.low:.2f} to {price.high:.2f}, {price.prob_below_breakeven:.1%} under 1"
    )
    shapes = {"concave": False, "S-shaped": True}
    for label, s_shaped in shapes.items():
        covered = coverage_study(500, runs, s_shaped=s_shaped)
        print(f"90% intervals, {label}:", ", ".join(f"{name} {share:.1%}" for name, share in covered.items()))
    print("Jagged curves: true uplift in % of the best plan's")
    for label, s_shaped in shapes.items():
        for noise in (0, 0.02, 0.1, 0.3):
            found = smoothing_study(noise, runs // 10, s_shaped=s_shaped)
            print(
                f"  {label}, noise {noise:.0%}: raw mean {found.raw:.1f}, smoothed {found.smoothed:.1f}, "
                f"gain {found.gain:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""Draw the optimizer's curse three ways: `python examples/figures.py [FOLDER]`."""

import sys
from pathlib import Path

import numpy as np
import vl_convert

import uncurse

SPEND = np.linspace(0, 300, 61)
HEIGHT, HALF, SHAPE = np.array(
    [[70, 55, 90, 40, 65, 50], [40, 55, 70, 25, 60, 45], [1.3, 1.1, 1.4, 1.2, 1, 1.3]]
)[..., None]
TRUE_CURVES = HEIGHT * SPEND**SHAPE / (SPEND**SHAPE + HALF**SHAPE)
NOISE = 0.72  # the SD of each draw's log effect, as in Matthew Reda's six-channel world


def plan_on(n_draws, rng):
    """A plan from noisy draws of the true curves, and each channel's mean error in those draws."""
    factors = rng.lognormal(-(NOISE**2) / 2, NOISE, (n_draws, 6, 1))
    curves = uncurse.Curves.from_grid(SPEND, factors * TRUE_CURVES, current=[50] * 6)
    return uncurse.optimize(curves, range=(0, 6), value_per_unit=3), factors.mean(axis=0)[:, 0] - 1


def disappointment():
    rows = [
        {"options": n, "value": uncurse.curse(options=n, noise=1).expected_disappointment}
        for n in (2, 3, 5, 10, 20, 50, 100)
    ]
    return _lines(rows, "options", "Equally good options", "Expected disappointment, in standard errors")


def overstatement(runs):
    """Claims less true values. The draws' error at the true optimum, whose mean is zero, is taken off."""
    rng, truth = np.random.default_rng(0), uncurse.Curves.from_grid(SPEND, TRUE_CURVES)
    best = np.array([arm.response.mean for arm in uncurse.optimize(truth, 300).channels])
    rows = []
    for n_draws in (25, 50, 100, 200, 400):
        errors = []
        for plan, error in (plan_on(n_draws, rng) for _ in range(runs)):
            claims = plan.current_response.mean + np.array([plan.in_sample_uplift, plan.expected_uplift.mean])
            errors.append(claims - truth.total(np.array(list(plan.spend.values())))[0] - error @ best)
        shares = 100 * np.mean(errors, axis=0) / best.sum()
        rows += [
            {"draws": n_draws, "value": share, "claim": claim}
            for claim, share in zip(("In sample", "Held out"), shares, strict=True)
        ]
    chart = _lines(rows, "draws", "Posterior draws", "Overstatement, % of the best response")
    chart["encoding"]["color"] = {"field": "claim", "title": None}
    return chart


def shadow_price():
    price = plan_on(4000, np.random.default_rng(0))[0].shadow_price
    title = f"Mean {price.mean:.2f}, yet a {price.prob_below_breakeven:.0%} chance of losing money"
    bars = {
        "data": {"values": [{"price": draw} for draw in price.draws.tolist() if draw < 4]},
        "mark": "bar",
        "encoding": {
            "x": {"field": "price", "bin": {"step": 0.1}, "title": "What the next dollar returns"},
            "y": {"aggregate": "count", "title": "Draws"},
        },
    }
    return {
        "title": title,
        "layer": [bars, {"data": {"values": [{}]}, "mark": "rule", "encoding": {"x": {"datum": 1}}}],
    }


def _lines(rows, field, across, up):
    x = {"field": field, "type": "quantitative", "scale": {"type": "log", "nice": False}, "title": across}
    y = {"field": "value", "type": "quantitative", "title": up}
    return {"data": {"values": rows}, "mark": {"type": "line", "point": True}, "encoding": {"x": x, "y": y}}


def main(folder, runs=200):
    for name, chart in {
        "disappointment": disappointment(),
        "overstatement": overstatement(runs),
        "shadow_price": shadow_price(),
    }.items():
        Path(folder, f"{name}.svg").write_text(
            vl_convert.vegalite_to_svg({"width": 420, "height": 260} | chart), encoding="utf-8"
        )


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else ".")

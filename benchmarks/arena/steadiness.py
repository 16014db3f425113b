"""Checks on real histories that need no truth: `python -m benchmarks.arena.steadiness [--set tuning]`."""

import argparse
from dataclasses import replace

import numpy as np

import uncurse
from benchmarks.arena.businesses import BUSINESSES, CONJURA, conjura_daily, weekly
from benchmarks.arena.truth import YEAR
from uncurse.fitting.fit import fit_history, prepare
from uncurse.response.window import Window, curves_of

N_STEPS, N_PLACEBOS = 12, 8


def fitted(table):
    history, settings = prepare(table.reset_index(), outcome="revenue", spend="*_spend")
    return fit_history(history, replace(settings, validate=False))


def blended(model):
    """Draws of what one more unit would bring, spread as last year's spend was."""
    curves = curves_of(model, Window(last_year=True))
    return curves.evaluate(curves.arms.current)[1] @ curves.arms.current / curves.arms.current.sum()


def weekly_moves(table):
    """How far each of the last weeks moved the blended marginal return, as a share of it."""
    returns = np.array(
        [blended(fitted(table.iloc[: len(table) - back])).mean() for back in range(N_STEPS, -1, -1)]
    )
    return np.abs(np.diff(returns)) / returns[:-1]


def placebo_changes(table, rng):
    """The change that a plan makes to a channel whose spend is a real one's, shuffled."""
    spend = table.drop(columns="revenue")
    shares = spend.iloc[-YEAR:].sum() / spend.iloc[-YEAR:].sum().sum()
    for name in rng.choice(shares.index[shares > 0.03], N_PLACEBOS):
        plan = uncurse.optimize(
            fitted(table.assign(placebo_spend=rng.permutation(table[name]))), today="last-year"
        )
        yield next(
            arm.spend / arm.current_spend - 1 for arm in plan.channels if arm.channel == "placebo_spend"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=list(BUSINESSES), default="confirmation")
    rng, moves, changes = np.random.default_rng(0), [], []
    for business in BUSINESSES[parser.parse_args().set]:
        if (table := weekly(business)).shape[1] == 1:
            continue
        moves += list(weekly_moves(table))
        changes += list(placebo_changes(table, rng))
        line = f"{business}: largest move {max(moves[-N_STEPS:]):.0%}"
        if business in CONJURA:
            for cadence, rows in (("weekly", table), ("daily", conjura_daily(CONJURA[business]))):
                low, middle, high = np.quantile(blended(fitted(rows)), [0.05, 0.5, 0.95])
                line += f"; {cadence} {middle:.2f} ({low:.2f} to {high:.2f})"
        print(line, flush=True)
    steps, placebos = np.array(moves), np.array(changes)
    print(f"{len(steps)} steps: {(steps < 0.1).mean():.0%} under 10%, and the largest {steps.max():.0%}")
    print(f"{len(placebos)} placebos: {(placebos > 0.01).sum()} raised, {(placebos < -0.01).sum()} cut")


if __name__ == "__main__":
    main()

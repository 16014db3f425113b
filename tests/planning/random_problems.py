"""Random feasible planning problems, each with its own plain NumPy formulas and rule checks."""

from dataclasses import dataclass

import numpy as np
from builders import channel, model
from scipy.optimize import minimize

from uncurse.response.saturation import Family

FORMULAS = {
    "concave": (Family.HYPERBOLA, lambda u, s: u / (1 + u)),
    "tanh": (Family.TANH, lambda u, s: np.tanh(u)),
    "root": (Family.POWER, lambda u, s: u**s),
    "s_shaped": (Family.HILL, lambda u, s: u**s / (1 + u**s)),
    "linear": (Family.LINEAR, lambda u, s: u),
    "negative": (Family.HYPERBOLA, lambda u, s: u / (1 + u)),
    "never_ran": (Family.HYPERBOLA, lambda u, s: 0 * u),
}


@dataclass
class Case:
    """Everything is held in units where the budget is about 1; `money` and `size` rescale it."""

    kinds: list
    height: np.ndarray
    scale: np.ndarray
    shape: np.ndarray
    current: np.ndarray
    witness: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    least: np.ndarray
    groups: list
    max_moved: float | None

    @property
    def budget(self):
        return self.witness.sum()

    def totals(self, spend):
        curves = [
            FORMULAS[k][1](max(x, 0) / self.scale[:, i], self.shape[i])
            for i, (k, x) in enumerate(zip(self.kinds, spend, strict=True))
        ]
        return (self.height * np.transpose(curves)).sum(axis=1)

    def slacks(self, spend):
        """Each is at least zero in an allowed plan. On-minimums are checked apart."""
        rows = [side * (w @ spend - amount) for w, side, amount in self.groups]
        if self.max_moved is not None:
            rows.append(
                self.max_moved - min(np.maximum(side * (spend - self.current), 0).sum() for side in (1, -1))
            )
        return np.concatenate([spend - self.lower, self.upper - spend, [self.budget - spend.sum()], rows])

    def allows(self, spend, tolerance=1e-8):
        return (
            self.slacks(spend).min() >= -tolerance
            and ((spend <= tolerance) | (spend >= self.least - tolerance)).all()
        )

    def arguments(self, money=1.0, size=1.0, order=None):
        channels = [
            channel(
                f"c{i}",
                [1e-9 * (kind != "never_ran") * money, self.current[i] * money],
                FORMULAS[kind][0],
                self.height[:, i] * size,
                scale=self.scale[:, i] * money,
                shape=self.shape[i],
            )
            for i, kind in enumerate(self.kinds)
        ]
        names = [media.name for media in channels]
        bounds = np.column_stack([self.lower, self.upper, self.least]) * money
        rules = {
            "channels": {
                name: dict(zip(("min", "max", "min_if_on"), row, strict=True))
                for name, row in zip(names, bounds, strict=True)
            },
            "groups": {
                f"g{g}": {
                    "weights": {n: x for n, x in zip(names, w, strict=True) if x},
                    "min" if side > 0 else "max": amount * money,
                }
                for g, (w, side, amount) in enumerate(self.groups)
            },
            "max_moved": None if self.max_moved is None else self.max_moved * money,
        }
        ordered = channels if order is None else [channels[i] for i in order]
        return {"source": model(*ordered, unit="Y"), "budget": self.budget * money, "rules": rules}

    def rival(self, measure, rng, starts=6):
        """The best value that SLSQP reaches from random starts, each with its own choice of what is on."""
        best = measure(self.totals(self.witness))
        for _ in range(starts):
            on = (rng.random(len(self.kinds)) < 0.6) | (self.least == 0)
            box = np.column_stack(
                [np.where(on, np.maximum(self.lower, self.least), 0), np.where(on, self.upper, 0)]
            )
            found = minimize(
                lambda x: -measure(self.totals(x)),
                rng.uniform(*box.T),
                bounds=box,
                method="SLSQP",
                constraints={"type": "ineq", "fun": lambda x: self.slacks(x)[2 * len(x) :]},
                options={"ftol": 1e-11, "maxiter": 60},
            )
            if self.allows(found.x, 1e-10):
                best = max(best, -found.fun)
        return best


def random_case(seed, *, n_draws=None, kinds=tuple(FORMULAS)):
    rng = np.random.default_rng(seed)
    n, n_draws = rng.integers(2, 8), n_draws or rng.choice([1, 3, 20])
    chosen = np.array(["concave", *rng.choice(kinds, n - 1)])
    size = rng.dirichlet(np.ones(n) * rng.choice([0.7, 5])) + 1e-4
    ran = chosen != "never_ran"
    current = size * ran * np.append(1, rng.random(n - 1) < 0.85)
    witness = current if rng.random() < 0.5 else size * rng.uniform(0.3, 1.8, n) * ran
    height = (
        size
        * rng.uniform(1, 4, n)
        * np.where(chosen == "negative", -0.5, 1)
        * rng.lognormal(0, 0.4, (n_draws, n))
    )
    scale = size * rng.uniform(0.4, 2.5, n) * rng.lognormal(0, 0.25, (n_draws, n))
    shape = np.where(chosen == "root", rng.uniform(0.2, 0.9, n), rng.uniform(1.2, 5, n))
    lower = witness * rng.choice([0, 0.5, 1], n, p=[0.6, 0.35, 0.05])
    upper = np.where(lower == witness, witness, np.maximum(witness, size) * rng.choice([1, 1.5, 3, 30], n))
    least = witness * rng.uniform(0.3, 1, n) * (lower == 0) * (rng.random(n) < 0.2)
    groups = []
    for _ in range(rng.choice([0, 0, 1, 3])):
        weights, side = (rng.random(n) < 0.5) * rng.choice([1.0, 1.0, 2.0, 0.3], n), rng.choice([-1, 1])
        if weights.any():
            groups.append((weights, side, weights @ witness * (1 - side * rng.choice([0, 0.05, 0.3]))))
    moved = np.maximum(current - witness, 0).sum() - max(current.sum() - witness.sum(), 0)
    max_moved = max(moved, 0) + rng.choice([0, 0.05]) if rng.random() < 0.2 else None
    return Case(list(chosen), height, scale, shape, current, witness, lower, upper, least, groups, max_moved)

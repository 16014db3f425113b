"""Times multiple-inference on the estimates that it is given."""

import json
import sys
import time

import numpy as np
from multiple_inference.bayes import Nonparametric, Normal
from multiple_inference.rank_condition import RankCondition

given = json.loads(sys.argv[1])
estimates, covariance = np.array(given["estimates"]), np.diag(np.square(given["se"]))
winner = int(estimates.argmax())


def shrinkage(model):
    results = model(estimates, covariance).fit()
    results.conf_int(alpha=0.05)
    return results.params[winner]


def on_winner(**options):
    law = RankCondition(estimates, covariance).get_marginal_distribution(winner, **options)
    return law.ppf([0.025, 0.5, 0.975])[1]


found = {}
for method, work in {
    "plug-in": lambda: shrinkage(Normal),
    "nonparametric": lambda: shrinkage(Nonparametric),
    "conditional": on_winner,
    "hybrid": lambda: on_winner(beta=0.005),
}.items():
    start = time.process_time()
    value = float(work())
    found[method] = {"seconds": time.process_time() - start, "winner": value}
print(json.dumps(found))

"""python -m benchmarks.tracking forecasts|reviews|speed|brands [--set tuning] [--worlds N]"""

import argparse

from benchmarks.tracking import forecasts, reviews, speed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("study", choices=["forecasts", "reviews", "speed", "brands"])
parser.add_argument("--set", choices=["tuning", "confirmation"], default="confirmation")
parser.add_argument("--worlds", type=int, default=35, help="of each family; the short ones are passed over")
asked = parser.parse_args()
{
    "forecasts": lambda: forecasts.main(asked.set),
    "reviews": lambda: reviews.main(asked.set, asked.worlds),
    "speed": speed.timings,
    "brands": speed.brands,
}[asked.study]()

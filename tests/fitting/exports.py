"""Small histories to spoil as real exports are spoiled, and ways to read them."""

import shlex

import numpy as np
import pandas as pd
import pytest

from uncurse.errors import InputError
from uncurse.fitting.fit import prepare

CHANNELS = ["tv_spend", "search_spend", "social_spend"]


def shop(seed=0, *, size=1.0, periods=104, freq="7D", start="2023-01-02"):
    """A business with flighted TV, two channels that are always on, and a price."""
    rng = np.random.default_rng(seed)
    tv = 9000 * rng.lognormal(0, 0.3, periods) * (np.arange(periods) % 8 < 5)
    search, social = 4000 * rng.lognormal(0, 0.3, periods), 2500 * rng.lognormal(0, 0.3, periods)
    price = 20 * rng.lognormal(0, 0.03, periods)
    revenue = (80_000 * 20 / price + 1.5 * tv + 3 * search + 2 * social) * rng.lognormal(0, 0.04, periods)
    money = dict(zip(["revenue", *CHANNELS], size * np.array([revenue, tv, search, social]), strict=True))
    dates = pd.date_range(start, periods=periods, freq=freq).strftime("%Y-%m-%d")
    return pd.DataFrame({"date": dates, **money, "price": price}).round(2)


def regions(sizes=(1, 2, 5)):
    parts = [shop(seed, size=size).assign(geo=f"r{seed}") for seed, size in enumerate(sizes)]
    return pd.concat(parts, ignore_index=True)


def long_form(frame):
    kept = [column for column in frame if column not in CHANNELS]
    return frame.melt(kept, var_name="channel", value_name="spend")


def wobble(frame, sd, seed=9):
    return np.random.default_rng(seed).lognormal(0, sd, len(frame))


def read(table, **options):
    return prepare(table, **options)[0]


def said(history):
    return " ".join(history.notes)


def assert_same(history, other):
    """The same dates, outcome and spend."""
    assert np.array_equal(history.dates, other.dates)
    np.testing.assert_allclose(history.outcome, other.outcome, atol=0.02)
    assert sorted(history.spend) == sorted(other.spend)
    for name, spend in history.spend.items():
        np.testing.assert_allclose(spend, other.spend[name], atol=0.02)


def refusal(frame, folder, **options):
    """The message for a file, and the options of the command that ends it."""
    frame.to_csv(path := folder / "an export.csv", index=False)
    with pytest.raises(InputError) as raised:
        read(path, **options)
    _, _, named, *rest = shlex.split(str(raised.value).splitlines()[-1])
    assert named == str(path)
    suggested = {}
    for flag, value in zip(rest[::2], rest[1::2], strict=True):
        name = flag.removeprefix("--").replace("-", "_")
        suggested[name] = [*suggested.get(name, []), value] if name == "where" else value
    return str(raised.value), suggested

"""Seeded damage to the files that users type. Each gives a result or a clear error, never a traceback."""

import json
import random
import re

import builders
import numpy as np
import pytest

import uncurse
from uncurse.formats.histories.lift_tests import read_lift_tests
from uncurse.formats.histories.reading import read_history

WEEKS = np.datetime64("2024-01-01") + 7 * np.arange(60)
HISTORY = "date,geo,revenue,tv_spend,search_spend,price\n" + "".join(
    f"{date},{geo},{k * 9000 + 37 * i % 500},{k * i * 53 % 700},{k * 100 + i * 29 % 90}.5,{i % 7}\n"
    for i, date in enumerate(WEEKS)
    for geo, k in (("north", 1), ("south", 2))
)
LONG_HISTORY = "date,channel,spend,revenue\n" + "".join(
    f"{date},{channel},{i * step % 700},{9000 + 37 * i % 500}\n"
    for i, date in enumerate(WEEKS)
    for channel, step in (("tv", 53), ("search", 29))
)
LIFTS = """channel,start,end,spend,lift,se,geo
tv,2024-02-05,2024-03-03,900,1500,400,north
search,2024-05-06,2024-06-02,-300,-450,200,north|south
"""
PLAN = "channel,spend\nA,60\nB,40.5\n"
CURVES = "channel,draw,spend,response,current_spend\n" + "".join(
    f"{channel},{draw},{spend},{(height + draw) * spend**0.5:g},25\n"
    for channel, height in (("A", 8), ("B", 6))
    for draw in (0, 1)
    for spend in (0, 25, 100)
)
PATTERN = "period,A,B\n1,1,0.5\n2,3,1\n"
RULES = """max_moved_share = 0.4
[channels.A]
min = 20
max_multiple = 1.5
price = 1.1
[channels.B]
min_if_on = "$10"
[groups.both]
channels = ["A", "B"]
weights = {A = 2.0}
max = 170
"""
CELLS = [
    "",
    "0",
    "-1",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "9" * 30,
    "A",
    "true",
    "[]",
    "0001-01-01",
    "9999-12-31",
]


def history(path):
    found = read_history(uncurse.read_table(path))
    known = (found.outcome[found.observed], *found.media.values(), *found.controls.values())
    assert all(np.isfinite(series).all() for series in known)
    assert found.observed.all() or found.notes
    return found


def lifts(path):
    path.with_name("history.csv").write_text(HISTORY)
    for test in read_lift_tests(uncurse.read_table(path), history(path.with_name("history.csv"))).lift_tests:
        assert np.isfinite([test.spend, test.lift, test.se]).all()


def finite(result):
    json.dumps(result.to_dict(), allow_nan=False)


READERS = {
    "history": (HISTORY, history),
    "long history": (LONG_HISTORY, history),
    "lift tests": (LIFTS, lifts),
    "plan": (PLAN, lambda path: finite(uncurse.score(builders.problem_p(), path))),
    "curves": (CURVES, lambda path: finite(uncurse.optimize(path))),
    "pattern": (
        PATTERN,
        lambda path: finite(uncurse.optimize(builders.problem_p(), periods=2, pattern=path)),
    ),
    "rules": (RULES, lambda path: finite(uncurse.optimize(builders.problem_p(), rules=path))),
}


def damaged(text, rng):
    """The text with a value replaced, a line dropped or repeated, the end cut off, or a stray character."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        lines, at = text.splitlines(keepends=True) or [""], rng.randrange(len(text) + 1)
        row, values = rng.randrange(len(lines)), list(re.finditer(r"[\w.\-]+", text))
        start, end = rng.choice(values).span() if values else (0, 0)
        text = rng.choice(
            [
                *[text[:start] + rng.choice(CELLS) + text[end:]] * 5,
                "".join(lines[:row] + lines[row + 1 :]),
                "".join(lines[: row + 1] + lines[row:]),
                text[:at],
                text[:at] + rng.choice(',;"\n\0-.e[=€') + text[at + 1 :],
            ]
        )
    return text


@pytest.mark.parametrize("n_trials", [60, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", READERS)
def test_a_damaged_file_gives_a_result_or_a_clear_error(kind, n_trials, tmp_path):
    (text, read), path, refused = READERS[kind], tmp_path / "typed", 0
    path.write_text(text, encoding="utf-8")
    read(path)
    for seed in range(n_trials):
        path.write_text(damaged(text, random.Random(seed)), encoding="utf-8")
        try:
            read(path)
        except uncurse.UncurseError:
            refused += 1
    assert 0 < refused < n_trials

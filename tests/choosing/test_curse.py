import re

import pandas as pd
import pytest
from scipy import stats

from uncurse.choosing.curse import curse
from uncurse.choosing.portfolio import portfolio_curse
from uncurse.errors import InputError

PAST = {"group": ["x", "x", "y"], "name": ["old", "new", "old"], "estimate": [100, 110, 5]}


def test_published_values():
    tied = [curse(n).expected_disappointment for n in (1, 3, 4, 10, 30)]
    assert tied == pytest.approx([0, 0.846, 1.029, 1.539, 2.043], abs=5e-4)
    spread = [
        curse(4, spread=1, correlation=r, true_correlation=r).expected_disappointment for r in (0, 0.5, 0.75)
    ]
    assert spread == pytest.approx([0.728, 0.515, 0.364], abs=5e-4)


def test_top_two_of_three_is_half_the_maximum():
    assert curse(3, top=2, noise=2).expected_disappointment == pytest.approx(1.5 / 3.141592653589793**0.5)


def test_two_known_values():
    found, lead = curse([0, 1]), 0.5**0.5
    assert found.expected_disappointment == pytest.approx(2**0.5 * stats.norm.pdf(lead))
    assert found.true_gain == pytest.approx(stats.norm.cdf(lead) - 0.5)


def test_reference_constants(shared_data):
    cases = {
        r"E max of (\d+) std": lambda n: curse(int(n)),
        r"disappointment, true .*d=(.*)": lambda d: curse([-d, 0, d]),
        r"n=4 random truths, corr true (.*), corr error (.*)": lambda t, e: curse(
            4, spread=1, true_correlation=t, correlation=e
        ),
    }
    table = pd.read_csv(shared_data / "reference/constants.csv")
    pairs = [
        (case(*map(float, found.groups())).expected_disappointment, row.value)
        for row in table.itertuples()
        for pattern, case in cases.items()
        if (found := re.match(pattern, row.quantity))
    ]
    assert len(pairs) == 38
    assert [ours for ours, _ in pairs] == pytest.approx([theirs for _, theirs in pairs], abs=1e-6)


def test_a_portfolio_matches_the_closed_form():
    found = portfolio_curse(PAST, noise=[0.1], status_quo="old")
    sd = (10**2 + 11**2) ** 0.5
    delivered = 10 * stats.norm.cdf(10 / sd)
    assert found.value_added == 10
    assert found.levels[0].delivered == pytest.approx(delivered, abs=0.04)
    assert found.levels[0].claimed == pytest.approx(delivered + sd * stats.norm.pdf(10 / sd), abs=0.08)
    assert portfolio_curse(PAST, lower_is_better=True).value_added == 5
    with pytest.raises(InputError, match=r"list of shares to try, such as \[0.2\]"):
        portfolio_curse(PAST, noise=0.2)
    assert portfolio_curse(PAST | {"estimate": [3, 3, 3]}).levels[0].overstated is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: curse(0), "Cannot pick 1 of 0"),
        (lambda: curse(3, top=4), "Cannot pick 4 of 3"),
        (lambda: curse(3, noise=-1), "noise is a standard deviation"),
        (lambda: curse(3, true_correlation=2), "true correlation of 2"),
        (lambda: curse([1, 2], spread=1), "no spread"),
        (lambda: portfolio_curse(PAST, noise=[25]), "give 0.1"),
        (lambda: portfolio_curse(PAST, status_quo="new"), "In the group 'y': Unknown option 'new'"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()

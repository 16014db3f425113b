import pytest

from benchmarks.choose_accuracy import baseball, simulate, upworthy
from uncurse.choosing.choose import choose


@pytest.mark.slow
def test_the_default_covers_a_lone_leader():
    assert simulate("one leader, +4", 50, 3000)["covers_first"] >= 0.85


@pytest.mark.slow
@pytest.mark.parametrize("n_options", [10, 50])
def test_heavy_tails_cost_little_on_normal_truths(n_options):
    robust, normal = (simulate("normal, sd 1", n_options, 3000, heavy_tails=each) for each in (True, False))
    assert robust["rmse"] < 1.05 * normal["rmse"]


@pytest.mark.slow
def test_upworthy(shared_data):
    lead = upworthy(shared_data)
    assert lead.adjusted == pytest.approx(lead.held_out, rel=0.08)
    assert lead.estimate > 1.9 * lead.held_out


def test_baseball(shared_data):
    top = baseball(shared_data).loc["raw top ten"]
    assert top.adjusted == pytest.approx(top.held_out, abs=0.01)


def test_efron_and_morris(shared_data):
    group = choose(shared_data / "estimates/efron_morris_1970.csv", top=5, prior="normal").group
    assert 0.3556 - group.expected_disappointment == pytest.approx(0.283, abs=0.01)

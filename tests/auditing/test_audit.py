from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import random_model

from uncurse import InputError, UncurseError, audit, fit, optimize
from uncurse.auditing.resimulating import one_draw
from uncurse.auditing.trials import levelled
from uncurse.planning.settings import Settings


@pytest.fixture(scope="module")
def fitted():
    """Two channels with equal spend and little noise; tv returns three times what radio does."""
    rng = np.random.default_rng(0)
    spend = 1000 * rng.gamma(2, 0.5, (2, 80))
    revenue = 20_000 + [6000, 2000] @ (spend / (spend + 1000)) + rng.normal(0, 200, 80)
    dates = pd.date_range("2024-01-01", periods=80, freq="7D")
    history = pd.DataFrame({"date": dates, "revenue": revenue, "tv_spend": spend[0], "radio_spend": spend[1]})
    return fit(history, draws=200, chains=2, follows_demand="none")


@pytest.fixture(scope="module")
def audited(fitted):
    return audit(fitted, refits=12)


def test_a_clear_uplift_arrives_and_is_not_chance(audited):
    # The fit allows for an error of its own that these histories lack, so it claims less than arrives.
    assert 0.95 < audited.share_arriving.mean < 1.45
    assert (audited.prob_loses, audited.prob_by_chance, audited.n_failed) == (0, 1 / 7, 0)
    assert audited.null_true <= 0 <= audited.null_claimed + 0.05 * audited.mean_claimed
    assert len(audited.table()) == 12


@pytest.mark.parametrize("by", ["channel", "geo"])
def test_in_the_levelled_world_todays_plan_is_the_best(by):
    truth = one_draw(random_model(0, n_geos=2, shapes=(0.8, 2.5)), 3)
    assert optimize(truth, by=by).expected_uplift.mean > 0
    assert optimize(levelled(truth, Settings(by=by)), by=by).expected_uplift.mean == 0


class Flaky(ThreadPoolExecutor):
    """Loses the given submissions, as a cluster that drops a worker would."""

    def __init__(self, lost):
        super().__init__(1)
        self.lost, self.count = lost, 0

    def submit(self, work, job):
        self.count += 1
        if self.count not in self.lost:
            return super().submit(work, job)
        future = Future()
        future.set_exception(OSError("worker lost"))
        return future


def test_a_failed_refit_is_counted_and_shown(fitted, audited):
    with Flaky({3}) as executor:
        result = audit(fitted, refits=4, executor=executor)
    assert (result.n_failed, result.trials[2].error) == (1, "OSError: worker lost")
    assert any("1 of 4 refits failed" in note for note in result.notes)
    assert result.trials[:2] == audited.trials[:2]
    with Flaky({1, 2}) as executor, pytest.raises(UncurseError, match="2 of 2 refits failed"):
        audit(fitted, refits=2, executor=executor)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_dask_gives_the_same_trials(fitted, audited, tmp_path):
    from distributed import LocalCluster

    rules = Path(tmp_path, "rules.toml")
    rules.write_text("[channels.tv_spend]\nmax_multiple = 2\n")
    with LocalCluster(
        n_workers=1, threads_per_worker=2, dashboard_address=None, local_directory=tmp_path
    ) as cluster:
        remote = audit(fitted, refits=4, scheduler=cluster.scheduler_address, rules=rules)
    assert remote.trials == audit(fitted, refits=4, rules=rules).trials


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"refits": 1}, "2 to 10,000"),
        ({"budget": 5}, "today's budget"),
        ({"by": "period"}, "today's budget"),
        ({}, "cannot be done for"),
    ],
)
def test_what_cannot_be_audited_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        audit(random_model(0), **options)

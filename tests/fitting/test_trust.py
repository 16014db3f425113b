"""A fit's grade."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import uncurse
from uncurse.inference.vagueness import is_prior_led
from uncurse.model.trust import FitFigures, trust_in

SOUND = FitFigures(
    outcome="revenue",
    fit_error=0.02,
    flat_error=0.1,
    holdout_error=0.03,
    naive_error=0.08,
    media_share=0.25,
    max_rhat=1.003,
    spend={"tv_spend": 60.0, "search_spend": 30.0, "radio_spend": 10.0},
)


@pytest.mark.parametrize(
    ("change", "grade", "intervals_hold", "words"),
    [
        ({"holdout_error": 0.09}, "weak", True, "worse than the recent average"),
        ({"holdout_error": 0.2}, "weak", False, "20.0%, against 8.0%"),
        ({"media_share": 0.93}, "weak", False, "93% of revenue"),
        ({"media_share": 1.4}, "unusable", False, "140% of revenue"),
        ({"prior_led": ("tv_spend",)}, "weak", True, "return of TV from zero"),
        ({"prior_led": tuple(SOUND.spend), "fit_error": 0.096}, "unusable", False, "only 4%"),
        ({"max_rhat": 1.02, "sampler_warnings": ("Slow chains.",)}, "weak", True, "Slow chains."),
        ({"max_rhat": 1.5, "sampler_warnings": ("Stuck chains.",)}, "unusable", False, "Stuck chains."),
    ],
)
def test_each_fault_lowers_the_grade_and_is_named(change, grade, intervals_hold, words):
    trust = trust_in(replace(SOUND, **change))
    assert (trust.grade, trust.intervals_hold) == (grade, intervals_hold)
    assert words in trust.reasons[0]


@pytest.mark.parametrize(
    "change",
    [{}, {"holdout_error": None, "naive_error": None}, {"prior_led": ("radio_spend",)}, {"fit_error": 0.096}],
)
def test_a_small_vague_channel_or_a_noisy_outcome_is_no_fault(change):
    assert trust_in(replace(SOUND, **change)).to_dict() == {"grade": "good", "reasons": []}


def test_a_return_is_the_priors_where_the_data_cannot_tell_it_from_zero():
    noise = np.random.default_rng(0).normal(size=4000)
    unseen, seen, dead = 3 * np.abs(noise), 2 + 0.5 * noise, 0.1 * np.abs(noise)
    assert is_prior_led(np.column_stack([unseen, seen, dead])).tolist() == [True, False, False]


def test_a_shuffled_outcome_is_unusable_and_stays_so_when_saved(frame, tmp_path):
    shuffled = frame.assign(revenue=np.random.default_rng(0).permutation(frame.revenue))
    uncurse.fit(shuffled, draws=200, chains=2).save(tmp_path / "model.nc")
    found = uncurse.load(tmp_path / "model.nc").to_dict()
    assert found["trust"]["grade"] == "unusable"
    assert found["warnings"] == found["trust"]["reasons"]
    assert any(row["prior_led"] for row in found["channels"])


def test_a_file_saved_without_a_grade_gets_one():
    model = uncurse.load(Path(__file__).with_name("version_1.nc"))
    found = model.diagnostics
    said = any("recent average" in reason for reason in model.trust.reasons)
    assert said == (found.holdout_error > found.naive_error)

"""Files of lift tests that we write, read back."""

import numpy as np
import pandas as pd
import pytest

from uncurse.data.history import History, LiftTest
from uncurse.errors import InputError
from uncurse.formats.histories.lift_tests import read_lift_tests
from uncurse.formats.histories.writing import with_lift_tests_added
from uncurse.formats.tables.table import read_table

HISTORY = History(
    np.datetime64("2024-01-01") + 7 * np.arange(30),
    np.ones((30, 2)),
    {"=tv": np.full((30, 2), 1e4), "radio": np.full((30, 2), 1e4)},
    geos=("-north", "south"),
)
NEW = {"channel": "=tv", "start": "2024-03-04", "end": "2024-03-17", "spend": -500.0, "lift": -900.25}
NEW |= {"se": 80.125, "geo": "-north", "share": 0.5}


def test_a_test_joins_a_file_however_that_is_spelled_and_its_names_stay_text(tmp_path):
    (file := tmp_path / "tests.csv").write_text(
        "Channel;Start date;End date;Spend;Lift;Sigma\nradio;15.01.2024;28.01.2024;1.200,5;2400;300,5\n"
    )
    for _ in range(2):
        with_lift_tests_added(file, pd.DataFrame([NEW])).to_csv(file, index=False)
    assert pd.read_csv(file)[["channel", "geo"]].iloc[1].tolist() == ["'=tv", "'-north"]
    assert read_lift_tests(read_table(file), HISTORY).lift_tests == (
        LiftTest("radio", 2, 3, 1200.5, 2400, 300.5),
        LiftTest("=tv", 9, 10, -500, -900.25, 80.125, geos=(0,)),
    )


def test_a_blank_channel_is_called_blank_and_no_name_is_guessed():
    with pytest.raises(InputError, match=r"The channel is blank\. Choose from"):
        read_lift_tests(read_table(pd.DataFrame([NEW, NEW | {"channel": " "}])), HISTORY)

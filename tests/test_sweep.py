import pytest

import uncurse
from benchmarks.sweep.__main__ import rows_of, show_gaps
from benchmarks.sweep.cases import CASES


def test_the_gaps_are_ranked_worst_first(capsys):
    def row(case, warm, growth):
        return {"case": case, "size": "", "warm": warm, "cores": 2, "time growth": growth, "MB growth": 1}

    show_gaps([row("mild", 1, 13), row("linear", 9, 10), row("worst", 5, 30)])
    named = [line.split()[0] for line in capsys.readouterr().out.split("\n\n")[0].splitlines()[2:]]
    assert named == ["worst", "mild"]


@pytest.mark.parametrize("case", ["read-meridian", "read-pymc", "read-robyn"])
def test_the_readers_take_the_files_that_are_written_for_them(case, tmp_path):
    write, size = CASES[case]
    job = write(tmp_path, **size | {"draws": 8, "seed": 0})
    assert len(uncurse.load(*job.inputs).channels) == size["channels"]


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_each_case_runs_through_the_api_and_the_command_line(case):
    (row,) = rows_of(case, 0, tenfold=False, cold=False)
    assert row.keys() >= {"first", "warm", "cores", "command", "MB"}

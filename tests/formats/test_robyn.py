import json

import numpy as np
import pandas as pd
import pytest
from formats.peer_models.robyn_exports import IDS, write_export

from uncurse.errors import InputError
from uncurse.formats.loading import load
from uncurse.formats.models.robyn import files
from uncurse.response.window import replay

SELECTED = f"RobynModel-{IDS[0]}.json"
ADSTOCKS = ["geometric", "weibull_cdf", "weibull_pdf"]


def assert_totals(model, totals):
    curves = replay(model)
    assert curves.arms.channels == ("tv_S", "search_S")
    assert curves.dates == ("2023-02-06", "2023-08-28")
    for multiple in (0.5, 1, 1.5):
        ours = curves.evaluate(multiple * curves.arms.current)[0]
        np.testing.assert_allclose(ours, totals(multiple)[: model.n_draws], rtol=1e-9)


def change_json(folder, change):
    export = json.loads((folder / SELECTED).read_text())
    change(export)
    (folder / SELECTED).write_text(json.dumps(export))
    return folder / SELECTED


@pytest.mark.parametrize("new", [False, True], ids=["3.11", "3.12"])
@pytest.mark.parametrize("adstock", ADSTOCKS)
def test_a_folder_and_a_selected_model_give_robyns_totals(adstock, new, tmp_path):
    totals = write_export(tmp_path, adstock, new=new)
    for path, n_models in ((tmp_path, 3), (tmp_path / SELECTED, 1)):
        model = load(path)
        assert_totals(model, totals)
        assert model.n_draws == n_models
        assert (model.source.is_posterior, model.source.is_money) == (False, False)
        assert (model.source.tool, model.source.outcome) == (f"Robyn 3.{11 + new}.1", "orders")
        assert (model.channels[1].media != model.channels[1].spend).any() == new


@pytest.mark.parametrize("adstock", ADSTOCKS)
def test_without_json_the_window_and_family_follow_from_the_totals(adstock, tmp_path):
    totals = write_export(tmp_path, adstock)
    (tmp_path / SELECTED).unlink()
    (tmp_path / "raw_data.csv").rename(tmp_path / "weekly.csv")
    assert_totals(load(tmp_path), totals)
    (tmp_path / "weekly.csv").unlink()
    with pytest.raises(InputError, match=r"Save that table there as raw_data\.csv"):
        load(tmp_path)


def test_without_json_exposure_is_never_taken_for_money(tmp_path):
    write_export(tmp_path, new=True)
    (tmp_path / SELECTED).unlink()
    with pytest.raises(InputError, match="Add a RobynModel JSON"):
        load(tmp_path)


def test_a_json_without_its_data_takes_the_table_beside_it(tmp_path):
    totals = write_export(tmp_path)
    assert_totals(load(change_json(tmp_path, lambda export: export.pop("Extras"))), totals)


def test_a_refreshed_model_is_checked_on_the_periods_it_added(tmp_path):
    totals = write_export(tmp_path, refreshed_at=27)
    assert_totals(load(tmp_path / SELECTED), totals)


def test_a_json_rounded_to_four_decimals_is_read(tmp_path):
    totals = write_export(tmp_path)
    path = tmp_path / SELECTED
    path.write_text(json.dumps(json.loads(path.read_text(), parse_float=lambda text: round(float(text), 4))))
    curves = replay(load(path))
    np.testing.assert_allclose(curves.evaluate(curves.arms.current)[0], totals(1)[:1], rtol=1e-3)


FAULTS = {
    "no selected model": lambda export: export.pop("ExportedModel"),
    "not a Robyn model": lambda export: export.pop("InputCollect"),
    "adstock is 'cubic'": lambda export: export["InputCollect"].update(adstock=["cubic"]),
    "window do not fit": lambda export: export["InputCollect"].update(rollingWindowEndWhich=[99]),
    "thetas for 'tv_S'": lambda export: export["ExportedModel"]["hyper_values"].update(tv_S_thetas=[1.5]),
    "'tv_S' a contribution .* away": lambda export: export["Extras"]["raw_data"][20].update(tv_S=1e5),
    "spend of 'tv_S' on .* is nan": lambda export: export["Extras"]["raw_data"][20].update(tv_S=None),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named(cause, tmp_path):
    write_export(tmp_path)
    with pytest.raises(InputError, match=cause):
        load(change_json(tmp_path, FAULTS[cause]))


def as_all_models(folder, fronts):
    """What `csv_out = "all"` leaves: the models that were rejected too, and no pareto_aggregated.csv."""
    (folder / "pareto_aggregated.csv").rename(folder / "all_aggregated.csv")
    settings = pd.read_csv(folder / "pareto_hyperparameters.csv", index_col=0)
    settings.assign(robynPareto=fronts).to_csv(folder / "all_hyperparameters.csv", na_rep="NA")
    (folder / "pareto_hyperparameters.csv").unlink()


@pytest.mark.parametrize(
    ("fronts", "decomposed", "kept"),
    [
        ([None, 2, 1], None, [1, 2]),
        ([3, 1, 2], None, [1, 2]),
        ([2, 1, 2], None, [0, 1, 2]),
        ([1, 2, 3], [0], [0]),
    ],
)
def test_of_all_models_only_the_pareto_ones_are_read(fronts, decomposed, kept, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_FEWEST_CANDIDATES", 2)
    totals = write_export(tmp_path)
    as_all_models(tmp_path, fronts)
    if decomposed:
        table = pd.DataFrame({"trend": 1.0, "solID": [IDS[at] for at in decomposed] * 2})
        table.to_csv(tmp_path / "pareto_alldecomp_matrix.csv")
    assert_totals(load(tmp_path), lambda multiple: totals(multiple)[kept])
    assert load(tmp_path).n_draws == len(kept)
    (tmp_path / SELECTED).unlink()
    (tmp_path / "raw_data.csv").rename(tmp_path / "all_weeks.csv")
    assert_totals(load(tmp_path), lambda multiple: totals(multiple)[kept])
    with pytest.raises(InputError, match="only a part of Robyn's output"):
        load(tmp_path / "all_aggregated.csv")


def test_all_models_with_no_pareto_one_are_refused(tmp_path):
    write_export(tmp_path)
    as_all_models(tmp_path, None)
    with pytest.raises(InputError, match=r"No model in all_hyperparameters\.csv is one of Robyn's Pareto"):
        load(tmp_path)

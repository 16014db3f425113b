import pickle
import subprocess
import sys
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from formats.peer_models import archives
from formats.peer_models.robyn_exports import IDS, write_export

from uncurse.errors import InputError
from uncurse.formats import model_limits
from uncurse.formats.loading import load, load_model
from uncurse.response.window import replay

NETCDF = "pymc-marketing-1.3.0/time_varying.nc"
MODELS = [NETCDF, "meridian-2.1.0/geo_priced.binpb", "meridian-2.1.0/national.txtpb"]
CURVES = pd.DataFrame({"channel": "tv", "spend": [0, 1.5, 3], "response": [0, 4, 6]})


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("new_name", ["download", "model.csv", "model.pkl"])
def test_a_renamed_file_is_known_by_its_content(name, new_name, tmp_path):
    path = archives.unpacked(name, tmp_path).rename(tmp_path / new_name)
    assert load(str(path)).channel_names[:2] == ("tv", "Search €")


def test_tables_and_loaded_sources(tmp_path):
    CURVES.to_csv(tmp_path / "curves.csv", index=False, encoding="utf-16")
    curves = load(tmp_path / "curves.csv", encoding="utf-16")
    assert curves.evaluate(np.array([1.5]))[0] == load(CURVES).evaluate(np.array([1.5]))[0] == 4
    assert load(curves) is curves
    assert load_model(CURVES) is load_model(tmp_path / "curves.csv") is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.nc", b"", "is empty"),
        ("model.nc", b"date,tv\n", "not a model that PyMC-Marketing"),
        ("model.nc", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("model.binpb", b"<html>Sign in</html>", "not a whole protobuf message"),
        ("model.binpb", b"\n\x00", "holds no Meridian model"),
        ("model.txtpb", b"marketing_data { oops", "not a whole protobuf message"),
        ("model.json", b'{"InputCollect": ', "cut short, damaged"),
        ("model.json", b"[" * 100_000, "cut short, damaged"),
        ("plan.json", b'{"budget": 5}', "not a Robyn model"),
        ("OutputCollect.RDS", b"\x1f\x8b", "robyn_write"),
        ("weekly.csv", b"date,tv,sales\n2024-01-01,1,2\n", "uncurse fit"),
        ("pareto_aggregated.csv", b"solID,rn\n1_1_1,tv\n", "Give its folder"),
        ("saved_mmm.pkl", b"x\x9c", "save_meridian"),
        ("early_mmm.pkl", b"x\x9c", r"(?s)google-meridian\[schema\].*`from schema\.serde`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        load(tmp_path / name)
    assert name in str(raised.value)


@pytest.mark.parametrize(
    ("inside", "cause"),
    [("zarr.json", "Zarr"), ("configs.json", "mmm-framework"), ("x", "pareto_aggregated")],
)
def test_a_foreign_folder_is_named(inside, cause, tmp_path):
    (tmp_path / inside).touch()
    with pytest.raises(InputError, match=cause):
        load(tmp_path)


def test_missing_files_bare_draws_and_unfitted_objects(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load(tmp_path / "model.nc")
    with h5py.File(tmp_path / "trace.nc", "w") as file:
        file["posterior/beta"] = [1.0]
    with pytest.raises(InputError, match=r"mmm\.save"):
        load(tmp_path / "trace.nc")
    with pytest.raises(InputError, match="Call its `fit` first"):
        load(SimpleNamespace(idata=None))


def test_a_table_may_be_named_from_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    CURVES.to_csv(tmp_path / "curves.csv", index=False)
    assert load("~/curves.csv").arms.names == ("tv",)


def test_a_pickle_is_never_opened(tmp_path):
    class Touches:
        def __reduce__(self):
            return (tmp_path / "opened").touch, ()

    (tmp_path / "model.nc").write_bytes(pickle.dumps(Touches()))
    with pytest.raises(InputError, match="is a pickle"):
        load(tmp_path / "model.nc")
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(name, share, tmp_path):
    path = archives.unpacked(name, tmp_path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        load(path)


def test_a_zeroed_heap_on_which_hdf5_would_hang_is_refused(tmp_path):
    path = archives.unpacked(NETCDF, tmp_path)
    content = path.read_bytes()
    entry = content.index(b"GCOL") + 16
    path.write_bytes(content[:entry] + bytes(64) + content[entry + 64 :])
    with pytest.raises(InputError, match="damaged"):
        load(path)


@pytest.mark.parametrize("name", MODELS[:2])
@pytest.mark.parametrize("unit", ["channels", "geos", "periods", "lags", "draws"])
def test_each_limit_is_enforced(name, unit, tmp_path, monkeypatch):
    monkeypatch.setitem(model_limits.LIMITS, unit, 1)
    with pytest.raises(InputError, match=f"{unit}, above the limit of 1"):
        load(archives.unpacked(name, tmp_path))


@pytest.mark.parametrize(("name", "unit"), [("model.binpb", "bytes"), ("model.txtpb", "bytes of text")])
def test_an_oversized_file_is_refused_unread(name, unit, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(model_limits.LIMITS[unit] + 1)
    with pytest.raises(InputError, match=f"{unit}, above the limit"):
        load(tmp_path / name)


def test_each_reader_imports_only_its_own_libraries(tmp_path):
    write_export(tmp_path)
    CURVES.to_excel(tmp_path / "curves.xlsx", index=False)
    # One process reads them in turn, so each may add only its own.
    adds = {
        tmp_path / f"RobynModel-{IDS[0]}.json": [],
        archives.unpacked(MODELS[1], tmp_path): ["google.protobuf"],
        archives.unpacked(NETCDF, tmp_path): ["h5py"],
        tmp_path: ["pyarrow"],
        tmp_path / "curves.xlsx": ["python_calamine"],
    }
    heavy = {"pandas", "xarray", "uncurse.formats.saved_model"}.union(*adds.values())
    script = f"""
import sys
from uncurse.formats.loading import load
heavy = {heavy}
for path in sys.argv[1:]:
    load(path)
    print(sorted(heavy & set(sys.modules)))
    heavy -= set(sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script, *adds], text=True)
    assert printed.splitlines() == list(map(str, adds.values()))


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 3, 30])):
        at, size = int(rng.integers(len(content))), int(rng.choice([1, 1, 4, 64]))
        patches = [
            rng.bytes(size),
            bytes(size),
            b"\xff" * size,
            b"9" * size,
            b"",
            content[at - size : at] * 2,
        ]
        content[at : at + size] = patches[rng.choice(6, p=[0.3, 0.2, 0.2, 0.2, 0.05, 0.05])]
    return bytes(content)


@pytest.mark.parametrize("n_trials", [40, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", [*MODELS, f"RobynModel-{IDS[0]}.json", "pareto_aggregated.csv"])
def test_a_damaged_file_gives_a_model_or_a_clear_error(name, n_trials, tmp_path):
    write_export(tmp_path, "weibull_pdf")
    path = archives.unpacked(name, tmp_path) if name in MODELS else tmp_path / name
    original, refused = path.read_bytes(), 0
    for seed in range(n_trials):
        path.write_bytes(mutated(original, np.random.default_rng(seed)))
        try:
            model = load(tmp_path if name.endswith(".csv") else path)
        except InputError:
            refused += 1
        else:
            curves = replay(model)
            assert np.isfinite(curves.evaluate(curves.arms.current)).all(), seed
    assert refused

import datetime
import io
import random
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uncurse.errors import InputError
from uncurse.formats.tables import limits as table_limits
from uncurse.formats.tables.number_spellings import parse_number
from uncurse.formats.tables.table import read_table

DAYS = [datetime.date(2024, 1, 1) + datetime.timedelta(7 * week) for week in range(4)]
NAMES = ["tv", "search", "Café, radio", "print"]
SPEND = [1200.5, 1234567.0, 0.0, -45.25]
ROWS = list(zip(DAYS, NAMES, SPEND, strict=True))
HEADER = ["date", "channel", "current_spend"]


def written(sep=",", date=str, number=repr, header=HEADER):
    rows = [header, *([date(day), name, number(spend)] for day, name, spend in ROWS)]
    return "".join(sep.join(f'"{cell}"' if sep in cell else cell for cell in row) + "\n" for row in rows)


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


CLEAN = written()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "x.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def assert_is_clean(table):
    assert [table.kind(column) for column in table.columns] == ["date", "text", "number"]
    assert table.dates("date").tolist() == DAYS
    assert table.text("channel") == NAMES
    assert table.numbers("current_spend").tolist() == SPEND


SAVED = {
    "clean": CLEAN,
    "tabs": written("\t"),
    "bars": written("|"),
    "semicolons": written(";", number=lambda x: repr(x).replace(".", ",")),
    "euros": written(";", number=lambda x: f"{european(x)}\u00a0€"),
    "quoted decimal commas": written(number=european),
    "dollars": written(number=lambda x: f"${x:,.2f}"),
    "accounting": written(number=lambda x: " $ -  " if x == 0 else f"${x:,.2f}" if x > 0 else f"$({-x})"),
    "swiss": written(number=lambda x: f"CHF {x:,.2f}".replace(",", "’")),
    "spaces in numbers": written(";", number=lambda x: european(x).replace(".", "\u202f").replace("-", "−")),
    "exponents": written(number=lambda x: f"{x:.8E}"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Spend by week, UK\nExported,2024-03-01\n\n" + CLEAN,
    "padded title": "Spend by week,,\n,,\n" + CLEAN,
    "title with commas above semicolons": "Spend, by week, UK\n" + written(";", number=european),
    "separator line": "sep=;\n" + written(";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "closing delimiter": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "row numbers": "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "totals": CLEAN + "Total,,1235722.25\n",
    "totals first": CLEAN.replace("\n", "\nTotal: Account,--,1235722.25\n", 1),
    "unlabelled totals": CLEAN + ",,1235722.25\n",
    "remark": CLEAN + "\nSource: the agency, March\n",
    "units": CLEAN.replace("\n", "\n(day),,(USD)\n", 1),
    "names": written(header=[" Date", "CHANNEL ", "Current  Spend"]),
    "spaces after commas": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "day counts": written(date=lambda day: str((day - datetime.date(1899, 12, 30)).days)),
} | {
    spelling: written(date=lambda day, spelling=spelling: day.strftime(spelling))
    for spelling in (
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d", "%G-W%V"),
        *("%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00:00 AM", "%d%b%Y"),
    )
}


@pytest.mark.parametrize("variant", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, variant):
    assert_is_clean(read(SAVED[variant]))


def test_typed_sources_give_the_clean_result(read):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    stamped = frame.assign(date=pd.to_datetime(frame["date"]).dt.tz_localize("Asia/Tokyo"))
    polar = pl.DataFrame(ROWS, HEADER, orient="row")
    mixed = frame.assign(current_spend=[1200.5, "1,234,567", 0, "-45.25"])
    categories = polar.with_columns(pl.col("channel").cast(pl.Categorical))
    for source in (frame, stamped.set_index("date"), frame.astype({"channel": "category"}), mixed):
        assert_is_clean(read_table(source))
    assert_is_clean(read_table(polar))
    assert_is_clean(read_table(categories))
    assert_is_clean(read(frame.to_parquet()))
    assert_is_clean(read(workbook(data=[["Title"], [], HEADER, *ROWS, ["Total", None, sum(SPEND)]])))


def test_sheets(read):
    data = workbook(Cover=[["Read me"]], Weeks=[HEADER, *ROWS], Other=[["a", "b"], [1.234, "1,5"]])
    assert_is_clean(table := read(data))
    assert "sheet 'Weeks'" in table.notes[0]
    assert table.place(0, "date") == "row 2, column 'date' of sheet 'Weeks' of x.csv"
    assert read(data, sheet="other").numbers("a").tolist() == [1.234]
    with pytest.raises(InputError, match="Did you mean 'Weeks'"):
        read(data, sheet="week")


def test_a_workbooks_cells_keep_their_meaning(read):
    rows = [["id", "gaps", "errors"], [1234567890123, 1.5, "#REF!"], [7, None, 2]]
    table = read(workbook(data=rows))
    assert table.text("id") == table.labels("id")[0] == ["1234567890123", "7"]
    assert table.text("gaps") == ["1.5", ""]
    with pytest.raises(InputError, match=r"row 2, column 'errors'.*'#REF!' is not a number"):
        table.numbers("errors", allow_empty=True)


def test_a_stray_cell_in_a_sheets_far_corner_is_refused(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=[HEADER, *ROWS])))
    book["data"]["XFD1048576"] = 1
    book.save(data := io.BytesIO())
    with pytest.raises(InputError, match="delete any stray cells"):
        read(data.getvalue())


def test_long_ids_that_pandas_holds_as_floats_keep_their_digits():
    assert read_table(pd.DataFrame({"id": [1234567890123.0, 7.0]})).labels("id")[0] == ["1234567890123", "7"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('a,b\nx,"500,000"\ny,"$1,200.50"', [500000, 1200.5]),
        ('a,b\nx,"500,000"\ny,"250,000"', [500000, 250000]),
        ('a,b\nx,"1,234"\ny,987', [1234, 987]),
        ("a,b\nx,1.234\ny,987", [1.234, 987]),
        ("a;b\nx;1,234\ny;0,5", [1.234, 0.5]),
        ("a;b\nx;1.234\ny;2.000.000", [1234, 2e6]),
        ("a;b\n0,5;1.234\n2;5", [1234, 5]),
        ("a;b\n0.5;1.234\n2;5", [1.234, 5]),
        ("a;b\n" + "x;1.234\n" * 3000 + "y;1,5", [1234] * 3000 + [1.5]),
        ('a,b\nx,"1,23,456"\ny,5', [123456, 5]),
        ("a,b\nx,4.5%\ny,0", [0.045, 0]),
        ("a,b\nx,TRUE\ny,false", [1, 0]),
        ("a,b\nTotal,5\nShell,7\nBP,1", [5, 7, 1]),
        ("a,b\nTotal TV,8\nx,7\ny,1", [8, 7, 1]),
        ("a,b\nx,7\nTotal,8\ny,1", [7, 1]),
        ("Report, UK\nchannel,b\ntv,5", [5]),
    ],
)
def test_numbers_are_settled_by_the_rest_of_the_table(read, content, expected):
    assert read(content).numbers("b").tolist() == expected


def test_options_settle_what_the_table_leaves_open(read):
    assert read("a;b\nx;1,234", decimal="point").numbers("b") == [1234]
    assert read("a;b\nx;1,234", decimal=",").numbers("b") == [1.234]
    assert read("a;b\nx;1.234").numbers("b", whole=True) == [1234]
    assert str(read("a,b\n01/02/2024,1", date_order="dmy").dates("a")[0]) == "2024-02-01"
    assert str(read("a,b\n01/02/2024,1", date_order="mdy").dates("a")[0]) == "2024-01-02"
    assert_is_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%b-%y", "%Y-%m", "%B %Y", "%y-%m-%d"])
def test_months_are_told_from_days_by_their_even_steps(read, spelling):
    months = pd.date_range("2022-01-01", periods=18, freq="MS")
    table = read("a,b\n" + "".join(f"{month:{spelling}},1\n" for month in months))
    assert table.dates("a").tolist() == list(months.date)


def test_another_column_settles_the_date_order(read):
    assert str(read("start,end\n01/02/2024,25/02/2024").dates("start")[0]) == "2024-02-01"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "a;b\nx;1,234\ny;2,345",
            r"line 2, column 'b' of x.csv, '1,234' could be 1234 or 1.234.*`decimal='comma'`",
        ),
        ("a;b\nx;1.234\ny;987", "`decimal='comma'`"),
        ('a,b\nx,"1,234"\ny,"2,345"', "`decimal='comma'`"),
        ("a;b\nx;1,5\ny;1.5", "line 3.*does not use a decimal comma"),
        ("a,b\nx,$5\ny,€6", "line 3.*one unit"),
        ("a,b\nx,5%\ny,6", "line 3.*one unit"),
        ('Title\n\na,b\n"x\nx",1\n\ny,12o', "line 7, column 'b'.*not a number"),
        ("channel,b\nx,abc\ny,1", "line 2.*not a number"),
        ("a,b\nx,1\na,b\ny,1", "line 3.*not a number"),
        ("a,b\nx,1\ny,inf", "line 3.*not a"),
        ("a,b\nx,1\ny,1e999", "line 3.*not a finite"),
        ("a,b\nx,1\ny,", "line 3.*missing"),
        ("a,b\nx,1\ny", "line 3.*missing"),
        ("a,b\nx,n/a\ny,1", "line 2.*missing"),
        ("a,b\nx,1\ny,1,200\nz,3", "Line 3 of x.csv has 3 cells"),
        ("a,b\nx,1,200\ny,2,300\nz,3,400", "Line 2 of x.csv has 3 cells"),
        ('b,a\n1,x\n2,"y\n3,z\n4,w\n', "quotation mark on line 3"),
        ("b,B\n1,2", "two columns named"),
        ("a,bb\n1,2", "x.csv has no column 'b'. Did you mean 'bb'"),
        ("a,b\n", "no rows of data"),
        ("\n\n", "empty"),
        ("a,b\né,1".encode("cp1252"), "not UTF-8.*`encoding`"),
        ("a,b\nx,1".encode("utf-16-le"), "`encoding`"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (b"PK\x03\x04", "not a readable Excel"),
        (b"PAR1", "not a readable Parquet"),
    ],
)
def test_faults_are_named_with_their_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content).numbers("b")


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["01/02/2024", "03/04/2024"], {}, "line 2.*`date_order='dmy'` for 2024-02-01"),
        (["13/02/2024", "02/14/2024"], {}, "line 3.*another order"),
        (["2024-02-28", "2024-02-30"], {}, "line 3.*not a date"),
        (["2024-02-28", ""], {}, "line 3.*missing"),
        (["13/02/2024"], {"date_order": "mdy"}, "not a date in the order mdy"),
        (["13/02/2024"], {"date_order": "x"}, "Choose from: dmy"),
        (["13/02/2024"], {"encoding": "x"}, "Unknown text encoding"),
        (["13/02/2024"], {"sheet": "x"}, "no sheets"),
    ],
)
def test_date_and_option_faults(read, cells, options, message):
    with pytest.raises(InputError, match=message):
        read("a,b\n" + "".join(f"{cell},1\n" for cell in cells), **options).dates("a")


def test_sources_that_are_not_tables(tmp_path):
    for source in (tmp_path / "absent.csv", tmp_path, 5):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(source)


@pytest.mark.parametrize("unit", table_limits.MOST)
def test_limits_hold_for_every_format(read, monkeypatch, unit):
    monkeypatch.setitem(table_limits.MOST, unit, 2)
    for content in (CLEAN, workbook(data=[HEADER, *ROWS]), pd.DataFrame(ROWS, columns=HEADER).to_parquet()):
        with pytest.raises(InputError, match=f"{unit} or more, and the limit is 2"):
            read(content)


def test_labels_merge_case_and_spaces(read):
    names, codes = read("a,b\nPaid Search,1\ntv,2\npaid  search ,3").labels("a")
    assert (names, codes.tolist()) == (["Paid Search", "tv"], [0, 1, 0])


def test_typed_amounts():
    typed = {"500,000": 5e5, "\ufeff$1,200.50": 1200.5, "1.200,50 €": 1200.5, "2.5M": 2.5e6, "1e6": 1e6}
    typed |= {"0,5": 0.5, "(5)": -5, "40%": 0.4, "1.234": 1.234, "500 SEK": 500, "2_000_000": 2e6}
    assert {text: parse_number(text) for text in typed} == typed
    for text in ("", "-", "nan", "inf", "1e999", "1,23,4", "1.2.3", "--5", "5 5", "k", "(5"):
        with pytest.raises(InputError, match="is not a number"):
            parse_number(text)


@given(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=8))
def test_text_cells_round_trip(values):
    frame = pd.DataFrame(
        {
            "plain": [repr(value) for value in values],
            "dollars": [f"${value:,.2f}" for value in values],
            "euros": [f"{european(value)} €" for value in values],
        }
    )
    table, cents = read_table(frame), [float(f"{value:.2f}") for value in values]
    assert table.numbers("dollars").tolist() == table.numbers("euros").tolist() == cents
    assert read_table(frame[["plain"]]).numbers("plain").tolist() == values


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        pieces = [b"", b",", b";", b'"', b"\n", b"\r", b"9" * 30, b"Total", b"e", b"-", rng.randbytes(1)]
        data[at : at + rng.choice([0, 1, 1, 5, 40])] = rng.choice(pieces)
    return bytes(data)


def mutated_workbook(data, rng):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for part in old.namelist():
            new.writestr(part, mutated(old.read(part), rng) if rng.random() < 0.15 else old.read(part))
    return out.getvalue()


@pytest.mark.parametrize("rounds", [150, pytest.param(2_000, marks=pytest.mark.slow)])
def test_damaged_files_give_a_result_or_a_clear_error(read, rounds):
    rng, texts = random.Random(0), [text.encode() for text in SAVED.values()]
    book, parquet = workbook(data=[HEADER, *ROWS]), pd.DataFrame(ROWS, columns=HEADER).to_parquet()
    outcomes = set()
    for _ in range(rounds):
        sources = [*rng.choices(texts, k=3), book, parquet]
        for content in [*(mutated(source, rng) for source in sources), mutated_workbook(book, rng)]:
            try:
                table = read(content)
                for column in table.columns:
                    how = {"number": table.numbers, "date": table.dates}.get(table.kind(column), table.text)
                    assert len(cells := how(column)) == len(table)
                    assert how == table.text or np.isfinite(cells).all()
                outcomes.add("read")
            except InputError:
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_a_csv_is_read_without_pandas(tmp_path):
    (path := tmp_path / "x.csv").write_text(SAVED["totals"] + "Source: us\n", encoding="utf-8")
    script = (
        "import sys; from uncurse.formats.tables.table import read_table; t = read_table(sys.argv[1]); "
        "t.dates('date'), t.labels('channel'), t.numbers('current_spend'); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 0

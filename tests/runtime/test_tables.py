import csv
import gzip
import io
import sys

import numpy as np
import pytest

from rulestand.runtime import DataError
from rulestand.runtime.cells import read_number
from rulestand.runtime.tables import (
    Files,
    Form,
    as_spreadsheet_text,
    gather,
    parsing,
    plain,
    read_chunks,
    read_measurements,
    read_table,
)
from rulestand.runtime.tables.numerals import Numerals


def read(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_bytes(content)
    return {column: cells.tolist() for column, cells in read_table(tmp_path / name).items()}


@pytest.mark.parametrize(
    "content",
    [
        b"a,b\n1,x\n,y\n",
        b"\xef\xbb\xbfa,b\r\n1,x\r\n,y",
        b"a,b\r1,x\r,y\r",
        b'\n"a", b \n\n1, "x"\n  \n"",y\n\n',
        b",a,b,\n0,1,x,\n1,,y,\n",
    ],
)
def test_files_as_they_are_saved(tmp_path, content):
    assert read(tmp_path, content) == {"a": ["1", ""], "b": ["x", "y"]}
    assert read(tmp_path, gzip.compress(content), "t.csv.gz") == read(tmp_path, content)


def test_a_blank_line_in_one_column_is_a_missing_reading(tmp_path):
    assert read(tmp_path, b"a\n1\n\n2\n\n") == {"a": ["1", "", "2"]}


def test_chunks_lose_no_row(tmp_path):
    numbers = list(map(str, range(70_001)))
    assert read(tmp_path, "\n".join(["a", *numbers]).encode()) == {"a": numbers}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"a,b\n1,2\n3\n", r"t\.csv:3: this row has 1 cells, but the header has 2"),
        (b"a,b\n1,2,3\n", r"t\.csv:2: this row has 3 cells"),
        (b'a,b\n1,"2\n3,4\n', "unmatched quote"),
        (b"a,a\n1,2\n", "more than one column is called 'a'"),
        (b"\x7fELF\2\1\1\0\0\0\0\0", "neither text nor"),
        ("a,°C\n1,2\n".encode() + b"3,\xb0\n", r"t\.csv:3: this is no utf-8 text.*--encoding"),
    ],
)
def test_bad_files_are_named(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, content)


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", "@x", "-a", "-1.5", "ok", "-"]
    assert list(map(as_spreadsheet_text, cells)) == ["'=1+1", "'@x", "'-a", "-1.5", "ok", "-"]


@pytest.fixture
def small_blocks(monkeypatch):
    """Every few rows are a block, and polars converts them."""
    monkeypatch.setattr(parsing, "_BLOCK_LETTERS", 24)
    monkeypatch.setattr(parsing, "_LETTERS_A_COLUMN", 0)
    monkeypatch.setattr(plain, "_FEW_CELLS", -1)


ODD_CELLS = [
    *("", " ", "nan", "NaN", "nan(1)", "-inf", "1e999", "NA", "null", "true", "#1", "x^", "é"),
    *("1_0", "0x10", "1d5", "1e", "+.5", "5.", " 1", "1 ", "\t1", "١٢", "\ufeff1"),
    *("1\0", "\x1c1", "\u2028"),
    *('"1.5"', '"1,5"', '""', '""""', '"1""2"', '" 1"', ' "1"', '"a\nb"', '"\r\n"', '"\r"', 'a"b'),
    *(
        "1.500",
        "1.5",
        "n/a",
        "9007199254740993",
        "2.2250738585072011e-308",
        "1.00000000000000011102230246251565404237",
    ),
]


@pytest.mark.parametrize("library", ["polars", "polars on a wide file", "NumPy"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("separator", "mark"), [",.", ";,", "|."])
def test_the_quick_way_reads_what_the_csv_module_does(
    tmp_path, monkeypatch, small_blocks, ending, library, separator, mark
):
    if library == "NumPy":
        monkeypatch.setitem(sys.modules, "polars", None)
    if library.endswith("wide file"):
        monkeypatch.setattr(plain, "_WIDE", 0)
    random = np.random.default_rng(0)
    numbers = random.normal(size=200) * 10.0 ** random.integers(-30, 30, 200)
    cells = np.array([*ODD_CELLS * 4, *(str(x).replace(".", mark) for x in numbers)], object)
    text = ending.join(map(separator.join, ["abc", "123", *random.choice(cells, (400, 3))]))
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    lines = io.StringIO(text, newline="")
    _, *rows = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    rows = [row for row in rows if any(row)]
    files = Files(path, Form(exact="abc", decimal=mark))
    expected = dict(zip("abc", map(list, zip(*rows, strict=True)), strict=True))
    assert {name: column.tolist() for name, column in read_table(files).items()} == expected
    table = gather(read_chunks(files, numbers=["c", "a"], text=["b"]))
    for name in "ac":
        plainly = map(Numerals(mark, is_stated=True).plain, expected[name])
        np.testing.assert_array_equal(table[name], list(map(read_number, plainly)))


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (b"1\n1,2,3\n", r"t\.csv:44: this row has 1 cells, but the header has 2$"),
        (b"1,2\n3", r"t\.csv:45: this row has 1 cells.*cut off"),
        (b'1,"a', r"t\.csv:44: cannot read this as CSV"),
        (b'1,"a"b\n', r"t\.csv:44: cannot read this as CSV"),
        (b"1,\xc3", r"t\.csv:44: the file seems to be cut off"),
        (b"1," + b"x" * 140_000 + b"\n", r"t\.csv:44: .*field limit"),
    ],
    ids=range(6),
)
def test_lines_are_counted_across_blocks(tmp_path, small_blocks, ending, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, b"a,b\n" + b"1,2\n" * 20 + b'1,"x\ny"\n' + b"1,2\n" * 20 + ending)


def test_a_compressed_file_that_is_cut_off(tmp_path):
    whole = gzip.compress(b"a,b\n" + b"".join(b"%d,1\n" % row for row in range(50_000)))
    with pytest.raises(DataError, match=r"t\.csv\.gz:2\d{4}: the compressed file is damaged"):
        read(tmp_path, whole[: len(whole) // 2], "t.csv.gz")


def test_a_pattern_is_one_table_in_counting_order(tmp_path):
    (tmp_path / "log10.csv").write_text("b,a\nz,3\n")
    (tmp_path / "log2.csv").write_text("a,b\n")
    (tmp_path / "log9.csv.gz").write_bytes(gzip.compress(b"a,b\n2,y"))
    (tmp_path / "[first].csv").write_text("a,b\n1,x")
    table = read_measurements([tmp_path / "[first].csv", tmp_path / "log*"])
    assert {name: cells.tolist() for name, cells in table.items()} == {
        "a": [1, 2, 3],
        "b": ["x", "y", "z"],
    }


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.csv", "b.csv"], r"b\.csv: .* those of a\.csv: it lacks 'y' and also has 'z'"),
        (["a.csv", "*.csv"], r"a\.csv: this file is given twice"),
        (["a.csv", "c.csv"], r"c\.csv:3: this row has 1 cells"),
        (["*.tsv"], "no file matches"),
    ],
)
def test_files_that_make_no_table(tmp_path, monkeypatch, names, message):
    monkeypatch.chdir(tmp_path)
    for name, text in {"a": "x,y\n1,2\n", "b": "x,z\n1,2\n", "c": "y,x\n1,2\n3"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        read_table(names)

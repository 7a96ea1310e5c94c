import gzip

import pytest

from rulestand.runtime import DataError
from rulestand.runtime.tables import as_spreadsheet_text, read_table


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
        (b"a;b\n1;2\n", "not separated by commas"),
        (b"a,\xb0C\n1,2\n", "not UTF-8"),
    ],
)
def test_bad_files_are_named(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, content)


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", "@x", "-a", "-1.5", "ok", "-"]
    assert list(map(as_spreadsheet_text, cells)) == ["'=1+1", "'@x", "'-a", "-1.5", "ok", "-"]

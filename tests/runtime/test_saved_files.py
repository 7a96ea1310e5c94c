"""A table reads the same however it was saved. The readings are made up."""

import gzip
import math
from datetime import datetime

import numpy as np
import polars
import pytest
import xlsxwriter
from nptdms import ChannelObject, TdmsWriter

from rulestand.rulelang import parse
from rulestand.runtime import DataError, Model
from rulestand.runtime.tables import Files, Form, read_data, read_measurements, text
from rulestand.runtime.tables.units import are_alike

CLEAN = "part,Länge,flow,seal\nP-1,1.25,1500,dicht\nP-2,,0.5,undicht\nP-3,-3.5,12,dicht\n"
COLUMNS = {
    "part": ["P-1", "P-2", "P-3"],
    "Länge": [1.25, None, -3.5],
    "flow": [1500, 0.5, 12],
    "seal": ["dicht", "undicht", "dicht"],
}
HEADER, ROWS = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
RULES = parse(
    'rulestand 1\nmodel m\ninput length from "Länge" unit "mm" optional\ninput flow unit "l/min"\n'
    "input seal one of dicht, undicht\nverdicts good, bad\ndecide first\n"
    "rule r: if length < 0 or flow < 1 and seal is undicht then bad\notherwise good\n"
)
LVM = (
    "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t,\nX_Columns\tNo\n"
    "***End_of_Header***\t\n\t\n"
)
SEGMENT = "Channels\t2\t\t\nY_Unit_Label\tNewtons\t°C\t\n***End_of_Header***\t\t\t\n"
SEGMENT += "X_Value\tforce\theat\tComment\n"


def as_lists(table):
    return {name: [x if x == x else None for x in cells.tolist()] for name, cells in table.items()}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    return lambda content, rules=None, **form: as_lists(read_data(saved(content), rules, **form))


FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "a stated separator": "sep=;\n" + GERMAN,
    "thousands": GERMAN.replace("1500", "1.500,0"),
    "thin spaces and a true minus": GERMAN.replace("1500", "1\u202f500").replace("-3,", "−3,"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "gzip of UTF-16": gzip.compress(GERMAN.encode("utf-16")),
    "a title": "Stand 4, night shift\n\n" + CLEAN,
    "a title saved from a sheet": "Stand 4;;;\nMass;1,5;;\n;;;\n" + GERMAN,
    "more title than data": "".join(f"Setting {n},{n}\n" for n in range(5)) + CLEAN,
    "comments": "# logger 2\n#\n#" + CLEAN,
    "groups above the names": "Part,Readings,,Result\n" + CLEAN,
    "units": f"{HEADER}\n,mm,l/min,\n{ROWS}",
    "units in brackets": f"{HEADER}\n[-],[mm],[l / min],[-]\n{ROWS}",
    "dashes for units": f"{HEADER}\n,-,-,\n{ROWS}",
    "a Campbell logger": f'"TOA5","x",3\n{HEADER}\nRN,mm,l/min,\n,Avg,Max,Smp\n{ROWS}',
    "empty rows": CLEAN.replace("P-2", ",,,\n\nP-2") + ',,,\n"","", ,\n',
    "empty rows and old line ends": (CLEAN + ",,,\n").replace("\n", "\r"),
    "a separator after each row": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "a separator after the header": HEADER + ",\n" + ROWS,
    "joined logs": CLEAN.replace("P-3", f"{HEADER}\nP-3"),
    "a total": CLEAN + "Total,-2.25,1512.5,\n",
    **{word: CLEAN.replace(",,", f",{word},") for word in ("?", "NA", " n/a ", "N/A")},
    "full-width digits": CLEAN.replace("-3.5", "－３．５"),
    "a full stop": CLEAN.replace("12,dicht", "12,dicht."),
    "case and spaces": CLEAN.replace("12,dicht", "12, DICHT\xa0"),
}


@pytest.mark.parametrize("rules", [None, RULES], ids=["alone", "for rules"])
@pytest.mark.parametrize("form", FORMS)
def test_text_files(read, form, rules):
    assert read(FORMS[form], rules) == COLUMNS


def test_text_that_comes_a_few_bytes_at_a_time(read, monkeypatch):
    monkeypatch.setattr(text, "_PIECE_BYTES", 5)
    for encoding in ("utf-8", "utf-16", "cp1252"):
        assert read(CLEAN.replace("\n", "\r\n").encode(encoding)) == COLUMNS


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Pressão [°C],gap [µm],área [mm²]", "cp1252"),
        ("Тиск,Температура,підсумок", "cp1251"),
        ("Ciśnienie,Długość,wynik", "cp1250"),
        ("温度,圧力,判定", "cp932"),
    ],
)
def test_code_pages(read, names, encoding):
    content = (names + "\n" + "1,2,3\n" * 500).encode(encoding)
    assert list(read(content)) == list(read(content, encoding=encoding)) == names.split(",")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("800\t0.5\n1000\t0.25\n", {"column_1": [800, 1000], "column_2": [0.5, 0.25]}),
        ("P-1,2\nP-2,3\n", {"column_1": ["P-1", "P-2"], "column_2": [2, 3]}),
        ("400,kind\n2,ok\n1,ok\n", {"400": [2, 1], "kind": ["ok", "ok"]}),
        ("10,20,40\n3,1,2\n", {"10": [3], "20": [1], "40": [2]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("x,y\n1,5\n2,25\n", {"x": [1, 2], "y": [5, 25]}),
        ("a, V;b, A\n1,5;2,5\n", {"a, V": [1.5], "b, A": [2.5]}),
        ("a,b\nx;y;z,1\n", {"a": ["x;y;z"], "b": [1]}),
        (",a,b\nx,y,z\nu,v,w\n", {"a": ["y", "v"], "b": ["z", "w"]}),
        ("a,b\nERR,ERR\n1,2\n3,4\n", {"a": [math.inf, 1, 3], "b": [math.inf, 2, 4]}),
        ("a,b\n-,-\n1,2\n3,4\n", {"a": [math.inf, 1, 3], "b": [math.inf, 2, 4]}),
        ("n,a\nP1,V\nP2,2\nP3,4\n", {"n": ["P1", "P2", "P3"], "a": [math.inf, 2, 4]}),
        ("a,b\nsum,1\nx,2\nx,3\nsum,4\n", {"a": ["sum", "x", "x", "sum"], "b": [1, 2, 3, 4]}),
        ("a,b\n10.0.100.200,1\n", {"a": ["10.0.100.200"], "b": [1]}),
    ],
)
def test_what_is_header_and_what_is_data(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "message", "form", "expected"),
    [
        ('a,b\n"1,500",0.5\n', r"'a'.*1\.5 or 1500.*--decimal", {"decimal": "."}, [1500]),
        ("a\tb\n1,500\t2\n", "--decimal", {"decimal": ","}, [1.5]),
        ("a;b\n1.500;0,5\n", "--decimal", {"decimal": ","}, [1500]),
        ("a,b\nSkt,Umdr\n1,2\n", "--data-line 3 for units", {"data_line": 3}, [1]),
        ("a,b\nLO,HI\n1,2\n1,2\n", "or 2 for a part", {"data_line": 2}, [math.inf, 1, 1]),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(read, content, message, form, expected):
    with pytest.raises(DataError, match=message):
        read(content)
    assert read(content, **form)["a"] == expected


def test_stated_layouts(read):
    assert read("a  b\n1   2\n", separator=" ") == {"a": [1], "b": [2]}
    assert read("x,y\na,b\n1,2\n", header_line=2) == {"a": [1], "b": [2]}
    assert read("1,2,3\n3,1,2\n", header_line=0)["column_1"] == [1, 3]
    assert read("g\nNA\nA\na\n", exact=["g"]) == {"g": ["NA", "A", "a"]}


def rules_for(*inputs):
    ending = "verdicts good, bad\ndecide first\notherwise good\n"
    return parse("rulestand 1\nmodel m\n" + "".join(f"input {i}\n" for i in inputs) + ending)


@pytest.mark.parametrize(
    ("declaration", "content"),
    [
        ('t from "Torque [Nm]" unit "N m"', " TORQUE[NM] \n2\n"),
        ('t from "Torque [Nm]"', "torque\nN·m\n2\n"),
        ('t from "Torque" unit "Nm"', "Torque (N m)\n2\n"),
        ('t from "Torque (filtered)" unit "Nm"', "Torque (filtered)\n2\n"),
        ('t from "Größe" unit "V"', "Gro\u0308ße\nVolts\n2\n"),
    ],
)
def test_headers_that_match(read, declaration, content):
    rules = rules_for(declaration)
    assert read(content, rules) == {rules.inputs[0].column: [2]}


@pytest.mark.parametrize(
    ("declaration", "content", "message"),
    [
        ('u unit "V"', "u\nmV\n2\n", "'u' is in mV, but the rules take V.*--unit 'u=V'"),
        ('u from "u [mV]" unit "V"', "u [mV]\n2\n", "is in mV"),
        ('u from "u [bar]"', "U [psi]\n2\n", "is in psi"),
        ('r from "R [mΩ]"', "R [MΩ]\n2\n", "is in MΩ"),
        ('u unit "V"', "u,w\nSkt,kg\n2,3\n", "is in Skt"),
        ('u[2] unit "g"', "u0,u1\nm/s²,m/s²\n2,3\n", "is in m/s²"),
        ("flow", "Flow,FLOW\n1,2\n", "'flow' could be any of 'Flow', 'FLOW'"),
    ],
)
def test_headers_that_do_not(read, declaration, content, message):
    with pytest.raises(DataError, match=message):
        read(content, rules_for(declaration))


def test_a_column_serves_only_the_input_that_it_spells(read):
    assert read("T\n1\n", rules_for("t", "T")) == {"T": [1]}
    assert read("t,T\n1,2\n", rules_for("T")) == {"t": [1], "T": [2]}
    assert read("LINE0,LINE1\n1,2\n", rules_for("line[2]")) == {"line0": [1], "line1": [2]}
    assert read("u\nmV\n2\n", rules_for('u unit "V"'), units={"u": "V"}) == {"u": [2]}


def test_listed_words_are_themselves(read):
    rules = rules_for('g one of NA, A, a, "1,5", "7", low')
    cells = ["NA", "A", "a", "1,5", "7.0", "Low ", "?", "lower"]
    table = read("g;x\n" + "".join(f"{cell};1\n" for cell in cells), rules)
    assert table["g"] == ["NA", "A", "a", "1,5", "7", "low", "", "lower"]


def test_an_empty_row_is_a_part_where_nothing_else_would_show_one(saved):
    rules = rules_for("a", "b")
    verdicts = Model(rules).predict(read_data(saved("a,b\n1,2\n,\n"), rules))
    assert verdicts.tolist() == ["good", "undecided"]


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        *[(*pair, True) for pair in [("Deg C", "℃"), ("1/min", "RPM"), ("m/s^2", "m/s²")]],
        *[(*pair, True) for pair in [("µm", "um"), ("kOhm", "kΩ"), ("MM", "millimetres")]],
        *[(*pair, False) for pair in [("°C", "°F"), ("mPa", "MPa"), ("s", "ms"), ("m", "min")]],
    ],
)
def test_units(one, other, alike):
    assert are_alike(one, other) == alike


def test_files_of_different_forms_are_one_table(saved):
    paths = [saved("a,b\nV,\n1.5,x\n", "1.csv"), saved("B;A\nX;2,5\n".encode("utf-16"), "2.csv")]
    assert as_lists(read_data(paths)) == {"a": [1.5, 2.5], "b": ["x", "x"]}
    with pytest.raises(DataError, match=r"3\.csv: the column 'a' is in mV, but in V"):
        read_data([*paths, saved("a,b\nmV,\n1,x\n", "3.csv")])


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
                if "#DIV/0!" in row:
                    sheet.write_formula(
                        number + 1, 1 + row.index("#DIV/0!"), "=1/0", None, "#DIV/0!"
                    )
    return path


def test_workbooks(tmp_path):
    rows = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
    titled = [["Stand 4"], [], *rows[:2], [], *rows[2:]]
    path = workbook(tmp_path / "t.xlsx", Notes=[["by", "day"]], Empty=[], Data=titled)
    assert as_lists(read_data(path, RULES)) == as_lists(read_data(path, sheet=3)) == COLUMNS
    with pytest.raises(DataError, match=r"2 sheets could be meant: 'Notes', 'Data'.*--sheet"):
        read_data(path)
    with pytest.raises(DataError, match="no sheet 'Dat'"):
        read_data(path, sheet="Dat")
    rows[2][1] = "#DIV/0!"
    broken = read_data(workbook(tmp_path / "broken.xlsx", Data=rows), RULES)
    assert Model(RULES).predict(broken).tolist() == ["good", "undecided", "bad"]


def test_numbers_typed_into_a_sheet_as_text(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[["a"], ["1.234,5"], [1.125], ["1.500"]])
    with pytest.raises(DataError, match="--decimal"):
        read_data(path)
    assert as_lists(read_data(path, decimal=",")) == {"a": [1234.5, 1.125, 1500]}


def test_parquet(tmp_path):
    frame = polars.DataFrame(COLUMNS, strict=False).with_columns(
        polars.col("seal").cast(polars.Categorical),
        polars.col("flow").cast(polars.Float32),
        at=datetime(2026, 1, 2),
        count=polars.Series([1, None, 3]),
    )
    frame.write_parquet(path := tmp_path / "t[1].parquet")
    more = {"at": ["2026-01-02 00:00:00"] * 3, "count": [1, None, 3]}
    assert as_lists(read_data(path)) == COLUMNS | more


def tdms(path, *channels):
    with TdmsWriter(path) as file:
        file.write_segment([ChannelObject(g, n, np.array(x), p) for g, n, x, p in channels])
    return path


def test_tdms(tmp_path):
    flow = ("fast", "flow", [1.5, 2.5], {"unit_string": "l/min"})
    others = [("fast", "seal", ["a", "b"], {}), ("slow", "heat", [20], {})]
    path = tdms(tmp_path / "t.tdms", flow, *others)
    files = Files(path, Form(sheet="FAST"))
    assert as_lists(read_measurements(files)) == {"flow": [1.5, 2.5], "seal": ["a", "b"]}
    assert files.found.units == {"flow": "l/min"}
    assert as_lists(read_data(path, rules_for("heat"))) == {"heat": [20]}
    with pytest.raises(DataError, match=r"2 groups could be meant.*--sheet"):
        read_data(path)
    with pytest.raises(DataError, match="'flow', 'heat' have 2, 1 readings"):
        read_data(tdms(tmp_path / "u.tdms", flow, ("fast", "heat", [20], {})))


def test_lvm(saved):
    special = "***Start_Special***\nPacket_Notes\n\t7\n***End_Special***\n"
    content = LVM + SEGMENT + '\t1,500\t20\t"hot\n\t2,5\tNaN\n\n' + special + SEGMENT + "\t3\t22\n"
    files = Files(saved(content.replace("\n", "\r\n").encode("cp1252")))
    assert as_lists(read_measurements(files)) == {
        "force": [1.5, 2.5, 3],
        "heat": [20, None, 22],
        "Comment": ['"hot', "", ""],
    }
    assert files.found.units == {"force": "Newtons", "heat": "°C"}


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (
            SEGMENT.replace("°C", "K") + "\t3\t295\n",
            ":13: this segment has other channels or units",
        ),
        ("garbage\n\t3\t22\n", ":13: a line above this row"),
        ("\t3", ":12: .*cut off"),
    ],
)
def test_damaged_lvm(read, ending, message):
    with pytest.raises(DataError, match=message):
        read(LVM + SEGMENT + "\t1\t20\n" + ending)


def test_binary_files_that_are_cut_off(tmp_path, saved):
    polars.DataFrame({"a": range(999)}).write_parquet(tmp_path / "t.parquet")
    workbook(tmp_path / "t.xlsx", Data=[["a"], [1]])
    tdms(tmp_path / "t.tdms", ("g", "a", range(999), {}))
    for path in list(tmp_path.iterdir()):
        whole = path.read_bytes()
        assert len(read_data(saved(gzip.compress(whole), "t.gz"))["a"]) in (1, 999)
        for size in (8, 40, len(whole) // 2, len(whole) - 9):
            with pytest.raises(DataError, match=r"cut\.bin: .*(damaged|cut off|cannot be|empty)"):
                read_data(saved(whole[:size], "cut.bin"))

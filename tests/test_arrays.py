"""Array inputs, from every kind of table to every artifact."""

import re

import numpy as np
import onnx
import pandas as pd
import pytest
from support import assert_everywhere, case, compiled, import_file, rules_from

from rulestand.cli.main import main
from rulestand.codegen import compile_rules
from rulestand.rulelang import count_conditions, parse
from rulestand.runtime import DataError, Model
from rulestand.targets import verification, verify

pytestmark = pytest.mark.usefixtures("fewer_random_rows")

RULES = rules_from(
    "input s[4] valid 0 to 9; let peak = max(s[1:3]); verdicts good, bad; decide first; "
    "rule r: if peak > 5 then bad; otherwise good"
)
ROWS = [[9, 1, 1, 9], [0, 6, 0, 0], [0, 0, 6, 0], [None, 1, 1, "x"], [1, 1, None, 1]]
VERDICTS = ["good", "bad", "bad", "good", "undecided"]


def numbered(names, rows=ROWS):
    return {name: [row[index] for row in rows] for index, name in enumerate(names)}


@pytest.mark.parametrize(
    "names",
    [
        ["s0", "s1", "s2", "s3"],
        ["s_8", "s_9", "s_10", "s_11"],
        ["s[0]", "s[1]", "s[2]", "s[3]"],
        ["s001", "s002", "s003", "s004"],
        ["s 25", "s 31.5", "s 40", "s 50"],
        ["s-1", "s-2", "s-3", "s-4"],
        ["s_-4", "s_-3", "s_-2", "s_-1"],
        ["s-2", "s-1", "s0", "s1"],
    ],
)
def test_numbered_columns_are_read_in_the_order_of_their_numbers(names, tmp_path):
    table = dict(sorted(numbered(names).items(), reverse=True))
    table |= {f"s{number}_limit": [0] * 5 for number in range(5)}
    assert Model(RULES).predict(table).tolist() == VERDICTS
    standalone = import_file(compiled(RULES, tmp_path, ["python"]) / "m.py")
    parts = [{name: cells[row] for name, cells in table.items()} for row in range(5)]
    for decide in (Model(RULES).decide, standalone["decide"]):
        assert [decide(part).verdict for part in parts] == VERDICTS


def test_an_array_may_also_be_one_column_or_part_of_a_row():
    numbers = np.array([[9, 1, 1, 9], [0, 6, 0, 0]])
    for table in (ROWS, {"s": ROWS}, pd.DataFrame({"s": ROWS}), numbers, {"s": numbers}):
        verdicts = Model(RULES).predict(table).tolist()
        assert verdicts == VERDICTS[: len(verdicts)] and len(verdicts) > 1
    assert [Model(RULES).decide({"s": row}).verdict for row in ROWS] == VERDICTS
    assert Model(RULES).predict({"s": []}).shape == (0,)


def test_the_element_at_fault_is_named():
    decide = Model(RULES).decide
    assert decide({"s": [99, 1, None, 1]}).why == "s[2] is missing"
    assert decide({"s": np.array([1.0, 12, 1, 1])}).why.startswith("s[1] is 12, outside")
    assert decide({"s": [1, 1, "OVLD", 1]})[:3] == ("undecided", None, "s")


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        (numbered(["s0", "s1", "s2"]), "has 3 columns, 's0' to 's2', but the rules need 4"),
        (numbered(["s0", "s1", "s3", "s4"]), "missing between 's1' and 's3'"),
        (numbered(["s0", "s1", "s01", "s2"]), "the same number is in 's01' and 's1'"),
        (numbered(["s0", "s1", "s_0", "s_1"]), "could start at 's0' or 's_0'"),
        ({"s": [[1, 2, 3, 4], [1, 2, 3]]}, "row 1: the array 's' has 3 elements, not 4"),
        ({"s": np.ones((2, 5))}, "row 0: the array 's' has 5 elements, not 4"),
        ({"s": [1, 2, 3, 4]}, "call decide()"),
        ([[1, 2, 3, 4], [1, 2, 3]], "row 1 has 3"),
        ({"s": [None, [1, 2, 3, 4]]}, "row 0: the array 's' must be a sequence"),
        ({"t0": [1]}, "no numbered columns start with 's'"),
        (numbered(["s0_max", "s1_max", "s2_max", "s3_max"]), "the first and last with 'columns'"),
        (numbered(["s0.1", "s0.2", "s0.4", "s0.5"]), "missing between 's0.2' and 's0.4'"),
    ],
)
def test_a_ragged_array_is_refused_with_its_place(table, complaint):
    with pytest.raises(DataError, match=re.escape(complaint)):
        Model(RULES).predict(table)


def test_a_single_part_of_the_wrong_length_is_refused(tmp_path):
    standalone = import_file(compiled(RULES, tmp_path, ["python"]) / "m.py")
    for decide in (Model(RULES).decide, standalone["decide"]):
        with pytest.raises(ValueError, match="has 3 elements, not 4"):
            decide({"s": [1, 2, 3]})
        with pytest.raises(ValueError, match="must be a sequence, not dict"):
            decide({"s": dict.fromkeys(range(4), 9)})
        assert decide({"s": [9] * 4, "s0": 0, "s1": 0, "s2": 0, "s3": 0}).verdict == "bad"


def test_declared_columns_refuse_another_axis(tmp_path):
    text = str(RULES).replace("s[4]", 's[4] from "f" columns "f10 [m/s2]" to "f40 [m/s2]"')
    rules = parse(text)
    assert str(rules) == text
    standalone = import_file(compiled(rules, tmp_path, ["python"]) / "m.py")
    table = numbered([f"f{hertz} [m/s2]" for hertz in (10, 20, 30, 40)])
    assert (
        Model(rules).predict(table | numbered(["f1", "f2", "f3", "f4"], [[0] * 4] * 5)).tolist()
        == VERDICTS
    )
    for decide in (Model(rules).decide, standalone["decide"]):
        assert decide({name: cells[1] for name, cells in table.items()}).verdict == "bad"
        for axis in ((20, 40, 60, 80), (11, 21, 31, 41), (10, 20, 30, 40, 50)):
            with pytest.raises(ValueError, match=re.escape("need 4, 'f10 [m/s2]' to 'f40 [m/s2]'")):
                decide({f"f{hertz} [m/s2]": 1 for hertz in axis})


def test_run_names_the_file_of_a_ragged_array(tmp_path, capsys):
    (tmp_path / "m.rules").write_text(str(RULES))
    (tmp_path / "short.csv").write_text("s0,s1,s2\n1,1,1\n")
    assert main(["run", str(tmp_path / "m.rules"), str(tmp_path / "short.csv")]) == 2
    out, err = capsys.readouterr()
    assert not out and "short.csv: the array 's' has 3 columns" in err


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_long_sums_add_from_left_to_right(precision, tmp_path):
    rules = rules_from(f"precision {precision}; input s[1000]; output y = mean(s[3:1000])")
    rows = np.random.default_rng(0).lognormal(0, 4, (40, 1000)).astype(precision)
    totals = rows[:, 3].copy()
    for line in rows.T[4:]:
        totals += line
    assert (totals != rows[:, 3:].sum(axis=1)).any()
    assert_everywhere(rules, rows, tmp_path, totals / rows.dtype.type(997), "output")
    assert Model(rules).decide({"s": rows[0]}).output == totals[0] / rows.dtype.type(997)


def test_a_sum_that_overflows_on_the_way_is_a_fault(tmp_path):
    rules = rules_from("input s[3]; let total = sum(s); output y = min(total, 1)")
    rows = [[3e38, 3e38, -3e38], [3e38, -3e38, 3e38]]
    assert_everywhere(rules, rows, tmp_path, [1, -1], "fault")


def test_each_slice_is_one_condition():
    assert count_conditions(case("impact")) == 6 + 6


def test_the_code_is_small_and_computes_only_the_bands_in_use():
    bands = [f"let b{i} = mean(s[{128 * i}:{128 * i + 128}])" for i in range(80)]
    tests = [f"rule r{i}: if b{4 * i} > {i} and b{4 * i + 1} < 9 then bad" for i in range(20)]
    head = ["input s[10240] valid 0 to 99", *bands, "verdicts good, bad", "decide first"]
    files = compile_rules(rules_from("; ".join([*head, *tests])))
    assert max(map(len, files.values())) < 30_000
    assert files["m.c"].count(b"sum_of(&") == 40
    onnx.checker.check_model(onnx.load_from_string(files["m.onnx"]), full_check=True)


@pytest.mark.parametrize("artifact", ["c", "python"])
def test_a_loop_that_is_one_reading_off_is_caught(artifact, tmp_path, monkeypatch):
    rules = rules_from(
        "input s[600] valid 0 to 50; let a = mean(s[10:200]); let b = max(s[250:400]); "
        "let c = min(s[380:590]); verdicts good, bad; decide first; "
        "rule r: if a > 20.5 and b <= 31.5 and c > 7.25 then bad; otherwise good"
    )
    assert verify(rules, compiled(rules, tmp_path, [artifact])).unreached == []
    rows = verification.verification_rows(Model(rules))
    monkeypatch.setattr(verification, "verification_rows", lambda *_: rows)
    path = tmp_path / ("m.c" if artifact == "c" else "m.py")
    text = path.read_text()
    edges = list(re.finditer(r"(?<=INPUT_S \+ )\d+|(?<=\], )\d+(?=u)", text))
    assert len(edges) == 10
    for edge, change in ((edge, change) for edge in edges for change in (-1, 1)):
        path.write_text(f"{text[: edge.start()]}{int(edge[0]) + change}{text[edge.end() :]}")
        (check,) = verify(rules, tmp_path, compiler="cc -O1", check_hashes=False).artifacts
        assert check.difference, (text[edge.start() - 40 : edge.end()], change)

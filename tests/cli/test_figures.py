"""Held-out figures and `evaluate`, as a user meets them. The tables are simulated."""

import importlib
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import CASES, ROOT, case_rows

from rulestand.workflows.tasks import Task, read_task

RULES = """\
rulestand 1
model m
input t from "Torque [Nm]" valid 0 to 100
verdicts good, defect
decide first
rule high: if t > 60 then defect
rule marginal: if t > 58 then undecided
otherwise good
"""
NUMBER = "rulestand 1\nmodel r\ninput t valid -9 to 9\noutput z = 2 * t"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """In lots.csv, `mark` tells the lot and nothing else."""
    monkeypatch.chdir(tmp_path)
    random, lot = np.random.default_rng(0), np.arange(600) // 20
    table = {
        "row": np.arange(600),
        "lot": lot,
        "mark": random.permutation(30)[lot] + random.normal(0, 0.05, 600),
        "noise": random.normal(size=600),
        "y": np.where(lot % 2, "bad", "ok"),
    }
    pd.DataFrame(table).to_csv("lots.csv", index=False)
    Path("m.rules").write_text(RULES)
    Path("r.rules").write_text(NUMBER)


def parts(*rows):
    Path("parts.csv").write_text("\n".join(["Torque [Nm],y", *rows]))


def facts(rulestand, line):
    status, out, err = rulestand(f"{line} --json")
    assert status == 0, err
    return json.loads(out)


def test_groups_take_the_flattery_out(rulestand):
    line = "train lots.csv --label y --good ok -o l.rules"
    assert facts(rulestand, f"{line} --ignore lot")["held_out"]["balanced_accuracy"] > 0.85
    held_out = facts(rulestand, f"{line} --group lot")["held_out"]
    assert held_out["balanced_accuracy"] < 0.7
    assert (held_out["groups"], held_out["rows"], held_out["escapes"]["total"]) == (30, 600, 300)
    out = rulestand(f"{line} --group lot")[1]
    assert "The 30 groups of 'lot' were kept apart" in out and "assume independent parts" in out
    assert "'row' (a row counter)" in out and "input lot" not in out and "input row" not in out


def test_select_keeps_groups_apart(rulestand):
    found = facts(rulestand, "select lots.csv --label y --group lot --use row --generations 3")
    assert (found["columns"], found["groups"]) == (3, 30)
    assert max(point["score"] for point in found["curve"]) < 0.7


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--one-class",
        "--method fuzzy",
        "--method info-extreme",
        "--synthesis structural --generations 2",
        "--max-inputs 1 --generations 2",
    ],
)
@pytest.mark.parametrize("lots", [["ok", "bad"], ["ok", "bad", "bad", "worse", "worse"]])
def test_few_groups_and_a_class_in_one_of_them(rulestand, options, lots):
    random, lot = np.random.default_rng(0), np.arange(len(lots)).repeat(30)
    y = np.array(lots)[lot]
    x = 5 * np.unique(y, return_inverse=True)[1] + random.normal(size=(2, len(y)))
    pd.DataFrame({"lot": lot, "a": x[0], "b": x[1], "y": y}).to_csv("few.csv", index=False)
    result = facts(rulestand, f"train few.csv --label y --good ok --group lot -o f.rules {options}")
    assert result["held_out"]["folds"] == len(lots)
    assert result["held_out"]["classes"][0]["error_rate"] == 1
    assert any("'ok'" in note and "in one group" in note for note in result["notes"])


def test_build_verifies_rows_without_a_label_too(rulestand):
    parts(*(f"{t},{'' if t % 10 == 0 else 'ok' if t < 60 else 'bad'}" for t in range(100)))
    result = facts(rulestand, "build parts.csv --label y -o out")
    assert (result["held_out"]["rows"], result["verification"]["data_rows"]) == (90, 100)
    assert result["held_out"]["escapes"] is None


def test_evaluate_counts_each_kind_of_row(rulestand):
    good = ["10,good"] * 6 + ["70,good", "59,good", "OVLD,good"]
    parts(*good, "70,crack", "70,leak", "10,leak", ",leak", "10,", "NaN,")
    result = facts(rulestand, "evaluate m.rules parts.csv --label y")
    assert result["labels"] == ["good", "crack", "leak"]
    assert result["confusion"] == [[6, 1, 2], [0, 1, 0], [1, 1, 1]]
    assert (result["accuracy"], result["unlabelled"]) == (8 / 13, 2)
    bounds = {"low": pytest.approx(0.00631, abs=1e-5), "high": pytest.approx(0.80588, abs=1e-5)}
    assert result["escapes"] == {"count": 1, "total": 4, "undecided": 1, "rate": 0.25} | bounds
    assert result["undecided_by"] == [
        {"cause": "input", "name": "Torque [Nm]", "rows": 2},
        {"cause": "rule", "name": "marginal", "rows": 1},
    ]
    out = rulestand("evaluate m.rules parts.csv --label y")[1]
    assert "1 of 4, an escape rate of 25.0% (95% bounds 0.631% to 80.6%)" in out
    assert "Good parts rejected: 1 of 9" in out and "1 of 4 bad, 2 of 9 good" in out
    assert "right if given 'defect': 'crack', 'leak'" in out and "left out: 2 of 15" in out


@pytest.mark.parametrize(
    ("good", "others", "labels", "option", "accuracy"),
    [
        ('"0"', '"1"', ("0.0", "1.0"), "--good 0.0", 1),
        ('"0.0"', '"1.0"', ("0", "1"), "", 1),
        ("good", "defect", ("OK", "NG"), "--good OK", 1),
        ("good", "defect, scrap", ("good", "crack"), "", 0.5),
    ],
)
def test_labels_that_are_spelt_otherwise(rulestand, good, others, labels, option, accuracy):
    text = RULES.replace("then defect", f"then {others.split(',')[0]}")
    Path("m.rules").write_text(text.replace(", defect", f", {others}").replace("good", good))
    parts(f"10,{labels[0]}", f"70,{labels[1]}")
    result = facts(rulestand, f"evaluate m.rules parts.csv --label y {option}")
    assert result["accuracy"] == accuracy
    assert (result["escapes"]["count"], result["escapes"]["total"]) == (0, 1)


@pytest.mark.parametrize("name", CASES)
def test_evaluate_takes_every_policy(rulestand, name):
    table = pd.DataFrame(case_rows(name))
    table.replace({"expected": {"undecided": ""}}).to_csv("case.csv", index=False)
    line = f"evaluate {ROOT}/tests/cases/{name}.rules case.csv --label expected"
    assert facts(rulestand, line)["accuracy"] == 1


def test_evaluate_pools_a_regressions_chunks(rulestand):
    t = np.linspace(-8, 10, 90_000, dtype=np.float32).astype(float)
    z = 2 * t + np.random.default_rng(0).normal(size=len(t))
    pd.DataFrame({"t": t, "z": z}).to_csv("z.csv", index=False)
    result, errors = facts(rulestand, "evaluate r.rules z.csv --label z"), (z - 2 * t)[t <= 9]
    assert result["undecided_by"] == [{"cause": "input", "name": "t", "rows": np.sum(t > 9)}]
    assert [result[key] for key in ("r2", "mean_error", "largest_error")] == pytest.approx(
        [1 - np.mean(errors**2) / z[t <= 9].var(), abs(errors).mean(), abs(errors).max()]
    )
    assert "R² 0.9" in rulestand("evaluate r.rules z.csv --label z")[1]


@pytest.mark.parametrize(
    ("line", "rows", "message"),
    [
        ("evaluate m.rules parts.csv --label y", [], "has a header but no rows"),
        ("evaluate m.rules parts.csv --label y", ["1,"], "'y' is empty"),
        ("evaluate m.rules parts.csv --label z", ["1,good"], "no column 'z'"),
        ("evaluate m.rules parts.csv --label y", ["1,OK", "2,NG"], "good parts with --good"),
        ("evaluate m.rules parts.csv --label y --good god", ["1,good"], "never holds 'god'"),
        ("evaluate m.rules parts.csv --label y", [f"1,{n}" for n in range(200)], "no verdict"),
        ("evaluate r.rules parts.csv --label y --good ok", [], "there is no --good"),
        ("evaluate m.rules parts.csv --label y --good good", ["1,pass", "9,fail"], "never holds"),
        ("evaluate m.rules parts.csv --label y --good pass", ["1,pass", "9,good"], "holds both"),
        ("evaluate r.rules parts.csv --label t", [], "is an input"),
        ("train lots.csv --label y --group y -o x.rules", [], "both the label and the group"),
        ("train lots.csv --label y --group lto -o x.rules", [], "no column 'lto'"),
        ("select lots.csv --label y --group lot --use lot", [], "--use names 'lot'"),
        ("train parts.csv --group y -o x.rules", ["1,a", "2,a"], "all rows into one group"),
    ],
)
def test_bad_input(rulestand, line, rows, message):
    parts(*rows)
    status, out, err = rulestand(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_evaluate_imports_no_learner():
    parts("10,good")
    block = (
        "import sys; sys.modules.update(numba=None, sklearn=None); import rulestand.cli.__main__"
    )
    command = [sys.executable, "-c", block, "evaluate", "m.rules", "parts.csv", "--label", "y"]
    subprocess.run(command, check=True, capture_output=True)


def test_a_table_is_held_once():
    rows = np.random.default_rng(0).random((40_000, 20))
    table = pd.DataFrame(rows).assign(
        y=["a", "b", "a", "b", ""] + ["a", "b", "a"] * 13_331 + ["b"] * 2
    )
    table.to_csv("wide.csv", index=False, float_format="%.4f")
    importlib.import_module("polars")  # The reader loads it late, and its code is no table.
    tracemalloc.start()
    material = read_task(Task(Path("wide.csv"), "y"), None)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(material.features) == 20 and held < 1.4 * rows.nbytes


def test_a_column_that_turns_to_words_late_keeps_its_text():
    Path("late.csv").write_text("code,y\n" + "01,a\n" * 40_000 + "4A,b\n" * 50_000)
    assert read_task(Task(Path("late.csv"), "y"), None).features[0].categories == ("01", "4A")

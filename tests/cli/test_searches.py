"""Selection, regression and interrupted searches from the command line. The table is simulated."""

import json
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rulestand.rulelang import parse_file
from rulestand.trainer.evolution.engine import Search

CLASSES = "parts.csv --label result --ignore flow --generations 4"
NUMBERS = "parts.csv --label flow --ignore result --generations 4"


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 4)), columns=["a", "b", "c", "d"])
    table["a twin"], table["flow"] = table.a * 2, table.a + np.tanh(table.b)
    table["result"] = np.where(table.flow > 0.5, "leak", "ok")
    table.round(4).to_csv("parts.csv", index=False)
    return table


def ctrl_c_in_search(number, monkeypatch):
    real, searches = Search.run, []

    def run(*arguments):
        searches.append(arguments)
        if len(searches) == number:
            signal.raise_signal(signal.SIGINT)
        return real(*arguments)

    monkeypatch.setattr(Search, "run", run)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def test_select_prints_the_columns_their_twins_and_the_curve(rulestand):
    status, out, _ = rulestand(f"select {CLASSES}")
    assert status == 0
    assert out.startswith("Kept 2 of 5 columns:")
    assert 'a, "a twin"' in out
    assert "(kept)" in out
    curve = json.loads(rulestand(f"select {NUMBERS} --task regression --json")[1])["curve"]
    assert [len(point["columns"]) for point in curve][:2] == [1, 2]
    assert curve[0]["score"] < 0.8 < 0.9 < curve[1]["score"]


def test_selection_on_noise_promises_nothing(rulestand):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(200, 150))).assign(result=np.arange(200) % 2)
    noise.to_csv("noise.csv", index=False)
    facts = json.loads(rulestand("select noise.csv --label result --max-inputs 8 --json")[1])
    assert max(point["score"] for point in facts["curve"]) < 0.62
    facts = json.loads(rulestand("train noise.csv --label result --max-inputs 8 -o r --json")[1])
    assert facts["held_out"]["accuracy"] < 0.62


@pytest.mark.parametrize("header", ["", "\ufeffcolumn,seconds\r\n"])
def test_prices_come_from_a_file(rulestand, header):
    Path("cost.csv").write_text(f"{header}a,9\nb,1\nc,1\nd,1\na twin , 0.5\n", "utf-8")
    facts = json.loads(rulestand(f"select {CLASSES} --cost cost.csv --json")[1])
    assert (facts["kept"], facts["price"]) == (["b", "a twin"], 1.5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "a,1\nb,1\nc,1\nd,1\na twn,1",
            "no price is given for 'a twin'; is it misspelt as 'a twn'",
        ),
        ("a,1\na,2", "more than one price is given for 'a'"),
        ("a\nb", "a column's name and then its price"),
    ],
)
def test_bad_price_files(rulestand, rows, message):
    Path("cost.csv").write_text(rows)
    status, _, err = rulestand(f"select {CLASSES} --cost cost.csv")
    assert status == 2
    assert err.startswith("cost.csv: ")
    assert message in err


@pytest.mark.parametrize("command", [f"select {NUMBERS}", f"train {NUMBERS} -o r.rules"])
def test_many_numbers_and_no_task_propose_regression(rulestand, command):
    status, _, err = rulestand(command)
    assert status == 2
    assert "--task regression" in err


def test_many_numbered_classes_can_still_be_learned(rulestand, parts):
    parts.assign(result=np.arange(300) % 25, a=np.arange(300) % 25).to_csv("parts.csv", index=False)
    assert rulestand(f"train {CLASSES} -o r.rules --task classification")[0] == 0
    assert len(parse_file("r.rules").verdicts) == 25


def test_a_regression_is_built_and_retrained(rulestand, parts):
    parts.assign(flow=["open", "", -9999, *parts.flow[3:]]).to_csv("parts.csv", index=False)
    status, out, _ = rulestand(f"build {NUMBERS} --task regression -o out")
    assert status == 0
    assert "were left out: 3 of 300" in out
    assert json.loads(Path("out/parts.training.json").read_text())["held_out"]["r2"] > 0.99
    assert rulestand(f"train {NUMBERS} --task regression --like out/parts.rules -o new")[0] == 0
    assert parse_file("new").inputs == parse_file("out/parts.rules").inputs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"{CLASSES} --task regression", "'result' is mostly text"),
        (f"{NUMBERS} --task regression --good 1", "no --good"),
        (f"{NUMBERS} --task regression --method fuzzy", "regression is for network"),
        (f"{CLASSES} --synthesis dense", "synthesis must be one of"),
        (f"{CLASSES} --max-inputs 0", "max_inputs must be 1 or more"),
        (f"{CLASSES} --time-limit nan", "time_limit must be"),
    ],
)
def test_options_that_do_not_fit(rulestand, options, message):
    status, _, err = rulestand(f"train {options} -o r.rules")
    assert status == 2
    assert message in err


def test_the_record_holds_the_history_and_the_other_structures(rulestand):
    _, out, _ = rulestand(f"train {CLASSES} --synthesis structural --time-limit 1e-6 -o r.rules")
    record = json.loads(Path("r.training.json").read_text())
    assert "The time limit ended the search" in out
    assert record["curves"]["search"]["history"][0]["connections"] > 0
    assert len(record["alternatives"]) == len(record["curves"]["structures"]) - 1


@pytest.mark.parametrize("search", [1, 3])
def test_ctrl_c_keeps_the_best_model_and_replaces_nothing(rulestand, monkeypatch, search):
    command = f"build {CLASSES} --method network -o out"
    rulestand(command)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    ctrl_c_in_search(search, monkeypatch)
    status, out, err = rulestand(command)
    assert status == 130
    assert "nothing was measured" in out
    assert "The best model so far is in out/parts.interrupted.rules" in err
    assert ("interrupted" in str(parse_file("out/parts.interrupted.rules"))) == (search == 1)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_ctrl_c_keeps_the_best_selection(rulestand, monkeypatch):
    ctrl_c_in_search(1, monkeypatch)
    status, out, _ = rulestand(f"select {CLASSES}")
    assert status == 130
    assert out.startswith("Kept")
    assert "the best that it had found" in out

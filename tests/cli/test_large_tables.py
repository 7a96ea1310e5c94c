"""`train` and `build` on a table that does not fit in the memory allowed."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rulestand.rulelang import parse_file
from rulestand.runtime import load
from rulestand.runtime.tables import Files, parsing
from rulestand.trainer.settings import Settings
from rulestand.workflows import room
from rulestand.workflows.excerpts import Excerpt
from rulestand.workflows.tasks import Task

ROWS = 20_000
QUICK = "--method negative-selection --max-derived 0"
LABELLED = f"--label result --good good {QUICK}"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parsing, "_BLOCK_LETTERS", 50_000)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(ROWS, 2)).round(4), columns=["a", "b"])
    return table.assign(result=np.where(table.a > 1.5, "bad", "good"))


@pytest.fixture
def train(rulestand):
    def call(table, options=LABELLED, memory="500k"):
        table.to_csv("log.csv", index=False)
        status, out, err = rulestand(
            f"train log.csv -o m.rules --json {options} --max-memory {memory}"
        )
        assert status == 0, err
        return json.loads(out)

    return call


def excerpt_of(table, settings=None, **task):
    table.to_csv("log.csv", index=False)
    task = Task(Files("log.csv"), "result", "good", **task)
    return Excerpt(task, settings or Settings(), None, 1_000)


def test_it_says_so_and_measures_on_rows_drawn_at_random(train, table):
    facts = train(table.assign(row=table.index).sort_values("result"))
    assert facts["sample"]["rows"] == ROWS and facts["sample"]["kept"] <= 1_024
    assert any("would not fit in memory" in note for note in facts["notes"])
    held = facts["held_out"]
    assert held["rows"] == pytest.approx(ROWS / 5, rel=0.05)
    assert held["escapes"]["total"] == pytest.approx(np.sum(table.a > 1.5) / 5, rel=0.05)
    assert held["balanced_accuracy"] > 0.99


def test_a_table_that_fits_is_read_whole(train, table):
    assert train(table[:500], memory="1G")["sample"] is None


def test_little_free_memory_is_noticed_unasked(rulestand, table, monkeypatch):
    monkeypatch.setattr(room, "available_bytes", lambda: 0)
    monkeypatch.setattr(room, "_LEAST_BUDGET", 500_000)
    table.to_csv("log.csv", index=False)
    status, out, _ = rulestand(f"build log.csv -o out {LABELLED}")
    assert status == 0 and "set aside before the sample was drawn" in out and "All artifacts" in out


@pytest.mark.parametrize("objective", ["--objective accuracy", "--costs 1,1"])
def test_the_weights_are_heeded(train, table, objective):
    """The sample holds the classes in equal shares, which alone would put the limit near 0.8."""
    noise = np.random.default_rng(1).normal(size=ROWS)
    table["result"] = np.where(table.a + 0.7 * noise > 1.8, "bad", "good")
    assert train(table, f"{LABELLED} {objective}")["held_out"]["accuracy"] > 0.93


def test_declarations_cover_the_whole_table(train, table):
    table["line"] = np.where(table.index % 2, "north", "south")
    table.loc[(table.line == "south") & (table.b > 1), "result"] = "bad"
    odd = table.index[(table.result == "good") & (table.a < -1) & (table.b < 0)][-8:]
    table.loc[odd[:5], "line"] = list("vwxyz")
    table.loc[odd[5:], "a"] = [-60, -9999, np.nan]
    train(table, f"{LABELLED} --optional seen")
    inputs = {item.name: item for item in parse_file("m.rules").inputs}
    assert set(inputs["line"].categories) == set(table.line)
    assert -9999 < inputs["a"].valid[0] < -60 and inputs["a"].optional


def test_counters_and_serial_numbers_are_left_out(table):
    table = table.assign(n=table.index, code=[f"p{row}" for row in table.index])
    material = excerpt_of(table).material
    assert [feature.column for feature in material.features] == ["a", "b"]


def test_the_bound_comes_from_rows_of_its_own(train, table):
    facts = train(table, f"{LABELLED} --max-escape 5%")
    assert facts["curves"]["escape_bound"]["promised"]
    assert np.mean(load("m.rules").predict(table[table.result == "bad"]) == "good") <= 0.05
    material = excerpt_of(table, Settings(max_escape=0.05)).material
    labels, values = material.labels, material.features[0].values
    assert labels.weights[labels.aside].sum() == 0
    drawn = values[labels.aside & (labels.classes == 0)]
    assert drawn.mean() == pytest.approx(table.a[table.result == "good"].mean(), abs=0.2)


def test_groups_are_set_aside_whole(train, table):
    table["lot"] = table.index % 40
    table["b"] = table.lot
    material = excerpt_of(table, Settings(max_escape=0.05), group="lot").material
    lots, aside = material.features[1].values, material.labels.aside
    assert not set(lots[aside]) & set(lots[~aside]) and len(set(lots)) == 32
    assert train(table, f"{LABELLED} --group lot")["held_out"]["rows"] == ROWS / 5


@pytest.mark.parametrize("group", [None, "run"])
def test_earlier_readings_are_the_true_neighbours(table, group):
    table = table.assign(b=table.index + 0.5, run=table.index // 500)
    table.loc[::9, "result"] = None
    windows = excerpt_of(table, lags=3, group=group).material.features[1].values
    assert len(windows) > 900 and (windows == windows[:, :1] - np.arange(4)).all()
    assert (windows[:, 0] % 500 > 3).all() if group else windows.max() < 0.8 * ROWS


def test_history_is_learned_and_measured_on_the_last_rows(train, table):
    table["result"] = np.where(table.a.shift(1) > 1.5, "bad", "good")
    held = train(table, f"{LABELLED} --lags 2", "1M")["held_out"]
    assert held["forward"] and held["rows"] == ROWS / 5 and held["balanced_accuracy"] > 0.98
    Path("m.rules").rename("old.rules")
    again = train(table, f"{LABELLED} --like old.rules", "1M")
    assert again["sample"] and again["held_out"]["balanced_accuracy"] > 0.98


def test_a_spectrum(train, table):
    lines = np.random.default_rng(1).normal(size=(3_000, 32)).round(2)
    lines[::10, 8:12] += 5
    table = pd.DataFrame(lines).add_prefix("s")
    table["result"] = np.where(table.index % 10, "good", "bad")
    facts = train(table, f"{LABELLED} --spectrum s")
    assert facts["sample"] and parse_file("m.rules").inputs[0].ends == ("s0", "s31")
    assert facts["held_out"]["balanced_accuracy"] > 0.95


def test_a_regression_and_one_class_are_drawn_evenly(train, table):
    numbers = table.assign(result=2 * table.a + 1)
    facts = train(numbers, "--label result --task regression --generations 3")
    assert not facts["sample"]["weighted"] and facts["held_out"]["r2"] > 0.95
    table.loc[table.result == "bad", "b"] += 12
    facts = train(table, f"{LABELLED} --one-class")
    assert not facts["sample"]["weighted"] and facts["held_out"]["balanced_accuracy"] > 0.95
    facts = train(table[table.result == "good"][["a", "b"]], QUICK)
    assert facts["sample"] and facts["held_out"]["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label result --max-memory 1k", "allow more with --max-memory"),
        ("--label result --max-memory 500", "such as 500M or 2G"),
        ("--label a --max-memory 500k", "add --task regression"),
        ("--label result --good fine --max-memory 500k", "no row has the good label 'fine'"),
        ("--label result --group lot --max-memory 500k", "no group of 'lot' can be held out"),
    ],
)
def test_refusals(rulestand, table, options, message):
    table.assign(lot=table.result).to_csv("log.csv", index=False)
    status, _, err = rulestand(f"train log.csv -o m.rules {options}")
    assert status == 2 and message in err


@pytest.mark.parametrize(("lags", "is_zero_valid"), [(1, False), (0, True)])
def test_a_dropout_does_not_let_a_dead_sensor_pass_rules_on_changes(train, lags, is_zero_valid):
    flow = np.random.default_rng(0).normal(50, 5, ROWS).round(2)
    result = np.where(np.diff(flow, prepend=50) > 5, "bad", "good")
    flow[400] = 0
    train(pd.DataFrame({"flow": flow, "result": result}), f"{LABELLED} --lags {lags}")
    assert (parse_file("m.rules").inputs[0].valid[0] <= 0) == is_zero_valid

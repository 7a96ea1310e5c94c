"""Identifiers are left out and leaks pointed out, but no measurement. All is simulated."""

import numpy as np
import pandas as pd
import pytest

from rulestand.runtime import DataError
from rulestand.trainer import FeatureSelector, RuleClassifier, RuleRegressor
from rulestand.trainer.features import read_features
from rulestand.trainer.identifiers import without_identifiers
from rulestand.trainer.labels import Labels, number_labels
from rulestand.trainer.leaks import leak_notes

ROWS = np.arange(600)
random = np.random.default_rng(0)
NOISE = random.normal(size=600)
TIMES = pd.date_range("2024-03-01", periods=600, freq="37min")
BAD = random.random(600) < 0.15

IDENTIFIERS = {
    "row counter": {
        "k": ROWS + 1,
        "Zeile": random.permutation(ROWS),
        "Nummer": ROWS[::-1],
        "index": random.choice(9000, 600, replace=False),
        "Unnamed: 0": ROWS,
    },
    "serial number": {
        "Product ID": [f"M{n}" for n in ROWS],
        "tag": [f"A-{n // 3}" for n in ROWS],
        "SerialNo": 70_000 + ROWS // 50,
        "SN": random.integers(10**8, size=150).repeat(4),
        "part_id": 5000 + random.integers(300, size=600),
    },
    "timestamp": {
        "when": TIMES,
        "zoned": TIMES.tz_localize("UTC"),
        "iso": TIMES.strftime("%Y-%m-%dT%H:%M:%S"),
        "Tag": TIMES.strftime("%d.%m.%Y"),
        "DPT": TIMES.strftime("%d-%b-%y %I:%M %p"),
        "test date": TIMES.strftime("%Y%m%d").astype(int),
        "time [ms]": random.permutation(1.7e12 + ROWS * 999),
        "Test Time": 45_000 + ROWS / 97,
        "x7": 1.7e9 + ROWS * 2.5,
    },
}
MEASUREMENTS = {
    "hours": ROWS,
    "Tool wear [min]": ROWS,
    "temp_C": ROWS,
    "x1": ROWS * 5,
    "x2": ROWS / 10,
    "x3": ROWS + 20,
    "pulses": random.integers(10**6, size=600),
    "error counter": random.poisson(30, 600),
    "Reynolds number": random.integers(2000, 10**6, 600),
    "ID": np.rint(25_000 + 15 * NOISE),
    "station id": ROWS % 4,
    "has serial": ROWS % 2,
    "rise time": NOISE + 9,
    "response time [ns]": 1.5e9 + 1e7 * NOISE,
    "frequency at start": 1.5e9 + ROWS * 1e3,
    "firmware": [f"1.{n % 3}.10" for n in ROWS],
    "Firmware": [f"01.02.0{n % 2}" for n in ROWS],
    "Days past due date": ROWS % 30,
    "Bore ID": 25_000 + ROWS % 40,
    "x0": random.permutation(ROWS),
    "variant": [f"V{n % 40}" for n in ROWS],
    "decimal comma": [f"{x:.4f}".replace(".", ",") for x in NOISE],
}


def left_out(name, column):
    table = pd.DataFrame({"noise": NOISE[: len(column)], name: column})
    return "".join(without_identifiers(read_features(table), table, (), "use=", False)[1])


@pytest.mark.parametrize(("kind", "name"), [(k, n) for k in IDENTIFIERS for n in IDENTIFIERS[k]])
def test_identifiers_are_named(kind, name):
    assert f"{name!r} (a {kind})" in left_out(name, IDENTIFIERS[kind][name])


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_measurements_stay(name):
    assert not left_out(name, MEASUREMENTS[name])


def test_a_short_run_of_numbers_needs_its_name_to_be_a_counter():
    assert not left_out("x", ROWS[:100])
    assert left_out("row", ROWS[:100])


def test_a_serial_that_repeats_calls_for_groups():
    assert "--group" in left_out("serial", ROWS // 3)
    assert "--group" not in left_out("serial", ROWS)


def test_the_estimators_leave_out_a_counter_unless_told_to_use_it():
    y = ROWS >= 300
    X = pd.DataFrame({"row": ROWS, "torque": NOISE + y})
    for estimator in (RuleClassifier(), RuleRegressor(generations=2)):
        assert [item.column for item in estimator.fit(X, y).rules_.inputs] == ["torque"]
        assert "'row' (a row counter)" in estimator.notes_[0]
    assert RuleClassifier(use="row").fit(X, y).score(X, y) == 1
    assert FeatureSelector(cost={"torque": 1}).fit(X, y).support_.tolist() == [False, True]
    with pytest.raises(DataError, match="no column 'rwo' to use"):
        RuleClassifier(use=["rwo"]).fit(X, y)
    with pytest.raises(DataError, match="only 'row'"):
        RuleClassifier().fit(X[["row"]], y)


def warnings_for(column, bad=BAD):
    return "".join(leak_notes(read_features({"c": column}), Labels(("ok", "bad"), bad * 1)))


@pytest.mark.parametrize(
    ("column", "wording"),
    [
        (7 - 4 * BAD, "read off"),
        (np.where(BAD, random.choice(["bin 2", "bin 3"], 600), "bin 1"), "read off"),
        (BAD * (ROWS % 3 == 0) * 1, "leaves its usual value, the label is 'bad'"),
        (BAD * (101 + ROWS % 5), "leaves its usual value"),
        (np.where(BAD, NOISE, np.nan), "the label is"),
        ([f"r{bad}{row // 40}" for bad, row in zip(BAD, ROWS, strict=True)], "--group"),
    ],
)
def test_leaks(column, wording):
    assert wording in warnings_for(column) and "--ignore" in warnings_for(column)


@pytest.mark.parametrize(
    "column", [NOISE + 20 * BAD, ROWS % 4 + 4 * BAD, ~BAD * (ROWS % 3 == 0) * 1, ROWS % 2]
)
def test_what_merely_tells_much_is_no_leak(column):
    assert not warnings_for(column)


def test_many_categories_and_few_defects_are_no_leak():
    assert not warnings_for([f"c{row // 5}" for row in ROWS], ROWS % 100 == 0)


def test_a_rescaled_target_is_a_leak():
    features = read_features({"fahrenheit": NOISE * 1.8 + 32, "near": NOISE + ROWS % 2 / 10})
    (note,) = leak_notes(features, number_labels(NOISE, "celsius"))
    assert "'fahrenheit' may give" in note


def test_a_leak_is_still_learned_from():
    classifier = RuleClassifier().fit({"noise": NOISE, "reworked": BAD * 1}, BAD)
    assert classifier.notes_[0].startswith("WARNING: ") and "reworked" in str(classifier.rules_)

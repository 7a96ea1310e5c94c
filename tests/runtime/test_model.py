import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from strategies import rule_sets, seeded
from support import ROOT, case, rules_from

from rulestand.rulelang import parse
from rulestand.runtime import DataError, Model
from rulestand.runtime.samples import random_rows

PART = {"torque": 50, "speed": 1000, "grade": "low", "humidity": None, "ambient": 20}


@pytest.fixture
def pump():
    return Model(case("limits"))


@pytest.mark.parametrize(
    "table",
    [
        np.array([[50, 1000, 0, np.nan, 20], [50, 1000, 2, 1, 20]]),
        [[50, 1000, 0, np.nan, 20], [50, 1000, 2, 1, 20]],
        [[50, 1000, "low", None, 20], ["50", " 1e3 ", " high", 1, ""]],
        {name: [value, value] for name, value in PART.items()} | {"grade": ["low", "high"]},
        pd.DataFrame([PART, PART | {"grade": "high"}]).convert_dtypes().iloc[:, ::-1],
        pd.DataFrame([PART, PART | {"grade": "high"}]).rename(columns={"torque": "Torque [Nm]"}),
    ],
)
def test_every_form_of_table(pump, table):
    assert pump.predict(table).tolist() == ["defect", "good"]


def test_a_masked_reading_is_missing():
    model = Model(rules_from("input x; verdicts ok; decide first; otherwise ok"))
    rows = np.ma.masked_array([[1.0], [2.0]], [[False], [True]])
    assert model.predict(rows).tolist() == ["ok", "undecided"]
    assert model.predict({"x": rows[:, 0]}).tolist() == ["ok", "undecided"]


def test_zero_rows_and_many_blocks(pump):
    assert pump.predict(np.empty((0, 5))).shape == pump.predict([]).shape == (0,)
    rows = random_rows(pump.rules, 1000, np.random.default_rng(0))
    assert (pump.predict(np.tile(rows, (70, 1))) == np.tile(pump.predict(rows), 70)).all()


def test_bad_tables_are_named(pump):
    with pytest.raises(DataError, match="absent: 'speed'"):
        pump.predict({name: [value] for name, value in PART.items() if name != "speed"})
    with pytest.raises(DataError, match="absent: 'humidity'"):
        pump.decide({name: value for name, value in PART.items() if name != "humidity"})
    with pytest.raises(DataError, match="rows of 5 values"):
        pump.predict(np.zeros((3, 4)))
    with pytest.raises(DataError, match="'speed' has 2 rows"):
        pump.predict({name: [value] for name, value in PART.items()} | {"speed": [1, 2]})
    with pytest.raises(DataError, match="call decide"):
        pump.predict(PART)


def test_a_key_that_could_mean_two_inputs_is_not_guessed():
    model = Model(rules_from('input a from "b"; input b from "c"; output y = a - b'))
    assert model.decide({"b": 5, "c": 3}).output == model.decide({"a": 5, "b": 3}).output == 2
    with pytest.raises(DataError):
        model.decide({"b": 5})


@pytest.mark.parametrize(
    ("change", "fault", "why"),
    [
        ({}, None, "rule worn: if 46.5 <= torque < 70"),
        ({"torque": 201}, "torque", "201, outside its valid range 0 to 200"),
        ({"torque": pd.NA}, "torque", "is missing"),
        ({"ambient": "OVLD"}, "ambient", "'OVLD', which is not a finite number"),
        ({"humidity": "1_0"}, "humidity", "not a finite number"),
        ({"grade": 0}, "grade", "not a listed category"),
        ({"speed": 0}, "load", "not finite"),
    ],
)
def test_a_decision_says_why(pump, change, fault, why):
    decision = pump.decide(PART | change)
    assert (decision.verdict, decision.fault) == ("undecided" if fault else "defect", fault)
    assert why in decision.why


@seeded(100)
@given(rule_sets())
def test_one_row_agrees_with_many(rules):
    model = Model(parse(str(rules)))
    rows = random_rows(rules, 30, np.random.default_rng(0))
    for row, verdict, rule, fault, scores in zip(rows, *model.evaluate(rows), strict=True):
        decision = model.decide(
            {
                item.column: item.categories[int(x)] if item.categories and x == x else x
                for item, x in zip(rules.inputs, row, strict=True)
            }
        )
        assert decision.verdict == (
            None if rules.output else [*rules.verdicts, "undecided"][verdict]
        )
        assert decision.rule == [*(r.name for r in rules.rules), None][rule]
        assert decision.fault == [*(v.name for v in rules.values), None][fault]
        got = [decision.output] if rules.output else list(decision.scores.values())
        np.testing.assert_array_equal(got, scores)


def test_a_model_pickles(pump):
    assert pickle.loads(pickle.dumps(pump)).decide(PART) == pump.decide(PART)


def test_the_runtime_needs_only_numpy_and_lark_and_changes_no_global_state():
    script = f"""
import sys, warnings, numpy, lark
warnings.simplefilter("error")
before = set(sys.modules), numpy.geterr(), sys.getrecursionlimit()
from rulestand.runtime import load
model = load({str(ROOT / "tests/cases/limits.rules")!r})
model.predict([[1e300, 0, 0, 0, 0]]), model.decide({PART | {"speed": 0}})
added = {{name.split(".")[0] for name in set(sys.modules) - before[0]}} - sys.stdlib_module_names
assert added <= {{"rulestand", "numpy", "lark"}}, added
assert (numpy.geterr(), sys.getrecursionlimit()) == before[1:]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_category_in_a_row_means_the_same_whatever_the_other_rows_hold():
    model = Model(rules_from('input g one of "1", "2", "3"; output y = count(g is "3")'))
    for others in ([], [[None]], [["1"]]):
        assert model.predict([[2], [np.int64(2)], *others])[:2].tolist() == [1, 1]
    assert model.predict([["2"], ["3"]]).tolist() == [0, 1]

"""Products, ratios and differences as `let` lines. All tables here are simulated."""

import numpy as np
import pandas as pd
import pytest
from support import compiled

from rulestand.targets import verify
from rulestand.trainer import RuleClassifier

RULE_LEARNERS = ["negative-selection", "scorecard", "fuzzy"]


def readings(rows=1500, seed=0, columns="abcde"):
    values = np.random.default_rng(seed).uniform(1, 9, (rows, len(columns))).round(2)
    return pd.DataFrame(values, columns=list(columns))


def lets(model):
    lines = str(model.rules_).splitlines()
    return [line.partition(" = ")[2] for line in lines if line.startswith("let ")]


@pytest.mark.parametrize("method", RULE_LEARNERS)
@pytest.mark.parametrize(("sign", "limit"), [("*", 30), ("/", 2), ("-", 2)])
def test_the_formula_behind_a_fault_is_found(method, sign, limit):
    X, fresh = readings(), readings(seed=1)
    model = RuleClassifier(method).fit(X, X.eval(f"b {sign} d > {limit}"))
    assert lets(model) in ([f"b {sign} d"], [f"d {sign} b"])
    assert model.n_conditions_ <= 6
    assert model.score(fresh, fresh.eval(f"b {sign} d > {limit}")) > 0.985


@pytest.mark.parametrize("seed", range(3))
def test_plain_limits_get_no_formula(seed):
    X = readings(seed=seed)
    assert not lets(RuleClassifier("scorecard").fit(X, (X.a > 7) | ((X.b < 3) & (X.c > 5))))


def test_two_sensors_that_say_nothing_alone_are_found_among_many():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(50, 5, (1500, 40))).add_prefix("p")
    drop = random.normal(0, 0.3, 1500)
    X["p31"] = X.p17 - 2 + drop
    model = RuleClassifier("negative-selection").fit(X, abs(drop) > 0.5)
    assert lets(model) == ["p17 - p31"]


@pytest.mark.parametrize("limit", [1, 2, 3, 4, 10])
@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_formulas_count_toward_the_limit(method, limit):
    X = readings(600)
    model = RuleClassifier(method, max_conditions=limit).fit(X, (X.a * X.b > 45) | (X.c > 3 * X.d))
    assert model.n_conditions_ <= limit


def test_max_derived_limits_them():
    X = readings()
    y = (X.a * X.b > 45) | (X.c > 3 * X.d)
    counts = [len(lets(RuleClassifier("scorecard", max_derived=n).fit(X, y))) for n in (0, 1, 4)]
    assert counts == [0, 1, 2]


def test_a_reading_that_can_be_zero_or_missing_is_not_divided_by():
    X = readings()
    y = X.a > 2 * X.b
    X.loc[:3, ["a", "b"]] = 0
    assert "/" not in "".join(lets(RuleClassifier("scorecard").fit(X, y)))
    X = readings().mask(np.eye(1500, 5, dtype=bool))
    assert not lets(RuleClassifier("scorecard", optional="seen").fit(X, y))


def test_a_formula_is_compiled_and_its_readings_are_checked(tmp_path):
    X = readings(columns=["a", "b", "a_times_b", "b_times_a"])
    model = RuleClassifier("scorecard", good=False).fit(X, X.a * X.b > 30)
    assert model.rules_.lets[0].name.endswith("_2")
    compiled(model.rules_, tmp_path)
    assert verify(model.rules_, tmp_path, X[:100]).ok
    for broken in (np.nan, 0.0, 1e6):
        assert set(model.predict(X.assign(b=broken))) == {-1}


def test_rounding_noise_in_a_difference_is_no_gap():
    random = np.random.default_rng(0)
    air = random.uniform(295, 305, 3000).round(1)
    tenths = random.integers(70, 120, 3000)
    X = pd.DataFrame({"air": air, "process": (air + tenths / 10).round(1)})
    y = np.where(tenths == 86, random.random(3000) < 0.5, tenths < 86)
    model = RuleClassifier("negative-selection").fit(X, y)
    assert model.rules_.precision == "float32"
    assert len(set(model.predict(X[tenths == 86]))) == 1

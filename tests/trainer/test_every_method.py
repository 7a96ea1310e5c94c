"""What must hold whichever method wrote the rules. All tables here are simulated."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from support import BOARDS, compiled

from rulestand.targets import verify
from rulestand.trainer import RuleClassifier
from rulestand.trainer.lessons import NothingToLearn

METHODS = ["scorecard", "fuzzy", "info-extreme", "network"]
pytestmark = [
    pytest.mark.filterwarnings("ignore:No working area"),
    pytest.mark.usefixtures("fewer_random_rows"),
]
every_method = pytest.mark.parametrize("method", METHODS)


def parts(rows=500, seed=0):
    random = np.random.default_rng(seed)
    kind = random.integers(3, size=rows)
    X = pd.DataFrame(
        {"Δp (bar)": random.normal(4.0 * (kind == 1)), "if": random.normal(4.0 * (kind == 2))}
    )
    X["deviations"] = random.normal(100 + 30 * (kind > 0), 10)
    X["line"] = np.where((kind == 2) ^ (random.random(rows) < 0.05), "a b", "c")
    return X, np.array(["ok", "2nd", "leak*/"])[kind]


@cache
def learned_with_gaps(method):
    X, y = parts()
    X.loc[::7, ["if", "line"]] = np.nan
    return RuleClassifier(method, good="ok", optional="seen").fit(X, y).rules_, X


@every_method
@pytest.mark.parametrize(("target", "compiler"), [("host", None), *BOARDS])
def test_the_rules_verify_on_every_target(method, target, compiler, tmp_path):
    rules, X = learned_with_gaps(method)
    compiled(rules, tmp_path, ["c"] if compiler else ["c", "python", "onnx"], target)
    assert verify(rules, tmp_path, X[:50], compiler, target=target).ok


@every_method
def test_the_same_seed_gives_the_same_text(method):
    first, second = (str(RuleClassifier(method).fit(*parts()).rules_) for _ in range(2))
    assert first == second


@every_method
@pytest.mark.parametrize("limit", [1, 2, 3, 5, 8, 13])
def test_the_size_limit_holds(method, limit):
    X, y = parts()
    for labels in (y, y == "ok"):
        try:
            assert (
                RuleClassifier(method, max_conditions=limit).fit(X, labels).n_conditions_ <= limit
            )
        except NothingToLearn as error:
            assert method not in ("scorecard", "fuzzy")
            assert "raise --max-conditions" in str(error)


@every_method
def test_a_broken_sensor_never_passes(method):
    X, y = parts()
    model = RuleClassifier(method, good="ok").fit(X, y)
    assert model.score(*parts(seed=1)) > 0.9
    for item in model.rules_.inputs:
        for broken in (np.nan, np.inf, -9999.0, "open"):
            assert set(model.predict(X.assign(**{item.column: broken}))) == {"undecided"}


@every_method
def test_a_column_full_of_gaps_is_used_only_if_it_is_optional(method):
    X, y = parts()
    X["best"] = np.where(np.arange(len(y)) % 3, np.unique(y, return_inverse=True)[1], np.nan)
    strict, lenient = (RuleClassifier(method, optional=o).fit(X, y) for o in (None, "seen"))
    assert "best" not in str(strict.rules_)
    assert min(strict.score(X, y), lenient.score(X, y)) > 0.85


@every_method
def test_idle_columns_with_gaps_are_not_read(method):
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 4))
    y, X = X[:, 0] + X[:, 1] > 0.5, np.where(random.random(X.shape) < 0.2, np.nan, X)
    assert {item.name for item in RuleClassifier(method).fit(X, y).rules_.inputs} <= {"x0", "x1"}


@pytest.mark.parametrize("method", ["negative-selection", *METHODS])
def test_a_frequent_error_code_is_a_broken_sensor(method):
    X = np.random.default_rng(0).normal(size=(1000, 2))
    y = np.where(X[:, 0] > 0.5, "bad", "ok")
    X[::12, 0] = -9999
    model = RuleClassifier(method, good="ok").fit(X, y)
    assert set(model.predict(X[::12])) == {"undecided"}
    assert "'x0' count as a broken sensor" in " ".join(model.notes_)
    # What most of a class reads is that class's mark.
    y[::12] = "cut"
    assert RuleClassifier(method, good="ok").fit(X, y).rules_.inputs[0].valid[0] < -9999


@every_method
@pytest.mark.parametrize(
    ("offset", "factor", "precision"),
    [
        (0, 1e-9, "float32"),
        (1e7, 0.05, "float64"),
        (0, 3e37, "float64"),
        (0, 1e-42, "float64"),
        (0, 1e300, "float64"),
    ],
)
def test_extreme_readings(method, offset, factor, precision):
    random = np.random.default_rng(0)
    y = random.integers(2, size=300)
    X = {"x": offset + factor * random.normal(6.0 * y), "constant": np.ones(300)}
    model = RuleClassifier(method).fit(X, y)
    assert model.score(X, y) > 0.98
    assert model.rules_.precision == precision or method in ("scorecard", "info-extreme")


@every_method
def test_three_defects_among_many_good_parts_are_caught(method):
    X, y = np.random.default_rng(0).normal(size=(1000, 4)), np.arange(1000) < 3
    X[y, 2] += 7
    predicted = RuleClassifier(method).fit(X, y).predict(X)
    assert (predicted[:3] == 1).all()
    assert np.mean(predicted == y) > 0.99


@every_method
def test_degenerate_tables(method):
    random = np.random.default_rng(0)
    wide, y = random.normal(size=(12, 200)), np.arange(12) % 2
    assert RuleClassifier(method).fit(wide, y).score(wide, y) > 0.7
    X, y = parts()
    y[0] = "lone"
    assert RuleClassifier(method, objective="accuracy").fit(X, y).score(X, y) > 0.5
    with pytest.raises(NothingToLearn, match="constant"):
        RuleClassifier(method).fit(np.ones((20, 2)), np.arange(20) % 2)
    with pytest.raises(ValueError, match="needs labelled defects"):
        RuleClassifier(method).fit(X)

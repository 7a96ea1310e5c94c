"""The estimator's contract. All tables here are simulated."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from rulestand.rulelang import count_conditions, parse
from rulestand.runtime import Model
from rulestand.trainer import FeatureSelector, RuleClassifier, RuleRegressor


def table(rows=600, seed=0):
    X = pd.DataFrame(np.random.default_rng(seed).random((rows, 3)), columns=["a", "b", "c"])
    return X, np.select([X.a > 0.8, X.b > 0.6], [2, 1])


@parametrize_with_checks(
    [
        RuleClassifier(),
        RuleClassifier("scorecard"),
        RuleClassifier("fuzzy"),
        RuleClassifier("info-extreme"),
        RuleClassifier("network", generations=3),
        RuleRegressor(generations=3),
        FeatureSelector(generations=3),
    ]
)
@pytest.mark.filterwarnings("ignore:No working area")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("labels", "undecided"),
    [([7, 3, 10], -1), ([-1.0, 0.0, 1.0], -2), (["ok", "leak", "7"], "undecided")],
)
def test_labels_come_back_in_their_own_type(labels, undecided):
    X, classes = table()
    y = np.array(labels)[classes]
    model = RuleClassifier().fit(X, y)
    assert model.predict(X).dtype == y.dtype
    assert (model.predict(X) == y).all()
    assert model.predict(X.assign(a=np.nan)).tolist() == [undecided] * len(X)


def test_an_undecided_row_is_no_boolean():
    X, classes = table()
    model = RuleClassifier().fit(X, classes > 0)
    assert model.predict(X).dtype == bool
    assert set(model.predict(X.assign(a=np.inf))) == {-1}
    with pytest.raises(ValueError, match="one of the classes"):
        RuleClassifier(undecided_label=0).fit(X, classes)


def test_predictions_are_those_of_the_text():
    X, classes = table()
    model = RuleClassifier().fit(X, classes)
    fresh, _ = table(seed=1)
    text = parse(str(model.rules_))
    assert Model(text).predict(fresh).tolist() == model.predict(fresh).astype(str).tolist()
    assert model.n_conditions_ == count_conditions(text) == 2
    assert [item.name for item in text.inputs] == ["a", "b"]
    assert (
        pickle.loads(pickle.dumps(model)).predict(fresh[["b", "a"]]) == model.predict(fresh)
    ).all()


def test_good_comes_first_and_rare_last():
    X, classes = table()
    y = np.array(["common", "less", "rare"])[classes]
    assert RuleClassifier().fit(X, y).rules_.verdicts == ("common", "less", "rare")
    assert RuleClassifier(good="rare").fit(X, y).rules_.verdicts == ("rare", "common", "less")


def test_awkward_columns_round_trip_and_stay_distinct():
    columns = ["Δp (bar)", "2nd", "if", "and", "int", "a*/b", "U-out", "U out", "U_out", "%", "#"]
    X = pd.DataFrame(np.eye(len(columns)).repeat(20, axis=0), columns=columns)
    inputs = RuleClassifier().fit(X).rules_.inputs
    assert [item.column for item in inputs] == columns
    assert len({item.name for item in inputs}) == len(columns)
    assert (inputs[0].name, inputs[0].unit) == ("Δp", "bar")


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, ["ok"] * 6, "only one class"),
        ({}, list("abcdef"), "different in every row"),
        ({}, ["ok", None] * 3, "empty label"),
        ({}, ["ok", "undecided"] * 3, "reserved"),
        ({"good": "okk"}, ["ok", "bad"] * 3, "did you mean 'ok'"),
        ({"one_class": True}, ["ok", "bad"] * 3, "which label is the good one"),
        ({"optional": ["z"]}, [0, 1] * 3, "no column 'z'"),
        ({"max_conditions": 0}, [0, 1] * 3, "max_conditions must be 1 or more, not 0"),
        ({"method": "magic"}, [0, 1] * 3, "method must be one of"),
    ],
)
def test_bad_input_is_named(options, y, message):
    with pytest.raises(ValueError, match=message):
        RuleClassifier(**options).fit(table(6)[0], y)


def test_a_failed_fit_leaves_no_old_rules():
    X, classes = table()
    model = RuleClassifier().fit(X, classes)
    with pytest.raises(ValueError, match="no rule can be learned"):
        model.fit(X * 0, 2 - classes)
    with pytest.raises(NotFittedError):
        model.predict(X)

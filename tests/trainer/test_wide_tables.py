"""Where only a shortlist of a wide table's columns takes part, the telling ones are on it."""

import numpy as np

from rulestand.trainer import FeatureSelector, RuleClassifier
from rulestand.trainer.negative_selection import one_class

ROWS = 400


def inputs_of(model):
    return {item.column for item in model.rules_.inputs}


def test_one_category_among_many_is_found():
    random = np.random.default_rng(0)
    X = {f"c{index}": random.choice(list("abcdefghijklmnop"), ROWS) for index in range(70)}
    y = X["c69"] == "p"
    assert inputs_of(RuleClassifier("info-extreme").fit(X, y)) == {"c69"}
    assert FeatureSelector(generations=3).fit(X, y).best_by_size_[1] == ["c69"]


def test_one_change_among_many_is_found():
    X = np.random.default_rng(0).normal(size=(ROWS, 500)).cumsum(axis=0)
    y = np.diff(X[:, -1], prepend=0) > 0.5
    model = RuleClassifier("negative-selection", lags=3, max_derived=0).fit(X, y)
    assert "x499 - previous(x499, 1)" in str(model.rules_)


def test_good_parts_alone_have_each_group_of_columns_watched():
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 7)).repeat(100, axis=1) + random.normal(0, 0.1, (100, 700))
    watched = inputs_of(RuleClassifier(max_conditions=14).fit(X))
    assert {int(name[1:]) // 100 for name in watched} == set(range(7))


def test_sensors_that_take_turns_are_all_watched(monkeypatch):
    monkeypatch.setattr(one_class, "_MOST_EXPLAINED", 100)
    random = np.random.default_rng(0)
    X = np.tile(random.normal(size=(100, 2)), 100) + random.normal(0, 0.1, (100, 200))
    watched = inputs_of(RuleClassifier(max_conditions=4).fit(X))
    assert {int(name[1:]) % 2 for name in watched} == {0, 1}

"""Feature selection. All tables here are simulated."""

import numpy as np
import pandas as pd
import pytest

from rulestand.trainer import FeatureSelector, RuleClassifier, RuleRegressor
from rulestand.trainer.selection.kinship import clustered, grouped

VARIANTS = ["grouping", "clustering", "fixed-part", "classic", "islands"]


def parts(rows=600):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 20))).add_prefix("s")
    X["twin"], X["constant"] = X.s3 + random.normal(0, 0.05, rows), 1.0
    return X, np.where((abs(X.s3) > 1) | (X.s7 > 0.8), "bad", "good")


def kept(selector):
    return set(selector.get_feature_names_out())


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_columns_that_matter_are_kept_once(variant):
    X, y = parts()
    selector = FeatureSelector(variant).fit(X, y)
    assert kept(selector) in ({"s3", "s7"}, {"twin", "s7"})
    assert list(map(set, selector.near_duplicates_)) == [{"s3", "twin"}]
    assert selector.transform(X).shape == (600, 2)
    assert all(len(columns) == size for size, columns in selector.best_by_size_.items())


def test_columns_that_matter_only_together_are_found():
    X = np.random.default_rng(0).normal(size=(800, 20))
    assert kept(FeatureSelector().fit(X, X[:, 4] * X[:, 11] > 0)) == {"x4", "x11"}


def test_each_of_a_few_weak_columns_is_kept_and_none_by_chance():
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 5))
    assert len(kept(FeatureSelector().fit(X, X.sum(axis=1) > random.normal(0, 4, 1000)))) == 5
    X = random.normal(size=(60, 300))
    assert {"x0", "x1"} <= (few := kept(FeatureSelector().fit(X, X[:, 0] + X[:, 1] > 0.4)))
    assert len(few) <= 5


def test_a_number_as_the_target_and_a_category_as_a_column():
    X, _ = parts()
    X["line"] = np.resize(["a", "b", "c"], len(X))
    assert kept(FeatureSelector().fit(X, X.s1 + 2 * (X.line == "b"))) == {"s1", "line"}


@pytest.mark.parametrize("dear", ["s3", "twin"])
def test_the_cheaper_of_two_alike_is_kept(dear):
    X, y = parts()
    cost = dict.fromkeys(X, 1) | {dear: 20}
    assert kept(FeatureSelector(cost=cost).fit(X, y)) == {"s3", "twin", "s7"} - {dear}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"s0": -1}, "'s0' must be a number from 0 up"), ({"s1": "x"}, "not 'x'")],
)
def test_bad_prices(change, message):
    X, y = parts()
    with pytest.raises(ValueError, match=message):
        FeatureSelector(cost=dict.fromkeys(X, 1) | change).fit(X, y)
    with pytest.raises(ValueError, match="list 22 prices"):
        FeatureSelector(cost=[1, 2]).fit(X, y)


def test_gaps_count_against_a_column_unless_it_is_optional():
    X, y = parts()
    X.loc[::2, "s7"] = np.nan
    assert "s7" not in kept(FeatureSelector().fit(X, y))
    assert "s7" in kept(FeatureSelector(optional="seen").fit(X, y))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_limit_holds_on_wide_and_tiny_tables(variant):
    X = np.random.default_rng(0).normal(size=(20, 300)) * 1e38
    selector = FeatureSelector(variant, max_inputs=2, generations=5)
    assert 1 <= len(kept(selector.fit(X, X[:, :9].sum(axis=1) > 0))) <= 2
    assert kept(selector.fit(X[:, :1], X[:, 0] > 0)) == {"x0"}


@pytest.mark.parametrize("method", ["negative-selection", "fuzzy", "info-extreme", "network"])
def test_max_inputs_comes_before_any_learner(method):
    X, y = parts()
    model = RuleClassifier(method, max_inputs=1, generations=5).fit(X, y)
    assert [item.column for item in model.rules_.inputs] == model.curves_["selected"]
    assert len(model.rules_.inputs) == 1
    assert model.score(X, y) > 0.7


def test_max_inputs_for_a_regression_and_not_for_good_parts_alone():
    X, _ = parts()
    model = RuleRegressor(max_inputs=2, generations=5).fit(X, 3 * X.s0 + 2 * X.s1 + X.s2)
    assert [item.name for item in model.rules_.inputs] == ["s0", "s1"]
    with pytest.raises(ValueError, match="needs labelled defects"):
        RuleClassifier(max_inputs=2).fit(X)


@pytest.mark.parametrize("centres_of", [grouped, clustered])
def test_groups_gather_around_their_best_member(centres_of):
    ties = np.array([[1, 0.9, 0, 0.1], [0.9, 1, 0, 0], [0, 0, 1, 0.8], [0.1, 0, 0.8, 1]])
    assert centres_of(ties, np.array([0.2, 1, 0.5, 0.1]), 0.3).tolist() == [1, 1, 2, 2]

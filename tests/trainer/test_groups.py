"""No split divides a group. The tables are simulated."""

import numpy as np
import pytest
from scipy.stats import binomtest

from rulestand.runtime import DataError
from rulestand.trainer import FeatureSelector, RuleClassifier, RuleRegressor
from rulestand.trainer.confidence import interval, upper_bound
from rulestand.trainer.features import read_features
from rulestand.trainer.labels import Labels
from rulestand.trainer.lessons import make_lesson
from rulestand.trainer.selection.judge import Judge
from rulestand.trainer.settings import Settings


def grouped(classes, groups):
    return Labels(("a", "b", "c"), np.asarray(classes)).grouped_by(groups)[0]


@pytest.mark.parametrize("count", [30, 300, 20_000])
@pytest.mark.parametrize("pure", [True, False])
def test_folds_keep_groups_whole_and_balance_the_classes(count, pure):
    random = np.random.default_rng(0)
    groups = random.integers(count, size=40_000)
    classes = np.array([0, 0, 0, 0, 1, 2])[(groups if pure else np.arange(40_000)) % 6]
    fold_of = grouped(classes, groups).folds(5, random)
    assert len(set(zip(groups, fold_of, strict=True))) == len(set(groups))
    for kind in range(3):
        assert np.bincount(fold_of[classes == kind]) / np.sum(classes == kind) == pytest.approx(
            [0.2] * 5, abs=0.03
        )


def test_few_groups_fill_the_first_folds_also_after_rows_are_taken():
    labels = grouped([0, 0, 1, 1, 2, 2, 0], list("ppqqrrs")).rows(np.arange(2, 7))
    assert labels.group_count == 3
    assert set(labels.folds(5, np.random.default_rng(0))) == {0, 1, 2}


def test_gaps_are_one_group_and_a_class_in_one_group_is_named():
    labels, notes = Labels(("a", "b"), np.array([0, 0, 0, 1, 1])).grouped_by(["", None, 1, 2, 2])
    assert labels.group_count == 3
    assert "count as one group: 2 of 5" in notes[0] and "'b' lie in one group" in notes[1]


@pytest.mark.parametrize("seed", range(8))
def test_rows_set_aside_split_no_group_and_take_no_class_away(seed):
    groups = np.arange(60) // 6
    classes = np.where(np.arange(60) == 7, 2, np.arange(60) % 2)
    held = grouped(classes, groups).set_aside(5, np.random.default_rng(seed))
    assert held.any() and not set(groups[held]) & set(groups[~held])
    assert set(classes[~held]) == {0, 1, 2}


def test_selection_is_not_taken_in_by_columns_that_tell_the_recording():
    random = np.random.default_rng(0)
    groups = np.arange(1200) // 40
    y = groups % 2
    X = {
        f"mark{n}": random.normal(size=30)[groups] + random.normal(0, 0.01, 1200) for n in range(8)
    }
    X["signal"] = y + random.normal(0, 0.5, 1200)
    marks, signal = np.arange(9) < 8, np.arange(9) == 8

    def errors(groups):
        lesson = make_lesson(read_features(X), grouped(y, groups), Settings())
        return Judge(lesson, lesson.merits()).errors(np.array([marks, signal]))

    assert errors(None) == pytest.approx([0, 0.45], abs=0.1)
    assert errors(groups) == pytest.approx([1, 0.45], abs=0.15)
    selector = FeatureSelector(max_inputs=1, generations=5)
    assert selector.fit(X, y, groups=groups).support_.tolist() == signal.tolist()


@pytest.mark.parametrize("estimator", [RuleClassifier, RuleRegressor, FeatureSelector])
@pytest.mark.parametrize(
    ("groups", "message"), [([7] * 40, "into one group"), ("lot", "each of the 40 rows")]
)
def test_bad_groups(estimator, groups, message):
    with pytest.raises(DataError, match=message):
        estimator().fit(np.arange(40.0)[:, None], np.arange(40) // 20, groups=groups)


@pytest.mark.parametrize(("count", "total"), [(0, 10), (3, 339), (10, 10), (1, 10**6)])
def test_bounds_are_exact(count, total):
    assert interval(count, total) == pytest.approx(
        binomtest(count, total).proportion_ci(), abs=1e-9
    )
    one_sided = binomtest(count, total, alternative="less").proportion_ci(0.9).high
    assert upper_bound([count, total], total, 0.9) == pytest.approx([one_sided, 1], abs=1e-9)


def test_nothing_counted_bounds_nothing():
    assert interval(0, 0) == (0, 1)

"""Choosing the method and the size. All tables here are simulated."""

import numpy as np
import pytest

from rulestand.trainer import RuleClassifier
from rulestand.trainer.auto import method
from rulestand.trainer.auto.race import Candidate, Race
from rulestand.trainer.settings import Settings

X = np.random.default_rng(0).normal(size=(2400, 8)).round(1)
TRUTHS = {
    "negative-selection": ((X[:, 0] > 1) & (X[:, 1] > 0)),
    "scorecard": (X > 0.5).sum(axis=1) >= 3,
    "network": X.sum(axis=1) > 0,
}


def chosen(model):
    return [entry["method"] for entry in model.curves_["tried"] if entry["outcome"] == "chosen"]


@pytest.mark.parametrize("suited", TRUTHS)
def test_the_method_that_suits_the_table_is_chosen(suited):
    model = RuleClassifier().fit(X, TRUTHS[suited])
    assert chosen(model) == [suited]
    assert model.score(X, TRUTHS[suited]) > 0.98
    assert min(entry["folds"] for entry in model.curves_["tried"]) == 1


def test_the_text_does_not_depend_on_the_jobs():
    noisy = X[:400, :3].sum(axis=1) + X[:400, 7] > 0
    one, two = (RuleClassifier(n_jobs=jobs).fit(X[:400, :6], noisy) for jobs in (None, 2))
    assert str(one.rules_) == str(two.rules_)
    assert one.curves_["tried"] == two.curves_["tried"]


def test_when_time_is_up_the_favourite_still_gives_rules():
    model = RuleClassifier(time_limit=1e-6).fit(X, TRUTHS["scorecard"])
    assert [entry["outcome"] for entry in model.curves_["tried"]] == [
        "chosen",
        *["out of time"] * 5,
    ]
    assert model.score(X, TRUTHS["scorecard"]) > 0.98


def test_no_group_is_on_both_sides_of_an_inner_fold(monkeypatch):
    trial, overlaps = method._trial, []

    def spy(lesson, formulas, split, settings):
        overlaps.append(np.intersect1d(*(lesson.labels.groups[rows] for rows in split)).size)
        return trial(lesson, formulas, split, settings)

    monkeypatch.setattr(method, "_trial", spy)
    RuleClassifier().fit(X[:300], TRUTHS["negative-selection"][:300], groups=np.arange(300) // 10)
    assert overlaps and not any(overlaps)


def raced(*entries):
    """Each entry is a method, its size, and the rows of 10,000 that it gets wrong."""
    candidates = [
        Candidate(Settings(name), [np.isin(np.arange(10_000), wrong)], [size])
        for name, size, wrong in entries
    ]
    return candidates.index(Race(candidates, [np.ones(10_000)]).finish())


def test_the_easier_of_near_equals_wins():
    favourite = ("scorecard", 40, range(1000))
    assert raced(favourite, ("scorecard", 10, range(1020))) == 1
    assert raced(favourite, ("scorecard", 10, range(1100))) == 0
    assert raced(favourite, ("network", 30, range(980))) == 0
    assert raced(favourite, ("network", 30, range(900))) == 1
    assert raced(("scorecard", 9, range(50)), ("negative-selection", 10, range(50))) == 1


def test_where_errors_are_rare_twice_as_many_are_not_near_equal():
    assert raced(("scorecard", 40, range(20)), ("negative-selection", 5, range(40))) == 0


def test_a_scorecard_that_is_out_of_time_stays_a_sketch_and_says_so():
    X = np.random.default_rng(0).normal(size=(2_000, 4))
    y = X.sum(axis=1) > 0
    model = RuleClassifier("scorecard", max_derived=0, time_limit=1e-6).fit(X, y)
    assert model.score(X, y) > 0.85
    assert any("time limit" in note for note in model.notes_)

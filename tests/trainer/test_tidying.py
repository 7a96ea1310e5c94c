"""Learned files lint clean, and tidying them changes no verdict."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from support import rules_from

from rulestand.cli.main import main
from rulestand.review import diff, lint
from rulestand.rulelang import parse_file
from rulestand.trainer import RuleClassifier, RuleRegressor, from_sklearn
from rulestand.trainer.pruning import without_idle_limits, without_outbid_rules
from rulestand.trainer.tidying import with_acceptances

INPUTS = "input x valid 0 to 9; input y valid 0 to 9 optional; verdicts ok, bad"
LIST = f"{INPUTS}; decide first; rule z: if x > 8 and y > 8 then ok; otherwise ok"


@pytest.fixture(scope="module")
def parts():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(5, 1, (600, 4)), columns=list("abcd"))
    X["line"] = random.choice(["north", "south"], len(X))
    return X, np.where(X.a + X.b + random.normal(0, 0.4, len(X)) > 11, "bad", "ok")


def assert_clean(rules):
    result = lint(rules)
    assert (result.findings, result.not_decided) == ([], [])
    return result


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "negative-selection"},
        {"method": "negative-selection", "max_escape": 0.1},
        {"method": "scorecard"},
        {"method": "fuzzy"},
        {"method": "info-extreme"},
        {"method": "network", "generations": 3},
        {"one_class": True},
    ],
    ids=str,
)
def test_a_learned_file_is_clean(parts, settings):
    assert_clean(RuleClassifier(good="ok", random_state=0, **settings).fit(*parts).rules_)


def test_a_regression_is_clean(parts):
    X, _ = parts
    assert_clean(RuleRegressor(generations=3, random_state=0).fit(X, X.a * X.b).rules_)


def test_inputs_and_verdicts_kept_for_callers_are_accepted_once(parts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts[0].assign(y=parts[1]).to_csv("parts.csv", index=False)
    old = rules_from("input a; input b; input c; verdicts ok, so, bad; decide first")
    line = "train parts.csv --label y --method scorecard --max-conditions 2"
    line += " --like old.rules --force"
    for _ in range(2):
        (tmp_path / "old.rules").write_text(str(old))
        assert main([*line.split(), "-o", "new.rules"]) == 0
        old = parse_file("new.rules")
    notes = assert_clean(old).notes
    assert {(note.kind, note.is_accepted) for note in notes} == {
        ("never-given", True),
        ("unused", True),
    }
    assert str(old).count("# accept") == len(notes)


@pytest.mark.parametrize("leaves", [2, 12])
def test_a_tree_is_clean_though_a_class_has_no_leaf(parts, leaves):
    X, y = parts[0].drop(columns="line"), ["odd", *parts[1][1:]]
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, min_samples_leaf=9, random_state=0)
    assert len(assert_clean(from_sklearn(tree.fit(X, y))).notes) == 1


@pytest.mark.parametrize(
    "body",
    [
        f"{LIST}; rule a: if x <= -2 and y > 1 then bad; rule b: if x > 5 then bad",
        f"{LIST}; rule a: if 3 < x <= 3 then bad; rule b: if -1 < x <= 4 then bad",
        f"{LIST}; rule a: if -1 < y <= 4 and x outside -3 to 7 then bad",
        f"{LIST}; rule a: if (y > -1 or y is missing) and x > 5 then bad",
        f"{LIST}; rule a: if y > -1 and x > 5 then bad",
        f"{LIST}; let n = count(x > 1, x > 5); rule a: if n <= 2 then bad",
        f"{LIST}; let n = count(x > 1, y > 5); rule a: if n <= 2 and x > 1 then bad",
        f"{INPUTS}; decide score; rule a: if x < 10 then ok +1; rule b: if x > y then bad +2",
    ],
)
def test_idle_limits_go_and_every_verdict_stays(body):
    rules = rules_from(body)
    pruned = with_acceptances(without_idle_limits(rules), {"n": "to stay"})
    assert lint(rules).findings
    assert_clean(pruned)
    assert diff(rules, pruned).is_same


def test_the_width_of_a_peak_has_no_upper_limit():
    body = f"{LIST}; input s[40] valid -9 to 9; let w = mean(s[5:30]) - max(s[5:30])"
    pruned = without_idle_limits(rules_from(f"{body}; rule a: if w outside -4 to 0.3 then bad"))
    assert "rule a: if w < -4 then bad" in str(pruned)


def test_an_outbid_fuzzy_rule_goes_and_a_gap_is_accepted():
    rules = rules_from(
        "input x valid 0 to 9; verdicts ok, bad; decide strongest; term x is low = falling(1, 3)"
        "; term x is high = rising(4, 6); term x is top = rising(7, 8); rule a: if x is low then ok"
        "; rule b: if x is high then bad; rule c: if x is top then ok certainty 0.5; otherwise bad"
    )
    pruned = with_acceptances(without_outbid_rules(rules, {0}), {})
    assert [finding.kind for finding in lint(rules).findings] == ["gap", "hidden"]
    assert [rule.name for rule in pruned.rules] == ["a", "b"]
    assert [note.kind for note in assert_clean(pruned).notes] == ["gap"]
    assert diff(rules, pruned).is_same

"""Decision trees as rules. All tables here are simulated."""

import re

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import BOARDS, compiled

from rulestand.codegen import compile_rules
from rulestand.rulelang import RulestandError, count_conditions, parse
from rulestand.runtime import Model
from rulestand.targets import load_profile
from rulestand.targets.run_c import run_c
from rulestand.targets.toolchain import find_toolchain
from rulestand.trainer import from_sklearn

pytestmark = pytest.mark.usefixtures("fewer_random_rows")

NAMES = ["Δp (bar)", "if", "a*/b", "tiny"]


def fitted(leaves, gaps=False):
    random = np.random.default_rng(leaves)
    X = random.normal(size=(3000, 4)).round(3) * [1, 1e-3, 1e7, 1e-5]
    y = np.array([7, 3, 10])[
        ((X / X.std(axis=0)).sum(axis=1) + random.normal(size=3000) > 0) + (X[:, 0] > 1) * 1
    ]
    rows = np.where(gaps & (y == 3)[:, None] & (random.random(X.shape) < 0.2), np.nan, X)
    return DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(rows, y), X


def on_thresholds(tree, X):
    """Rows that reach each split, on its threshold and the float32 numbers around it."""
    paths, rows = tree.decision_path(X).tocsc(), []
    for node in np.flatnonzero((tree.tree_.children_left >= 0) & np.isfinite(tree.tree_.threshold)):
        exact = tree.tree_.threshold[node]
        near = np.float32(exact)
        for value in (exact, near, np.nextafter(near, -np.inf), np.nextafter(near, np.inf)):
            for row in X[paths[:, node].indices[:1]]:
                rows.append(
                    [*row[: tree.tree_.feature[node]], value, *row[tree.tree_.feature[node] + 1 :]]
                )
    return np.array(rows)


@pytest.mark.parametrize("leaves", [2, 16, 600])
@pytest.mark.parametrize("gaps", [False, True])
def test_the_rules_predict_what_the_tree_does(leaves, gaps):
    tree, X = fitted(leaves, gaps)
    rows = np.concatenate([X, on_thresholds(tree, X)])
    model = Model(parse(str(from_sklearn(tree, feature_names=NAMES))))
    got = model.predict(dict(zip(NAMES, rows.T, strict=True)))
    assert got.tolist() == tree.predict(rows).astype(str).tolist()


@pytest.mark.parametrize(("target", "compiler"), [("host", None), *BOARDS])
@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_every_profile_agrees_with_the_tree_on_its_thresholds(target, compiler, optimize, tmp_path):
    tree, X = fitted(64)
    rules, rows = from_sklearn(tree, NAMES), on_thresholds(tree, X).astype(np.float32)
    compiled(rules, tmp_path, ["c"], target, optimize)
    calls = run_c(rules, rows, tmp_path, find_toolchain(load_profile(target), compiler))
    assert (
        tree.classes_[calls["model_predict"]["verdict"].astype(int)] == tree.predict(rows)
    ).all()


def test_the_c_has_about_as_many_comparisons_as_the_tree_has_splits():
    rules = from_sklearn(fitted(200)[0])
    text = compile_rules(rules, ["c"])["model.c"].decode()
    body = re.sub(r"/\*.*?\*/", "", text[text.index("void model_decide") :], flags=re.DOTALL)
    assert len(re.findall(" [<>]=? ", body[: body.index("model_predict")])) <= 1.05 * len(
        rules.rules
    )
    assert count_conditions(rules) > 5 * len(rules.rules)


def test_a_tree_without_splits_still_checks_a_reading():
    rules = from_sklearn(DecisionTreeClassifier().fit([[1], [1]], ["ok", "ok"]))
    assert Model(rules).predict([[5], [np.nan]]).tolist() == ["ok", "undecided"]


def test_bad_arguments_are_named():
    with pytest.raises(RulestandError, match="not DecisionTreeRegressor"):
        from_sklearn(DecisionTreeRegressor())
    with pytest.raises(RulestandError, match="4 different names"):
        from_sklearn(fitted(2)[0], ["a", "a", "b", "c"])

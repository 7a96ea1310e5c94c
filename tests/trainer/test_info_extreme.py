"""Rings and balls. All tables here are simulated."""

from math import log2

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

from rulestand.rulelang.analysis import single_tests
from rulestand.runtime import Model
from rulestand.trainer import RuleClassifier
from rulestand.trainer.info_extreme.criterion import fit_radii, is_working, kullback

ORDER = ["low", "normal", "high"]


def plant(rows=900, seed=0):
    """Five readings that drift together, each in its own units, and one that does not."""
    random = np.random.default_rng(seed)
    level = random.integers(3, size=rows)
    readings = 3 * level[:, None] + random.normal(size=(rows, 5))
    X = pd.DataFrame(readings * [1, 10, 100, 0.01, -1] + [0, 500, 0, 0, 0], columns=list("abcde"))
    return X.assign(idle=random.normal(size=rows)), np.array(ORDER)[level]


def faults(rows=900, seed=0):
    """Each fault raises its own pair of readings."""
    random = np.random.default_rng(seed)
    kind = random.integers(3, size=rows)
    X = random.normal(size=(rows, 4)) + 5 * np.array([[0] * 4, [1, 1, 0, 0], [0, 0, 1, 1]])[kind]
    return pd.DataFrame(X, columns=list("abcd")), np.array(["ok", "bearing", "seal"])[kind]


@pytest.mark.parametrize(
    ("alpha", "beta", "by_hand"),
    [
        (0, 0, 0.99 * log2(199)),  # s = 0.01
        (0.1, 0.14, 0.75 * log2(7)),  # s = 0.25
        (0.3, 0.09, 0.6 * 2),  # s = 0.4, and 1.6 / 0.4 = 4
        (0.24, 0.25, 0.5 * log2(3)),
        (0.5, 0.49, 0),
        (0.9, 0.9, 0),  # The formula alone would rise again for a container that is always wrong.
    ],
)
def test_the_criterion(alpha, beta, by_hand):
    assert kullback(alpha, beta) == pytest.approx(by_hand, abs=1e-12)


def test_the_working_area_leaves_out_a_half():
    assert is_working(0.49, 0.49)
    assert not is_working(0.5, 0)
    assert not is_working(0, sum([0.1] * 5))


def rings(shares):
    counts, radii = np.array([shares], float), np.zeros(len(shares), int)
    within = np.empty((1, len(shares), len(shares[0]) + 1))
    return fit_radii(counts, np.zeros((1, 1), int), within, radii), radii.tolist()


def test_radii_worked_out_by_hand():
    worth, radii = rings([[0.6, 0.3, 0.1, 0, 0], [0, 0.14, 0.56, 0.3, 0], [0, 0, 0, 0.1, 0.9]])
    assert radii == [1, 3, 4]
    # Alpha and beta are 0.1 and 0.14, 0.14 and 0.1, and 0.1 and 0.
    assert worth == pytest.approx((2 * 0.75 * log2(7) + 0.89 * log2(1.89 / 0.11)) / 3)


def test_a_perfect_ring_does_not_make_up_for_a_lost_class():
    worth, _ = rings([[1, 0, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]])
    assert worth < 0


def test_ordered_classes_get_rings_with_tolerances_in_their_own_units():
    X, y = plant()
    model = RuleClassifier(order=ORDER, good="normal").fit(X, y)
    assert model.score(*plant(seed=1)) > 0.93
    rules = model.rules_
    # The last ring takes in every part here, so it is written as `otherwise`.
    assert [*(rule.verdict for rule in rules.rules), rules.otherwise] in (ORDER, ORDER[::-1])
    assert rules.verdicts[0] == "normal"
    assert "idle" not in str(rules)
    for test in single_tests(rules.lets[0].expression):
        name, limit = sorted([test.left, test.right], key=lambda side: isinstance(side, float))
        assert X[name].min() < limit < X[name].max()
    curves = model.curves_
    assert [point["delta"] for point in curves["tolerance"]] == list(range(1, 51))
    assert curves["criterion"] > curves["joint"]["criterion"] > 0
    for entry in curves["classes"]:
        assert entry["working"]
        assert entry["criterion"] in [point["criterion"] for point in entry["curve"]]


@pytest.mark.parametrize(("table", "order"), [(plant, ORDER), (faults, None)])
def test_the_recorded_errors_are_those_of_the_text(table, order):
    X, y = table(rows=300)
    model = RuleClassifier("info-extreme", order=order).fit(X, y)
    scores = Model(model.rules_).evaluate(X).scores
    for entry in model.curves_["classes"]:
        label = entry["label"]
        inside = (
            model.predict(X) == label if order else scores[:, model.rules_.verdict_index(label)] > 0
        )
        assert entry["alpha"] == pytest.approx(1 - inside[y == label].mean(), abs=1e-4)
        beta = max(inside[y == other].mean() for other in set(y) - {label})
        assert entry["beta"] == pytest.approx(beta, abs=1e-4)


def test_unordered_classes_get_balls_and_what_lies_in_none_is_undecided():
    model = RuleClassifier("info-extreme", good="ok").fit(*faults())
    assert model.curves_["classifier"] == "multimodal"
    assert model.score(*faults(seed=1)) > 0.95
    both = pd.DataFrame([[5, 5, 5, 5]], columns=list("abcd"))
    assert model.predict(both).tolist() == ["undecided"]


def test_no_working_area_is_said_in_the_file_and_aloud():
    X, y = plant()
    y[y == "high"] = np.random.default_rng(0).choice(["high", "twin"], np.sum(y == "high"))
    with pytest.warns(ConvergenceWarning, match="No working area"):
        model = RuleClassifier(order=[*ORDER, "twin"]).fit(X[["a"]], y)
    assert "# No working area was found, so do not use these rules" in str(model.rules_)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (["low", "high"], "leaves out 'normal'"),
        (["low", "nromal", "high"], "'nromal', which is no class.*did you mean 'normal'"),
        (["low", "low", "normal", "high"], "'low' twice"),
    ],
)
def test_a_wrong_order_lists_the_classes(order, message):
    with pytest.raises(ValueError, match=message) as caught:
        RuleClassifier(order=order).fit(*plant())
    assert all(repr(name) in str(caught.value).partition("classes are")[2] for name in ORDER)


def test_an_order_is_for_this_method_only():
    with pytest.raises(ValueError, match="for info-extreme, not for fuzzy"):
        RuleClassifier("fuzzy", order=ORDER).fit(*plant())

"""The neuro-fuzzy learner. All tables here are simulated, unless they say otherwise."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import DATA, needs_data, rules_from

from rulestand.rulelang import parse
from rulestand.rulelang.model import Is, weighted_parts
from rulestand.runtime import Model
from rulestand.trainer import RuleClassifier
from rulestand.trainer.fuzzy.course import Course, score_floors
from rulestand.trainer.fuzzy.descent import evaluate, steepness
from rulestand.trainer.fuzzy.network import Network, Term, Unit, crisp_term

SCALE = ["very_low", "low", "medium", "high", "very_high"]


def pumps(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"vibration": random.uniform(0, 10, rows)})
    X["pressure"], X["noise"] = random.uniform(100, 300, rows), random.normal(size=rows)
    X["seal"] = random.choice(["rubber", "steel", "viton"], rows)
    leaks = (X.vibration > 6) & (X.pressure < 200)
    return X, np.select([leaks, (X.seal == "viton") & (X.vibration < 3)], ["leak", "stuck"], "ok")


def small_network():
    terms = {
        "low": Term(0, "falling", (-0.8, 0.9), (-9, 9)),
        "high": Term(0, "rising", (-0.5, 1.1), (-9, 9)),
        "band": Term(1, "trapezoid", (-1.5, -0.3, 0.2, 1.2), (-9, 9)),
        "peak": Term(2, "triangle", (-1.0, 0.1, 1.4), (-9, 9)),
        "flag": crisp_term(3),
    }
    units = (
        Unit(0, ("low", "band"), (0.9, 0.4), 0.8),
        Unit(1, ("high", "peak", "flag"), (0.3, 0.7, 0.5), 0.95),
        Unit(2, ("band", "peak"), (0.6, 0.8), 0.7),
        Unit(0, ("high",), (1.0,), 0.35),
    )
    return Network(terms, units)


def small_course(otherwise=None):
    random = np.random.default_rng(0)
    columns = np.vstack([random.normal(size=(3, 600)), random.choice([-1.0, 1.0], 600)])
    columns[random.random(columns.shape) < 0.25] = np.nan
    floors = score_floors(3, otherwise)
    return Course(columns, random.integers(3, size=600), np.full(600, 1 / 600), floors, toll=0.01)


@pytest.mark.parametrize("otherwise", [None, 0])
def test_the_gradient_matches_finite_differences(otherwise):
    network, course = small_network(), small_course(otherwise)
    parameters, wiring = network.parameters, network.wiring
    gradient = np.zeros(len(parameters))
    evaluate(course.rows, wiring, parameters, np.empty((0, 0), np.float32), gradient)
    steepness(wiring, parameters, 0.01, gradient)
    bounds, step = network.bounds(), 2e-3
    free = np.flatnonzero(bounds.low < bounds.high)

    def loss(index, change):
        moved = parameters.copy()
        moved[index] += change
        return course.loss(network.with_parameters(moved))

    differences = [(loss(index, step) - loss(index, -step)) / (2 * step) for index in free]
    np.testing.assert_allclose(gradient[free], differences, atol=6e-4)
    assert np.sum(abs(gradient[free]) > 6e-3) >= 12


def test_the_network_computes_the_strengths_of_the_language():
    rules = rules_from(
        "input a optional; input b optional; input c optional; input d optional; "
        "term a is low = falling(-0.8, 0.9); term a is high = rising(-0.5, 1.1); "
        "term b is band = trapezoid(-1.5, -0.3, 0.2, 1.2); "
        "term c is peak = triangle(-1, 0.1, 1.4); "
        "verdicts p, q, r, s; decide strongest; "
        "rule p: if a is low weight 0.9 and b is band weight 0.4 then p certainty 0.8; "
        "rule q: if a is high weight 0.3 and c is peak weight 0.7 and d > 0 weight 0.5 "
        "then q certainty 0.95; "
        "rule r: if b is band weight 0.6 and c is peak weight 0.8 then r certainty 0.7; "
        "rule s: if a is high then s certainty 0.35"
    )
    course = small_course()
    expected = Model(rules).evaluate(course.rows.columns.T).scores
    np.testing.assert_allclose(course.strengths(small_network()).T.clip(0), expected, atol=1e-6)


def test_rules_read_in_shared_ordered_terms():
    model = RuleClassifier("fuzzy", good="ok").fit(*pumps())
    fresh, truth = pumps(seed=1)
    assert np.mean(model.predict(fresh) == truth) > 0.96
    rules = model.rules_
    assert [item.name for item in rules.inputs] == ["vibration", "pressure", "seal"]
    leak = next(rule for rule in rules.rules if rule.verdict == "leak")
    said = {f"{part.subject} {part.labels[0]}" for part, _ in weighted_parts(leak.condition)}
    assert {word.replace("very_", "") for word in said} == {"vibration high", "pressure low"}
    assert rules.otherwise != "ok"
    assert "weight" not in str(rules)


@pytest.mark.parametrize("seed", range(4))
def test_terms_lie_in_the_order_of_their_names(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(2000, 3))
    y = np.digitize(np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2], [-0.7, 0, 0.7])
    rules = RuleClassifier("fuzzy", random_state=seed).fit(X, y).rules_
    uses = Counter(part for rule in rules.rules for part, _ in weighted_parts(rule.condition))
    assert set(uses) == {Is(term.subject, (term.label,)) for term in rules.terms}
    assert max(uses.values()) > 1
    for item in rules.inputs:
        terms = [term for term in rules.terms if term.subject == item.name]
        assert [term.label for term in terms] == sorted((t.label for t in terms), key=SCALE.index)
        fully = {t.label: t.corners[t.shape == "rising"] for t in terms if t.label != "medium"}
        assert fully.get("low", -np.inf) <= fully.get("high", np.inf)
    for rule in rules.rules:
        subjects = [part.subject for part, _ in weighted_parts(rule.condition)]
        assert len(set(subjects)) == len(subjects)


def test_the_reading_that_says_more_gets_the_greater_weight():
    random = np.random.default_rng(0)
    rare, common = random.random((2, 4000))
    X, y = pd.DataFrame({"rare": rare, "common": common}), (rare > 0.8) & (common > 0.25)
    model = RuleClassifier("fuzzy", optional=["rare", "common"], objective="accuracy").fit(X, y)
    rule = max(model.rules_.rules, key=lambda rule: (rule.verdict == "True", rule.certainty))
    weights = {part.subject: weight for part, weight in weighted_parts(rule.condition)}
    assert weights["rare"] > 2 * weights["common"]
    assert np.mean(model.predict(X.assign(common=np.nan)) == y) > 0.93
    assert np.mean(model.predict(X.assign(rare=np.nan)) == y) > 0.8


def test_a_part_with_no_readings_does_not_pass():
    X, y = pumps()
    model = RuleClassifier("fuzzy", good="ok", optional=list(X)).fit(X, y)
    assert model.predict({name: [None] for name in X})[0] != "ok"


ENGINEERS = """rulestand 1
model pump  # line 4

# Measured at the outlet.
input vibration valid 0 to 50
input pressure optional
input seal one of rubber, steel, viton
let drop = 300 - pressure

term vibration is calm = falling(2, 5)  # from the data sheet
term vibration is rough = rising(2, 5)
term vibration is wild = rising(30, 40)
term vibration is absurd = rising(45, 45)
term drop is small = falling(120, 180)
term drop is large = trapezoid(120, 180, 400, 500)

verdicts ok, leak, scrap
decide strongest

rule quiet: if vibration is calm then ok
rule tight: if drop is small and seal is not viton then ok certainty 0.9
# The usual failure.
rule leaking: if vibration is rough and drop is large weight 0.5 then leak
rule shaking: if vibration is wild then leak
rule broken: if vibration is absurd then scrap certainty 0.8
otherwise undecided
"""


def skeleton(rules):
    """Everything but the numbers that tuning may change."""
    return (
        rules.values,
        [replace(term, corners=len(term.corners)) for term in rules.terms],
        [
            (r.name, r.verdict, [part for part, _ in weighted_parts(r.condition)])
            for r in rules.rules
        ],
        replace(rules, terms=(), rules=(), comments=()),
    )


def test_tuning_changes_only_numbers(tmp_path):
    (path := tmp_path / "pump.rules").write_text(ENGINEERS)
    (X, y), (fresh, truth) = (
        (X, np.where(y == "leak", y, "ok")) for X, y in (pumps(), pumps(seed=1))
    )
    model = RuleClassifier(start_from=path).fit(X, y)
    old, new = parse(ENGINEERS), model.rules_
    assert skeleton(new) == skeleton(old)
    assert set(old.comments) < set(new.comments)
    before = np.mean(Model(old).predict(fresh) == truth)
    assert np.mean(model.predict(fresh) == truth) > max(before + 0.05, 0.88)
    # No row comes near `wild`, and none is scrap.
    assert new.terms[2:4] == old.terms[2:4]
    assert new.rules[3:] == old.rules[3:]
    assert model.predict(fresh.assign(vibration=46.0)).tolist() == ["leak"] * len(fresh)
    assert "'broken'" in model.notes_[-1]
    again = RuleClassifier(start_from=new).fit(X, y).rules_
    assert str(again).count("# Tuned") == 1


def test_tuning_never_makes_rules_worse_on_their_rows():
    rules = rules_from(
        "input x; term x is low = falling(4, 6); term x is high = rising(4, 6); verdicts ok, bad; "
        "decide strongest; rule a: if x is low then ok; rule b: if x is high then bad"
    )
    x = np.random.default_rng(0).uniform(0, 10, 400)
    model = RuleClassifier(start_from=rules).fit({"x": x}, np.where(x < 5, "ok", "bad"))
    assert replace(model.rules_, comments=()) == rules
    assert "no number was changed" in model.notes_[0]


def test_only_fuzzy_rules_can_be_tuned():
    crisp = rules_from("input x; verdicts ok, bad; decide first; rule a: if x > 1 then bad")
    with pytest.raises(ValueError, match="no rules under 'decide strongest'"):
        RuleClassifier(start_from=crisp).fit({"x": [0, 2]}, ["ok", "bad"])
    with pytest.raises(ValueError, match="no verdict 'stuck'"):
        RuleClassifier(start_from=parse(ENGINEERS)).fit(*pumps())


@needs_data
def test_a_public_table():
    table = pd.read_csv(DATA / "australian.csv")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = RuleClassifier("fuzzy").fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.82

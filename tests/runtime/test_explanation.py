"""What an explanation shows, and that a decision is still its tuple."""

import html
import pickle
import re

import numpy as np
import pytest
from support import CASES, ROOT, case, case_rows, rules_from

from rulestand.rulelang import RulestandError
from rulestand.runtime import Decision, Model, load

PUMP = load(ROOT / "examples/pump.rules")
PART = {"torque": 52.1, "speed": 1480, "seal": "viton", "humidity": None, "ambient": None}


def explained(body, **part):
    return Model(rules_from(body)).decide(part).explain()


def squeezed(explanation):
    return re.sub(" +", " ", str(explanation))


def test_a_decision_is_still_its_fields():
    decision = PUMP.decide(PART)
    plain = Decision(*decision)
    assert decision._fields == ("verdict", "rule", "fault", "why", "scores", "output")
    assert decision == plain == tuple(decision) and repr(decision).startswith("Decision(verdict=")
    assert pickle.dumps(decision) == pickle.dumps(plain)
    with pytest.raises(RulestandError, match="call decide"):
        pickle.loads(pickle.dumps(decision)).explain()
    assert pickle.loads(pickle.dumps(decision.explain())) == decision.explain()


@pytest.mark.parametrize("name", sorted(set(CASES) - {"mains"}))
def test_the_cases_are_explained_as_they_are_decided(name):
    model = Model(case(name))
    for decision in map(model.decide, case_rows(name)):
        explanation = decision.explain()
        assert next(iter(explanation.faults), None) == decision.fault
        deciding = [found.rule for found in explanation.findings if found.role == "decided"]
        assert deciding == [decision.rule] * bool(decision.rule)


def test_first_shows_the_rules_before_and_after():
    explanation = PUMP.decide(PART | {"humidity": 90, "ambient": 2}).explain()
    assert [(found.rule, found.role) for found in explanation.findings] == [
        ("tight_seal", "decided"),
        ("condensation", "later"),
        ("overload", "earlier"),
        ("not_running", "earlier"),
    ]
    assert "yes 46.5 <= torque < 70 Torque [Nm] = 52.1 N m 5.6 above 46.5" in squeezed(explanation)
    assert "from Torque [Nm] = 52.1 N m, Speed [rpm] = 1480 rpm" in str(explanation)


def test_a_rejected_part_is_also_shown_the_way_to_the_best_verdict():
    explanation = PUMP.decide(PART | {"speed": 1660}).explain()
    verdicts = explanation.verdict, explanation.smallest.verdict, explanation.to_best.verdict
    assert verdicts == ("scrap", "rework", "good")


def test_otherwise_with_missing_and_default_readings():
    body = "input x optional; input y default 3; verdicts a, b; decide first; otherwise a"
    text = squeezed(explained(f"{body}; rule r: if x > 1 and y < x then b", x=None, y=None))
    assert "by 'otherwise'" in text and "no x > 1 is missing" in text
    assert "y = 3 (the default) x is missing" in text and "x: above 3 now missing" in text


def test_a_scorecard_adds_up():
    body = "input x; verdicts a, b; decide score; start a +2; rule r: if x > 1 then b +3, a +1"
    text = squeezed(explained(body, x=4))
    assert "b, as the worse verdict in a tie" in text
    assert " rule b a\n start +2\n r +3 +1 yes x > 1 is 4 3 above 1\n total 3 3" in text


def test_fuzzy_degrees_and_a_condition_that_drops_out():
    terms = "term x is high = rising(0, 4); term y is high = rising(0, 1)"
    rules = "rule r: if x is high and y is high then b; rule s: if x > 0 then a certainty 0.25"
    body = f"input x; input y optional; {terms}; verdicts a, b; decide strongest; {rules}"
    explanation = explained(body, x=3, y=None)
    assert [(found.role, found.strength) for found in explanation.findings] == [
        ("decided", 0.375),
        ("weaker", 0.25),
    ]
    assert [check.degree for check in explanation.findings[0].checks] == [0.75, None]
    assert explanation.smallest.moves[0].text == "x: above 0 and below 2"
    assert "found to give" in str(explanation)


def test_regression_and_a_let_at_fault():
    body = 'input x unit "N"; input y optional; output z = x / y'
    assert str(explained(body, x=1, y=4)).startswith("Output: z = 0.25\n")
    assert "a reading that it needs is missing" in str(explained(body, x=1, y=None))
    text = str(explained(body, x=1, y=0))
    assert "computing z is not finite" in text and "from x = 1 N, y = 0" in text


def test_a_slice_moves_as_one_and_the_callers_array_may_be_reused():
    body = "input s[4] valid 0 to 9; let m = mean(s[1:3]); verdicts a, b; decide first"
    model, lines = Model(rules_from(f"{body}; rule r: if m > 2 then b")), np.array([0, 1.0, 8, 0])
    sound = model.decide({"s": lines})
    lines[1] = 12
    faulty = model.decide({"s": lines})
    lines[1] = 0
    change = sound.explain().smallest
    # In float32, 8 less this rounds to 4.
    assert change.moves[0].text == "all of s[1:3]: lower by 3.9999998 or more"
    assert change.part["s"].tolist() == [0, 0, 4, 0]
    assert faulty.explain().faults == {"s": faulty.why}


def test_a_verdict_that_nothing_alters():
    body = "input x valid 0 to 5; verdicts a, b; decide first; rule r: if x > 5 then b; otherwise a"
    assert str(explained(body, x=1)).endswith("No change of the readings gives another verdict.")


def test_notebooks_show_the_same_text():
    hostile = 'input x from "<b>\\u001b"; verdicts a; decide first; rule r: if x < 1 then a'
    explanation = explained(hostile, x=0)
    for shown, text in ((PUMP, PUMP.rules), (PUMP.rules, PUMP.rules), (explanation, explanation)):
        markup = shown._repr_html_().partition("</style>")[2]
        assert html.unescape(re.sub("<[^>]*>", "", markup)) == str(text)
        assert 'class="rs-keyword"' in markup and "\x1b" not in markup

import pytest
from hypothesis import given
from strategies import rule_sets, seeded
from support import CASES, case, rules_from

from rulestand.rulelang import count_conditions, parse

COMMENTED = """\
# Signed off.
rulestand 1
model m  # the name
precision float32  # on purpose

# The gauge.
input x from "a # b"  # behind

verdicts good, bad
decide first

# Above the rule.
rule r: if x > 1  # within
    # between
    and x < 2 then bad  # last

# At the end.
"""


@seeded(80)
@given(rule_sets())
def test_printing_then_parsing_gives_the_same_model(rules):
    assert parse(str(rules)) == rules


@pytest.mark.parametrize("name", CASES)
def test_cases_round_trip(name):
    assert parse(str(case(name))) == case(name)


def test_every_comment_survives():
    rules = parse(COMMENTED)
    remarks = ["Signed off.", "the name", "on purpose", "The gauge.", "behind", "Above the rule."]
    for remark in [*remarks, "within", "between", "last", "At the end."]:
        assert str(rules).count(f"# {remark}") == 1
    assert rules.inputs[0].column == "a # b"
    assert parse(str(rules)) == rules


def test_brackets_that_change_rounding_stay():
    text = "let y = x + (x + 1) - x * (x / 3) * -(x - 2)"
    assert text in str(rules_from(f"input x; {text}; output z = y"))


def test_invisible_characters_are_spelled_out():
    assert r'"a\u202eb"' in str(rules_from('input x from "a\u202eb"; output y = x'))


@pytest.mark.parametrize(
    ("name", "count"), [("limits", 15), ("fuzzy", 5), ("rings", 9), ("scorecard", 5), ("names", 5)]
)
def test_counting_conditions(name, count):
    assert count_conditions(case(name)) == count

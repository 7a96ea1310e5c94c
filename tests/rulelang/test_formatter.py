"""Formatting keeps the meaning, and every comment in its place."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import rule_sets, seeded

from rulestand.rulelang import RulestandError, parse
from rulestand.rulelang.formatter import reformat
from rulestand.rulelang.printer import format_meaning
from rulestand.rulelang.statements import comment_spans, split_statements

UNTIDY = """

   # Signed off.\t


# twice
# twice
rulestand   1
model m#the name
precision float32
input x   valid 0.0 to 1e1 from "a # b" # long remark
                                        # that goes on
input y
# about y, above


let n=count(   # opening
  x>1, # first

        # second
  y > 2
   ) # closing
verdicts good,"bad"
decide first
otherwise good # early
rule r : if x>1
  and y<2
  then bad
  # and n > 1
rule s: if x > 1 # within
# between
and x < 2 then bad # last


# The end."""
TIDY = """\
# Signed off.

# twice
# twice
rulestand 1
model m  #the name
precision float32

input x from "a # b" valid 0 to 10  # long remark
                                    # that goes on
input y
# about y, above

let n=count(  # opening
    x>1,  # first
    # second
    y > 2
)  # closing

verdicts good, bad
decide first
otherwise good  # early
rule r: if x > 1 and y < 2 then bad
    # and n > 1
rule s: if x > 1  # within
    # between
    and x < 2 then bad  # last

# The end.
"""


def test_the_hard_places_for_a_comment():
    assert reformat(UNTIDY) == TIDY == reformat(TIDY)


def test_an_indented_comment_stays_with_the_rule_below_it():
    head = "rulestand 1\nmodel m\n\ninput x\n\nverdicts good, bad\ndecide first\n\n"
    rules = "rule a: if x > 1 then bad  # of a\n{}# of b\nrule b: if x < 0 then bad\n"
    assert reformat(head + rules.format("  ")) == head + rules.format("")


def test_statements_that_take_turns_stay_together():
    text = "rulestand 1\nmodel m\ninput x\nverdicts a\ninput y\ndecide first\n"
    assert reformat(text) == text


def test_a_layout_that_would_not_load_is_refused(monkeypatch):
    text = "rulestand 1\nmodel m\ninput x\noutput y=x+x+x\n"
    monkeypatch.setattr("rulestand.rulelang.parser.MAX_BYTES", len(text))
    with pytest.raises(RulestandError, match="cannot hold"):
        reformat(text)


def places(text):
    """Each comment, how many statements start before it, and what stands on its line."""
    statements = [(start, end) for start, end, _, _ in split_statements(text) if start < end]
    return [
        (
            text[start:end].rstrip(),
            sum(first < start for first, _ in statements),
            any(first < start < last for first, last in statements),
            bool(text[:start].rpartition("\n")[2].strip()),
        )
        for start, end in comment_spans(text)
    ]


def dishevelled(text, chance):
    def line_break(_):
        lines = chance.choices(["", " ", "# same", '\t#"(', f"  # {chance.random()} "], k=4)
        return "\n".join(lines[: chance.choice([1, 1, 2, 4])]) + "\n" + " " * chance.randrange(3)

    def loosened(found):
        if found[0][0] == '"' or chance.random() < 0.7:
            return found[0]
        return "(\n" if found[0] == "(" else f"\n{found[0]} "

    text = re.sub(r'"(?:[^"\\]|\\.)*"|\(| (?:and|or|then) ', loosened, text)
    return re.sub("\n", line_break, f"\n{text}").removesuffix(chance.choice(["", "\n"]))


@seeded(40)
@given(st.booleans().flatmap(lambda wide: rule_sets(with_windows=wide)), st.integers(0, 999))
def test_generated_files(rules, seed):
    assert reformat(str(rules)) == str(rules)
    text = dishevelled(str(rules), random.Random(seed))
    result = reformat(text)
    assert format_meaning(parse(result)) == format_meaning(rules)
    assert places(result) == places(text)
    assert reformat(result) == result

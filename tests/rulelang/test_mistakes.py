import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeded
from support import CASES, case

from rulestand.rulelang import RuleFileError, parse

HEAD = "rulestand 1\nmodel m\ninput torque\ninput grade one of low, high\nverdicts good, bad\n"
FIRST, SCORE = "decide first\n", "decide score\n"
ARRAY = "input s[8]\n"
FUZZY = "decide strongest\nterm torque is big = rising(1, 2)\n"

# The caret belongs where the ~ stands.
MISTAKES = [
    (FIRST + "rule r: if ~torqe > 1 then bad", "did you mean 'torque'?"),
    (FIRST + "rule r: if torque > 1 then ~bda", "did you mean 'bad'?"),
    (FIRST + "rule r: if grade is ~hihg then bad", "did you mean 'high'?"),
    (FIRST + "~rul r: if torque > 1 then bad", "did you mean 'rule'?"),
    (FIRST + "rule r ~if torque > 1 then bad", "':'"),
    (FIRST + "rule r: ~iftorque > 1 then bad", "'if'"),
    (FIRST + "rule r: if torque ~= 1 then bad", "compare with '=='"),
    (FIRST + "rule r: if torque ~≥ 1 then bad", "write '>='"),
    (FIRST + "rule r: if torque > 1~,5 then bad", "decimals with a point"),
    (FIRST + "rule r: if torque > ~5Nm then bad", "without a unit"),
    (FIRST + "rule r: if torque ~* 2 > 5 then bad", "'let'"),
    (FIRST + "rule r: if torque > 1~", "'then'"),
    (FIRST + "rule r: if ~(torque > 1 then bad", "never closed"),
    (FIRST + "rule r: if torque > 1~) then bad", "closes nothing"),
    (FIRST + 'rule r: if torque > 1 then ~"bad', "never closed"),
    (FIRST + "rule r: if torque > 1\n  and ~grade > 1 then bad", "is a category"),
    (FIRST + "rule r: if torque is ~low then bad", "no terms"),
    (FIRST + "rule r: if ~1 < 2 then bad", "two numbers"),
    (FIRST + "rule r: if torque outside 2 to ~1 then bad", "smaller first"),
    (FIRST + "rule r: if torque > ~1e39 then bad", "precision float64"),
    (FIRST + "rule r: if torque > ~1e-50 then bad", "precision float64"),
    (FIRST + "rule r: if torque > 1 then ~bad +1", "decide score"),
    (FIRST + "rule r: if torque > 1 weight ~0.5 then bad", "decide strongest"),
    (FIRST + "rule r: if torque > 1 then bad\nrule ~r: if torque > 2 then bad", "given twice"),
    (FIRST + "~decide score", "second 'decide'"),
    (FIRST + "start ~good +1", "decide score"),
    (FIRST + "input ~torque", "given twice"),
    (FIRST + "input ~2nd", "cannot start with a digit"),
    (FIRST + "input t~°", "cannot be part of a name"),
    (FIRST + "input t optional default ~1", "never missing"),
    (FIRST + "input t valid 0 to 1 default ~2", "outside 'valid'"),
    (FIRST + "input t default ~low", "must be a number"),
    (FIRST + "input t optional ~optional", "given twice"),
    (FIRST + r'input t from "C:~\data"', "backslash"),
    (FIRST + "input t one of ~1, 2", "in quotes"),
    (FIRST + "let a = ~b\nlet b = torque", "not defined yet"),
    (FIRST + "let a = ~sigmod(torque)", "did you mean 'sigmoid'?"),
    (FIRST + "let a = ~min(torque)", "two values or more"),
    (FIRST + "let a = count(~torque is missing)", "itself missing"),
    (FIRST + "let a = " + "(" * 32 + "~(torque" + ")" * 33, "more than 32 deep"),
    ("decide ~frist", "did you mean 'first'?"),
    (SCORE + "rule r: if torque > 1 then ~undecided", "adds points"),
    (SCORE + "rule r: if torque > 1 then bad ~+1.5", "whole numbers"),
    (SCORE + "rule r: if torque > 1 then ~bad +3000000000", "scale them down"),
    (SCORE + "otherwise ~good", "always decides"),
    (FUZZY + "rule r: if torque is big or ~grade is low then bad", "only 'and'"),
    (FUZZY + "rule r: if ~torque is missing then bad", "drops out"),
    (FUZZY + "rule r: if torque is big weight ~0 then bad", "above 0"),
    (FUZZY + "rule r: if torque is big then bad certainty ~2", "at most 1"),
    (FUZZY + "rule r: if torque is not ~big then bad", "one term"),
    (FUZZY + "term torque is odd = ~triangle(1, 2)", "takes 3 numbers"),
    (FUZZY + "term torque is odd = ~rising(-3e38, 3e38)", "too wide"),
    ("input s[~0]", "whole number from 1 to 1,000,000"),
    ("input s[~2.5]", "whole number"),
    ("input s[600000]\ninput ~t[600000]", "more than 1,000,000 readings"),
    ("input ~s[8] optional", "remove 'optional'"),
    ("input ~s[8] history 2", "cannot have a history"),
    ('input s[8] columns ~"f1" to "f8"', "give their common start with 'from'"),
    ('input s columns ~"s1" to "s8"', "is for an array"),
    ("input s[8] one of ~a, b", "not categories"),
    (ARRAY + "let x = mean(~s[4:9])", "out of range; the whole of 's' is [0:8]"),
    (ARRAY + "let x = mean(~s[8:])", "out of range"),
    (ARRAY + "let x = mean(s[~-2:])", "whole number from 0"),
    (ARRAY + "let x = mean(~s[4:4])", "is empty"),
    (ARRAY + "let x = ~s[8]", "its last element is 7"),
    (ARRAY + "let x = ~s[0:4]", "inside one of 'sum'"),
    (ARRAY + "let x = max(~s[0:4], 1)", "stands alone"),
    (ARRAY + "let x = ~s + 1", "is an array"),
    (ARRAY + "let x = ~maen(s[0:4])", "did you mean 'mean'?"),
    (ARRAY + "let x = mean(~t[0:4])", "unknown name 't'"),
    (ARRAY + "let x = ~sum(torque, torque)", "one slice of an array"),
    (ARRAY + "let x = max(~torque[0:4])", "is no array"),
    (ARRAY + FIRST + "rule r: if ~s is missing then bad", "is an array"),
    (ARRAY + FIRST + "rule r: if s~[3] > 1 then bad", "'let'"),
    (ARRAY + FIRST + "rule r: if mean~(s[0:3]) > 1 then bad", "'let'"),
    ("input flow history ~0", "whole number from 1 to 1,000"),
    ("input ~flow history 2 default 3", "remove 'default'"),
    ("input flow history 2\nlet x = previous(~flow, 3)", "give it 'history 3'"),
    ("input flow history 2\nlet x = previous(flow, ~0)", "whole number from 1"),
    ("input flow history 2\nlet x = ~previous(flow)", "as in previous(x, 1)"),
    ("let x = previous(~torque, 1)", "has no history"),
    ("let x = torque\nlet y = previous(~x, 1)", "takes an input"),
    ('run from "a"\n~run from "b"', "second 'run' line"),
]
WHOLE_FILES = [
    ("~", "starts with the line 'rulestand 1'"),
    ("~model m", "starts with the line 'rulestand 1'"),
    ("rulestand ~2\nnew syntax", "install a newer rulestand"),
    ("rulestand ~1\ninput x", "no name"),
    ("rulestand 1\nmodel ~m\ninput x", "no result"),
    ("rulestand 1\nmodel m\ninput x\nverdicts ~a", "no policy"),
    ("rulestand 1\nmodel m\ninput x\nverdicts a, ~undecided\ndecide first", "reserved"),
    ("rulestand 1\nmodel m\ninput x\noutput y = x\noutput ~z = x", "one 'output'"),
    ("rulestand 1\nmodel m\ninput x\noutput y = x\nverdicts ~a", "gives no verdicts"),
]


@pytest.mark.parametrize(("marked", "advice"), [(HEAD + t, a) for t, a in MISTAKES] + WHOLE_FILES)
def test_a_mistake_is_pointed_at(marked, advice):
    before = marked[: marked.index("~")].split("\n")
    with pytest.raises(RuleFileError) as caught:
        parse(marked.replace("~", ""), "pump.rules")
    heading, _, caret = str(caught.value).split("\n")
    assert heading.startswith(f"pump.rules:{len(before)}:{len(before[-1]) + 1}: ")
    assert advice in heading
    assert caret == " " * (4 + len(before[-1])) + "^"


@seeded(500)
@given(st.sampled_from(CASES), st.data())
def test_damaged_text_gives_no_other_error_and_no_token_name(name, data):
    text = str(case(name))
    start = data.draw(st.integers(0, len(text)))
    pieces = st.sampled_from([*text.split(), *'()"#\n,:=-1', "1e999", "count(", ""]) | st.text(
        max_size=2
    )
    damaged = text[:start] + data.draw(pieces) + text[start + data.draw(st.integers(0, 12)) :]
    try:
        rules = parse(damaged)
    except RuleFileError as error:
        assert not re.search(r"NAME|NUMBER|STRING|[LR]PAR|COMPARE|\$END|ANON", error.message)
    else:
        assert parse(str(rules)) == rules

"""Shared conditions are tested once, and the code never grows."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeded
from support import STRICT, compiled, rules_from

from rulestand.codegen import Tuning, compile_rules
from rulestand.rulelang import count_conditions
from rulestand.targets import verify

pytestmark = pytest.mark.usefixtures("fewer_random_rows")

HEAD = "input a; input b; input h optional; input g one of p, q optional; verdicts u, v, w; "
# Few values and few limits, so that rules overlap, touch and contradict each other all the time.
TESTS = st.builds(
    "{} {} {}".format,
    st.sampled_from("aaabbh"),
    st.sampled_from(["<", "<=", ">", ">="]),
    st.integers(-1, 1),
) | st.sampled_from(["g is p", "g is not p", "h is missing", "h is not missing", "a < b"])


def code_of_decide(rules):
    text = compile_rules(rules, ["c"], Tuning())["m.c"].decode()
    body = text[text.index("void m_decide") : text.index("int32_t m_predict(")]
    return re.sub(r"/\*.*?\*/", "", body, flags=re.DOTALL)


def test_a_shared_condition_stands_once():
    rules = rules_from(
        f"{HEAD}decide first; rule r1: if a > 5 and b > 1 then v; "
        "rule r2: if a <= 5 and b > 2 then w; rule r3: if b < 0 and a > 5 then w; "
        "rule r4: if h > 3 then v; otherwise u"
    )
    assert code_of_decide(rules).count("5.0f") == 1
    assert code_of_decide(rules).count("3.0f") == 1


@pytest.mark.parametrize("policy", ["first", "score"])
@seeded(15)
@given(st.lists(st.lists(TESTS, min_size=1, max_size=4), min_size=2, max_size=9), st.data())
def test_crowded_rules_keep_their_meaning_and_do_not_grow(policy, conditions, data):
    lines = [
        f"rule r{n}: if {' and '.join(tests)} then {'uvw'[n % 3]}"
        + f" +{n + 1}" * (policy == "score")
        for n, tests in enumerate(conditions)
    ]
    rules = rules_from(f"{HEAD}decide {policy}; {'; '.join(lines)}")
    assert len(re.findall(r" [<>]=? | == ", code_of_decide(rules))) <= count_conditions(rules) + 2
    form = data.draw(
        st.tuples(st.sampled_from(["host", "cortex-m0"]), st.sampled_from(["speed", "size"]))
    )
    with TemporaryDirectory() as folder:
        result = verify(rules, compiled(rules, Path(folder), ["c"], *form), compiler=f"cc {STRICT}")
    assert result.ok, f"{rules}\n{result}"

"""Generated rule files give the same bits on the reference and every artifact."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import rule_sets, seeded
from support import STRICT, compiled

from rulestand.rulelang import parse
from rulestand.targets import verify

pytestmark = pytest.mark.usefixtures("fewer_random_rows")

# With and without the licence to fuse a product and a sum.
COMPILERS = [f"cc {STRICT}", "cc -O3 -march=native -ffp-contract=fast"]
if shutil.which("clang"):
    COMPILERS += [f"clang {STRICT}", "clang -O3 -march=native -ffp-contract=fast"]


@pytest.mark.parametrize("policy", ["first", "score", "strongest", None])
@seeded(10)
@given(data=st.data())
def test_all_four_evaluators_agree(policy, data):
    rules = parse(str(data.draw(rule_sets([policy]))))
    with TemporaryDirectory() as folder:
        compiler = data.draw(st.sampled_from(COMPILERS))
        result = verify(rules, compiled(rules, Path(folder)), compiler=compiler)
    assert len(result.artifacts) == 3
    assert result.ok, f"{rules}\n{result}"


@pytest.mark.parametrize("target", ["host", "cortex-m4f"])
@pytest.mark.parametrize("optimize", ["speed", "size"])
@seeded(8)
@given(rule_sets(), st.sampled_from(COMPILERS))
def test_every_form_of_the_c_agrees(target, optimize, rules, compiler):
    with TemporaryDirectory() as folder:
        compiled(rules, Path(folder), ["c"], target, optimize)
        result = verify(rules, folder, compiler=compiler)
    assert result.ok, f"{rules}\n{result}"


@pytest.mark.parametrize("target", ["host", "cortex-m4f"])
@pytest.mark.parametrize("optimize", ["speed", "size"])
@seeded(5)
@given(rule_sets(with_windows=True), st.sampled_from(COMPILERS))
def test_arrays_and_histories_agree_everywhere(target, optimize, rules, compiler):
    assert parse(str(rules)) == rules
    to = ["c", "python", "onnx"] if target == "host" else ["c"]
    with TemporaryDirectory() as folder:
        result = verify(
            rules, compiled(rules, Path(folder), to, target, optimize), compiler=compiler
        )
    assert len(result.artifacts) == len(to)
    assert result.ok, f"{rules}\n{result}"

"""The C survives the flags and modes that users choose."""

import platform
import re
import subprocess

import numpy as np
import pytest
from support import CASES, case, compiled, needs, rules_from, share_of

from rulestand.runtime import Model
from rulestand.targets import load_profile, verify
from rulestand.targets.probes import same_bits
from rulestand.targets.run_c import run_c
from rulestand.targets.toolchain import find_toolchain

pytestmark = pytest.mark.usefixtures("fewer_random_rows")

COMPILERS = ["gcc", pytest.param("clang", marks=needs("clang"))]
FORMS = [("host", "speed"), ("host", "size"), ("cortex-m4f", "speed"), ("cortex-m0", "size")]
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 processor")

# Products beside sums, a division, a curve, a category and a gap: all that a flag could bend.
DELICATE = """
    input a; input b valid -9 to 9; input g one of p, q; input h optional
    let y = a * b + b / 3 * a - tanh(a) + 0.1 + h + 0.2
    term y is high = rising(0.1, 7); verdicts good, bad; decide strongest
    rule r: if y is high weight 0.3 and g is q weight 0.7 then bad certainty 0.9
    otherwise good"""
ADVISORY = {"2.3", "2.4", "2.5", "8.7", "8.9", "10.5", "12.1", "15.5", "19.2"}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3", "-Os"])
@pytest.mark.parametrize("mode", ["-std=c99", "-std=gnu17 -march=native"])
def test_optimisation_levels_and_modes(compiler, level, mode, tmp_path):
    for rules, form in ((rules_from(DELICATE), FORMS[0]), (case("limits"), FORMS[2])):
        compiled(rules, tmp_path, ["c"], *form)
        assert verify(rules, tmp_path, compiler=f"{compiler} {level} {mode}").ok


@on_x86
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "flags",
    [
        "-ffast-math",
        "-Ofast",
        "-ffast-math -fno-finite-math-only",
        "-funsafe-math-optimizations",
        "-fassociative-math -fno-signed-zeros -fno-trapping-math",
        "-freciprocal-math",
        "-ffp-contract=fast",
        "-mfpmath=387",
        "-fno-honor-nans",
    ],
)
def test_liberties_leave_it_exact_or_refused(compiler, flags, tmp_path):
    """Only the model's file gets the flags: linking with them would also flush subnormals."""
    rules = rules_from(DELICATE)
    compiled(rules, tmp_path, ["c"])
    command = [compiler, "-O3", "-march=native", *flags.split(), "-S", "m.c"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    if done.returncode:
        assert re.search("Fast math|use of NaN|Excess precision|unrecognized|'387'", done.stderr)
    else:
        (tmp_path / "m.c").write_text("typedef int in_the_assembly_file;")
        with_assembly = f"{compiler} {tmp_path / 'm.s'}"
        assert verify(rules, tmp_path, compiler=with_assembly, check_hashes=False).ok


def test_rounded_constants_are_refused(tmp_path):
    rules = rules_from("precision float64; input x; output y = x + 0.1")
    result = verify(
        rules, compiled(rules, tmp_path, ["c"]), compiler="gcc -fsingle-precision-constant"
    )
    assert "constants_must_be_double" in result.artifacts[0].problems[0]


@on_x86
@pytest.mark.parametrize(
    ("text", "target", "matters"),
    [
        ("input x; rule r: if x > 0 then bad", "host", True),
        ("input x; rule r: if x > 1e-40 then bad", "host", True),
        ("input x; let y = x * 1e-30 * 1e30; rule r: if y > 1e-9 then bad", "cortex-m4f", True),
        ("input x; rule r: if x > 5 then bad", "host", False),
        ("input x; rule r: if x > 1e-40 then bad", "cortex-m4f", False),
    ],
)
def test_the_self_test_catches_flush_to_zero_where_it_matters(text, target, matters, tmp_path):
    rules = rules_from(f"verdicts good, bad; decide first; otherwise good; {text}")
    compiled(rules, tmp_path, ["c"], target)
    (tmp_path / "flush.c").write_text(
        "#include <xmmintrin.h>\n"
        "__attribute__((constructor)) void flush(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }"
    )
    (tmp_path / "main.c").write_text('#include "m.h"\nint main(void) { return m_self_test(); }')
    for sources, fails in ((["flush.c"], matters), ([], False)):
        subprocess.run(["cc", "-O2", "m.c", "main.c", *sources], cwd=tmp_path, check=True)
        assert bool(subprocess.run([tmp_path / "a.out"]).returncode) == fails
    assert verify(rules, tmp_path, compiler=f"cc {tmp_path / 'flush.c'}").ok != matters


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_our_own_division_is_exact(precision, tmp_path):
    rules = rules_from(f"precision {precision}; input x; input y; output z = x / y")
    random, limits = np.random.default_rng(0), np.finfo(precision)
    rows = random.integers(256, size=(600_000, 2 * limits.bits // 8), dtype=np.uint8).view(
        precision
    )
    with np.errstate(all="ignore"):
        # Quotients at both ends of the range, and exact ties between subnormal numbers.
        rows[:100_000, 0] = (
            rows[:100_000, 1] * limits.tiny * 2.0 ** -random.uniform(-2, 60, 100_000)
        )
        rows[100_000:200_000, 0] = rows[100_000:200_000, 1] * limits.max
        rows[200_000:210_000] = random.integers(40, size=(10_000, 2)) * [
            limits.smallest_subnormal,
            1,
        ]
    toolchain = find_toolchain(load_profile("host"), "cc -DM_OWN_DIVISION=1")
    got = run_c(rules, rows, compiled(rules, tmp_path, ["c"]), toolchain)["m_predict"]["output"]
    assert same_bits(got, Model(rules).predict(rows)).all()


@needs("cppcheck")
@pytest.mark.parametrize(
    ("name", "form"),
    [
        (name, form)
        for turn, name in enumerate([*CASES, "regression"])
        for form in share_of(FORMS, turn)
    ],
    ids=str,
)
def test_misra_finds_only_advisory_rules(name, form, tmp_path):
    regression = "precision float64; input a; input b optional; output y = sigmoid(a / b) + abs(a)"
    rules = case(name) if name in CASES else rules_from(regression)
    source = next(compiled(rules, tmp_path, ["c"], *form).glob("*.c"))
    command = [
        "cppcheck",
        "--addon=misra",
        "--std=c99",
        "--enable=style",
        "--template={id}",
        source,
    ]
    found = set(subprocess.run(command, capture_output=True, text=True).stderr.split())
    assert "misra-c2012-15.5" in found, "cppcheck did not analyse the file"
    assert found <= {f"misra-c2012-{rule}" for rule in ADVISORY}

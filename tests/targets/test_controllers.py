"""The delivered C on every emulated processor."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import rule_sets, seeded
from support import BOARDS, CASES, case, compiled, needs, rules_from, share_of

from rulestand.rulelang import RulestandError, parse
from rulestand.targets import load_profile, machines, simavr_machine, unicorn_machine, verify
from rulestand.targets.images import read_image
from rulestand.targets.toolchain import find_toolchain, locate

pytestmark = pytest.mark.usefixtures("fewer_random_rows")

AVR = pytest.param("atmega328p", marks=needs("simavr"))
LIMITS_ONLY = """
    input a valid -5 to 9; input b valid 1 to 2; input c optional; input g one of p, q; input d
    verdicts good, bad; decide first
    rule one: if a <= -0.5 and b > 1.5 or c >= 0 and g is not p then bad
    rule two: if d < a or d == 7 then bad
    otherwise good"""


def check(rules, folder, target, compiler=None, optimize="speed", **options):
    compiled(rules, folder, ["c"], target, optimize)
    return verify(rules, folder, compiler=compiler, target=target, **options)


def problems(result):
    return " | ".join(result.artifacts[0].problems)


@pytest.mark.parametrize(("target", "compiler"), BOARDS)
@pytest.mark.parametrize("name", CASES)
def test_cases_in_every_form(name, target, compiler, tmp_path):
    turn = CASES.index(name) + [board.values for board in BOARDS].index((target, compiler))
    for form in share_of([("host", "speed"), (target, "speed"), (target, "size")], turn):
        compiled(case(name), tmp_path, ["c"], *form)
        result = verify(case(name), tmp_path, compiler=compiler, target=target)
        assert result.ok, result
        figures = result.footprint
        assert 0 < figures.flash_bytes < figures.flash_bytes_all_calls
        assert 0 < figures.instructions_mean <= figures.instructions_max
        assert figures.ram_bytes == 0  # On AVR this means that the tables are in flash.


@pytest.mark.parametrize(("target", "compiler"), BOARDS)
@seeded(4)
@given(data=st.data())
def test_generated_models(target, compiler, data):
    precisions = ["float32", "float64"][: 1 + load_profile(target).float64]
    rules = parse(str(data.draw(rule_sets(precisions=precisions))))
    with TemporaryDirectory() as folder:
        result = check(
            rules, Path(folder), target, compiler, data.draw(st.sampled_from(["speed", "size"]))
        )
    assert result.ok, f"{rules}\n{result}"


@pytest.mark.parametrize(("target", "compiler"), BOARDS)
@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_a_threshold_model_links_no_soft_float(target, compiler, optimize, tmp_path):
    assert check(rules_from(LIMITS_ONLY), tmp_path, target, compiler, optimize).ok
    calls = ["m_predict", "m_decide", "m_predict_batch", "m_self_test"]
    image = read_image(
        find_toolchain(load_profile(target), compiler).link(tmp_path, ["m.c"], calls)
    )
    soft = ("sf2", "sf3", "__aeabi_f", "__fp_")
    assert [name for name, at in image.symbols.items() if at and any(s in name for s in soft)] == []


@pytest.mark.parametrize("target", ["cortex-m0", "rv32imc", AVR])
@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("for (volatile int n = 0; n == 0;) {}", "hangs in the emulator"),
        ("((void (*)(void))0x3FF0u)();", "crashes in the emulator"),
    ],
)
def test_a_hang_or_a_crash_is_a_failed_check(target, statement, message, tmp_path, monkeypatch):
    monkeypatch.setattr(unicorn_machine, "SECONDS_PER_CALL", 0.5)
    monkeypatch.setattr(simavr_machine, "SECONDS_OF_SILENCE", 2)
    source = compiled(case("rings"), tmp_path, ["c"], target) / "extractor.c"
    source.write_text(source.read_text().replace("/* rule outer:", f"{statement} /* rule outer:"))
    assert message in problems(verify(case("rings"), tmp_path, target=target, check_hashes=False))


@pytest.mark.parametrize("target", ["cortex-m4f", AVR])
@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_a_threshold_moved_one_step_is_caught(target, optimize, tmp_path):
    source = compiled(case("limits"), tmp_path, ["c"], target, optimize) / "pump.c"
    source.write_text(source.read_text().replace("46.5f", "46.500004f"))
    (result,) = verify(case("limits"), tmp_path, target=target, check_hashes=False).artifacts
    assert result.difference.inputs["torque"] == "46.5"


def test_the_library_division_of_zig_is_the_reason_for_our_own(tmp_path):
    rules = rules_from("input x; input y; output z = x / y")
    assert check(rules, tmp_path, "cortex-m0", "zig").ok
    assert check(rules, tmp_path, "cortex-m0", "zig -DM_OWN_DIVISION=0").artifacts[0].difference


@pytest.mark.parametrize(
    ("target", "body", "steps"),
    [
        ("cortex-m0", "nop; nop; nop", 4),
        pytest.param("atmega328p", "nop\\n nop\\n nop", 7, marks=AVR.marks),
    ],
)
def test_effort_is_counted_exactly(target, body, steps, tmp_path):
    """Three instructions and a return, which on AVR takes four cycles."""
    (tmp_path / "f.c").write_text(f'void f(void) {{ __asm__ volatile("{body}"); }}')
    profile = load_profile(target)
    job = machines.Job(find_toolchain(profile), tmp_path, ["f.c"], np.zeros((3, 1), np.float32))
    effort = machines.controller_for(profile).effort(job, "f")
    assert effort.steps.tolist() == [steps] * 3
    assert effort.stack_bytes == (2 if target == "atmega328p" else 0)


@needs("simavr")
def test_cycles_are_counted_past_the_timers_range(tmp_path):
    (tmp_path / "f.c").write_text("void f(void) { __builtin_avr_delay_cycles(200000); }")
    profile = load_profile("atmega328p")
    job = machines.Job(find_toolchain(profile), tmp_path, ["f.c"], np.zeros((2, 1), np.float32))
    assert machines.controller_for(profile).effort(job, "f").steps.tolist() == [200_004] * 2


def test_giving_up_nan_is_refused(tmp_path):
    assert "use of NaN" in problems(
        check(case("rings"), tmp_path, "cortex-m4f", "zig -fno-honor-nans")
    )


def test_budgets(tmp_path):
    figures = json.loads(json.dumps(check(case("limits"), tmp_path, "cortex-m0").as_json()))
    names = ["flash_bytes", "ram_bytes", "stack_bytes", "instructions_max"]
    assert check(case("limits"), tmp_path, "cortex-m0", budgets={n: figures[n] for n in names}).ok
    over = check(case("limits"), tmp_path, "cortex-m0", budgets={n: figures[n] - 1 for n in names})
    assert [problem.split()[0] for problem in over.artifacts[0].problems] == names
    with pytest.raises(RulestandError, match="name one with --target"):
        check(case("limits"), tmp_path, "host", budgets={"flash_bytes": 1})


def test_a_board_of_ones_own_that_is_too_small(tmp_path):
    (tmp_path / "tiny.toml").write_text('based_on = "cortex-m0"\nflash_bytes = 100\nram_bytes = 8')
    found = problems(check(case("limits"), tmp_path, str(tmp_path / "tiny.toml")))
    assert "bytes of flash, and tiny has 100" in found and "bytes of RAM, and tiny has 8" in found


def test_float64_is_refused_on_avr(tmp_path):
    with pytest.raises(RulestandError, match="no 64-bit floats"):
        verify(
            rules_from("precision float64; input x; output y = x"), tmp_path, target="atmega328p"
        )


def test_missing_tools_get_their_install_commands(tmp_path, monkeypatch):
    monkeypatch.setattr(machines, "find_spec", lambda _: None)
    assert "pip install unicorn" in problems(check(case("rings"), tmp_path, "cortex-m0"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "apt install gcc-avr" in problems(check(case("rings"), tmp_path, "atmega328p"))


def test_a_folder_without_c_fails_on_a_controller(tmp_path):
    compiled(case("rings"), tmp_path, ["python"])
    assert "extractor.c is not there" in problems(verify(case("rings"), tmp_path, target="rv32imc"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('based_on = "cortex-m9"', "unknown target 'cortex-m9'; did you mean"),
        ('based_on = "host"\nflash_byte = 1', "did you mean 'flash_bytes'"),
        ('based_on = "host"\nflash_bytes = "32k"', "must be a whole number"),
        ('processor = "arm"', "'compilers', 'cpu', 'flash_bytes', 'ram_bytes' must be given"),
        ('based_on = "rv32imc"\nprocessor = "z80"', "'processor' must be one of"),
        ('[[compilers]]\nflags = "-O2"', "needs a 'command'"),
        ('based_on = "board"', "leads back"),
        ("cpu = m0", r"board\.toml: .*line 1"),
    ],
)
def test_a_mistake_in_a_profile_is_named(text, message, tmp_path, monkeypatch):
    (tmp_path / "board.toml").write_text(text)
    monkeypatch.setenv("RULESTAND_TARGETS", str(tmp_path))
    with pytest.raises(RulestandError, match=message):
        load_profile("board")


@pytest.mark.parametrize(
    ("target", "compiler"),
    [
        ("cortex-m4f", "zig -funsafe-math-optimizations"),
        ("rv32imc", "zig -O0"),
        ("cortex-m0", "arm-none-eabi-gcc -O3 -Wl,-Ttext=0x08000000,-Tdata=0x20000000"),
        ("atmega328p", "avr-gcc -O0 -Wall -Wextra -Werror"),
    ],
)
def test_flags_of_ones_own(target, compiler, tmp_path):
    if not locate(compiler.split()[0]):
        pytest.skip("the compiler is not installed")
    rules = rules_from(LIMITS_ONLY)
    for form in ("host", target):
        result = verify(
            rules, compiled(rules, tmp_path, ["c"], form), None, compiler, target=target
        )
        assert result.ok, result


@needs("simavr")
def test_many_verdicts_fit_beside_the_test_driver_on_avr(tmp_path):
    verdicts = [f"v{n}" for n in range(40)]
    lines = "; ".join(f"rule {v}: if x > {n} then {v} +{n + 1}" for n, v in enumerate(verdicts))
    rules = rules_from(f"input x; verdicts {', '.join(verdicts)}; decide score; {lines}")
    assert check(rules, tmp_path, "atmega328p").ok

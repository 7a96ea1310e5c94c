import json
import subprocess
from pathlib import Path

import pytest
from support import CASES, STRICT, case, compiled, needs, rules_from

from rulestand.codegen import compile_rules
from rulestand.rulelang import parse
from rulestand.targets import verify

GOLDEN = Path(__file__).with_name("golden")


def shell(command, folder):
    return subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["pump.c", "pump.h", "pump.py"])
def test_the_text_that_a_reviewer_reads(name):
    """After a wanted change: rulestand compile tests/cases/limits.rules --to c,python -o ..."""
    assert compile_rules(case("limits"))[name].decode() == (GOLDEN / name).read_text("utf-8")


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("form", [("host", "speed"), ("cortex-m0", "speed"), ("cortex-m0", "size")])
def test_clean_under_warnings_and_sanitizers(name, form, tmp_path):
    flags = f"{STRICT} -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
    result = verify(
        case(name), compiled(case(name), tmp_path, ["c"], *form), compiler=f"cc {flags}"
    )
    assert result.ok, result


@needs("nm")
@pytest.mark.parametrize("name", CASES)
def test_no_library_is_called(name, tmp_path):
    source = next(compiled(case(name), tmp_path, ["c"]).glob("*.c")).name
    assert shell(f"cc -O2 -fno-stack-protector -c {source} -o m.o", tmp_path).returncode == 0
    assert shell("nm -u m.o", tmp_path).stdout == ""


@needs("c++")
def test_two_models_link_into_one_cpp_program(tmp_path):
    for name in ("limits", "fuzzy"):
        compiled(case(name), tmp_path, ["c"])
    (tmp_path / "main.cpp").write_text(
        '#include "pump.h"\n#include "water_main.h"\n'
        "int main() { pump_predict_batch(nullptr, 0, nullptr);"
        " return pump_self_test() + water_main_self_test(); }\n"
    )
    for command in (
        f"cc {STRICT} -c pump.c water_main.c",
        "c++ -Wall -Wextra -pedantic -Werror main.cpp pump.o water_main.o -o both",
        "./both",
    ):
        done = shell(command, tmp_path)
        assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("flag", ["-ffast-math", "-ffinite-math-only"])
def test_fast_math_is_refused(flag, tmp_path):
    compiled(case("limits"), tmp_path, ["c"])
    assert "broken sensor" in shell(f"cc {flag} -c pump.c", tmp_path).stderr


def test_a_header_from_other_rules_is_refused(tmp_path):
    compiled(case("limits"), tmp_path, ["c"])
    other = parse(str(case("limits")).replace("9000", "9001"))
    (tmp_path / "pump.h").write_bytes(compile_rules(other, ["c"])["pump.h"])
    assert "other rules" in shell("cc -c pump.c", tmp_path).stderr


def test_names_that_look_alike_stay_distinct(tmp_path):
    rules = rules_from(
        'input count; input Count; input café; input cafe; input g one of "a-b", "a b", "+", "-"; '
        'verdicts count, "*/", "/*"; decide first; rule none: if count > Count then "*/"; '
        'rule None: if café > cafe and g in ("a b", "-") then "/*"; otherwise count'
    )
    assert verify(rules, compiled(rules, tmp_path), compiler=f"cc {STRICT}").ok


def test_the_interface_hash_follows_only_what_callers_rely_on():
    def hashes(text):
        manifest = json.loads(compile_rules(parse(text), ["python"])["manifest.json"])
        return manifest["rules_hash"], manifest["interface_hash"]

    text = str(case("limits"))
    rules, interface = hashes(text)
    assert hashes(text.replace("9000", "9001"))[0] != rules
    assert hashes(text.replace("9000", "9001"))[1] == interface
    assert hashes(text.replace("low, medium, high", "high, medium, low"))[1] != interface

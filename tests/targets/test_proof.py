"""Unchanged artifacts are proved, wrong ones refuted, and nothing else is a pass."""

import json
import re

import numpy as np
import onnx
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from mutants import MODELS, mutants_of
from strategies import rule_sets, seeded
from support import BOARDS, CASES, ROOT, case, compiled, needs, rules_from

from rulestand.cli.main import main
from rulestand.rulelang import parse
from rulestand.runtime import Model
from rulestand.targets import load_profile, verify
from rulestand.targets.differences import first_difference
from rulestand.targets.proof.prover import prove
from rulestand.targets.run_c import run_c
from rulestand.targets.run_onnx import run_onnx
from rulestand.targets.toolchain import find_toolchain

SECONDS = 120
LIMITS = """
    input a valid -50 to 900; input b; input g one of p, q, r
    let ratio = a / b
    verdicts good, bad; decide first
    rule one: if a > 10 and g is q then bad
    rule two: if ratio < -3 then bad
    otherwise good"""
BANDS = """
    input s[600] valid 0 to 10
    let least = min(s[0:200]); let level = mean(s[100:500]); let peak = max(s[300:600])
    verdicts good, bad; decide score; start good +2
    rule one: if least < 1 then bad +3
    rule two: if level > 5 or peak > 9 then bad +3"""


def proof_of(rules, folder, artifact="c", target="host", compiler="cc -O0", seconds=SECONDS):
    """By the solver alone: no test rows are run."""
    toolchain = find_toolchain(load_profile(target), compiler) if artifact == "c" else None

    def replay(rows):
        if toolchain:
            calls = run_c(rules, rows, folder, toolchain)
            calls = {call: calls[call] for call in list(calls)[:2]}
        else:
            calls = run_onnx(rules, rows, folder)
        return first_difference(rules, rows, Model(rules).evaluate(rows), calls)

    return prove(rules, folder, toolchain, replay, seconds)


def edited(body, folder, old, new, target="host"):
    rules = rules_from(body)
    path = compiled(rules, folder, ["c"], target) / "m.c"
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")
    return rules


@pytest.mark.parametrize("name", [name for name in CASES if case(name).policy != "strongest"])
def test_the_cases_are_proved(name, tmp_path):
    result = verify(case(name), compiled(case(name), tmp_path), prove_within=SECONDS)
    statuses = {check.artifact: check.proof and check.proof.status for check in result.artifacts}
    assert statuses == {"c": "proved", "python": None, "onnx": "proved"}
    assert result.ok


@pytest.mark.parametrize(
    ("target", "compiler"), [*BOARDS, pytest.param("host", "clang", marks=needs("clang"))]
)
@pytest.mark.parametrize("body", [MODELS["first"], BANDS], ids=["first", "bands"])
def test_the_c_of_every_target_is_proved(body, target, compiler, tmp_path):
    rules = rules_from(body)
    proof = proof_of(rules, compiled(rules, tmp_path, ["c"], target), "c", target, compiler)
    assert proof.status == "proved", proof.summary
    assumes_division = any("long division" in line for line in proof.assumptions)
    assert assumes_division == (target not in ("host", "cortex-m4f"))


def test_a_curve_of_an_unbounded_value_is_proved(tmp_path):
    rules = rules_from("precision float64; input a; input b; output y = sigmoid(max(a - b, 1))")
    folder = compiled(rules, tmp_path, ["c", "onnx"])
    assert [proof_of(rules, folder, kind).status for kind in ("c", "onnx")] == ["proved"] * 2


@settings(seeded(12), phases=[Phase.generate])
@given(data=st.data())
def test_generated_models_are_proved(data, tmp_path_factory):
    drawn = rule_sets(policies=("first", "score", None), with_windows=data.draw(st.booleans()))
    rules = parse(str(data.draw(drawn)))
    tuned_for = data.draw(st.sampled_from(["host", "cortex-m0", "cortex-m4f"]))
    folder = compiled(rules, tmp_path_factory.mktemp("proof"), ["c", "onnx"], tuned_for)
    for artifact in ("c", "onnx"):
        assert proof_of(rules, folder, artifact).status == "proved", rules


def test_a_long_scorecard_with_many_verdicts_is_proved(tmp_path):
    random = np.random.default_rng(0)
    lines = [f"input x{n}" for n in range(8)] + ["verdicts v0, v1, v2, v3, v4", "decide score"]
    for n in range(40):
        points = ", ".join(f"v{v} {random.integers(1, 9):+d}" for v in random.choice(5, 3, False))
        lines.append(f"rule r{n}: if x{n // 5} {'<>'[n % 2]} {random.normal():.2f} then {points}")
    rules = rules_from("\n".join(lines))
    compiled(rules, tmp_path, ["c", "onnx"], "cortex-m0")
    assert [proof_of(rules, tmp_path, kind).status for kind in ("c", "onnx")] == ["proved"] * 2


@pytest.mark.parametrize("artifact", ["c", "onnx"])
@pytest.mark.parametrize("policy", ["first", "score"])
def test_every_mutant_is_refuted(policy, artifact, tmp_path):
    rules = rules_from(MODELS[policy])
    path = compiled(rules, tmp_path, [artifact]) / f"m.{artifact}"
    # The batch call, which is only tested, comes after these.
    single_row = path.read_bytes().partition(b"int32_t m_predict(")[0]
    mutants, missed = [m for m in mutants_of(path, rules) if not m[1].startswith(single_row)], []
    assert len(mutants) >= 20
    for description, content in mutants:
        path.write_bytes(content)
        if (proof := proof_of(rules, tmp_path, artifact)).status != "refuted":
            missed.append((description, proof.summary))
    assert missed == []


@pytest.mark.parametrize(
    ("body", "old", "new", "shown"),
    [
        (LIMITS, "if ((a > 10.0f)", "if ((a != 123.456f) && (a > 10.0f)", "a = 123.456"),
        (LIMITS, "if (ratio < -3.0f)", "if (ratio < -3.0f && ratio != -7.654321f)", "a = "),
        (
            LIMITS,
            "if ((a > 10.0f)",
            "if (((int32_t)a != 432 || a != 432.0f) && (a > 10.0f)",
            "a = 432",
        ),
        (BANDS, "+ readings[at];", "+ (readings[at] == 7.25f ? 0.0f : readings[at]);", "7.25"),
        (BANDS, "if (least < 1.0f)", "if (least < 1.0f && level != 0.7654321f)", "s[0:600]"),
        (
            BANDS,
            "(readings[at] <= high)",
            "(readings[at] <= high || readings[at] == 77.7f)",
            "77.7",
        ),
    ],
    ids=["a reading", "a let", "unreadable", "a sum", "a band", "a line"],
)
def test_an_edit_at_one_value_passes_the_rows_and_is_refuted(body, old, new, shown, tmp_path):
    rules = edited(body, tmp_path, old, new)
    result = verify(rules, tmp_path, check_hashes=False, prove_within=SECONDS)
    (check,) = result.artifacts
    assert check.agrees
    assert check.proof.status == "refuted"
    assert shown in check.proof.summary
    assert not result.ok


def test_a_graph_that_is_wrong_at_one_value_passes_the_rows_and_is_refuted(tmp_path):
    rules = rules_from(LIMITS)
    model = onnx.load(compiled(rules, tmp_path, ["onnx"]) / "m.onnx")
    graph, make = model.graph, onnx.helper.make_node
    at, test = next((at, node) for at, node in enumerate(graph.node) if node.op_type == "Greater")
    result, test.output[0] = test.output[0], "plain"
    needle = onnx.numpy_helper.from_array(np.array([123.456], "f4"))
    graph.node.insert(at + 1, make("Equal", [test.input[0], "needle"], ["hit"]))
    graph.node.insert(at + 2, make("Not", ["hit"], ["miss"]))
    graph.node.insert(at + 3, make("And", ["plain", "miss"], [result]))
    graph.node.insert(0, make("Constant", [], ["needle"], value=needle))
    onnx.save(model, tmp_path / "m.onnx")
    (check,) = verify(rules, tmp_path, check_hashes=False, prove_within=SECONDS).artifacts
    assert check.agrees
    assert check.proof.difference.inputs["a"] == "123.456"
    assert (check.proof.difference.got, check.proof.difference.expected) == ("'good'", "'bad'")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(int32_t)bits_of(x) > (int32_t)size", "(int32_t)bits_of(x) >= (int32_t)size"),
        ("(int32_t)bits_of(x) > (int32_t)size", "bits_of(x) > size"),
        ("(bits_of(limit) | SIGN_BIT)", "(bits_of(limit) | SIGN_BIT | 1u)"),
        ("(SIGN_BIT - bits_of(x))", "(SIGN_BIT - bits_of(x) - 1u)"),
        ("(exponent + 8u)", "(exponent + 9u)"),
        ("0x7F800000u", "0x7F800001u"),
        ("return M_VERDICT_BAD;", "return M_VERDICT_GOOD;"),
    ],
)
def test_wrong_integer_comparisons_are_refuted(old, new, tmp_path):
    rules = edited(LIMITS, tmp_path, old, new, "cortex-m0")
    assert proof_of(rules, tmp_path).status == "refuted"


def test_a_loop_that_skips_a_line_is_refuted(tmp_path):
    loop = "at = 1u; at < count; at++) {\n        so_far = (readings[at] > so_far)"
    rules = edited(BANDS.replace("00", "0"), tmp_path, loop, loop.replace("1u", "2u"))
    assert proof_of(rules, tmp_path).status == "refuted"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a > 10.0f", "a >= 10.000001f"),
        ("a > 10.0f", "!(10.0 >= a)"),
        ("if (ratio < -3.0f)", "static const float low = -3; (void)a; if (ratio < low)"),
        ("#include <float.h>", "#include <float.h>\n#include <math.h>"),
        ("if (ratio < -3.0f)", "int low; if (-ratio > 3) low = 1; else low = 0; if (low)"),
    ],
)
def test_an_edit_that_changes_nothing_is_proved(old, new, tmp_path):
    assert proof_of(edited(LIMITS, tmp_path, old, new), tmp_path).status == "proved"


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ("static int calls; calls += 1; if (calls == 1000000) return;", r"m\.c:\d+ uses calls"),
        ("while (0) {}", r"m\.c:\d+ has a kind of statement \(While\)"),
        ("goto on; on: ;", "Goto"),
        ('__asm__("nop");', "needs the function __asm__"),
        ("\n#pragma STDC FP_CONTRACT ON\n", "Pragma"),
        ("\n#include <limits.h>\n", "takes in the file limits.h"),
        ('\n#line 1 "<patch>"\nif (ratio == 7.654321f * 3) return;\n#line 9 "m.c"\n', "<patch>"),
        ("if (inputs[3] > 1e30f) return;", "reads beyond an array"),
        ("int never; if (a == 5.5f) never = 0; if (a == 6.5f && never && 0) return;", "no row"),
        ("if (a == 6.5f && (1u << 32u) && 0) return;", "no row has shown"),
    ],
)
def test_what_cannot_be_read_or_replayed_is_not_proved(new, reason, tmp_path):
    rules = edited(LIMITS, tmp_path, "    if (ratio < -3.0f)", new + " if (ratio < -3.0f)")
    proof = proof_of(rules, tmp_path)
    assert proof.status == "not proved"
    assert re.search(reason, proof.summary)


@pytest.mark.parametrize("flags", ["-g3", "-Wall -Werror -lm"])
def test_usual_flags_do_not_disturb_it(flags, tmp_path):
    rules = rules_from(LIMITS)
    assert proof_of(rules, compiled(rules, tmp_path), compiler=f"cc {flags}").status == "proved"


def test_a_wrong_name_that_only_callers_use_is_not_proved(tmp_path):
    rules = rules_from(LIMITS)
    header = compiled(rules, tmp_path) / "m.h"
    header.write_text("/* Checked in */\n" + header.read_text().replace("    ", "\t"))
    assert proof_of(rules, tmp_path).status == "proved"
    header.write_text(header.read_text().replace("M_G_IS_R = 2", "M_G_IS_R = 1"))
    proof = proof_of(rules, tmp_path)
    line = int(re.fullmatch(r"m\.h:(\d+) is not what is generated .*", proof.summary)[1])
    assert "M_G_IS_R" in header.read_text().splitlines()[line - 1]


def test_a_record_of_another_layout_is_not_taken_for_the_result(tmp_path):
    helper = """typedef struct { int32_t rule; int32_t verdict; int32_t fault; } other;
        static void reject(other *result) { result->verdict = 1; result->rule = 0; }
        void m_decide("""
    rules = edited(LIMITS, tmp_path, "void m_decide(", helper)
    text = (tmp_path / "m.c").read_text()
    old = "result->verdict = M_VERDICT_BAD;\n        result->rule = M_RULE_ONE;"
    (tmp_path / "m.c").write_text(text.replace(old, "reject((other *)result);"))
    assert proof_of(rules, tmp_path).status == "refuted"


@needs("clang")
def test_code_beside_a_hint_to_the_optimiser_is_not_overlooked(tmp_path):
    hint = '__asm__("" : "+r"(number.bits));'
    new = hint + " if (number.bits == 0x42F6E979u) return 0x7FC00000u;"
    rules = edited(LIMITS, tmp_path, hint, new, "cortex-m0")
    assert proof_of(rules, tmp_path, compiler="clang -O0").status == "refuted"


def test_the_whole_row_is_given_where_an_unused_line_matters(tmp_path):
    body = BANDS.replace("s[600]", "s[900]")
    rules = edited(body, tmp_path, "(least < 1.0f)", "(least < 1.0f && inputs[800] != 77.25f)")
    assert "77.25" in proof_of(rules, tmp_path).difference.row


def test_another_long_division_is_not_proved(tmp_path):
    rules = edited(LIMITS, tmp_path, "(quotient & 2u) != 0u", "(quotient & 2u) == 0u")
    proof = proof_of(rules, tmp_path, compiler="cc -DM_OWN_DIVISION=1")
    assert proof.status == "not proved"
    assert "long division" in proof.summary


def test_an_unknown_operator_is_not_proved(tmp_path):
    rules = rules_from(LIMITS)
    model = onnx.load(compiled(rules, tmp_path, ["onnx"]) / "m.onnx")
    next(node for node in model.graph.node if node.op_type == "Add").op_type = "Sum"
    onnx.save(model, tmp_path / "m.onnx")
    proof = proof_of(rules, tmp_path, "onnx")
    assert proof.status == "not proved"
    assert "Sum node" in proof.summary


def test_a_test_that_fails_refutes_whatever_the_source_says(tmp_path):
    old = "so_far = so_far + readings[at];"
    rules = edited(BANDS, tmp_path, old, f"do {{ {old} {old} }} while (0);")
    (check,) = verify(rules, tmp_path, check_hashes=False, prove_within=SECONDS).artifacts
    assert check.proof.status == "refuted"
    assert check.proof.difference == check.difference


@pytest.mark.parametrize(
    ("name", "compiling", "verifying", "status", "said"),
    [
        ("limits", [], [], 0, "Tested only: .*_predict_batch, .*py.\nThe proof assumes:"),
        ("limits", ["--optimize", "size"], [], 1, "NOT PROVED  the tables of --optimize size"),
        ("limits", [], ["--time-limit", "0.001"], 1, "NOT PROVED  not decided in 0.001 seconds"),
        ("limits", ["--to", "python"], [], 1, "nothing can be proved"),
        ("fuzzy", [], [], 1, "NOT PROVED  fuzzy rules are only tested"),
    ],
)
def test_the_command(name, compiling, verifying, status, said, tmp_path, capsys):
    rules = str(ROOT / f"tests/cases/{name}.rules")
    assert main(["compile", rules, "-o", str(tmp_path), *compiling]) == 0
    command = ["verify", rules, str(tmp_path), "--prove", *verifying]
    assert main(command) == status
    assert re.search(said, capsys.readouterr().out)
    assert main([*command, "--json"]) == status
    assert json.loads(capsys.readouterr().out)["ok"] == (status == 0)

import json

import numpy as np
import pytest
from support import CASES, case, case_rows, compiled, rules_from

from rulestand.rulelang import parse
from rulestand.runtime import Model
from rulestand.targets import running, solver, verification, verify


def problems(result):
    return " | ".join([*result.problems, *(p for c in result.artifacts for p in c.problems)])


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.mark.parametrize("name", CASES)
def test_cases_verify_with_every_condition_reached(name, tmp_path):
    parts = case_rows(name)
    table = {column: [part[column] for part in parts] for column in parts[0]}
    before = set(compiled(case(name), tmp_path).iterdir())
    result = verify(case(name), tmp_path, table)
    assert result.ok
    assert (result.data_rows, result.unreached) == (len(parts), [])
    assert set(tmp_path.iterdir()) == before
    json.dumps(result.as_json(), allow_nan=False)


def test_a_condition_that_cannot_decide_is_listed(tmp_path):
    rules = rules_from(
        "input x; input y; verdicts good, bad; decide first; rule a: if x > 1 then bad; "
        "rule b: if x > 2 and y > 0 then good"
    )
    result = verify(rules, compiled(rules, tmp_path, ["python"]))
    assert result.ok
    assert (result.conditions_reached, result.unreached) == (2, ["y > 0 in rule b"])


def test_a_rule_behind_many_narrow_ones_is_reached(tmp_path):
    inputs = "; ".join(f"input x{n}" for n in range(20))
    gates = "; ".join(f"rule r{n}: if x{n} outside {n}.5 to {n}.501 then bad" for n in range(20))
    rules = rules_from(
        f"{inputs}; let sum = x0 + x19; verdicts good, bad; decide first; {gates}; "
        "rule last: if sum > 20.0015 then bad; otherwise good"
    )
    assert verify(rules, compiled(rules, tmp_path, ["python"])).conditions_reached == 41


def test_the_first_differing_row_is_shown(tmp_path):
    compiled(case("scorecard"), tmp_path)
    edit(tmp_path / "plate.c", "area > 50.0f", "area >= 50.0f")
    c, python, onnx = verify(case("scorecard"), tmp_path).artifacts
    assert "plate.c was changed" in c.problems[0]
    assert (c.difference.call, c.difference.inputs["area"]) == ("plate_decide", "50.0")
    assert python.ok and onnx.ok


def test_changed_rules_make_every_artifact_stale_but_a_comment_does_not(tmp_path):
    text = str(case("limits"))
    compiled(case("limits"), tmp_path)
    assert verify(parse(text + "# Checked.\n"), tmp_path).ok
    result = verify(parse(text.replace("9000", "9001")), tmp_path)
    assert all("stale" in check.problems[0] and check.difference for check in result.artifacts)
    assert "rulestand compile" in problems(result)


@pytest.mark.parametrize("name", ["pump.c", "pump.h", "pump.py", "pump.onnx", "manifest.json"])
@pytest.mark.parametrize("damage", ["removed", "emptied", "cut short"])
def test_a_damaged_folder_fails(name, damage, tmp_path):
    path = compiled(case("limits"), tmp_path) / name
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2] if damage == "cut short" else b"")
    if damage == "removed":
        path.unlink()
    result = verify(case("limits"), tmp_path, check_hashes=name == "manifest.json")
    assert not result.ok
    assert "rulestand compile" in problems(result)


def test_an_empty_folder_fails(tmp_path):
    assert "holds no artifact" in problems(verify(case("limits"), tmp_path, check_hashes=False))


def test_a_missing_compiler_is_a_failure(tmp_path):
    result = verify(case("limits"), compiled(case("limits"), tmp_path), compiler="no-such-cc")
    assert [check.ok for check in result.artifacts] == [False, True, True]
    assert "apt install gcc" in problems(result)


def test_python_that_needs_more_than_the_standard_library_fails(tmp_path):
    edit(compiled(case("limits"), tmp_path, ["python"]) / "pump.py", "import math", "import numpy")
    assert "No module named 'numpy'" in problems(verify(case("limits"), tmp_path))


def test_a_program_that_hangs_is_stopped(tmp_path):
    with pytest.raises(running.NotRun, match="no end after"):
        running.run_program(["sleep", "30"], tmp_path, 0.1, "it does not run")


def test_a_curve_elsewhere_does_not_hide_a_threshold(tmp_path):
    rules = rules_from(
        "input x; input y; input z; input w; let g = tanh(w * 0.05); let s = x + y + z; "
        "verdicts good, bad; decide first; rule a: if g > 0.9 then bad; "
        "rule b: if x > y and y > z and z > w and s < 3 then bad; otherwise good"
    )
    edit(compiled(rules, tmp_path, ["python"]) / "m.py", "s < 3.0", "s <= 3.0")
    assert verify(rules, tmp_path, check_hashes=False).artifacts[0].difference


def test_the_reading_of_text_and_the_names_in_the_graph_are_checked(tmp_path):
    edit(compiled(case("limits"), tmp_path) / "pump.py", "else math.inf", "else 40.0")
    graph = tmp_path / "pump.onnx"
    graph.write_bytes(graph.read_bytes().replace(b'["good", "defect"]', b'["defect", "good"]'))
    result = verify(case("limits"), tmp_path, check_hashes=False)
    assert [check.ok for check in result.artifacts] == [True, False, False]


def long_list():
    random = np.random.default_rng(0)
    inputs = "; ".join(f"input x{n} valid 0 to 100" for n in range(20))
    rules = (
        f"rule r{n}: if x{a} < {n % 9 + 8} and x{b} > {90 - n % 7} and x{c} > 70 then v{n % 3}"
        for n, (a, b, c) in enumerate(random.permutation(20)[:3] for _ in range(100))
    )
    return f"{inputs}; verdicts v0, v1, v2; decide first; {'; '.join(rules)}"


def many_bands():
    lets = "; ".join(f"let b{n} = mean(s[{30 * n}:{30 * n + 30}])" for n in range(12))
    rules = "; ".join(f"rule r{n}: if b{n} > 7.{n} and b{n + 6} < 2.{n} then bad" for n in range(6))
    return f"input s[360] valid 0 to 9; {lets}; verdicts ok, bad; decide first; {rules}"


def many_categories():
    labels = [f"c{n}" for n in range(500)]
    rule = f"rule a: if g in ({', '.join(labels[1::50])}) and x > 1 then bad"
    return f"input x; input g one of {', '.join(labels)}; verdicts ok, bad; decide first; {rule}"


@pytest.mark.parametrize("body", [long_list, many_bands, many_categories])
def test_the_rows_of_a_large_model_are_found_without_the_solver(body, monkeypatch):
    monkeypatch.setattr(solver, "ask_solver", lambda *_: False)
    witnesses = verification.verification_rows(Model(rules_from(body()))).witnesses
    assert (witnesses.unreached, witnesses.is_complete) == ([], True)

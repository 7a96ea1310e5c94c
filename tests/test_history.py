"""Earlier readings, from tables, steps and every artifact."""

import ctypes
import json
import math
import subprocess

import numpy as np
import onnxruntime
import pytest
from support import case, case_rows, compiled, import_file, rules_from

from rulestand.cli.main import main
from rulestand.codegen.fingerprints import interface_hash
from rulestand.runtime import DataError, Model
from rulestand.targets import verify

RULES, PARTS = case("mains"), case_rows("mains")
TABLE = {column: [part[column] for part in PARTS] for column in PARTS[0]}


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_chunks_of_any_size_give_the_same_verdicts(size):
    model, verdicts = Model(RULES), []
    state = model.reset()
    for start in range(0, len(PARTS), size):
        chunk = {name: cells[start : start + size] for name, cells in TABLE.items()}
        verdicts += model.predict(chunk, state).tolist()
        assert not len(model.predict({name: [] for name in TABLE}, state))
    assert verdicts == TABLE["expected"]


def test_a_call_without_a_state_remembers_nothing():
    model, table = Model(RULES), {name: cells[7:10] for name, cells in TABLE.items()}
    assert model.predict(table).tolist() == model.predict(table).tolist() == table["expected"]
    decision = model.decide(PARTS[2])
    assert decision.why == "previous(flow, 1) is missing: the history has not filled"
    whole = {"flow": [125, 125, 100], "valve": "open", "pressure": [6, 6]}
    assert model.decide(whole).rule == "surge"
    assert model.decide(whole | {"flow": [125, 0, 100]}).why.startswith("previous(flow, 1) is 0,")


def test_rows_either_bring_their_earlier_readings_or_follow_each_other():
    following = [[100, "open", 6], [100, "open", 6], [125, "open", 6]]
    assert Model(RULES).predict(following).tolist() == ["undecided", "undecided", "burst"]
    assert Model(RULES).predict([[125, 100, 100, "open", 6, 6]]).tolist() == ["burst"]


def test_a_table_without_the_run_column_is_refused(tmp_path, capsys):
    with pytest.raises(DataError, match="'pipe', which marks a run"):
        Model(RULES).predict({name: TABLE[name] for name in ("flow", "valve", "pressure")})
    (tmp_path / "m.rules").write_text(str(RULES))
    (tmp_path / "log.csv").write_text("flow,valve,pressure\n" + "100,open,6\n" * 3)
    assert main(["run", str(tmp_path / "m.rules"), str(tmp_path / "log.csv")]) == 2
    assert "log.csv: no column 'pipe'" in capsys.readouterr().err


def test_run_and_evaluate_carry_the_history_through_a_long_file(tmp_path, capsys):
    rules = rules_from(
        'run from "lot"; input x history 3; let rise = x - previous(x, 3); verdicts good, bad; '
        "decide first; rule r: if rise == 3 then good; otherwise bad"
    )
    (tmp_path / "m.rules").write_text(str(rules))
    rows = "".join(f"{row // 70_001},{row},good\n" for row in range(300_000))
    (tmp_path / "log.csv").write_text("lot,x,label\n" + rows)
    files = [str(tmp_path / "m.rules"), str(tmp_path / "log.csv")]
    assert main(["run", *files]) == 0
    verdicts = [line.partition(",")[0] for line in capsys.readouterr().out.splitlines()[1:]]
    assert verdicts == ["good" if row % 70_001 >= 3 else "undecided" for row in range(300_000)]
    assert main(["evaluate", *files, "--label", "label", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["undecided_by"][0]["rows"] == 15


def test_a_step_that_fails_leaves_no_stale_history(tmp_path):
    model, standalone = Model(RULES), import_file(compiled(RULES, tmp_path) / "mains.py")
    state, own = model.reset(), standalone["reset"]()
    for _ in range(3):
        last = model.step(state, PARTS[0]).verdict, standalone["step"](own, [100, 0, 6])
    assert last == ("normal", 0)
    with pytest.raises(DataError):
        model.step(state, {"flow": 100})
    with pytest.raises(ValueError, match="expected 3 readings"):
        standalone["step"](own, [100])
    assert model.step(state, PARTS[0]).verdict == "undecided"
    assert standalone["step"](own, [100, 0, 6]) == -1


@pytest.mark.parametrize("fill", [0, 0x42])
def test_the_c_state_belongs_to_the_caller_and_needs_no_first_reset(fill, tmp_path):
    rules = rules_from("input x history 2; input y; output z = x + 10 * previous(x, 2) + y")
    compiled(rules, tmp_path, ["c"])
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "m.c", "-o", "m.so"], cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "m.so"))
    library.m_step.restype = ctypes.c_float
    one, other = ((ctypes.c_ubyte * 20)(*[fill] * 20) for _ in range(2))

    def step(state, x):
        return library.m_step(state, (ctypes.c_float * 2)(x, 0.5))

    outputs = [(step(one, x), step(other, -x)) for x in (1, 2, 3, 4)]
    np.testing.assert_equal(outputs, [(math.nan,) * 2] * 2 + [(13.5, -12.5), (24.5, -23.5)])
    library.m_reset(one)
    assert math.isnan(step(one, 5)) and step(other, -5) == -34.5


def test_the_graph_takes_earlier_readings_after_their_own_newest_first(tmp_path):
    session = onnxruntime.InferenceSession(compiled(RULES, tmp_path) / "mains.onnx")
    rows = [[125, 125, 100, 0, 6, 6], [125, 100, 125, 0, 6, 6], [125, 125, 125, 0, 5, 6]]
    rows.append([125, 125, math.nan, 0, 6, 6])
    results = session.run(["verdict", "rule"], {"inputs": np.array(rows, np.float32)})
    assert np.array(results).tolist() == [[1, 0, 1, -1], [0, -1, 1, -1]]
    assert json.loads(session.get_modelmeta().custom_metadata_map["positions"]) == [0, 3, 4]


def test_the_interface_hash_covers_lengths_and_histories():
    kinds = ["x", "x[1]", "x[2]", "x history 1", "x history 2"]
    assert len({interface_hash(rules_from(f"input {x}; output y = 1")) for x in kinds}) == 5


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("mains.c", "[MAINS_INPUT_FLOW], 3u, readings", "[MAINS_INPUT_FLOW], 2u, readings"),
        ("mains.c", "carried = older;", "carried = reading; (void)older;"),
        ("mains.c", "state->inputs[input] = not_a_number();", ""),
        ("mains.c", "readings[MAINS_READING_VALVE]", "0.0f"),
        ("mains.c", "[MAINS_INPUT_FLOW], 3u, 1.0f", "[MAINS_INPUT_FLOW], 2u, 1.0f"),
        ("mains.py", "    state.clear()\n    return state", "    del state[6:]\n    return state"),
        ("mains.py", "[len(row) : len(row) + history]", "[len(row) : len(row) + history][::-1]"),
    ],
)
def test_verification_catches_a_wrong_step_or_reset(name, old, new, tmp_path):
    path = compiled(RULES, tmp_path, ["c" if name.endswith(".c") else "python"]) / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    (check,) = verify(RULES, tmp_path, check_hashes=False).artifacts
    assert check.difference or "too soon" in check.problems[0]

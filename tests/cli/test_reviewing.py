"""The commands `lint` and `diff`."""

import json
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from support import ROOT, rules_from

from rulestand.review import diff
from rulestand.runtime import Model, load

PUMP = (ROOT / "examples/pump.rules").read_text("utf-8")


@pytest.fixture(autouse=True)
def pump(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, before="", after=""):
        (tmp_path / name).write_text(PUMP.replace(before, after), "utf-8")

    write("old.rules")
    return write


def test_lint_has_status_1_for_findings_and_not_for_notes(rulestand, pump):
    status, out, _ = rulestand("lint old.rules")
    assert (status, out.splitlines()[-1]) == (0, "No findings, 2 notes.")
    pump("new.rules", "speed < 300", "speed > 9000")
    status, out, _ = rulestand("lint new.rules")
    assert status == 1
    assert "\nnew.rules:17: 'speed > 9000' is never true" in out
    facts = json.loads(rulestand("lint new.rules --json")[1])
    assert [(found["line"], found["kind"]) for found in facts["findings"]] == [(17, "limit")]
    assert load("new.rules").decide(facts["notes"][0]["example"]).rule == "condensation"


def test_what_is_left_open_is_said(rulestand, pump):
    pump("new.rules", "speed < 300", "300 > speed")
    status, out, _ = rulestand("lint old.rules --time-limit 1e-9")
    assert status == 1
    assert "checks not decided" in out
    status, out, _ = rulestand("diff old.rules new.rules --time-limit 1e-9")
    assert (status, out[:11]) == (1, "Not decided")
    assert rulestand("diff old.rules new.rules")[:2] == (
        0,
        "Proved: both files give the same result for every input.\n",
    )


def test_diff_flags_the_interface_first(rulestand, pump):
    pump("new.rules", "viton, ptfe", "viton, ptfe, steel")
    status, out, _ = rulestand("diff old.rules new.rules")
    assert status == 1
    assert out.index("categories of seal") < out.index("undecided -> good (more lenient)")
    assert "seal = steel" in out


def test_diff_counts_over_chunks_and_shows_real_rows(rulestand, pump):
    pump("new.rules", "46.5 <= torque < 70", "48 <= torque < 70.5")
    random, rows = np.random.default_rng(0), 150_000
    table = pd.DataFrame({"Torque [Nm]": random.uniform(0, 60, rows).round(2)})
    table = table.assign(**{"Speed [rpm]": 1000, "seal": "viton", "humidity": None, "ambient": 20})
    table.loc[:140_000, "seal"] = "ptfe"
    table.to_csv("parts.csv", index=False)
    changed = np.flatnonzero(load("old.rules").predict(table) != load("new.rules").predict(table))
    facts = json.loads(rulestand("diff old.rules new.rules --data parts.csv --json")[1])
    real, *others = facts["changes"]
    assert (facts["result"], facts["rows"]) == ("different", rows)
    assert (real["count"], real["row"]) == (len(changed), changed[0] + 1)
    assert real["example"]["Torque [Nm]"] == table.iloc[changed[0], 0]
    assert {(c["old"]["outcome"], c["count"], c["row"]) for c in others} >= {("good", 0, None)}


def test_diff_writes_a_broken_reading_as_valid_json(rulestand, tmp_path):
    for name, inputs in (("a", "input x"), ("b", "input x; input z")):
        (tmp_path / f"{name}.rules").write_text(str(rules_from(f"{inputs}; output y = x")))
    (tmp_path / "parts.csv").write_text("x,z\n2,3\n1,ERR\n")
    out = rulestand("diff a.rules b.rules --data parts.csv --json")[1]
    assert json.loads(out, parse_constant=pytest.fail)["changes"][0]["example"]["z"] == "inf"


def test_diff_shows_the_largest_change_of_an_output(rulestand, tmp_path):
    for name, factor in (("a", 2), ("b", 3)):
        (tmp_path / f"{name}.rules").write_text(
            str(rules_from(f"input x; output y = x * {factor}"))
        )
    (tmp_path / "parts.csv").write_text("x\n0\n1\n7\n2\n")
    out = rulestand("diff a.rules b.rules --data parts.csv")[1]
    assert (
        "The output changes: 3 of 4 rows\n  for example row 3: x = 7\n  old: 14\n  new: 21" in out
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("lint absent.rules", "absent.rules: No such file"),
        ("diff old.rules absent.rules", "absent.rules: No such file"),
        ("diff old.rules old.rules --data parts.csv", "Torque [Nm]"),
    ],
)
def test_bad_input_is_one_line(rulestand, tmp_path, line, words):
    (tmp_path / "parts.csv").write_text("x\n1\n")
    status, out, error = rulestand(line)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert words in error


def test_ctrl_c_stops_the_solver():
    """Neither rule can fire, but only the exact products show it, which takes very long."""
    body = "precision float64; input x valid 1 to 2; let p = {}; verdicts a, b; decide first"
    body += "; rule r: if p < x then b; otherwise a"
    old, new = (rules_from(body.format(p)) for p in ("x * x * x / x / x * 1.001", "x * 2"))
    assert Model(old).decide({"x": 1.5}).verdict == "a"
    timer = threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            diff(old, new, time_limit=60)
    finally:
        timer.cancel()


def test_verification_does_not_import_the_search():
    script = "import sys, rulestand.review.boundaries"
    script += "; print({'z3', 'rulestand.review.search'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"

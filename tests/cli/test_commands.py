"""The commands as a user meets them. The table is simulated."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import CASES, ROOT, case_rows

from rulestand.codegen.fingerprints import interface_hash
from rulestand.rulelang import parse_file
from rulestand.runtime import load

LIMITS = ROOT / "tests/cases/limits.rules"


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    lines = ["serial,Torque [Nm],line,result"]
    for number, torque in enumerate(random.normal(50, 10, 300)):
        lines.append(
            f"=S{number},{torque:.2f},{random.choice(['a', 'b'])},{'ok' if torque < 60 else 'leak'}"
        )
    Path("parts.csv").write_text("\n".join(lines) + "\n")


def test_build_does_the_whole_job(rulestand):
    status, out, _ = rulestand("build parts.csv --label result --good ok -o out")
    assert status == 0
    assert out.startswith(Path("out/parts.rules").read_text())
    assert "Bad parts passed as good: " in out and "All artifacts agree" in out
    suffixes = ["c", "h", "onnx", "py", "report.html", "rules", "training.json"]
    assert sorted(os.listdir("out")) == ["manifest.json", *(f"parts.{s}" for s in suffixes)]
    status, out, _ = rulestand("verify out/parts.rules out --data parts.csv --json")
    assert (status, json.loads(out)["ok"], json.loads(out)["data_rows"]) == (0, True, 300)


def test_the_same_seed_gives_the_same_bytes_in_another_process():
    for folder in "12":
        command = f"-m rulestand.cli build parts.csv --label result --json -o {folder}".split()
        environment = os.environ | {"PYTHONHASHSEED": folder}
        done = subprocess.run([sys.executable, *command], env=environment, capture_output=True)
        assert json.loads(done.stdout)["ok"]
    for path in Path("1").iterdir():
        assert path.read_bytes() == Path("2", path.name).read_bytes()


def test_figures_on_random_labels_are_those_of_chance(rulestand):
    rows = np.column_stack([np.random.default_rng(0).random((400, 60)), np.arange(400) % 2])
    np.savetxt(
        "noise.csv", rows, "%.4g", ",", header=",".join(f"c{n}" for n in range(61)), comments=""
    )
    _, out, _ = rulestand("train noise.csv --label c60 -o noise.rules --json")
    assert 0.4 < json.loads(out)["held_out"]["balanced_accuracy"] < 0.58


def test_training_with_no_label_column(rulestand):
    status, out, _ = rulestand("train parts.csv --ignore result -o good.rules")
    assert status == 0
    assert "Torque outside" in out and "how many would pass is not known" in out


def test_a_class_of_one_row_and_rows_without_a_label(rulestand):
    Path("few.csv").write_text("x,y\n1,ok\n2,ok\n3, ok\n4,\n9,bad\n")
    status, out, _ = rulestand("train few.csv --label y -o few.rules")
    assert status == 0
    assert "x > 6 then bad" in out or "x <= 6 then ok" in out
    assert "left out: 1 of 5" in out


@pytest.mark.parametrize("name", CASES)
def test_run(rulestand, name):
    status, out, _ = rulestand("run", *(ROOT / f"tests/cases/{name}.{s}" for s in ("rules", "csv")))
    got = [(row["verdict"], row["rule"]) for row in csv.DictReader(io.StringIO(out))]
    assert (status, got) == (
        0,
        [(row["expected"], row["expected_rule"]) for row in case_rows(name)],
    )


def test_run_gives_outputs_and_keeps_columns_as_text(rulestand):
    Path("r.rules").write_text(
        'rulestand 1\nmodel r\ninput t from "t" valid 0 to 9\noutput y = t / 10'
    )
    Path("t.csv").write_text("id,t\n=1+1,1\nb,10\n")
    assert rulestand("run r.rules t.csv --keep id")[1] == "id,output,fault\n'=1+1,0.1,\nb,nan,t\n"
    Path("t.csv").write_text("id,t\n")
    assert rulestand("run r.rules t.csv")[:2] == (0, "output,fault\n")
    Path("t.csv").write_text("id,t\n" + "a,1\n" * 50_000 + "cut")
    assert rulestand("run r.rules t.csv")[:2] == (2, "")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("build nothing.csv --label result -o out", "nothing.csv: No such file"),
        ("build parts.csv --label resul -o out", "its columns are 'serial', 'Torque [Nm]', 'line'"),
        ("build parts.csv --label serial -o out", "different in every row"),
        ("build parts.csv --label result --ignore x -o out", "no column 'x'"),
        ("build parts.csv --label result --max-conditions 0 -o out", "1 or more"),
        ("build parts.csv --label result --name ../x -o out", "name must be"),
        ("build parts.csv --good ok -o out", "name it with --label"),
        ("build parts.csv --label result -o out --target cortex-m1", "did you mean 'cortex-m0'"),
        ("build parts.csv --label result -o out --max-flash 9", "name one with --target"),
        ("build header.csv --label y -o out", "the table is empty"),
        ("build empty.csv --label y -o out", "the file is empty"),
        ("build parts.csv --label result -o parts.csv", "this is a file"),
        ("build parts.csv --label result", "required: -o"),
        ("train parts.csv --label result -o .", "this is a folder"),
        ("train parts.csv --label result -o parts.csv --force", "the data itself"),
        (f"run {LIMITS} parts.csv", "no column 'speed', 'grade'"),
        (f"compile {LIMITS} -o out --to rust", "cannot compile to 'rust'"),
        (f"verify {LIMITS} out", "no such folder"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(rulestand, line, message):
    Path("header.csv").write_text("x,y\n")
    Path("empty.csv").touch()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = rulestand(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", ["train -o out/parts.rules", "build -o out"])
def test_a_hand_edit_is_never_overwritten_silently(rulestand, command):
    line, path = f"{command} parts.csv --label result --method scorecard", Path("out/parts.rules")
    assert rulestand(line)[0] == rulestand(f"{line} --objective accuracy")[0] == 0
    edited = path.read_text() + "# Approved.\n"
    path.write_text(edited)
    status, _, err = rulestand(line)
    assert (status, path.read_text()) == (2, edited)
    assert "edited by hand" in err
    assert rulestand(f"{line} --force")[0] == 0
    assert path.read_text() != edited


def test_compile_spares_a_file_that_is_not_its_own(rulestand):
    Path("pump.c").write_text("int main(void);")
    status, _, err = rulestand(f"compile {LIMITS} -o .")
    assert (status, sorted(os.listdir())) == (2, ["parts.csv", "pump.c"])
    assert "not generated by rulestand" in err


def test_a_light_install_says_what_it_lacks():
    script = "import sys; sys.modules['jinja2'] = None; import rulestand.cli.__main__"
    command = [sys.executable, "-c", script, "compile", LIMITS, "-o", "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "needs the package jinja2" in done.stderr


def test_a_failed_check_has_status_1(rulestand):
    rulestand(f"compile {LIMITS} -o out --to python")
    Path("out/pump.py").write_text(Path("out/pump.py").read_text().replace("9000.0", "9001.0"))
    status, out, _ = rulestand(f"verify {LIMITS} out --ignore-hashes")
    assert status == 1
    assert "differs" in out and "was changed" not in out


def test_compiling_some_artifacts_again_keeps_watch_on_the_others(rulestand):
    rulestand(f"compile {LIMITS} -o out")
    rulestand(f"compile {LIMITS} -o out --to c --optimize size")
    assert rulestand(f"verify {LIMITS} out")[0] == 0
    Path("out/pump.py").write_text(Path("out/pump.py").read_text() + "# Edited.")
    assert "pump.py was changed" in rulestand(f"verify {LIMITS} out")[1]


def test_numbers_can_be_categories(rulestand):
    Path("codes.csv").write_text("code,y\n" + "1,ok\n2,ok\n3,ok\n4A,bad\n4B,ok\n" * 20)
    assert '"4A"' in rulestand("train codes.csv --label y --category code -o codes.rules")[1]


def test_building_for_a_controller(rulestand):
    line = "build parts.csv --label result -o out --target rv32imc --optimize size"
    status, out, _ = rulestand(line)
    assert status == 0
    assert "flash_bytes" in out and "the largest observed, not a proven bound" in out
    status, out, _ = rulestand(f"{line} --max-instructions 3 --json")
    assert status == 1
    assert json.loads(out)["verification"]["instructions_max"] > 3


def test_targets_says_what_is_missing(rulestand, monkeypatch):
    Path("mine.toml").write_text('based_on = "atmega328p"')
    monkeypatch.setenv("RULESTAND_TARGETS", ".")
    monkeypatch.setenv("PATH", ".")
    entries = json.loads(rulestand("targets --json")[1])["targets"]
    assert {entry["name"] for entry in entries if not entry["ready"]} == {"atmega328p", "mine"}
    assert "missing    apt install simavr" in rulestand("targets mine")[1]


OLD = """\
rulestand 1
model press
precision float64
# Wired to channel 3.
input line one of z, b, a
input torque from "Torque [Nm]" unit "N m" valid 0 to 70
verdicts ok, scrap, leak
decide first
otherwise scrap
"""


@pytest.mark.parametrize("options", ["--label result", "--ignore result"])
def test_retraining_keeps_the_interface(rulestand, options):
    Path("old.rules").write_text(OLD)
    status, out, _ = rulestand(f"train parts.csv {options} --like old.rules -o new.rules")
    old, new = parse_file("old.rules"), parse_file("new.rules")
    assert status == 0
    assert (new.name, new.inputs, interface_hash(new)) == ("press", old.inputs, interface_hash(old))
    assert "# Wired to channel 3." in out and "of 300 rows undecided" in out
    assert load("new.rules").predict([["a", 50], ["z", 0.1]]).tolist()[0] == "ok"
    if "label" in options:
        assert load("new.rules").predict([["z", 65]]) == "leak"
        assert "Balanced accuracy 1.000" in out or "Balanced accuracy 0.9" in out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", leak", "", "no verdict 'leak'"),
        ("input line", "input lane", "no column 'lane'"),
        ("0 to 70", "0 to 1", "every row undecided"),
    ],
)
def test_retraining_on_data_that_does_not_fit(rulestand, old, new, message):
    Path("old.rules").write_text(OLD.replace(old, new))
    status, _, err = rulestand("train parts.csv --label result --like old.rules -o new.rules")
    assert (status, Path("new.rules").exists()) == (2, False)
    assert message in err


def test_an_engineers_fuzzy_rules_are_tuned_into_a_new_file(rulestand):
    text = (
        'rulestand 1\nmodel mine\ninput t from "Torque [Nm]"\ninput line one of a, b, c\n'
        "term t is low = falling(30, 50)  # a guess\nterm t is high = rising(30, 50)\n"
        "verdicts ok, leak\ndecide strongest\nrule fine: if t is low and line is not c then ok\n"
        "rule tight: if t is high then leak\n"
    )
    Path("mine.rules").write_text(text)
    command = "train parts.csv --label result --start-from mine.rules --json -o"
    assert rulestand(command, "mine.rules")[0] == 2
    status, out, _ = rulestand(command, "tuned.rules")
    assert status == 0
    assert json.loads(out)["held_out"]["balanced_accuracy"] > 0.95
    assert "  # a guess\n" in Path("tuned.rules").read_text()
    assert (parse_file("tuned.rules").name, Path("mine.rules").read_text()) == ("mine", text)


@pytest.mark.parametrize("method", ["fuzzy", "info-extreme"])
def test_every_method_can_keep_an_interface(rulestand, method):
    assert rulestand("train parts.csv --label result --ignore serial -o old.rules")[0] == 0
    command = f"build parts.csv --label result --like old.rules --method {method} -o out"
    assert rulestand(command)[0] == 0
    old, new = parse_file("old.rules"), parse_file("out/parts.rules")
    assert interface_hash(new) == interface_hash(old)


@pytest.mark.parametrize("command", ["train -o flat.rules", "build -o ."])
def test_no_working_area_is_a_failed_check(rulestand, command):
    rows = (f"{number % 2},{'abc'[number % 2 + (number % 4 == 1)]}" for number in range(90))
    Path("flat.csv").write_text("\n".join(["x,y", *rows]))
    status, out, _ = rulestand(f"{command} flat.csv --label y --order a,b,c")
    assert status == 1
    assert out.splitlines()[-1].startswith("FAILED  No working area")
    record = json.loads(Path("flat.training.json").read_text())
    assert record["flaw"]
    assert not any(point["working"] for point in record["curves"]["tolerance"])
    assert rulestand(f"{command} flat.csv --label y --order c,b,a")[0] == 1
    assert json.loads(Path("flat.training.json").read_text()) == record
    assert Path("flat.failed.rules").exists()
    assert not Path("flat.c").exists()


def test_a_misspelt_order_lists_the_classes(rulestand):
    status, _, error = rulestand("train parts.csv --label result --order ok,laek -o x.rules")
    assert status == 2
    assert "the classes are 'ok', 'leak'; did you mean 'leak'?" in error

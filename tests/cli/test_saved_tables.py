"""Every command gives the same result for a table as it was saved. The readings are simulated."""

import json
import re
from pathlib import Path

import numpy as np
import polars
import pytest
from support import ROOT

from rulestand.rulelang import parse_file

TRAIN = "train {} --label grade --good good --method scorecard --name m --optional seen -o {}.rules"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tables():
    """clean.csv, and the same as saved.csv and saved.parquet."""
    random = np.random.default_rng(0)
    torque, gap = random.normal(40, 8, 200).round(1), random.normal(2, 0.4, 200).round(3)
    seals = random.choice(["viton", "rubber"], 200)
    grades = np.where((torque > 48) | (gap > 2.4) & (seals == "rubber"), "défaut", "good")
    rows = [
        [f"P-{n}", str(t), "" if n % 50 == 7 else str(g), s, y]
        for n, (t, g, s, y) in enumerate(zip(torque, gap, seals, grades, strict=True))
    ]
    names = ["serial", "torque", "gap", "seal", "grade"]
    Path("clean.csv").write_text("\n".join(map(",".join, [names, *rows])) + "\n", "utf-8")
    polars.read_csv("clean.csv").write_parquet("saved.parquet")
    for row in rows[::9]:
        row[3:] = row[3].title(), f" {row[4].upper()} "
    lines = [";".join(cell.replace(".", ",") or "n/a" for cell in row) for row in rows]
    top = ["Prüfstand 4;;;;", ";;;;", ";".join(names), ";N m;µm;;"]
    text = "\r\n".join([*top, *lines[:90], ";;;;", *lines[90:], ";;;;", ""])
    Path("saved.csv").write_bytes(text.encode("cp1252"))


def without_units(path):
    return re.sub(r' unit "[^"]*"', "", Path(path).read_text("utf-8"))


@pytest.mark.parametrize("options", ["", " --max-memory 100K"], ids=["whole", "sampled"])
def test_training(rulestand, tables, options):
    outputs = {}
    for name in ("clean.csv", "saved.csv", "saved.parquet"):
        status, outputs[name], _ = rulestand(TRAIN.format(name, name) + options)
        assert status == 0
        assert without_units(f"{name}.rules") == without_units("clean.csv.rules")
    assert {i.name: i.unit for i in parse_file("saved.csv.rules").inputs}["torque"] == "N m"
    assert "'GOOD'" in outputs["saved.csv"] and "cp1252" in outputs["saved.csv"]


@pytest.mark.parametrize(
    "command",
    [
        "run m.rules {} --keep SERIAL --keep torque",
        "evaluate m.rules {} --label Grade --good GOOD",
        "explain m.rules {} --where serial=P-9",
        "diff m.rules edited.rules --data {}",
        "verify m.rules out --data {}",
        "select {} --label grade --generations 2",
    ],
)
def test_other_commands(rulestand, tables, command):
    rules = (
        'rulestand 1\nmodel m\ninput Torque unit "Nm"\ninput gap optional\n'
        "input seal one of viton, rubber\nverdicts good, défaut\ndecide first\n"
        "rule r: if Torque > 48 or gap > 2.4 and seal is rubber then défaut\notherwise good\n"
    )
    Path("m.rules").write_text(rules, "utf-8")
    Path("edited.rules").write_text(rules.replace("48", "45"), "utf-8")
    rulestand("compile m.rules -o out --to python")
    results = set()
    for name in ("clean.csv", "saved.csv", "saved.parquet"):
        status, out, err = rulestand(command.format(name))
        assert status < 2, err
        lines = [
            line for line in out.splitlines() if not re.search("see --(exact|encod|header)", line)
        ]
        results.add(re.sub(r"\.0\b", "", "\n".join(lines).replace(name, "")))
    assert len(results) == 1


def test_the_sheet_knows_the_training_rows_in_another_form(rulestand, tables):
    rulestand(TRAIN.format("clean.csv", "m"))
    out = rulestand("report m.rules saved.csv --label grade -o m.html --json")[1]
    assert '"trained_on": "all"' in out


def test_sample_copies_rows_as_they_are(rulestand, tables):
    command = "sample {} --label grade --train a.csv --rest b.csv --force --json"
    kept = json.loads(rulestand(command.format("clean.csv"))[1])
    assert json.loads(rulestand(command.format("saved.csv"))[1]) == kept
    a, b = (
        Path(name).read_bytes().decode("utf-8-sig").split("\r\n") for name in ("a.csv", "b.csv")
    )
    saved = Path("saved.csv").read_bytes().decode("cp1252").split("\r\n")
    assert a[:2] == b[:2] == saved[2:4]
    assert sorted(a[2:-1] + b[2:-1]) == sorted(line for line in saved if line.startswith("P-"))
    assert json.loads(rulestand(command.format("saved.parquet"))[1]) == kept
    assert rulestand(command.format("clean.csv saved.csv"))[0] == 0
    both = polars.concat(polars.read_csv(name, null_values="n/a") for name in ("a.csv", "b.csv"))
    assert both["torque"].sum() == pytest.approx(2 * polars.read_csv("clean.csv")["torque"].sum())


def test_a_column_in_another_unit_judges_nothing(rulestand):
    table = (ROOT / "examples/pump_simulated.csv").read_text().replace("[Nm]", "[lbf ft]")
    Path("t.csv").write_text(table)
    status, out, err = rulestand(f"run {ROOT / 'examples/pump.rules'} t.csv")
    assert (status, out) == (2, "") and "is in lbf ft, but the rules take N m" in err


def test_a_column_of_numbered_grades_is_not_taken_for_a_reading(rulestand):
    Path("t.csv").write_text("x;quality\n" + "".join(f"{n},5;{5 + n % 3}\n" for n in range(40)))
    status, _, err = rulestand("train t.csv --good 7 -o m.rules")
    assert status == 2 and "'quality' holds '7' and other labels; name it with --label" in err


def test_a_broken_cell_is_not_taken_for_the_good_label(rulestand):
    rows = "".join(f"{n % 7}.5,{n % 4}\n" for n in range(60))
    Path("t.csv").write_text(f"x,station\n{rows}1.5,ERR\n")
    assert rulestand("train t.csv --good ok -o m.rules")[0] == 0


def test_keeping_an_input_changes_neither_its_verdict_nor_its_text(rulestand):
    Path("m.rules").write_text(
        "rulestand 1\nmodel m\ninput s[2]\ninput x optional\nlet total = sum(s[0:2])\n"
        "verdicts good, bad\ndecide first\nrule r: if total > 9 then bad\notherwise good\n"
    )
    Path("t.csv").write_text("s0;s1;x\n1;1.234,5;NA\n1;2;4,96\n")
    out = rulestand("run m.rules t.csv --keep s1 --keep x")[1]
    assert out.splitlines()[1:] == ["1234.5,NA,bad,r,", "2,4.96,good,,"]
    assert rulestand("explain m.rules t.csv --where x=4,96")[1].startswith("Row 2 ")

"""`sample`, and several files as one table."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from rulestand.runtime.tables import Block, parsing

SAMPLE = "sample log.csv --label result --train a.csv --rest b.csv"
REMARKS = ["", "ok", '"a, b"', '"two\nlines"', '"say ""so"""', '" lead"', "=1+1", "é", "007"]


@pytest.fixture(autouse=True)
def lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parsing, "_BLOCK_LETTERS", 200)
    monkeypatch.setattr(parsing, "_LETTERS_A_COLUMN", 0)
    random, lines = np.random.default_rng(0), []
    for row, x in enumerate(random.normal(size=1_500)):
        reading = random.choice([f"{x:.3f}0", "", "n/a"], p=[0.9, 0.05, 0.05])
        result = "" if row % 50 == 0 else "bad" if x > 1.5 else "good"
        lines.append(f"{row},{reading},{random.choice(REMARKS)},{result}\r\n")
    Path("log.csv").write_bytes("".join(["serial,x,remark,result\r\n", *lines]).encode())
    return lines


def rows_of(name):
    with open(name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, skipinitialspace=True))


def test_every_row_lands_once_as_it_was_written(rulestand, lines):
    status, out, _ = rulestand(f"{SAMPLE} --weights w.csv --json")
    facts, kept = json.loads(out), {int(row["serial"]) for row in rows_of("a.csv")}
    assert status == 0
    for name, side in (("a.csv", True), ("b.csv", False)):
        own = "".join(line for row, line in enumerate(lines) if (row in kept) == side)
        assert Path(name).read_bytes().decode() == "serial,x,remark,result\r\n" + own
    weights = [int(row["weight"]) for row in rows_of("w.csv")]
    assert len(weights) == facts["kept"] == len(kept) <= len(lines) / 4
    assert (sum(weights), facts["unlabelled"], facts["passes"]) == (1_470, 30, 3)


def test_the_ranges_that_it_prints_save_a_pass(rulestand):
    advice = [line for line in rulestand(SAMPLE)[1].splitlines() if "--range" in line]
    before = Path("a.csv").read_bytes()
    status, out, _ = rulestand(f"{SAMPLE} --force --json {' '.join(advice)}".replace('"', ""))
    assert (status, json.loads(out)["passes"], Path("a.csv").read_bytes()) == (0, 2, before)


def test_columns_in_another_order(rulestand):
    rows = rows_of("log.csv")
    with open("log2.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0])[::-1], quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)
    assert rulestand(SAMPLE.replace("log.csv", "log.csv log2.csv"))[0] == 0
    written = rows_of("a.csv") + rows_of("b.csv")
    assert sorted(map(str, written)) == sorted(map(str, rows * 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rest log.csv --force", "is the data itself"),
        ("--rest ./a.csv", "named for two outputs"),
        ("--rest mine.csv", "pass --force"),
        ("--rest b.csv.gz", "not compressed"),
        ("--label reslt", "did you mean 'result'"),
        ("--ignore y", "no column 'y'"),
        ("--range x=1", "such as torque=0:200"),
        ("--range x=2:1", "a number and a higher one"),
        ("--range x=0:1 --ignore x", "takes no range"),
        ("--label serial", "names no classes"),
    ],
)
def test_refusals_change_nothing(rulestand, options, message):
    Path("mine.csv").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = rulestand(f"{SAMPLE} {options}")
    assert status == 2 and message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_file_cut_off_mid_row(rulestand):
    whole = Path("log.csv").read_bytes()
    Path("log.csv").write_bytes(whole + b"1500,0.2")
    status, _, err = rulestand(SAMPLE)
    line = whole.count(b"\n") + 1
    assert status == 2 and err.startswith(f"log.csv:{line}:") and "cut off" in err
    assert os.listdir() == ["log.csv"]


@pytest.mark.parametrize("mishap", ["Ctrl-C", "the log grows"])
def test_a_mishap_while_writing_leaves_the_old_outputs(rulestand, monkeypatch, mishap):
    Path("a.csv").write_text("old")
    split, calls = Block.split, []

    def disturbed(block, chosen):
        calls.append(block)
        if len(calls) == 5 and mishap == "Ctrl-C":
            raise KeyboardInterrupt
        if len(calls) == 5:
            with open("log.csv", "a") as log:
                log.write("1500,0,,good\n")
        return split(block, chosen)

    monkeypatch.setattr(Block, "split", disturbed)
    assert rulestand(f"{SAMPLE} --force")[0] == (130 if mishap == "Ctrl-C" else 2)
    assert sorted(os.listdir()) == ["a.csv", "log.csv"] and Path("a.csv").read_text() == "old"


def test_every_command_takes_several_files(rulestand):
    header, *rows = (ROOT / "examples/red_wine.csv").read_text().splitlines(keepends=True)[:301]
    Path("all.csv").write_text("".join([header, *rows]))
    Path("day9.csv").write_text("".join([header, *rows[:100]]))
    turned = (",".join(line.strip().split(",")[::-1]) + "\n" for line in [header, *rows[100:]])
    Path("day10.csv").write_text("".join(turned))
    learning = "--label grade --good good --method scorecard --max-derived 0 --name wine -o"
    for data, name in (("all.csv", "one"), ("day*.csv", "two")):
        assert rulestand(f"train {data} {learning} {name}.rules")[0] == 0
    assert Path("one.rules").read_text() == Path("two.rules").read_text()
    assert rulestand("run one.rules day9.csv day10.csv") == rulestand("run one.rules all.csv")
    for line in ("evaluate one.rules {}", "select {} --generations 2"):
        line += " --label grade --json"
        one, two = (json.loads(rulestand(line.format(data))[1]) for data in ("all.csv", "day*"))
        assert one | {"search": None} == two | {"search": None}
    rulestand("compile one.rules -o out --to python")
    assert "300 of them yours" in rulestand("verify one.rules out --data day9.csv day10.csv")[1]
    assert "is the data itself" in rulestand(f"train day*.csv {learning} day10.csv --force")[2]


def test_run_carries_history_and_bands_across_blocks_and_files(rulestand):
    Path("m.rules").write_text(
        "rulestand 1\nmodel m\ninput s[4]\ninput x history 1\n"
        "output y = previous(x, 1) + sum(s[1:3])\n"
    )
    for name, rows in (("p1.csv", range(40)), ("p2.csv", range(40, 80))):
        Path(name).write_text("s0,s1,s2,s3,x\n" + "".join(f"?,{r},1,,{r}\n" for r in rows))
    expected = ["output,fault", "nan,x", *(f"{2 * row}.0," for row in range(1, 80))]
    assert rulestand("run m.rules p?.csv")[1].splitlines() == expected


def test_run_on_a_small_file_loads_only_numpy_and_lark():
    for name in ("pump.rules", "pump_simulated.csv"):
        shutil.copy(ROOT / "examples" / name, name)
    script = """
import sys, numpy, lark
before = set(sys.modules)
from rulestand.cli.main import main
assert main(["run", "pump.rules", "pump_simulated.csv"]) == 0
added = {name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names
assert added <= {"rulestand", "numpy", "lark"}, added
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_header_keeps_its_byte_order_mark_and_line_ending(rulestand):
    Path("log.csv").write_bytes(b"\xef\xbb\xbf" + Path("log.csv").read_bytes())
    assert rulestand(SAMPLE)[0] == 0
    for name in ("a.csv", "b.csv"):
        assert Path(name).read_bytes().startswith(b"\xef\xbb\xbfserial,x,remark,result\r\n")


def test_a_range_of_text_is_refused(rulestand):
    status, _, complaint = rulestand(f"{SAMPLE} --range remark=0:1")
    assert status == 2 and "'remark', which holds no readings" in complaint


def test_a_shells_order_of_numbered_files_is_undone_but_no_other(rulestand):
    Path("m.rules").write_text("rulestand 1\nmodel m\ninput x\noutput y = x")
    for number in (2, 9, 10):
        Path(f"part{number}.csv").write_text(f"x\n{number}\n")
    for given, read in (((10, 2, 9), (2, 9, 10)), ((9, 10, 2), (9, 10, 2))):
        printed = rulestand("run m.rules", *(f"part{number}.csv" for number in given))[1]
        assert printed.split()[1:] == [f"{number}.0," for number in read]

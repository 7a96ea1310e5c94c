"""Choosing and bounding a model from the command line. The table is simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TRAIN = "train parts.csv --label result --good ok -o parts.rules"
BUILD = "build parts.csv --label result --good ok -o out --target cortex-m0 --json"


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 4)).round(3), columns=list("abcd"))
    table["result"] = np.where(table.sum(axis=1) + random.normal(0, 0.5, 600) > 1, "leak", "ok")
    table.to_csv("parts.csv", index=False)


def test_auto_prints_what_it_tried_and_gives_the_same_bytes_with_any_jobs(rulestand):
    status, out, _ = rulestand(TRAIN)
    first = Path("parts.rules").read_bytes()
    assert status == 0
    tried = out.partition("Tried, ")[2].partition("\n\n")[0].splitlines()[2:]
    assert len(tried) == 6 and sum(line.endswith("chosen") for line in tried) == 1
    assert rulestand(f"{TRAIN} --jobs 2")[1] == out
    assert Path("parts.rules").read_bytes() == first


def test_a_bound_is_stated_only_if_there_are_defects_enough(rulestand):
    status, out, _ = rulestand(f"{TRAIN} --method scorecard --max-escape 10%")
    assert status == 0 and "The escape rate is at most 10%, with 95% confidence" in out
    record = json.loads(Path("parts.training.json").read_text())
    assert record["curves"]["escape_bound"]["promised"]
    assert record["held_out"]["escapes"]["rate"] < 0.1
    status, out, _ = rulestand(f"{TRAIN} --method scorecard --max-escape 0.001")
    assert status == 0 and "is at most" not in out
    assert "No escape rate is promised. To show 0.1% takes 2,995 independent bad parts" in out


@pytest.mark.parametrize("method", ["--one-class --max-conditions 1", "--method scorecard"])
def test_the_bound_holds_under_the_kept_declarations(rulestand, method):
    """Far-off readings are sound there, where learned ranges would have left them undecided."""
    random = np.random.default_rng(0)
    bad = random.random(2000) < 0.3
    far = np.where(bad & (random.random(2000) < 0.4), random.choice([-80, 80], 2000), 0)
    table = pd.DataFrame({"a": random.normal(2.0 * bad) + far})
    table.assign(result=np.where(bad, "leak", "ok")).to_csv("parts.csv", index=False)
    old = "rulestand 1\nmodel m\ninput a\nverdicts ok, scrap, leak\ndecide first\notherwise ok\n"
    Path("old.rules").write_text(old)
    rulestand(f"{TRAIN} --like old.rules --max-escape 0.1 {method}")
    promised = json.loads(Path("parts.training.json").read_text())["curves"]["escape_bound"][
        "promised"
    ]
    figures = json.loads(rulestand("evaluate parts.rules parts.csv --label result --json")[1])
    assert promised == (figures["escapes"]["rate"] <= 0.1 and figures["false_rejects"]["rate"] < 1)
    assert promised or "one-class" in method
    assert not any(row[figures["verdicts"].index("scrap")] for row in figures["confusion"])


def test_costs_are_added_up(rulestand):
    out = rulestand(f"{TRAIN} --method scorecard --costs 20,1")[1]
    figures = json.loads(Path("parts.training.json").read_text())["held_out"]
    escapes, rejects = figures["escapes"]["count"], figures["false_rejects"]["count"]
    assert escapes < rejects / 4
    assert f"cost {(20 * escapes + rejects) / 600:.3g} a part" in out


def test_max_flash_shrinks_the_model_until_it_fits(rulestand):
    line = f"{BUILD} --method scorecard --max-derived 0"
    free = json.loads(rulestand(line)[1])
    budget = free["verification"]["flash_bytes"] // 2
    status, out, _ = rulestand(f"{line} --max-flash {budget}")
    assert status == 0
    assert 0.7 * budget < json.loads(out)["verification"]["flash_bytes"] <= budget
    kept = Path("out/parts.rules").read_text()
    status, out, _ = rulestand(f"{BUILD} --method negative-selection --max-flash 10")
    assert status == 1 and "over the budget of 10" in json.loads(out)["flaw"]
    assert Path("out/parts.rules").read_text() == kept


def test_auto_races_only_what_fits(rulestand, monkeypatch):
    monkeypatch.setattr("rulestand.workflows.held_out._fold_count", lambda _: 1)
    status, out, _ = rulestand(f"{BUILD} --max-flash 400")
    facts = json.loads(out)
    assert status == 0 and facts["verification"]["flash_bytes"] <= 400
    assert {t["method"]: t["outcome"] for t in facts["curves"]["tried"]}["network"] == "too large"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--max-escape 0.02", "which label is the good one"),
        ("--good ok --max-escape 2", "such as 0.02 for 2%"),
        ("--good ok --max-escape few", "such as 0.02 or 2%"),
        ("--good ok --costs 20", "such as 20,1"),
        ("--max-flash 900", "name one with --target"),
        ("--max-derived -1", "0 or more"),
    ],
)
def test_bad_options(rulestand, options, message):
    status, _, err = rulestand(f"train parts.csv --label result -o parts.rules {options}")
    assert status == 2 and message in err


def test_a_misspelt_target_is_refused_without_a_flash_limit_too(rulestand):
    status, _, err = rulestand(f"{TRAIN} --target cortex-m00")
    assert status == 2 and "cortex-m00" in err

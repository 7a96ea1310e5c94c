"""The review sheet as a user gets it. The tables are simulated."""

import csv
import hashlib
import json
import os
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, needs, rules_from

from rulestand.codegen.fingerprints import rules_hash
from rulestand.rulelang import parse_file
from rulestand.rulelang.printer import quote
from rulestand.workflows import training

LABELLED = "--label result --good ok"
TRAIN = f"train parts.csv {LABELLED} -o m.rules --method"
REPORT = "report m.rules parts.csv --label result -o page.html"
PUMP = ROOT / "examples/pump.rules"


class Page(HTMLParser):
    def __init__(self, path="page.html"):
        super().__init__()
        self.tags, self.attributes, self._pieces = set(), set(), []
        self.feed(Path(path).read_text("utf-8"))
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self._pieces += [data] * (self.lasttag != "style")


def write_table(path, columns):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def write_parts(path, seed):
    torque, speed, noise = np.random.default_rng(seed).normal(50, 10, (3, 200)).round(3)
    result = np.where(torque + noise / 3 > 75, "leak", "ok")
    write_table(path, {"Torque [Nm]": torque, "speed": speed, "result": result})


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_parts("parts.csv", 0)


def facts(rulestand, line, status=0):
    got, out, err = rulestand(f"{line} --json")
    assert got == status, err
    return json.loads(out)


def test_build_writes_a_sheet_that_leads_with_held_out_figures(rulestand):
    built = facts(rulestand, f"build parts.csv {LABELLED} --method scorecard -o out")
    text = Page(built["files"][-1]).text
    escapes = "{count} of {total} bad parts passed".format_map(built["held_out"]["escapes"])
    order = [
        escapes,
        "Agreed",
        "200 held-out rows",
        "The rows shown were trained on",
        "Torque [Nm] is",
    ]
    places = list(map(text.index, [*order, "Escapes against false rejects", "Sign-off"]))
    assert places == sorted(places)
    assert rules_hash(parse_file("out/parts.rules")) in text[places[-1] :]
    for path in ("parts.csv", *built["files"][:1], *built["files"][2:-1]):
        assert hashlib.sha256(Path(path).read_bytes()).hexdigest() in text


def test_build_from_a_pipe_leaves_the_rows_out(rulestand):
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        pipe.write(Path("parts.csv").read_bytes())
    with open(reading):
        line = f"build /dev/fd/{reading} {LABELLED} --method scorecard --name m -o out"
        assert rulestand(line)[0] == 0
    text = Page("out/m.report.html").text
    assert "200 held-out rows" in text and "which a pipe does not allow" in text
    assert (
        facts(rulestand, "report out/m.rules parts.csv -o p.html")["shown"]["trained_on"]
        == "not known"
    )


@needs("arm-none-eabi-gcc")
def test_build_writes_the_sheet_when_verification_fails(rulestand):
    line = f"build parts.csv {LABELLED} --method scorecard -o out --target cortex-m0 --max-stack 1"
    assert rulestand(line)[0] == 1
    text = Page("out/parts.report.html").text
    assert "over the budget of 1" in text and "FAILED" in text and "Agreed" not in text


@pytest.mark.parametrize(
    ("method", "shown"),
    [
        ("negative-selection", "the first that is true decides"),
        ("negative-selection --one-class", "Escapes against false rejects"),
        ("fuzzy", "Membership functions"),
        ("info-extreme", "The criterion against the radius of 'leak'"),
        ("network --generations 2", "The network's wiring"),
        ("network --generations 2", "It ran all its generations"),
    ],
)
def test_each_method_shows_its_own(rulestand, method, shown):
    assert rulestand(f"{TRAIN} {method}")[0] == rulestand(REPORT)[0] == 0
    assert shown in Page().text


def test_new_rows_lead_and_an_edit_outdates_the_record(rulestand):
    rulestand(f"{TRAIN} negative-selection")
    write_parts("new.csv", 1)
    new = facts(rulestand, REPORT.replace("parts", "new"))
    assert (new["leading"], new["shown"]["trained_on"]) == ("shown", "none")

    text = Path("m.rules").read_text()
    Path("m.rules").write_text(f"# Checked.\n{text}")
    assert facts(rulestand, REPORT)["leading"] == "held_out"
    Path("m.rules").write_text(re.sub(r"(Torque [<>]=? )", r"\g<1>1", text))
    edited = facts(rulestand, REPORT)
    assert (edited["held_out"], edited["shown"]["trained_on"]) == (None, "all")
    assert "changed after they were learned" in Page().text and "Held-out" not in Page().text


def test_held_out_figures_answer_the_question_that_the_page_asks(rulestand):
    rulestand(f"{TRAIN} negative-selection")
    usual, turned = (facts(rulestand, f"{REPORT} {good}") for good in ("", "--good leak"))
    assert turned["held_out"]["escapes"] == usual["held_out"]["false_rejects"]
    assert "passes a part is leak" in Page().text

    Path("other.csv").write_text(Path("parts.csv").read_text().replace("result", "retest"))
    other = facts(rulestand, "report m.rules other.csv --label retest -o page.html")
    assert (other["held_out"], other["leading"]) == (None, "shown")
    assert "learned for the label column 'result'" in Page().text

    write_parts("new.csv", 1)
    lines = Path("new.csv").read_text().splitlines(keepends=True)
    Path("good.csv").write_text("".join(line for line in lines if "leak" not in line))
    only_good = facts(rulestand, REPORT.replace("parts", "good"))
    assert (only_good["leading"], only_good["shown"]["trained_on"]) == ("held_out", "none")


def test_rules_alone_claim_nothing(rulestand):
    found = facts(rulestand, f"report {PUMP} -o page.html")
    text = Page().text
    assert found["artifacts_agree"] is found["shown"] is found["held_out"] is None
    assert "Not checked" in text and "agreed" not in text.lower() and "No table was given" in text
    assert "If power is above 9000, then the verdict is scrap." in text


def test_rows_without_labels_and_with_a_history(rulestand):
    examples = ROOT / "examples"
    found = facts(
        rulestand, f"report {examples}/leak.rules {examples}/leak_simulated.csv -o page.html"
    )
    assert (found["shown"]["trained_on"], found["rules"][0]["caught"]) == ("not known", 1)
    assert "flow 2 rows earlier" in Page().text and "No --label was given" in Page().text


def test_a_spectrum_is_drawn_and_its_guards_explained(rulestand):
    lines = np.random.default_rng(0).lognormal(0, 0.2, (16, 120))
    lines[4:8, ::3] *= 5
    columns = {f"f{100 * at}Hz": line for at, line in enumerate(lines)}
    write_table("parts.csv", columns | {"result": ["hum", "ok", "ok"] * 40})
    rulestand(f"{TRAIN} negative-selection --spectrum f")
    assert facts(rulestand, REPORT)["shown"]["trained_on"] == "all"
    assert "from f0Hz to f1500Hz" in Page().text and "guard against a lost signal" in Page().text


@needs("arm-none-eabi-gcc")
def test_footprints_and_an_edited_artifact(rulestand):
    rulestand(f"compile {PUMP} -o out --to c,python")
    line = f"report {PUMP} --artifacts out -o page.html"
    runs = facts(rulestand, f"{line} --target cortex-m0 --target cortex-m4f")["verifications"]
    assert [run["target"] for run in runs] == ["cortex-m0", "cortex-m4f"]
    assert all(f"{run['flash_bytes']:,} B" in Page().text for run in runs)
    assert "holds no ONNX artifact" in Page().text

    Path("out/pump.py").write_text(Path("out/pump.py").read_text().replace("9000", "9001"))
    assert facts(rulestand, line, status=1)["artifacts_agree"] is False
    assert "pump.py was changed" in Page().text and "Agreed" not in Page().text


def test_a_proof_is_shown_only_if_it_was_found(rulestand):
    rulestand(f"compile {PUMP} -o out")
    line = f"report {PUMP} --artifacts out -o page.html"
    assert rulestand(f"{line} --prove")[0] == 0
    assert "Proved for every input: C and ONNX" in Page().text and "assumes" in Page().text
    assert rulestand(f"{line} --prove --time-limit 0.000001")[0] == 1
    assert "NOT PROVED" in Page().text and "Proved" not in Page().text


def test_lint_findings_are_shown(rulestand):
    dead = "rule dead: if power > 9500 then rework\notherwise"
    Path("m.rules").write_text(PUMP.read_text("utf-8").replace("otherwise", dead), "utf-8")
    assert facts(rulestand, "report m.rules -o page.html")["lint_findings"] == 1
    assert re.search(r"line 20 Finding\. [^.]*dead", Page().text)


@pytest.mark.parametrize(
    "name", ["<script>alert(1)</script>", '"><img src=x>', "{{ x }} $x$ {0}", "тиск 圧力"]
)
def test_names_stay_text(rulestand, name):
    word, column = quote(name), quote(f"{name}\u202e!")
    Path("m.rules").write_text(
        f"rulestand 1\nmodel m\ninput x from {column} unit {word}\ninput g one of {word}, b\n"
        f"let n = tanh(count(g is {word}, x > 1) + x)\nterm x is {word} = rising(0, 2)\n"
        f"verdicts ok, {word}\ndecide strongest\n# {name}\n"
        f"rule r: if x is {word} and g is {word} and n > 0 then {word}\notherwise ok\n",
        "utf-8",
    )
    write_table("parts.csv", {f"{name}\u202e!": [0, 3], "g": ["b", name], "result": ["ok", name]})
    assert rulestand(REPORT)[0] == 0
    page = Page()
    assert f"then the verdict is {name}." in page.text and "\u202e" not in page.text
    assert not page.tags & {"script", "img", "link", "a"} and not page.attributes & {"src", "href"}


def test_only_a_sheet_is_replaced(rulestand):
    os.mkdir("out")
    for page, line in (
        ("page.html", f"report {PUMP} -o page.html"),
        ("out/parts.report.html", "build parts.csv --label result -o out"),
    ):
        Path(page).write_text("mine")
        status, _, err = rulestand(line)
        assert (status, Path(page).read_text()) == (2, "mine") and "--force" in err
    assert [rulestand(f"report {PUMP} -o page.html {x}")[0] for x in ("--force", "")] == [0, 0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("m.rules parts.csv -o parts.csv --force", "what the report is made from"),
        ("m.rules parts.csv --label resul -o page.html", "no column 'resul'"),
        ("m.rules --label result -o page.html", "no table is given"),
        ("m.rules parts.csv --good ok -o page.html", "--good needs --label"),
        ("m.rules --target cortex-m0 -o page.html", "--target needs artifacts"),
        ("m.rules --artifacts nowhere -o page.html", "nowhere: no such folder"),
        ("m.rules -o .", "this is a folder"),
        ("damaged.rules -o page.html", "damaged.training.json: this training record is damaged"),
    ],
)
def test_bad_input_gets_one_line(rulestand, line, message):
    rules = rules_from("input speed; verdicts ok, leak; decide first; rule r: if speed > 1 then ok")
    for name in ("m", "damaged"):
        Path(f"{name}.rules").write_text(str(rules))
    Path("damaged.training.json").write_text('{"task": 3}')
    status, out, err = rulestand(f"report {line}")
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
    assert not Path("page.html").exists()


def test_a_table_that_goes_away_during_training_loses_no_rules(rulestand, monkeypatch):
    remember = training.remember_rows

    def after_moving(*arguments):
        Path("parts.csv").rename("moved.csv")
        return remember(*arguments)

    monkeypatch.setattr(training, "remember_rows", after_moving)
    assert rulestand(f"{TRAIN} scorecard")[0] == 0
    shown = facts(rulestand, REPORT.replace("parts", "moved"))["shown"]
    assert shown["trained_on"] == "not known"

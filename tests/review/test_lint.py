"""Each kind of slip gives one finding, on its own line."""

import numpy as np
import pytest
from support import CASES, ROOT, case, rules_from

from rulestand.review import lint
from rulestand.runtime import Model

HEAD = "rulestand 1\nmodel m\n"
XY = "input x valid 0 to 100; input y valid 0 to 100"
FIRST = f"{XY}; verdicts ok, bad; decide first; otherwise ok; rule z: if y > 99 and x < 1 then bad"
SCORE = f"{XY}; verdicts ok, bad; decide score; start ok +1; rule z: if y > x then bad +5"
FUZZY = (
    f"{XY}; verdicts ok, bad; decide strongest; term y is low = falling(20, 60)"
    "; term y is high = rising(40, 80); rule z: if y is low then ok"
    "; rule w: if y is high and x > 1 then bad certainty 0.9"
)


@pytest.fixture
def linted(tmp_path):
    def call(body, **options):
        text = HEAD + body.replace("; ", "\n")
        (tmp_path / "m.rules").write_text(text, "utf-8")
        result = lint(tmp_path / "m.rules", **options)
        assert not result.not_decided
        return result, ["", *text.splitlines()]

    return call


@pytest.mark.parametrize(
    ("body", "kind", "on_line", "words"),
    [
        (
            f"{FIRST}; rule a: if x > 150 then bad",
            "limit",
            "rule a",
            "0 to 100; rule a never fires",
        ),
        (f"{FIRST}; rule a: if x > 100 then bad", "limit", "rule a", "never fires"),
        (
            f"{FUZZY}; input u valid 0 to 9 optional; term u is high = rising(20, 30)"
            "; rule a: if u is high and x > 50 then bad",
            "limit",
            "term u",
            "never holds",
        ),
        (f"{FIRST}; let z = x / (x - 3)", "unused", "let z", "leaves a part undecided"),
        (f"{FIRST}; rule a: if y > 5; and x < 150; then bad", "limit", "and x", "always true"),
        (
            f"{FIRST}; rule a: if x outside -5 to 50 then bad",
            "limit",
            "rule a",
            "'x < -5' is never",
        ),
        (
            f"{FIRST}; rule a: if x < 5; and y > 1; and x > 7 then bad",
            "contradiction",
            "and x",
            "'x < 5' and 'x > 7'",
        ),
        (
            f"{FIRST}; rule a: if 7 < x < 5 or y < 3 then bad",
            "contradiction",
            "rule a",
            "'7 < x' and 'x < 5'",
        ),
        (f"{FIRST}; rule a: if x < y and y < x then bad", "contradiction", "rule a", "never fires"),
        (
            f"{FIRST}; rule a: if 1 < x < 1.0000001 then bad",
            "contradiction",
            "rule a",
            "never fires",
        ),
        (
            f"{FIRST}; rule a: if x > 5; and y < 9; and x > 3 then bad",
            "redundant",
            "and x",
            "given 'x > 5'",
        ),
        (f"{FIRST}; rule a: if x > 5; and x > 5 then bad", "redundant", "and x", "given 'x > 5'"),
        (
            f"{FIRST}; rule a: if x > 5; or x > 6 and y > 2 then bad",
            "redundant",
            "or x",
            "'x > 6 and y > 2'",
        ),
        (
            f"{FIRST}; rule a: if x > 5 then bad; rule b: if x > 6 and y > 2 then ok",
            "hidden",
            "rule b",
            "rule a (line 9)",
        ),
        (
            f"{FIRST}; rule a: if x > 5 then bad; rule b: if x < 3 then bad"
            "; rule c: if y < 1 then bad; rule d: if x outside 2 to 9 then ok",
            "hidden",
            "rule d",
            "rules a (line 9) and b (line 10)",
        ),
        (
            f"{FIRST}; rule a: if x < 5 or x >= 5 then bad; rule b: if y > 2 then ok",
            "constant",
            "rule a",
            "hides rule b and 'otherwise'; no part gets the verdict ok",
        ),
        (
            f"{FIRST}; rule a: if x is missing then bad",
            "constant",
            "rule a",
            "leaves the part undecided",
        ),
        (
            f"{FIRST}; let p = x * y; rule a: if p > 10001 then bad",
            "constant",
            "rule a",
            "never true",
        ),
        (
            f"{FIRST}; let n = count(; x > 1,; y > 200); rule a: if n > 0 then bad",
            "limit",
            "y > 200",
            "never true",
        ),
        (
            f"{FIRST}; let n = count(x > 5, x < 3); rule a: if n > 1 then bad",
            "constant",
            "rule a",
            "never fires",
        ),
        (
            f"{FIRST}; input g one of a, b; rule a: if g is a and g is b then bad",
            "contradiction",
            "rule a",
            "never fires",
        ),
        (
            f"{FIRST}; input s[500] valid 0 to 9; let m = mean(s[9:400])"
            "; rule a: if m > 10 then bad",
            "constant",
            "rule a",
            "never fires",
        ),
        (f"{FIRST}; input spare", "unused", "input spare", "input spare"),
        (f"{FIRST}; input q; let spare = q / x", "unused", "let spare", "let spare"),
        (f"{FIRST}; let spare = 1 / (x + 1)", "unused", "let spare", "let spare"),
        (
            f"{FIRST}; let broken = 1 / (x - x); rule a: if x > 500 then ok",
            "always-undecided",
            "let broken",
            "broken",
        ),
        (FIRST.replace("ok, bad", "ok, so, bad"), "never-given", "verdicts", "verdict so: no rule"),
        (
            f"{FIRST}; rule a: if x < 5 then bad; rule b: if x >= 5 then bad",
            "never-given",
            "verdicts",
            "'otherwise' is never",
        ),
        (SCORE.replace("ok +1", "ok +6"), "never-given", "verdicts", "bad: its total never wins"),
        (f"{SCORE}; rule a: if x > 5 then ok +2, bad +2", "redundant", "rule a", "same points"),
        (
            f"{SCORE}; rule a: if x > 5 and x < 4 then bad +2",
            "contradiction",
            "rule a",
            "never fires",
        ),
        (FUZZY.replace("40, 80", "70, 80"), "gap", "term y is high", "'60 <= y <= 70'"),
        (FUZZY.replace("40, 80", "60, 80"), "gap", "term y is high", "'y == 60'"),
        (
            f"{FUZZY}; term x is big = rising(200, 300); rule a: if x is big then bad"
            "; rule b: if x is big and y > 1 then ok",
            "limit",
            "term x is big",
            "rules a and b never fire",
        ),
        (
            f"{FUZZY}; rule a: if y is high and x > 2 then ok certainty 0.5",
            "hidden",
            "rule a",
            "rule w (line 10) wins",
        ),
        (
            f"{FUZZY}; rule a: if y is low and y > 70 then bad",
            "contradiction",
            "rule a",
            "never fires",
        ),
        (
            f"{FUZZY}; rule a: if y is low and y < 70 and x > 50 then bad",
            "redundant",
            "rule a",
            "given 'y is low'",
        ),
        ("input x; input y; output z = x * 2", "unused", "input y", "input y"),
    ],
    ids=lambda value: value[-24:],
)
def test_one_slip_is_one_finding(linted, body, kind, on_line, words):
    result, lines = linted(body)
    (finding,) = result.findings
    assert finding.kind == kind
    assert lines[finding.line].startswith(on_line)
    assert words in finding.message


@pytest.mark.parametrize(
    "body",
    [
        FIRST,
        SCORE,
        FUZZY,
        f"{FIRST}; rule a: if x > 10 then bad; rule b: if 5 < x <= 10 then undecided",
        f"{FIRST}; rule a: if x > 5 then bad; rule b: if x >= 5 then undecided",
        f"{FIRST}; rule a: if 1 < x < 1.0000002 then bad",
        f"{FIRST}; let p = x * y; rule a: if 5000 < p < 5000.001 then bad",
        f"{FIRST}; input f valid 1 to 9 history 3; let before = previous(f, 2)"
        "; rule a: if before > 5 then bad",
        f"{FIRST}; input s[9000] valid 0 to 9"
        "; let s_check = 1 / relu(max(s[5:8000]) - min(s[5:8000]) - 1)",
        FUZZY.replace("20, 60", "60, 60").replace("40, 80", "60, 80").replace(" and x > 1", "")
        + "; rule a: if x > 5 then undecided certainty 0.1",
    ],
    ids=lambda value: value[-24:],
)
def test_sound_rules_have_no_finding(linted, body):
    assert linted(body)[0].findings == []


@pytest.mark.parametrize("name", CASES)
def test_cases_have_no_finding(name):
    assert lint(case(name)).findings == []


def test_examples_have_no_finding():
    assert [lint(path).findings for path in ROOT.glob("examples/*.rules")] == [[]] * 3


def test_the_example_of_a_hidden_rule_is_round_and_replays():
    rules = rules_from(f"{FIRST}; rule a: if x > 46.5 then bad; rule b: if x > 51.37 then ok")
    (finding,) = lint(rules).findings
    assert all(value == round(value) for value in finding.example.readings.values())
    assert finding.example.readings["x"] > 51.37
    assert Model(rules).decide(finding.example.readings).rule == "a"


def test_a_limit_at_the_end_of_valid_is_a_note(linted):
    result, _ = linted(f"{FIRST}; rule a: if 0 <= x < 5 then bad")
    assert (result.findings, [note.kind for note in result.notes]) == ([], ["limit"])


@pytest.mark.parametrize("clause", ["optional", "default 3"])
def test_a_reading_that_it_pays_to_lose_is_a_note(clause):
    rules = rules_from(f"{FIRST}; input h {clause}; rule a: if h > 80 then bad")
    result = lint(rules)
    (note,) = result.notes
    part, model = note.example.readings, Model(rules)
    assert not result.findings
    assert [model.decide(p).verdict for p in (part, part | {"h": np.nan})] == ["bad", "ok"]


def test_a_lost_reading_that_is_caught_is_no_note(linted):
    result, _ = linted(f"{FIRST}; input h optional; rule a: if h > 80 or h is missing then bad")
    assert result.notes == result.findings == []


def test_a_comment_accepts_one_kind_on_one_statement(linted):
    verdicts = "# accept never-given so: later; verdicts ok, so, worse, bad"
    inputs = "input a  # accept unused: for the logger; input b  # accept hidden: no; input c"
    result, lines = linted(f"{FIRST.replace('verdicts ok, bad', verdicts)}; {inputs}")
    assert [note.is_accepted for note in result.notes] == [True, True]
    assert [lines[f.line][:7] for f in result.findings] == ["verdict", "input b", "input c"]
    assert "worse" in result.findings[0].message


def test_lines_are_counted_in_a_windows_file(tmp_path):
    text = "\ufeff# é\n\n" + HEAD + f"{FIRST}; input spare".replace("; ", "\n")
    (tmp_path / "m.rules").write_bytes(text.replace("\n", "\r\n").encode())
    assert [finding.line for finding in lint(tmp_path / "m.rules").findings] == [11]


def test_without_time_nothing_is_claimed_but_what_the_text_shows():
    result = lint(rules_from(f"{FIRST}; input spare; rule a: if x > 500 then bad"), 1e-9)
    assert [finding.kind for finding in result.findings] == ["unused"]
    assert "whether 'x > 500' can be true" in [item.question for item in result.not_decided]

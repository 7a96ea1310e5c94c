"""What a sheet counts and says, on generated rule files and simulated rows."""

import csv
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import rule_sets, seeded
from support import rules_from

from rulestand.rulelang import parse
from rulestand.runtime import Model
from rulestand.runtime.samples import random_rows
from rulestand.runtime.stretches import Stretches
from rulestand.runtime.tables import Files
from rulestand.workflows.evaluating import evaluate_file
from rulestand.workflows.phrases import percent
from rulestand.workflows.sheet.page import render
from rulestand.workflows.sheet.review import review_file
from rulestand.workflows.sheet.strips import Strips
from rulestand.workflows.sheet.trade_off import trade_off
from rulestand.workflows.sheet.wiring import wiring
from rulestand.workflows.sheet.words import Wording

LABEL = "the label"


@pytest.fixture(autouse=True, scope="module")
def brief_lint():
    with mock.patch("rulestand.workflows.sheet.review._LINT_SECONDS", 0.01):
        yield


def reviewed(folder, rules, columns):
    with open(folder / "parts.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    (folder / "m.rules").write_text(str(rules), "utf-8")
    return review_file(folder / "m.rules", Files(folder / "parts.csv"), LABEL)


def random_columns(rules, rows=200):
    random = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        readings = Stretches(rules).spread(random_rows(rules, rows, random))
    columns = {rules.run_column: ["a"] * rows} if rules.run_column else {}
    for item in rules.inputs:
        own = readings[:, rules.positions[item.name] :].T.tolist()
        if item.length:
            columns |= {f"{item.column}{at}": own[at] for at in range(item.length)}
        else:
            columns[item.column] = [dict(enumerate(item.categories)).get(x, x) for x in own[0]]
    return columns | {LABEL: random.choice(rules.verdicts or [1.5, 2, 7], rows)}


def with_plain_columns(rules):
    """Generated columns need not survive a CSV file's header."""
    values = [
        replace(v, column=f"c{n}_") if v in rules.inputs else v for n, v in enumerate(rules.values)
    ]
    return parse(str(replace(rules, values=tuple(values))))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("policy", ["first", "score", "strongest", None])
@seeded(10)
@given(data=st.data())
def test_any_rules_get_a_page_whose_losses_are_those_of_deleting_the_rule(policy, data):
    rules = with_plain_columns(data.draw(rule_sets([policy])))
    columns = random_columns(rules)
    with TemporaryDirectory() as scratch:
        review, table = reviewed(Path(scratch), rules, columns), Path(scratch, "parts.csv")
        drawings = re.findall(r' (?:d|x|y|cx|cy)="([^"]*)"', render(review).decode())
        assert not re.search("nan|inf", "".join(drawings))
        before = evaluate_file(Model(rules), table, LABEL, None)
        assert review.measured.items() <= before.items()
        for rule, counted in zip(rules.rules, review.shown.contributions, strict=False):
            fewer = Model(replace(rules, rules=tuple(r for r in rules.rules if r is not rule)))
            after = evaluate_file(fewer, table, LABEL, None)
            assert counted.changed == sum(fewer.predict(columns) != Model(rules).predict(columns))
            assert counted.without["undecided"] == after["undecided"] - before["undecided"]
            for key in ("escapes", "false_rejects"):
                assert counted.without[key] == after[key]["count"] - before[key]["count"]


def test_catches_and_precision_are_of_the_parts_that_a_rule_decides(tmp_path):
    rules = rules_from(
        "input x valid 0 to 9; verdicts ok, bad; decide first; rule high: if x > 5 then bad; "
        "rule raised: if x > 3 then bad; otherwise ok"
    )
    labels = ["ok", "bad", "ok", "bad", "bad", "bad", "bad", ""]
    review = reviewed(tmp_path, rules, {"x": [1, 2, 4, 5, 6, 7, 99, 8], LABEL: labels})
    high, raised, otherwise = review.shown.contributions
    assert (high.caught, high.right, high.changed) == (2, 2, 0)
    assert (raised.by_label, raised.right, raised.overruled) == ({"ok": 1, "bad": 1}, 1, 2)
    assert raised.without == {"escapes": 1, "false_rejects": -1, "wrong": 0, "undecided": 0}
    assert (otherwise.caught, otherwise.right) == (2, 1)


def test_a_rare_label_is_drawn_and_the_curve_passes_through_the_rules(tmp_path):
    rules = rules_from(
        "input x; verdicts ok, bad; decide first; rule r: if x > 3 then bad; otherwise ok"
    )
    x = np.random.default_rng(0).normal(size=60_000)
    labels = np.where(x > 2.8, "bad", "ok")
    review = reviewed(tmp_path, rules, {"x": x, LABEL: labels})
    shown, is_bad = review.shown, labels == "bad"
    assert (
        set(np.flatnonzero(is_bad) + 1) <= set(shown.draw.numbers)
        and len(shown.draw.numbers) < 30_000
    )
    chart = trade_off(shown)
    assert chart.marks[0][1:] == pytest.approx((0, review.measured["escapes"]["rate"]))
    _, rejected, escaped, _ = chart.series[0]
    assert list(rejected) == sorted(rejected) and list(escaped) == sorted(escaped, reverse=True)
    assert min(escaped) == 0 and max(escaped) > 0.9

    (strip,) = Strips(shown, Wording(rules, {})).of_rule(0)
    ((limit, text),), bad = strip.limits, strip.lanes[1]
    caught, missed = (list(map(int, re.findall(r"M(\d+)", p))) for p in (bad.caught, bad.others))
    assert text == "3" and max(missed) - 0.5 <= limit <= min(caught) + 0.5


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("1 <= t < 2.5", "Torque is at least 1 Nm and below 2.5 Nm"),
        ("5 > t", "Torque is below 5 Nm"),
        ("t outside 1 to u", "Torque is below 1 Nm or above u"),
        ("g not in (a, b)", "g is neither a nor b"),
        ("g is a and (u is missing or u == 2)", "g is a, and (u is missing, or u is equal to 2)"),
        ("t_per_u > 1", "Torque ÷ u is above 1"),
    ],
)
def test_words(condition, words):
    rules = rules_from(
        'input t from "Torque" unit "Nm"; input u optional; input g one of a, b, c; '
        f"let t_per_u = t / u; verdicts ok, bad; decide first; rule r: if {condition} then bad"
    )
    said = Wording(rules, {}).rule(rules.rules[0]).striptags()
    assert said == f"If {words}, then the verdict is bad."


def test_a_formula_in_place_of_a_name_keeps_its_brackets():
    rules = rules_from(
        "input a; input b; let a_minus_b = a - b; let a_per_a_minus_b = a / a_minus_b; "
        "output y = 2 * a_minus_b"
    )
    wording = Wording(rules, {})
    assert wording.formula(rules.output).striptags() == "2 * (a − b)"
    assert wording.title("a_per_a_minus_b") == "a ÷ (a − b)"


def test_a_share_never_rounds_to_none_or_all():
    assert list(map(percent, (0, 2e-6, 0.5, 0.99996, 1))) == [
        "0%",
        "0.000200%",
        "50.0%",
        "99.996%",
        "100%",
    ]


def test_wires_carry_the_signs_of_the_weights():
    rules = rules_from("input a; input b; let h = tanh(-2 * a + 3 * (b - 5)); output y = b - 4 * h")
    wires = {(a.name, b.name): sign for a, b, sign in wiring(rules, Wording(rules, {}), "").wires}
    assert wires == {("a", "h"): True, ("b", "h"): False, ("b", "y"): False, ("h", "y"): True}


def test_hundreds_of_rules_and_many_classes_stay_small(tmp_path):
    verdicts = [f"kind_{number}" for number in range(30)]
    lines = (
        f"rule r{n}: if x > {600 - n} and y > {n % 7} then {verdicts[n % 30]}" for n in range(600)
    )
    rules = rules_from(
        f"input x; input y; verdicts {', '.join(verdicts)}; decide first; {'; '.join(lines)}"
    )
    x, y, kinds = np.random.default_rng(0).integers((600, 9, 30), size=(3_000, 3)).T
    page = render(reviewed(tmp_path, rules, {"x": x, "y": y, LABEL: np.take(verdicts, kinds)}))
    assert len(page) < 1_000_000 and page.count(b'class="card"') == 10
    assert all(f"<td>r{n}<td>".encode() in page for n in range(600))

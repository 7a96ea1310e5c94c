"""Each change of behaviour is found, and nothing else."""

import numpy as np
import pytest
from support import CASES, case, rules_from

from rulestand.codegen.fingerprints import interface_hash
from rulestand.review import diff
from rulestand.runtime import Model

LIST = (
    "input x valid 0 to 100; input y valid 0 to 100; input g one of a, b; let p = x * y"
    "; verdicts ok, rework, scrap; decide first; rule high: if p > 5000 then scrap"
    "; rule worn: if x > 46.5 and g is a then rework; otherwise ok"
)
CARD = (
    "input x; input y; verdicts ok, bad; decide score; start ok +3"
    "; rule a: if x > 5 then bad +2; rule b: if y > 5 then bad +2"
)
FUZZY = (
    "input x valid 0 to 9; verdicts ok, bad; decide strongest; term x is low = falling(2, 6)"
    "; term x is high = rising(3, 7); rule a: if x is low then ok"
    "; rule b: if x is high then bad certainty 0.8"
)
SPECTRUM = (
    "input s[10000] valid 0 to 9; let m = mean(s[100:9000]); let top = max(s[50:200])"
    "; verdicts ok, bad; decide first; rule a: if m > 3 or top > 8 then bad; otherwise ok"
)
SERIES = (
    "input f valid 1 to 9 history 2; let rise = f - previous(f, 2)"
    "; verdicts ok, bad; decide first; rule a: if rise > 1 then bad; otherwise ok"
)
SPRING = "input f valid 0 to 500; input t valid 0.1 to 40; output k = f / t"


def compared(body, *swaps):
    old = rules_from(body)
    for before, after in swaps:
        assert before in body
        body = body.replace(before, after)
    new = rules_from(body)
    result = diff(old, new)
    assert not result.not_decided
    for change in result.changes:
        for rules, ruling in ((old, change.old), (new, change.new)):
            decision = Model(rules).decide(change.example.readings)
            assert decision.verdict in (ruling.outcome, None)
            assert decision.fault == ruling.fault
    assert bool(result.interface) or interface_hash(old) == interface_hash(new)
    return result


def moves(result):
    return [" ".join(change.move) for change in result.changes]


@pytest.mark.parametrize(
    ("body", "swaps"),
    [
        (LIST, [("x > 46.5 and g is a", "g is not b and 46.5 < x")]),
        (LIST, [("x * y", "y * x"), ("let p", "let q"), ("if p", "if q"), ("worn", "used")]),
        (LIST, [("x > 46.5", "x >= 46.500004")]),
        (LIST, [("otherwise", "rule dead: if x > 200 then scrap; otherwise")]),
        (CARD, [("+2", "+20"), ("+3", "+35")]),
        (
            CARD,
            [
                (
                    CARD[CARD.index("score") :],
                    "first; rule a: if x > 5 and y > 5 then bad; otherwise ok",
                )
            ],
        ),
        (FUZZY, [("rule a", "rule c")]),
        (SPECTRUM, [("m > 3 or top > 8", "top > 8 or m > 3")]),
        (SERIES, [("rise > 1", "1 < rise")]),
        (SPRING, [("output k = f / t", "let r = f / t; output k = r")]),
    ],
)
def test_other_text_with_the_same_behaviour(body, swaps):
    assert compared(body, *swaps).is_same


@pytest.mark.parametrize("name", CASES)
def test_a_case_is_the_same_under_another_name(name):
    assert diff(
        case(name), rules_from(str(case(name)).split("\nmodel ")[1].partition("\n")[2])
    ).is_same


@pytest.mark.parametrize(
    ("body", "before", "after", "expected"),
    [
        (LIST, "46.5", "47", ["rework ok"]),
        (LIST, "p > 5000", "p >= 5000", ["ok scrap", "rework scrap"]),
        (LIST, "g is a", "g is b", ["rework ok", "ok rework"]),
        (
            LIST,
            "y valid 0 to 100",
            "y valid 0 to 101",
            ["undecided ok", "undecided rework", "undecided scrap"],
        ),
        (
            LIST,
            "y valid 0 to 100",
            "y valid 0 to 100 default 1",
            ["undecided ok", "undecided rework"],
        ),
        (LIST, "; otherwise ok", "", ["ok undecided"]),
        (CARD, "ok +3", "ok +2", ["ok bad"]),
        (FUZZY, "0.8", "0.7", ["bad ok"]),
        (SPECTRUM, "m > 3", "m > 3.1", ["bad ok"]),
        (SPECTRUM, "50:200", "50:201", ["ok bad"]),
        (SERIES, "previous(f, 2)", "previous(f, 1)", ["bad ok", "ok bad"]),
        (SPRING, "f / t", "f * (1 / t)", ["a number a number"]),
        (SPRING, "0.1 to", "0.2 to", ["a number undecided"]),
    ],
)
def test_each_kind_of_change_is_found_and_the_lenient_come_first(body, before, after, expected):
    result = compared(body, (before, after))
    assert sorted(moves(result)) == sorted(expected)
    assert moves(result)[0] == expected[0] or not result.changes[0].passes_more
    assert (result.differs, result.interface) == (True, [])


def test_a_change_on_a_single_float_among_many_inputs():
    inputs = "; ".join(f"input x{i} valid 0 to 1000" for i in range(12))
    needle = " and ".join(f"{i + 1} < x{i} < {i + 1}.01" for i in range(1, 12))
    body = f"{inputs}; verdicts ok, bad; decide first; rule a: if {needle} and x0 > 0.3 then bad"
    (change,) = compared(body, ("x0 > 0.3", "x0 > 0.30000004")).changes
    assert np.float32(change.example.readings["x0"]) == np.nextafter(np.float32(0.3), 1)


def test_an_example_has_round_numbers():
    (change,) = compared(LIST, ("46.5", "52")).changes
    assert str(change.example).startswith("x = 50, y = ")
    assert change.example.readings["y"] % 1 == 0


@pytest.mark.parametrize(
    ("body", "swaps", "words", "expected"),
    [
        (
            LIST,
            [("input x valid 0 to 100; ", ""), ("; let", "; input x valid 0 to 100; let")],
            "order of the inputs",
            [],
        ),
        (LIST, [("input y", 'input z from "y"'), ("* y", "* z")], "y is renamed z", []),
        (LIST, [("input y", 'input y unit "mV"')], 'unit of y changes from none to "mV"', []),
        (LIST, [("a, b", "b, a")], "(a, b) to (b, a)", []),
        (LIST, [("ok, rework", "rework, ok")], "verdicts", []),
        (LIST, [("a, b", "c, a, b")], "categories", ["undecided ok", "undecided scrap"]),
        (LIST, [("ok", "pass")], "verdicts", ["ok pass"]),
        (CARD, [("input y", "input y; input z")], "z is added", ["ok undecided", "bad undecided"]),
        (
            CARD,
            [("input y; ", ""), ("y > 5", "x > 5")],
            "y is dropped",
            ["undecided ok", "ok bad", "undecided bad"],
        ),
        (
            CARD,
            [("input x", "precision float64; input x")],
            "precision",
            ["undecided ok", "ok bad", "undecided bad"],
        ),
        (SERIES, [("history 2", "history 3")], "history", ["ok undecided", "bad undecided"]),
    ],
)
def test_a_changed_interface_differs_and_parts_are_matched_by_column(body, swaps, words, expected):
    result = compared(body, *swaps)
    (message,) = result.interface
    assert words in message
    assert sorted(moves(result)) == sorted(expected)
    assert result.differs and not result.is_same


def test_swapped_columns_change_verdicts():
    result = compared(LIST, ("input x", 'input x from "y"'), ("input y", 'input y from "x"'))
    assert moves(result) == ["rework ok", "ok rework"]


@pytest.mark.parametrize(
    ("old", "new"), [(SPECTRUM, SPECTRUM.replace("[10000]", "[9999]")), (SERIES, SPRING)]
)
def test_what_cannot_be_compared_is_not_called_the_same(old, new):
    result = diff(rules_from(old), rules_from(new))
    assert result.obstacle and result.interface and not result.is_same


def test_without_time_it_is_not_decided():
    result = diff(rules_from(CARD), rules_from(CARD.replace("x > 5", "5 < x")), 1e-9)
    assert not (result.is_same or result.differs)
    assert ("ok", "bad") in result.not_decided


def test_files_that_mark_runs_differently_are_not_proved_alike():
    body = "input x history 1; let d = x - previous(x, 1); output y = d"
    old, new = (rules_from(f'run from "{column}"; {body}') for column in "pq")
    assert "earlier readings" in diff(old, new).obstacle


def test_a_column_read_with_and_without_its_history_is_compared():
    body = (
        'input x history 2; input y from "x"; let d = y - previous(x, 1)'
        "; verdicts ok, bad; decide first; rule a: if d > {} then bad; otherwise ok"
    )
    result = diff(rules_from(body.format(1)), rules_from(body.format(2)))
    assert ([change.move for change in result.changes], result.not_decided) == ([("bad", "ok")], [])


def test_a_change_among_many_verdicts_and_inputs_has_a_plain_example():
    inputs = "; ".join(f"input x{n} valid 0 to 100" for n in range(40))
    rules = "; ".join(f"rule r{n}: if x0 < {n + 1} then v{n}" for n in range(30))
    verdicts = ", ".join(f"v{n}" for n in range(30))
    body = f"{inputs}; verdicts {verdicts}; decide first; {rules}"
    (change,) = compared(body, ("x0 < 8 ", "x0 < 8.5 ")).changes
    assert change.move == ("v8", "v7")
    assert list(change.example.readings.values()) == [8, *[50] * 39]

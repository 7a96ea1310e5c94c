"""Faults that users of similar tools have met, on the reference and every artifact alike."""

from math import inf, nan

import numpy as np
import pytest
from support import assert_everywhere, rules_from

FIRST = "verdicts good, bad; decide first; "
FUZZY = "verdicts good, bad; decide strongest; "
U = "undecided"


def above(limit):
    return f"{FIRST}rule r: if y > {limit} then bad; otherwise good"


VERDICTS = {
    "a tie in points goes to the later verdict": (
        "input x; verdicts a, b, c; decide score; start a +2; rule r: if x > 0 then b +2, c +1",
        [([0], "a"), ([1], "b")],
    ),
    "a tie in strength goes to the later verdict, and undecided is last": (
        f"input x; {FUZZY}rule a: if x > 0 then good; rule b: if x > 1 then bad; "
        "rule c: if x > 2 then undecided",
        [([1], "good"), ([2], "bad"), ([3], U)],
    ),
    "a decimal threshold holds at itself": (
        f"input x; {FIRST}rule r: if x <= 0.1 then good; otherwise bad",
        [([0.1], "good"), ([np.nextafter(np.float32(0.1), 1)], "bad")],
    ),
    "a tiny threshold": (f"input y; {above('2.5e-9')}", [([2e-9], "good"), ([3e-9], "bad")]),
    "float64 tells apart what float32 cannot": (
        f"precision float64; input y; {above('10000000.3')}",
        [([10000000.2], "good"), ([10000000.4], "bad")],
    ),
    "a one-sided limit passes no broken sensor": (
        f"input y; {above(5)}",
        [([nan], U), ([-inf], U), ([inf], U), ([-1e39], U), ([0], "good")],
    ),
    "an input that no rule reads is still checked": (
        f"input y; input spare; {above(5)}",
        [([0, nan], U), ([0, 0], "good")],
    ),
    "min hides no overflow": (
        f"input x; let y = min(x * x, 1); {above(5)}",
        [([1e30], U), ([nan], U), ([3], "good")],
    ),
    "a division hides no overflow": (
        f"input x; let y = 1 / (x * x); {above(5)}",
        [([1e30], U), ([0], U), ([1], "good")],
    ),
    "a missing operand hides no fault in another step": (
        f"input x; input h optional; let y = 1 / x + h; {above(5)}",
        [([0, nan], U), ([1, nan], "good"), ([1, 9], "bad")],
    ),
    "min and count keep a missing operand missing": (
        f"input h optional; let y = min(h, 1); let z = count(h > 0); {FIRST}"
        "rule r: if y is missing and z is missing then bad; otherwise good",
        [([nan], "bad"), ([2], "good"), ([inf], U)],
    ),
    "only a listed index is a category": (
        f"input g one of a, b; {FIRST}rule r: if g is b then bad; otherwise good",
        [([0], "good"), ([1], "bad"), *(([x], U) for x in (-1, 0.5, 2, nan, inf, 1e-40, 3e9))],
    ),
    "a missing category is neither a nor not a": (
        f"input g one of a, b optional; {FIRST}rule r: if g is a or g is not a then bad; "
        "otherwise good",
        [([nan], "good"), ([1], "bad")],
    ),
    "nothing fires between terms, and a ramp passes no broken sensor": (
        f"input x; term x is low = falling(0, 1); term x is high = rising(2, 3); {FUZZY}"
        "rule a: if x is low then good; rule b: if x is high then bad",
        [([1.5], U), ([1], U), ([0.5], "good"), ([-inf], U), ([nan], U)],
    ),
    "a term of zero width": (
        f"input x; term x is two = triangle(2, 2, 2); {FUZZY}rule r: if x is two then good; "
        "otherwise bad",
        [([2], "good"), ([2.000001], "bad"), ([1.999999], "bad")],
    ),
    "a fuzzy rule with no known condition does not fire": (
        f"input x optional; {FUZZY}rule r: if x > 0 then good",
        [([nan], U), ([1], "good")],
    ),
    "no rules at all": (f"input x; {FIRST}otherwise bad", [([1], "bad"), ([nan], U)]),
}
OUTPUTS = {
    "sums run from left to right": (
        "input a; input b; input c; output y = a + b + c",
        [([1e8, 1, -1e8], 0), ([1e8, -1e8, 1], 1), ([nan, 0, 0], nan)],
    ),
    "a product is rounded before it is added": (
        "input a; input b; output y = a * a + b",
        [([1 + 2**-12, -1 - 2**-11], 0)],
    ),
    "a reciprocal is rounded before it is multiplied": (
        "input x; input z; output y = 1 / x * z",
        [([41, 41], np.float32(1) / np.float32(41) * np.float32(41))],
    ),
    "a long sum": (f"input x; output y = {' + '.join(['x'] * 3000)}", [([2], 6000)]),
    "deep brackets": (f"input x; output y = {'(1 + 1 * -' * 32}x{')' * 32}", [([5], 5)]),
    "a constant": ("input x; output y = 2 / 4", [([0], 0.5), ([inf], nan)]),
}


@pytest.mark.parametrize("name", VERDICTS)
def test_verdicts(name, tmp_path):
    text, examples = VERDICTS[name]
    rows, expected = zip(*examples, strict=True)
    assert_everywhere(rules_from(text), rows, tmp_path, expected)


@pytest.mark.parametrize("name", OUTPUTS)
def test_outputs(name, tmp_path):
    text, examples = OUTPUTS[name]
    rows, expected = zip(*examples, strict=True)
    assert_everywhere(rules_from(text), rows, tmp_path, expected, "output")


def test_the_first_fault_in_the_file_is_named(tmp_path):
    rules = rules_from("input a; let b = 1 / a; input c; output d = c * c")
    rows = [[nan, nan], [0, nan], [1, nan], [1, 1e30], [1, 1]]
    assert_everywhere(rules, rows, tmp_path, [0, 1, 2, 3, -1], "fault")


def test_a_tie_within_one_verdict_goes_to_the_earlier_rule(tmp_path):
    rules = rules_from(f"input x; {FUZZY}rule a: if x > 1 then bad; rule b: if x > 0 then bad")
    assert_everywhere(rules, [[2], [1]], tmp_path, [0, 1], "rule")


def test_strength_is_degree_times_known_weight_times_certainty(tmp_path):
    rules = rules_from(
        f"input x; input h optional; term x is up = rising(0, 4); {FUZZY}"
        "rule r: if x is up weight 0.25 and h > 0 weight 0.75 then bad certainty 0.5"
    )
    expected = [[0, 0.25], [0, 0.0625], [0, 0], [0, 0]]
    assert_everywhere(rules, [[2, 1], [2, nan], [2, -1], [nan, 1]], tmp_path, expected, "scores")


def test_two_thousand_rules(tmp_path):
    many = "; ".join(f"rule r{n}: if x < {n} then {('good', 'bad')[n % 2]}" for n in range(2000))
    rows = [[n - 0.5] for n in range(0, 2000, 37)]
    rules = rules_from(f"input x; {FIRST}{many}")
    assert_everywhere(rules, rows, tmp_path, [("good", "bad")[n % 2] for n in range(0, 2000, 37)])

"""A change is true, and as small as it claims to be, by comparison with brute force."""

import itertools
import json
import random

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from strategies import rule_sets, seeded
from support import rules_from

from rulestand.runtime import Model
from rulestand.runtime.samples import landmarks, random_rows, with_neighbours
from rulestand.runtime.stretches import Stretches

pytestmark = pytest.mark.filterwarnings("error")


def part_of(rules, row):
    def cell(item, readings):
        if item.categories and not np.isnan(readings[0]):
            return item.categories[int(readings[0])]
        return readings if item.is_window else readings[0]

    return {i.column: cell(i, row[rules.positions[i.name] :][: i.width]) for i in rules.inputs}


@np.errstate(all="ignore")
def best_among(model, row, rows, wanted):
    """The least (readings, sum of shares) of the rows that get a wanted verdict without a fault."""
    rules, counts, sums = model.rules, np.zeros(len(rows)), np.zeros(len(rows))
    results = model.evaluate(rows)
    fits = np.isin(results.verdict, wanted) & (results.fault < 0)
    for item in rules.inputs:
        for at in rules.span_of(item):
            old, new = row[at], rows[:, at]
            if np.isnan(old) and item.default is not None:
                old = row.dtype.type(item.default_reading)
            moved = (new != old) & ~np.isnan(new)
            fits &= np.isnan(row[at]) | ~np.isnan(new)
            scale = (item.valid[1] - item.valid[0] if item.valid else abs(float(old))) or 1
            share = 1 if item.categories or np.isnan(old) else abs(new.astype(float) - old) / scale
            counts, sums = counts + moved, sums + np.where(moved, share, 0)
    return min(zip(counts[fits], sums[fits], strict=True), default=None)


def size(change):
    return len(change.moves), sum(move.share for move in change.moves)


def check_truth(model, verdict, change):
    decision, real = model.decide(change.part), np.dtype(model.rules.precision).type
    assert (decision.verdict, decision.rule, decision.fault) == (change.verdict, change.rule, None)
    assert change.verdict != verdict
    for move in change.moves:
        label, now = move.reading.label, move.reading.value
        if not isinstance(change.part.get(label), float):
            continue

        def decide(value, label=label):
            return model.decide(change.part | {label: value})

        assert change.part[label] == move.to != now
        for end in (end for end in (move.low, move.high) if end is not None):
            assert decide(end).verdict == change.verdict
        if now is not None and (change.is_smallest or len(change.moves) == 1):
            nearer = decide(np.nextafter(real(move.to), real(now)))
            assert nearer.verdict != change.verdict or nearer.fault


def check_claims(model, row, rows):
    """Gives each change with what brute force found for it."""
    explanation = model.decide(part_of(model.rules, row)).explain()
    assert str(explanation) and json.dumps(explanation.as_json(), allow_nan=False)
    if explanation.faults or explanation.verdict is None:
        return []
    for change in filter(None, [explanation.smallest, explanation.to_best]):
        check_truth(model, explanation.verdict, change)
    for change in explanation.alternatives:
        check_truth(model, explanation.verdict, change)
    verdict = model.rules.verdict_index(explanation.verdict)
    others = [other for other in range(-1, len(model.rules.verdicts)) if other != verdict]
    pairs = [(explanation.smallest, best_among(model, row, rows, others))]
    assert not (explanation.is_fixed and pairs[0][1])
    if explanation.to_best:
        pairs.append((explanation.to_best, best_among(model, row, rows, [0])))
    for change, best in pairs:
        if change and best and change.is_fewest:
            assert size(change)[0] <= best[0]
        if change and best and change.is_smallest:
            assert size(change) <= (best[0], best[1] * (1 + 1e-9))
    return pairs


@settings(seeded(30), phases=[Phase.generate])
@given(st.booleans().flatmap(lambda wide: rule_sets(with_windows=wide)))
def test_no_random_variant_beats_a_claim(rules):
    model, chance = Model(rules), np.random.default_rng(0)
    rows = Stretches(rules).spread(random_rows(rules, 2000, chance))
    sound = rows[model.evaluate(rows).fault < 0]
    for row in [rows[0], *sound[:2]]:
        check_claims(model, row, np.where(chance.random(rows.shape) < 0.35, rows, row))


def threshold_model(chance):
    def test():
        name, limit = chance.choice("abcd"), chance.randint(1, 4) * 0.7
        compared = f"{name} {chance.choice(['<', '<=', '>', '>='])} {limit:.1f}"
        others = [f"{name} outside 0.7 to 2.1", f"{name} == 1.4", "g is y", "g not in (x, y)"]
        return compared if chance.random() < 0.75 else chance.choice(others)

    def condition():
        extras = chance.choices(["n >= 2", "n < 1", "d is missing", f"({test()} or {test()})"], k=1)
        return " and ".join(
            [test(), *chance.sample([test(), test(), *extras], chance.randint(0, 3))]
        )

    policy = chance.choice(["first", "score"])
    outcomes = ["ok", "bad", "worse", "undecided"]
    if policy == "score":
        outcomes = [f"{v} +{points}" for v in outcomes[:3] for points in (1, 2)]
    lines = [f"rule r{n}: if {condition()} then {chance.choice(outcomes)}" for n in range(6)]
    return rules_from(
        "input a valid 0 to 2.8; input b valid -5 to 9; input c default 1; input d optional; "
        f"input g one of x, y, z; let n = count({test()}, {test()}, {test()}); "
        f"verdicts ok, bad, worse; decide {policy}; {'; '.join(lines)}; "
        + ("otherwise ok" if policy == "first" else f"start ok +{chance.randint(0, 3)}")
    )


def test_threshold_rules_get_the_very_smallest_change():
    chance, counts = random.Random(0), set()
    for seed in range(40):
        model = Model(threshold_model(chance))
        marks = landmarks(model.rules)
        for row in random_rows(model.rules, 2, np.random.default_rng(seed)):
            axes = [with_neighbours(np.unique(np.float32([1, *marks[name]]))) for name in "abcd"]
            axes = [[own, *axis] for own, axis in zip(row, [*axes, [0, 1, 2]], strict=True)]
            rows = np.array(np.meshgrid(*axes), np.float32).reshape(5, -1).T
            for change, best in check_claims(model, row, rows):
                assert (change is None) == (best is None)
                if change:
                    assert change.is_smallest and size(change) == pytest.approx(best)
                    counts.add(len(change.moves))
    assert counts >= {1, 2, 3}


def test_no_point_of_a_fine_grid_beats_a_claim_through_lets():
    chance, proved = random.Random(0), 0
    forms = ["a * b", "a / b", "3 / (a - 1)", "abs(a - b) - 2", "min(a, 2) - relu(b)", "a * a - b"]
    forms += ["a + 4 * count(a < -2, b > 1)", "tanh(a) * b", "(a - b) / b"]
    grid = np.array(np.meshgrid(*[np.arange(-5, 5.01, 1 / 16)] * 2), np.float32).reshape(2, -1).T
    for _ in range(30):
        low, limit = chance.randint(-9, 9) / 2, chance.randint(-9, 9) / 2
        rules = rules_from(
            "input a valid -5 to 5; input b valid -5 to 5; verdicts ok, bad; decide first; "
            "let p = {}; let q = {}; ".format(*chance.sample(forms, 2))
            + f"rule r: if {low} < p < {low + 0.3} and q > {limit} then bad; otherwise ok"
        )
        for change, best in check_claims(Model(rules), chance.choice(grid), grid):
            proved += bool(change and best and change.is_smallest)
    assert proved


def smallest(body, **part):
    model = Model(rules_from(f"verdicts good, bad; decide first; otherwise good; {body}"))
    return model.decide(part).explain().smallest


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize(
    ("condition", "text"),
    [
        ("x > 70.1", "above 70.1"),
        ("x >= 70.1", "70.1 or more"),
        ("x < 0", "below 0"),
        ("x <= -0.3", "-0.3 or less"),
        ("x == 9", "9"),
        ("7 < x <= 8", "above 7 and at most 8"),
        ("twice > 70", "above 35"),
        ("off < 0.5", "above 19.5 and below 20.5"),
    ],
)
def test_an_edge_is_said_rightly(precision, condition, text):
    lets = "let twice = 2 * x; let off = abs(x - 20)"
    body = (
        f"precision {precision}; input x valid -99 to 99; {lets}; rule r: if {condition} then bad"
    )
    change = smallest(body, x=5)
    assert ([move.text for move in change.moves], change.is_smallest) == ([f"x: {text}"], True)


def test_a_part_that_two_rules_reject():
    body = "input x; input y; rule a: if x > 1 then bad; rule b: if y >= 2 then bad"
    change = smallest(body, x=5, y=5)
    assert [move.text for move in change.moves] == ["x: 1 or less", "y: below 2"]


def test_stretches_that_do_not_combine_become_points():
    rules = "rule a: if x > 8 and y > 8 then good; rule b: if x > 1 and y >= 2 then bad"
    change = smallest(f"input x; input y; {rules}", x=0, y=0)
    assert [move.text for move in change.moves] == ["x: just above 1", "y: 2"]


def test_readings_that_meet_in_a_let_are_fewest_but_not_called_smallest():
    inputs = "input x valid 0 to 10; input y valid 0 to 10; let p = x * y"
    change = smallest(f"{inputs}; rule r: if p > 50 then bad", x=2, y=3)
    assert (len(change.moves), change.is_fewest, change.is_smallest) == (2, True, False)
    assert change.moves[0].to * change.moves[1].to == pytest.approx(50)


def test_too_many_combinations_are_steered_and_claim_nothing():
    names = [f"x{n}" for n in range(40)]
    inputs = "; ".join(f"input {name} valid 0 to 100" for name in names)
    count = f"let n = count({', '.join(f'{name} > 50' for name in names)})"
    part = dict(zip(names, itertools.count(10.0)))
    change = smallest(f"{inputs}; {count}; rule r: if n >= 12 then bad", **part)
    assert [move.reading.name for move in change.moves] == names[-12:]
    assert not change.is_fewest and not change.is_smallest


def test_inputs_that_share_a_column_do_not_move_apart():
    body = 'input x; input y from "x"; rule r: if x > y then bad'
    assert smallest(body, x=1) is None

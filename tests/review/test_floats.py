"""What the solver is told about floats is true of real ones."""

import itertools

import numpy as np
import pytest
import z3
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from strategies import rule_sets, seeded

from rulestand.review.floats import OnFloats
from rulestand.review.symbolic_row import SymbolicRow
from rulestand.rulelang import parse
from rulestand.rulelang.numbers import WHOLE_FROM
from rulestand.runtime import Model
from rulestand.runtime.algebra import OnScalars
from rulestand.runtime.evaluator import OPERATORS, Evaluator
from rulestand.runtime.samples import random_rows, with_neighbours
from rulestand.runtime.stretches import Stretches

PRECISIONS = ["float32", "float64"]


def awkward(precision):
    limits = np.finfo(precision)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 0.1, 1, 3, 1e30, limits.max, np.inf, np.nan]
    return np.array([sign * size for size in sizes for sign in (1, -1)], precision)


def given_values(formula, values):
    pairs = [(symbol.bits, symbol.algebra.real(value).bits) for symbol, value in values]
    return z3.simplify(z3.substitute(formula, *pairs))


@pytest.mark.parametrize("sign", "+-*/")
@pytest.mark.parametrize("precision", PRECISIONS)
@np.errstate(all="ignore")
def test_the_facts_and_definitions_hold_for_real_arithmetic(precision, sign):
    algebra, apply = OnFloats(precision), OPERATORS[sign]
    x, y, three = algebra.reading(-1, 1e30), algebra.reading(0.1, 3), algebra.real(3)
    tenth = algebra.real(-0.1)
    results = [apply(x, y), apply(x, x), apply(x, three), apply(tenth, x)]
    claims = z3.And(algebra.facts + algebra.definitions)
    for a, b in itertools.product(awkward(precision), repeat=2):
        real = [apply(a, b), apply(a, a), apply(a, three.constant), apply(tenth.constant, a)]
        values = [(x, a), (y, b), *zip(results, real, strict=True)]
        assert z3.is_true(given_values(claims, values)), (a, b)


@pytest.mark.parametrize("precision", PRECISIONS)
@np.errstate(all="ignore")
def test_the_fact_about_whole_numbers_holds(precision):
    algebra = OnFloats(precision)
    x, shift = algebra.unknown(), algebra.real(WHOLE_FROM[precision])
    total = x + shift
    rounded, claims = total - shift, z3.And(algebra.facts)
    near = np.array([0, 0.5, 1, 1.5, 2, 1000, shift.constant - 1, shift.constant], precision)
    for a in [*awkward(precision), *with_neighbours(near)]:
        values = [(x, a), (total, a + shift.constant)]
        values.append((rounded, a + shift.constant - shift.constant))
        assert z3.is_true(given_values(claims, values)), a


@settings(seeded(40), phases=[Phase.generate])
@given(st.booleans().flatmap(lambda windows: rule_sets(with_windows=windows)))
@np.errstate(all="ignore")
def test_the_formulas_give_the_verdicts_of_the_reference(rules):
    rules, random = parse(str(rules)), np.random.default_rng(0)
    algebra, scalars = OnFloats(rules.precision), OnScalars(rules.precision)
    row, evaluator = SymbolicRow(algebra, rules), Evaluator(rules, algebra)
    conditions, _ = evaluator(row)
    rows = Stretches(rules).spread(random_rows(rules, 4, random))
    rows = np.where(random.random(rows.shape) < 0.5, rows, rows[::-1])
    rows[0, random.integers(rules.width)] = random.choice(awkward(rules.precision))
    results = Model(rules).evaluate(rows)
    for readings, *expected in zip(rows, *results[:3], strict=True):
        folds = [
            (function, lines, symbol)
            for lines, pair in row._extremes.items()
            for function, symbol in zip(("min", "max"), pair, strict=True)
        ]
        folds += [(f, at, x) for (f, at), x in row._folds.items() if f != "sum" or len(at) > 4]
        values = [(x, scalars.fold(f, readings[at.start : at.stop])) for f, at, x in folds]
        for sign, left, right, result in algebra.steps.values():
            operands = (given_values(side.bits, values).as_long() for side in (left, right))
            values.append((result, OPERATORS[sign](*map(algebra.with_bits, operands))))
        assert z3.is_true(given_values(z3.And(algebra.facts), values))
        holds = [z3.is_true(given_values(condition, values)) for condition in conditions]
        assert evaluator.endings[[*holds, True].index(True)] == tuple(expected)

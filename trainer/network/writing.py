"""Write a network as `let` lines, with short weights in the inputs' own units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...rulelang import RuleSet
from ...rulelang.analysis import walk
from ...rulelang.model import Arithmetic, Call, Comparison, Count, Expression, Is, Let, Rule
from ...rulelang.numbers import LARGEST
from ...runtime import DataError
from ..lessons import Proposal
from ..names import Names, names_and_units, verdict_stem
from ..numeric import Column, declare_with_defaults, default_notes
from ..scales import Scale, shortest
from .genes import Networks
from .problem import Problem
from .sweep import ACTIVATIONS

# A reading this many spreads from zero is written as its distance from a usual value. Folded into
# the bias, that value would call for many digits.
_FAR = 8
_UNSCALED = Scale(0.0, 1.0)


class _Source(NamedTuple):
    operand: Expression
    scale: Scale
    """Of the operand."""


def write_rules(problem: Problem, network: Networks, leeways: np.ndarray) -> Proposal:
    """`leeways` says how far each weight may be rounded."""
    lesson, layout, weights = problem.lesson, problem.layout, network.weights[0].astype(float)
    sources = [_input_source(*pair) for pair in zip(problem.columns, problem.scales, strict=True)]
    names = Names(item.name for item in lesson.inputs)
    lets = []
    for unit, (is_alive, kind) in enumerate(zip(network.alive()[0], network.kinds[0], strict=True)):
        name = names.take(f"h{len(lets) + 1}") if is_alive else ""
        if is_alive:
            total = _sum(weights[unit], leeways[unit], sources, _UNSCALED)
            lets.append(Let(name, Call(ACTIVATIONS[kind], (total,))))
        sources.append(_Source(name, _UNSCALED))
    scale = problem.output_scale or _UNSCALED
    totals = [
        _sum(weights[u], leeways[u], sources, scale) for u in range(layout.neurons, len(weights))
    ]
    read = np.flatnonzero(weights[:, 1 : layout.first_neuron].any(axis=0))
    used = [problem.columns[index] for index in read]
    too_fine = _too_fine(problem, read, [*(let.expression for let in lets), *totals])
    declared = declare_with_defaults(lesson, used, lesson.precision(too_fine))
    declared = replace(declared, values=(*declared.values, *lets))
    if problem.output_scale:
        old, [(stem, _)] = (
            lesson.like and lesson.like.output,
            names_and_units([lesson.labels.output]),
        )
        name = names.take(old.name if old else stem)
        rules = replace(declared, values=(*declared.values, Let(name, totals[0], is_output=True)))
    else:
        verdicts = [lesson.labels.verdicts[index] for index in problem.present]
        rules = _with_verdicts(declared, dict(zip(verdicts, totals, strict=True)), names)
    return Proposal(rules, too_fine, list(default_notes(used)))


def _input_source(column: Column, scale: Scale) -> _Source:
    feature = column.feature
    if column.category is not None:
        return _Source(Count((Is(feature.name, (feature.categories[column.category],)),)), scale)
    if abs(scale.centre) < _FAR * scale.spread:
        return _Source(feature.name, scale)
    usual = shortest(scale.centre, scale.spread)
    distance = Arithmetic(feature.name, (("-" if usual > 0 else "+", abs(usual)),))
    return _Source(distance, Scale(scale.centre - usual, scale.spread))


def _sum(
    weights: np.ndarray, leeways: np.ndarray, sources: Sequence[_Source], scale: Scale
) -> Expression:
    """A unit's weighted sum, on this scale. The bias comes last, and takes up the centring."""
    terms, bias = [], scale.reading(weights[0])
    for index in np.flatnonzero(weights[1:]).tolist():
        operand, (centre, spread) = sources[index]
        exact, leeway = (x[1 + index] * (scale.spread / spread) for x in (weights, leeways))
        if not 0 < abs(exact) < np.inf:
            raise DataError("no weight can span the sizes of these numbers; change their units")
        weight = shortest(exact, min(leeway, abs(exact) / 4))
        terms.append((weight, operand))
        bias -= weight * centre
    if not terms and not weights[0]:
        return 0.0
    bias = shortest(bias, leeways[0] * scale.spread)
    if not terms:
        return bias
    (weight, operand), *rest = terms
    steps = [("-+"[w > 0], _product(abs(w), operand)) for w, operand in rest]
    steps += [("-+"[bias > 0], abs(bias))] if bias else []
    first = _product(weight, operand)
    return Arithmetic(first, tuple(steps)) if steps else first


def _product(weight: float, operand: Expression) -> Expression:
    return operand if weight == 1 else Arithmetic(weight, (("*", operand),))


def _too_fine(problem: Problem, read: np.ndarray, sums: Sequence[Expression]) -> list[str]:
    labels, columns = problem.lesson.labels, [problem.columns[index] for index in read]
    found = [
        column.feature.column
        for column, index in zip(columns, read, strict=True)
        if problem.scales[index].needs_float64(column.values)
    ]
    if problem.output_scale and labels.numbers is not None:
        numbers = [abs(x) for total in sums for x in walk(total) if isinstance(x, float) and x]
        fit = all(1e3 / LARGEST["float32"] < number < LARGEST["float32"] for number in numbers)
        if problem.output_scale.needs_float64(labels.numbers) or not (fit or found):
            found.append(labels.output)
    return found


def _with_verdicts(declared: RuleSet, totals: dict[str, Expression], names: Names) -> RuleSet:
    """The highest score decides, and a tie goes to the worse verdict.

    `otherwise` is never the best verdict, so that a missing score cannot pass a part.
    """
    best, *others = totals
    scored = others if len(others) == 1 else totals
    scores = {verdict: names.take(f"{verdict_stem(verdict)} score") for verdict in scored}
    lets = [Let(name, totals[verdict]) for verdict, name in scores.items()]
    if len(others) == 1:
        tests = {best: Comparison(lets[0].name, "<", 0.0)}
    else:
        rival = names.take("rival")
        lets.append(Let(rival, Call("max", tuple(map(scores.__getitem__, others)))))
        tests = {best: Comparison(scores[best], ">", rival)}
        tests |= {other: Comparison(scores[other], "==", rival) for other in others[:0:-1]}
    rule_names = Names()
    rules = [Rule(rule_names.take(verdict_stem(v)), test, v) for v, test in tests.items()]
    values = (*declared.values, *lets)
    return replace(declared, values=values, policy="first", rules=tuple(rules), otherwise=others[0])

"""Offer a learner derived measurements as if they were inputs, and write them as `let` lines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...rulelang import RuleSet
from ...rulelang.model import Let
from ..lessons import Learner, Lesson, Proposal
from ..names import Names
from .formulas import COST, Formula
from .trials import most_formulas


def with_formulas(learner: Learner, lesson: Lesson, found: Sequence[Formula]) -> Proposal:
    """As many of the formulas as there is room for, the first before the others."""
    names = Names(item.name for item in lesson.inputs)
    formulas = {names.take(formula.name): formula for formula in found[: most_formulas(lesson)]}
    readings = {feature.name: feature.values for feature in lesson.features}
    derived = [formula.feature(name, readings) for name, formula in formulas.items()]
    room = lesson.settings.max_conditions - COST * len(formulas)
    wider = replace(lesson, features=[*lesson.features, *derived])
    proposal = learner(wider.with_settings(max_conditions=room))
    return proposal._replace(rules=_with_lets(proposal.rules, lesson, formulas))


def _with_lets(rules: RuleSet, lesson: Lesson, formulas: Mapping[str, Formula]) -> RuleSet:
    read = {item.name for item in rules.inputs}
    used = {name: formula for name, formula in formulas.items() if name in read}
    if not used:
        return rules
    read |= {side for formula in used.values() for side in formula.operands}
    declared = lesson.declare([f for f in lesson.features if f.name in read], rules.precision)
    lets = [Let(name, formula.expression) for name, formula in used.items()]
    return replace(rules, values=(*declared.inputs, *lets))

"""Offer a learner derived measurements as if they were inputs, and write them as `let` lines."""

from collections.abc import Mapping
from dataclasses import replace

from ...rulelang import RuleSet
from ...rulelang.model import Let
from ..lessons import Learner, Lesson, Proposal
from ..names import Names
from .formulas import COST, Formula
from .trials import paying_formulas


def with_derived(learner: Learner) -> Learner:
    def learn(lesson: Lesson) -> Proposal:
        if lesson.labels.one_class or lesson.settings.shrink == "random":
            return learner(lesson)
        names = Names(item.name for item in lesson.inputs)
        formulas = {names.take(formula.name): formula for formula in paying_formulas(lesson)}
        room = lesson.settings.max_conditions - COST * len(formulas)
        features = [*lesson.features, *(formula.feature(name) for name, formula in formulas.items())]
        settings = replace(lesson.settings, max_conditions=room)
        proposal = learner(replace(lesson, features=features, settings=settings))
        return proposal._replace(rules=_with_lets(proposal.rules, lesson, formulas))

    return learn


def _with_lets(rules: RuleSet, lesson: Lesson, formulas: Mapping[str, Formula]) -> RuleSet:
    read = {item.name for item in rules.inputs}
    used = {name: formula for name, formula in formulas.items() if name in read}
    if not used:
        return rules
    read |= {side.name for formula in used.values() for side in formula.operands}
    declared = lesson.declare([f for f in lesson.features if f.name in read], rules.precision)
    lets = [Let(name, formula.expression) for name, formula in used.items()]
    return replace(rules, values=(*declared.inputs, *lets))

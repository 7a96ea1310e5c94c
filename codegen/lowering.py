"""The one lowering step: a model becomes a `Program`. Here, the result and the policies."""

import math
from functools import reduce

from ..rulelang import RuleSet
from ..rulelang.model import UNDECIDED, Rule, weighted_parts
from ..rulelang.printer import format_label, format_statement
from .builder import Builder
from .lower_values import ValueLowering
from .naming import Namer, Symbols, artifact_name
from .program import (
    Assignments,
    Constant,
    Finish,
    Node,
    Note,
    Program,
    Update,
    Variable,
    operation,
    without_dead_steps,
)

_PUBLIC_NAMES = (
    "decide",
    "predict",
    "predict_batch",
    "result",
    "self_test",
    "self_test_in",
    "state",
    "reset",
    "step",
)


def lower(rules: RuleSet) -> Program:
    return _Lowering(rules).program()


class _Lowering:
    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self.symbols = Symbols.of(rules)
        public = (f"{artifact_name(rules)}_{name}" for name in _PUBLIC_NAMES)
        self.builder = Builder(rules.precision, Namer(public))
        self.add = self.builder.steps.append
        self.verdict, self.rule, self.fault = (
            Variable("whole", name, mutable=True) for name in ("verdict", "rule", "fault")
        )
        kind = "whole" if rules.policy == "score" else "real"
        count = 0 if rules.policy == "first" else len(rules.verdicts)
        self.scores = [Variable(kind, f"scores[{index}]", mutable=True) for index in range(count)]
        self.values = ValueLowering(rules, self.symbols, self.builder, self.fault)

    def program(self) -> Program:
        self.values.lower()
        no_fault = (self.fault, Constant("whole", -1, "FAULT_NONE"))
        if self.rules.output:
            output = Variable("real", "output", mutable=True)
            self.add(Finish(None, ((output, self.values.variables[self.rules.output.name]),)))
            fields = ((output, self.builder.real(math.nan)), no_fault)
        else:
            policies = {"first": self.first, "score": self.score, "strongest": self.strongest}
            policies[self.rules.policy or "first"]()
            no_scores = ((score, Constant(score.kind, 0)) for score in self.scores)
            fields = (*self.decision(None, -1), no_fault, *no_scores)
        return Program(self.rules, self.symbols, fields, without_dead_steps(self.builder.steps))

    def verdict_constant(self, verdict: str | None) -> Constant:
        index = self.rules.verdict_index(verdict)
        return Constant("whole", index, "UNDECIDED" if index < 0 else self.symbols.verdicts[index])

    def rule_constant(self, index: int) -> Constant:
        return Constant("whole", index, "RULE_NONE" if index < 0 else self.symbols.rules[index])

    def decision(self, verdict: str | None, rule: int) -> Assignments:
        return (self.verdict, self.verdict_constant(verdict)), (self.rule, self.rule_constant(rule))

    def note_otherwise(self) -> None:
        self.add(Note(f"otherwise {format_label(self.rules.otherwise or UNDECIDED)}"))

    def first(self) -> None:
        for index, rule in enumerate(self.rules.rules):
            self.add(Note(format_statement(rule), rule=index))
            self.add(Finish(self.values.truth(rule.condition), self.decision(rule.verdict, index)))
        self.note_otherwise()
        self.add(Finish(None, self.decision(self.rules.otherwise, -1)[:1]))

    def score(self) -> None:
        rules, named = self.rules, self.builder.named
        self.add(Note("The points at the start"))
        start = dict.fromkeys(rules.verdicts, 0) | dict(rules.start)
        totals = {
            verdict: named(f"total_{verdict}", Constant("whole", points), mutable=True)
            for verdict, points in start.items()
        }
        for index, rule in enumerate(rules.rules):
            self.add(Note(format_statement(rule), rule=index))
            sums = ((totals[v], totals[v] + Constant("whole", points)) for v, points in rule.points)
            self.add(Update(self.values.truth(rule.condition), tuple(sums)))
        self.add(Note("The highest total decides; a tie goes to the verdict listed later"))
        first, *others = rules.verdicts
        best = named("best_total", totals[first], mutable=True)
        winner = named("best_verdict", self.verdict_constant(first), mutable=True)
        for verdict in others:
            takes_over = ((best, totals[verdict]), (winner, self.verdict_constant(verdict)))
            self.add(Update(totals[verdict] >= best, takes_over))
        scores = zip(self.scores, totals.values(), strict=True)
        self.add(Finish(None, ((self.verdict, winner), *scores)))

    def strongest(self) -> None:
        rules, builder = self.rules, self.builder
        strengths = [self.strength(rule) for rule in rules.rules]
        self.note_otherwise()
        best = builder.named("best_strength", builder.real(-1), mutable=True)
        winner = builder.named("best_verdict", self.verdict_constant(rules.otherwise), mutable=True)
        decider = builder.named("best_rule", self.rule_constant(-1), mutable=True)
        self.add(Note("The strongest rule that fires decides; of equals, the first tried here"))
        for index in rules.tie_order():
            fires, strength = strengths[index]
            verdict = self.verdict_constant(rules.rules[index].verdict)
            takes_over = ((best, strength), (winner, verdict), (decider, self.rule_constant(index)))
            self.add(Update(operation("and", fires, strength > best), takes_over))
        self.add(Note("A verdict's score is the strength of its strongest rule"))
        scores = {
            verdict: builder.named(f"score_{verdict}", builder.real(0), mutable=True)
            for verdict in rules.verdicts
        }
        for rule, (_, strength) in zip(rules.rules, strengths, strict=True):
            if score := scores.get(rule.verdict or UNDECIDED):
                self.add(Update(None, ((score, builder.maximum(score, strength)),)))
        all_scores = zip(self.scores, scores.values(), strict=True)
        self.add(Finish(None, ((self.verdict, winner), (self.rule, decider), *all_scores)))

    def strength(self, rule: Rule) -> tuple[Node, Node]:
        """Whether a fuzzy rule fires, and its strength."""
        builder, values = self.builder, self.values
        zero, one = builder.real(0), builder.real(1)
        self.add(Note(format_statement(rule)))
        degrees, weights, known_weights = [], [], []
        for part, weight in weighted_parts(rule.condition):
            degree, share, missing = values.degree(part), builder.real(weight), values.missing(part)
            degrees.append(builder.select(missing, one, degree) if missing else degree)
            weights.append(share)
            known_weights.append(builder.select(missing, zero, share) if missing else share)

        def total(terms: list[Node]) -> Node:
            return reduce(lambda a, b: values.shallow(a + b, rule.name), terms)

        least = reduce(lambda a, b: values.shallow(builder.minimum(a, b), rule.name), degrees)
        strength = degree = builder.named(f"{rule.name}_degree", least)
        fires = degree > zero
        # With nothing optional the known share of the weights is exactly 1.
        if values.missing(rule.condition):
            known = builder.named(f"{rule.name}_known_weight", total(known_weights))
            fires = operation("and", fires, known > zero)
            strength = strength * (known / total(weights))
        if rule.certainty is not None:
            strength = strength * builder.real(rule.certainty)
        return fires, builder.named(f"{rule.name}_strength", strength)

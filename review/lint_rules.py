"""Lint across rules: those that never decide, and verdicts that no part can get."""

from typing import Any

from ..rulelang.model import Condition, Rule
from ..rulelang.printer import anchor_of
from .findings import Finding, Inspection, joined, rules_named
from .lint_conditions import ConditionChecks, Owner, fewest
from .questions import question
from .trials import conjuncts
from .views import View

# A rule that takes more to hide is seldom hidden, which one larger question shows sooner.
_RIVALS_ONE_BY_ONE = 4


def _wins(view: View, index: int, rivals: tuple[int, ...]) -> Any:
    return view.sound & view.wins(index, rivals)


def _has_ending(view: View, position: int) -> Any:
    return view.ending == position


class RuleChecks:
    def __init__(self, inspection: Inspection, conditions: ConditionChecks) -> None:
        self._inspection, self._conditions, self._rules = inspection, conditions, inspection.rules
        self._idle: dict[int, Finding] = {}
        """The rules that never decide, each with the finding that says so."""
        self._deciding: set[str | None] = set()
        self._barrier: Finding | None = None
        """On a rule that always fires, and so hides the rest of the list."""
        rules = self._rules
        order = rules.tie_order() if rules.policy == "strongest" else range(len(rules.rules))
        self._endings = {index: at for at, index in enumerate(order, len(rules.values))}

    def check(self) -> None:
        never_firing: dict[int, tuple[Finding, list[str]]] = {}
        for index, rule in enumerate(self._rules.rules):
            owner = Owner(f"rule {rule.name}", anchor_of(rule), self._rules.policy == "strongest")
            flaw = self._conditions.check(rule.condition, owner)
            if flaw and not flaw.truth and self._never_fires(index, flaw.finding):
                self._idle[index] = flaw.finding
                never_firing.setdefault(id(flaw.finding), (flaw.finding, []))[1].append(rule.name)
            elif self._barrier:
                self._idle[index] = self._barrier
            elif self._rules.policy == "score":
                self._check_points(rule)
            else:
                self._check_hidden(index)
            if flaw and flaw.truth and index not in self._idle:
                self._always_fires(index, flaw.finding)
        for finding, names in never_firing.values():
            finding.message += f"; {rules_named(names)} never fire{'s' * (len(names) == 1)}"
        for verdict in self._rules.verdicts:
            self._check_verdict(verdict)

    def _never_fires(self, index: int, cause: Finding) -> bool:
        """A fuzzy rule whose conditions cannot all hold may fire when one of them drops out."""
        if self._rules.policy != "strongest":
            return True
        answer = self._inspection.search.ask(question(_wins, index, ()))
        if answer.exists:
            name = self._rules.rules[index].name
            cause.message += f"; rule {name} fires only when a reading is missing"
        return answer.is_impossible

    def _always_fires(self, index: int, cause: Finding) -> None:
        rules = self._rules
        cause.message += f"; rule {rules.rules[index].name} always fires"
        if rules.policy == "first":
            self._barrier = cause
            later = [rule.name for rule in rules.rules[index + 1 :]]
            hidden = [rules_named(later)] if later else []
            hidden += ["'otherwise'"] * (rules.otherwise is not None)
            cause.message += f" and hides {joined(hidden)}" if hidden else ""

    def _check_points(self, rule: Rule) -> None:
        points = dict.fromkeys(self._rules.verdicts, 0) | dict(rule.points)
        if len(set(points.values())) == 1:
            message = f"rule {rule.name} gives every verdict the same points, so it changes nothing"
            self._inspection.report("redundant", rule.name, anchor_of(rule), message)

    def _check_hidden(self, index: int) -> None:
        inspection, rule = self._inspection, self._rules.rules[index]
        search = inspection.search
        is_seen = search.glance(question(_has_ending, self._endings[index])).exists
        rivals = None if is_seen else self._rivals_hiding(index)
        if is_seen:
            self._deciding.add(rule.verdict)
        if not rivals:
            return
        rivals = fewest(rivals, lambda rest: search.ask(question(_wins, index, rest)).is_impossible)
        hiding = [self._rules.rules[rival] for rival in sorted(rivals)]
        names = [f"{rival.name} (line {inspection.line_of(rival.name)})" for rival in hiding]
        how = "comes first" if self._rules.policy == "first" else "wins"
        who = "one of " * (len(names) > 1) + rules_named(names)
        message = f"rule {rule.name} never decides: wherever it fires, {who} {how}"
        example = search.example(question(_wins, index, ()))
        self._idle[index] = inspection.report(
            "hidden", rule.name, anchor_of(rule), message, example
        )

    def _rivals_hiding(self, index: int) -> tuple[int, ...]:
        """Each part that the rule wins against the rivals so far shows the next, or clears it."""
        inspection, rule, rivals = self._inspection, self._rules.rules[index], ()
        doubt, near = f"rule {rule.name} can decide", conjuncts(rule.condition)
        if inspection.search.postpones():
            inspection.leave_open(rule.name, doubt)
            return ()
        while True:
            answer = inspection.ask(question(_wins, index, rivals), rule.name, doubt, near)
            if answer.row is None:
                return rivals if answer.is_impossible else ()
            winner = inspection.deciding_rule(answer.row)
            if winner == index:
                self._deciding.add(rule.verdict)
                return ()
            rivals += (winner,)
            if len(rivals) == _RIVALS_ONE_BY_ONE and self._beats_all(index, near):
                self._deciding.add(rule.verdict)
                return ()

    def _beats_all(self, index: int, near: list[Condition]) -> bool:
        count = index if self._rules.policy == "first" else len(self._rules.rules)
        rivals = tuple(rival for rival in range(count) if rival != index)
        return self._inspection.search.ask(question(_wins, index, rivals), near).exists

    def _check_verdict(self, verdict: str) -> None:
        inspection, rules = self._inspection, self._rules
        if verdict in self._deciding:
            return
        own = [index for index, rule in enumerate(rules.rules) if _concerns(rule, verdict)]
        is_reachable = rules.policy == "score" or verdict == rules.otherwise
        if is_reachable:
            doubt = f"any part can get the verdict {verdict}"
            if not inspection.ask(question(View.gives, verdict), verdict, doubt).is_impossible:
                return
        elif any(index not in self._idle for index in own):
            return
        causes = [self._idle[index] for index in own if index in self._idle]
        causes += [self._barrier] if self._barrier and is_reachable else []
        if causes:
            causes[-1].message += f"; no part gets the verdict {verdict}"
            return
        reason = "'otherwise' is never reached" if is_reachable else "no rule names it"
        reason = "its total never wins" if rules.policy == "score" else reason
        message = f"no part gets the verdict {verdict}: {reason}"
        inspection.report("never-given", verdict, "verdicts", message)


def _concerns(rule: Rule, verdict: str) -> bool:
    return rule.verdict == verdict or verdict in dict(rule.points)

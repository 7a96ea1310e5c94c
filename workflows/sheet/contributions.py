"""What each rule does on a table, and what would change if it alone were taken out."""

from dataclasses import dataclass, replace

import numpy as np

from ...rulelang import UNDECIDED, RuleSet
from ...rulelang.model import Rule
from ...runtime import Results
from ...runtime.algebra import OnColumns
from ...runtime.evaluator import Evaluator, Values
from ..evaluating import MOST_OTHER_LABELS
from ..figures import VerdictFigures


class RuleEvaluator(Evaluator):
    """The reference on blocks of rows, for its values and each rule's own result."""

    def __init__(self, rules: RuleSet) -> None:
        super().__init__(rules, OnColumns(rules.precision))

    @np.errstate(all="ignore")
    def columns(self, block: np.ndarray) -> Values:
        """Every value for each row, be it a constant."""
        return Values(np.broadcast_to(value, block.shape[1]) for value in self.values(block)[0])


@dataclass(frozen=True)
class Contribution:
    caught: int
    """The parts that it decides or, on a scorecard, gives points to."""
    by_label: dict[str, int]
    right: int | None
    """How many of them deserve a verdict that it favours."""
    overruled: int
    """The parts for which it fires, but another rule decides."""
    changed: int
    """The parts that get another verdict without it."""
    without: dict[str, int]
    """How many more escapes, false rejects, wrong and undecided parts there are without it."""


def favoured(rules: RuleSet, rule: Rule) -> list[str]:
    """None if it leaves a part undecided, or gives every verdict the same points."""
    if rule.verdict is not None:
        return [] if rule.verdict == UNDECIDED else [rule.verdict]
    points = dict.fromkeys(rules.verdicts, 0) | dict(rule.points)
    best = [verdict for verdict in points if points[verdict] == max(points.values())]
    return best if len(best) < len(points) else []


class Contributions:
    """Counts by rule, label and verdict. Index -1 is "no rule" and "undecided", as in results."""

    def __init__(self, rules: RuleSet) -> None:
        self._rules, self._evaluator = rules, RuleEvaluator(rules)
        count, verdicts = len(rules.rules) + 1, len(rules.verdicts) + 1
        self._caught = np.zeros((count, verdicts + MOST_OTHER_LABELS), int)
        self._shifts = np.zeros((*self._caught.shape, verdicts), int)
        self._fired, self._changed = np.zeros((2, count), int)

    @np.errstate(all="ignore")
    def add(self, block: np.ndarray, results: Results, answers: np.ndarray) -> None:
        """`answers` are the labels' indices. A part with a fault gets to no rule."""
        counted = (results.fault < 0) & ~np.isnan(answers)
        values = self._evaluator.columns(block)
        add = self._add_scores if self._rules.policy == "score" else self._add_winners
        add(values, results, np.nan_to_num(answers).astype(int), counted)

    def _add_winners(
        self, values: Values, results: Results, labels: np.ndarray, counted: np.ndarray
    ) -> None:
        """Without the winner, the runner-up decides."""
        rules, second_best = self._rules, np.full(len(labels), -1, self._rules.precision)
        instead = np.full(len(labels), rules.verdict_index(rules.otherwise))
        for index in rules.tie_order() if rules.policy == "strongest" else range(len(rules.rules)):
            fires, strength = self._evaluator.firing(rules.rules[index])(values)
            self._fired[index] += np.count_nonzero(fires & counted)
            leads = fires & (results.rule != index) & (strength > second_best)
            np.copyto(second_best, strength, where=leads)
            instead[leads] = rules.verdict_index(rules.rules[index].verdict)
        np.add.at(self._caught, (results.rule[counted], labels[counted]), 1)
        rows = counted & (instead != results.verdict)
        self._shift(results.rule[rows], labels[rows], results.verdict[rows], instead[rows])

    def _add_scores(
        self, values: Values, results: Results, labels: np.ndarray, counted: np.ndarray
    ) -> None:
        verdicts, ranked = self._rules.verdicts, np.sort(results.scores)[:, -2:]
        lead = ranked[:, -1].astype(int) - ranked[:, 0]
        for index, rule in enumerate(self._rules.rules):
            fires = self._evaluator.firing(rule)(values)[0] & counted
            self._fired[index] += np.count_nonzero(fires)
            self._caught[index] += np.bincount(labels[fires], minlength=self._caught.shape[1])
            award = np.array([dict(rule.points).get(verdict, 0) for verdict in verdicts])
            close = np.flatnonzero(fires & (lead <= np.ptp(award)))
            # A tie goes to the later verdict.
            instead = len(verdicts) - 1 - (results.scores[close] - award)[:, ::-1].argmax(axis=1)
            moved = instead != results.verdict[close]
            rows = close[moved]
            self._shift(
                np.full(len(rows), index), labels[rows], results.verdict[rows], instead[moved]
            )

    def _shift(
        self, rules: np.ndarray, labels: np.ndarray, given: np.ndarray, instead: np.ndarray
    ) -> None:
        np.add.at(self._changed, rules, 1)
        np.add.at(self._shifts, (rules, labels, given), -1)
        np.add.at(self._shifts, (rules, labels, instead), 1)

    def result(self, labels: list[str], figures: VerdictFigures | None) -> list[Contribution]:
        """One for each rule, and a last for the parts on which none fires."""
        rules, found = self._rules, []
        sides = [favoured(rules, rule) for rule in rules.rules]
        sides.append([rules.otherwise] if rules.otherwise in rules.verdicts else [])
        order = list(map(labels.index, figures.labels)) if figures else []
        for index, side in enumerate(sides):
            caught, by_label, right, without = int(self._caught[index].sum()), {}, None, {}
            if figures:
                counts = self._caught[index, order]
                by_label = {k: n for k, n in zip(figures.labels, counts.tolist(), strict=True) if n}
                deserving = np.isin(figures.right, list(map(rules.verdict_index, side)))
                right = int(counts[deserving].sum()) if side else None
                lacking = replace(figures, confusion=figures.confusion + self._shifts[index, order])
                before, after = _errors(figures), _errors(lacking)
                without = {kind: after[kind] - before[kind] for kind in before}
            overruled, changed = max(int(self._fired[index]) - caught, 0), int(self._changed[index])
            found.append(Contribution(caught, by_label, right, overruled, changed, without))
        return found


def _errors(figures: VerdictFigures) -> dict[str, int]:
    """The kinds do not overlap: beside escapes and false rejects, `wrong` is mixed-up defects."""
    facts = figures.as_json()
    rates = {key: facts[key]["count"] for key in ("escapes", "false_rejects") if facts[key]}
    wrong = sum(entry["wrong"] for entry in facts["classes"]) - sum(rates.values())
    return rates | {"wrong": wrong, "undecided": facts["undecided"]}

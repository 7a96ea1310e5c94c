"""Tune an engineer's own fuzzy rules: their corners, weights and certainties, and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...rulelang import RuleSet, RulestandError, model
from ...rulelang.analysis import names_in, source_inputs
from ...rulelang.errors import listing
from ...runtime.algebra import OnColumns
from ...runtime.evaluator import Evaluator
from ..cuts import total
from ..features import Feature
from ..judging import readings, wrong_rows
from ..lessons import Lesson, Proposal
from ..scales import Scale
from .course import Course, draw_rows, score_floors
from .network import Network, Term, Unit, crisp_term, narrowest, reach_of
from .writing import short_corners, short_fraction, with_weights

_STEPS, _BLOCKS_PER_STEP = 600, 4


def require_fuzzy(rules: RuleSet, source: object) -> None:
    if rules.policy != "strongest" or not rules.rules:
        message = f"{source} has no rules under 'decide strongest', so there is nothing to tune"
        raise RulestandError(f"{message}; --like learns new rules for the same inputs")


def tune(lesson: Lesson) -> Proposal:
    old, labels = lesson.like, lesson.labels
    assert old
    # The data can only argue against a verdict that it never shows, so such rules are left alone.
    shown = [labels.verdicts[index] for index in np.unique(labels.classes)]
    taught = [rule for rule in old.rules if rule.verdict in shown]
    held = [rule for rule in old.rules if rule.verdict not in shown]
    features, classes, weights = draw_rows(lesson)
    builder = _NetworkBuilder(old, features, held)
    network = builder.network(taught, labels.verdicts)
    otherwise = labels.verdicts.index(old.otherwise) if old.otherwise in shown else None
    floors = score_floors(len(labels.verdicts), otherwise)
    # With no charge for steepness, a flank that no row comes near stays as it was written.
    course = Course(builder.columns or [weights], classes, weights, floors, toll=0.0)
    network = course.tune(network, _STEPS, _BLOCKS_PER_STEP)
    new = _written(old, taught, network, builder.scales)
    before, after = (
        1 - total(lesson.weights, wrong_rows(rules, lesson.features, labels))
        for rules in (old, new)
    )
    return Proposal(new if after > before else old, notes=list(_notes(lesson, held, before, after)))


class _NetworkBuilder:
    def __init__(self, rules: RuleSet, features: Sequence[Feature], held: list[model.Rule]) -> None:
        self._rules = rules
        self._evaluator = Evaluator(rules, OnColumns(rules.precision))
        table = readings(rules, features).astype(rules.precision)
        values, _ = self._evaluator.values(table)
        self._values = [np.broadcast_to(value, table.shape[1]) for value in values]
        self._held = {part for rule in held for part, _ in model.weighted_parts(rule.condition)}
        self._column_of: dict[str, int] = {}
        self.columns: list[np.ndarray] = []
        self.scales: list[Scale] = []

    def network(self, rules: Sequence[model.Rule], verdicts: Sequence[str | None]) -> Network:
        units = []
        for rule in rules:
            parts, weights = zip(*model.weighted_parts(rule.condition), strict=True)
            units.append(Unit(verdicts.index(rule.verdict), parts, weights, rule.certainty or 1.0))
        parts = dict.fromkeys(part for unit in units for part in unit.terms)
        return Network({part: self._term(part) for part in parts}, tuple(units))

    def _add_column(self, values: np.ndarray, scale: Scale) -> int:
        self.columns.append(scale.standard(values))
        self.scales.append(scale)
        return len(self.columns) - 1

    def _term(self, part: model.Condition) -> Term:
        evaluator = self._evaluator
        if not (written := self._rules.term_of(part)):
            signs = 2 * evaluator.degree(part)(self._values) - 1
            known = evaluator.known(part)(self._values)
            return crisp_term(self._add_column(np.where(known, signs, np.nan), Scale(0.0, 1.0)))
        if written.subject not in self._column_of:
            values = self._values[evaluator.slots[written.subject]].astype(float)
            self._column_of[written.subject] = self._add_column(values, Scale.of(values))
        column = self._column_of[written.subject]
        corners = self.scales[column].standard(np.array(written.corners)).tolist()
        term = Term(column, written.shape, ())
        is_free = part not in self._held and not np.isnan(self.columns[column]).all()
        for foot, top in term.flanks().values():
            # A step is there on purpose, and stays one.
            if abs(corners[top] - corners[foot]) < (width := narrowest(corners[top])):
                corners[foot], is_free = corners[top] + (width if foot > top else -width), False
        reach = reach_of(self.columns[column]) if is_free else None
        return term._replace(corners=tuple(corners), reach=reach)


def _written(
    old: RuleSet, taught: Sequence[model.Rule], network: Network, scales: Sequence[Scale]
) -> RuleSet:
    terms = {key: term for key in network.terms if (term := old.term_of(key))}
    corners = short_corners(network, scales, {key: term.corners for key, term in terms.items()})
    moved = {terms[key]: replace(terms[key], corners=numbers) for key, numbers in corners.items()}
    optional = {index for index, item in enumerate(old.inputs) if item.optional}
    sources, tuned = source_inputs(old), {}
    for rule, unit in zip(taught, network.units, strict=True):
        condition, certainty = rule.condition, rule.certainty
        parts = [part for part, _ in model.weighted_parts(condition)]
        if len(parts) > 1 and any(sources[name] & optional for name in names_in(condition)):
            condition = model.join("and", with_weights(parts, unit))
        if abs(unit.certainty - (certainty or 1.0)) >= 0.01:
            certainty = short_fraction(unit.certainty)
        tuned[rule] = replace(rule, condition=condition, certainty=certainty)
    return replace(
        old,
        terms=tuple(moved.get(term, term) for term in old.terms),
        rules=tuple(tuned.get(rule, rule) for rule in old.rules),
    )


def _notes(lesson: Lesson, held: list[model.Rule], before: float, after: float) -> Iterator[str]:
    score = "balanced accuracy" if lesson.settings.objective == "balanced" else "accuracy"
    if after > before:
        yield f"Tuning raised the {score} on the training rows from {before:.3f} to {after:.3f}."
    else:
        yield f"Tuning did not raise the {score} of {before:.3f}, so no number was changed."
    if held:
        names = listing(rule.name for rule in held)
        yield f"No row has the verdict of {names}; those rules and their terms are as they were."

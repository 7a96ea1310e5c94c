"""A loaded rule file, ready to judge parts."""

import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..rulelang import UNDECIDED, RuleSet, parse_file
from ..rulelang.model import Input, Let
from ..rulelang.numbers import format_number
from ..rulelang.printer import format_statement
from .algebra import OnColumns, OnScalars
from .cells import read_category, read_number
from .columns import DataError, blocks, input_keys
from .evaluator import Evaluator


class Decision(NamedTuple):
    """The result for one part."""

    verdict: str | None
    """A verdict's name or "undecided"; None for a regression model."""
    rule: str | None
    """The deciding rule, if a single rule decided."""
    fault: str | None
    """The input or `let` that made the part undecided."""
    why: str
    scores: dict[str, float]
    """Each verdict's total under `score`, or its strongest rule's strength under `strongest`."""
    output: float | None = None
    """A regression model's result; NaN on a fault or a missing operand."""


class Results(NamedTuple):
    """The results for a table as the artifacts give them: indices, with -1 for "none"."""

    verdict: np.ndarray
    rule: np.ndarray
    fault: np.ndarray
    """An index into `rules.values`."""
    scores: np.ndarray
    """One column per verdict, none under `decide first`, or one for a regression's output."""


class Model:
    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self._on_columns = Evaluator(rules, OnColumns(rules.precision))
        self._on_scalars = Evaluator(rules, OnScalars(rules.precision))
        self._endings = np.array(self._on_columns.endings, np.int32).T.copy()
        self._verdicts = [*map(str, rules.verdicts), None if rules.output else UNDECIDED]
        self._verdict_by_ending = np.array(self._verdicts, object)[self._endings[0]]
        self._score_on_fault = math.nan if rules.output else 0
        self._category_indices = [
            {category: index for index, category in enumerate(item.categories)}
            for item in rules.inputs
        ]
        self._columns = [str(item.column) for item in rules.inputs]
        self._rule_texts: dict[int, str] = {}

    def __reduce__(self) -> tuple[type, tuple[RuleSet]]:
        return Model, (self.rules,)

    def __repr__(self) -> str:
        return f"<rulestand model {self.rules.name}>"

    @np.errstate(all="ignore")
    def predict(self, table: Any) -> np.ndarray:
        """Each row's verdict by name, or its output for a regression model.

        `table` is a data frame or a mapping of columns, matched by name, or an array of rows in
        input order. In rows, a category is its name as text or its index as a number.
        """
        if self.rules.output:
            return self.evaluate(table).scores[:, 0]
        endings = [self._on_columns(block)[0] for block in blocks(self.rules, table)]
        return self._verdict_by_ending.take(np.concatenate(endings))

    @np.errstate(all="ignore")
    def evaluate(self, table: Any) -> Results:
        """Everything that is known about each row of a table like that of `predict`."""
        endings, scores = zip(*map(self._evaluate_block, blocks(self.rules, table)), strict=True)
        verdict, rule, fault = self._endings.take(np.concatenate(endings), axis=1)
        all_scores = np.concatenate(scores)
        all_scores[fault >= 0] = self._score_on_fault
        return Results(verdict, rule, fault, all_scores)

    def _evaluate_block(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ending, columns = self._on_columns(block)
        scores = np.empty((len(ending), len(columns)), score_type(self.rules))
        for index, column in enumerate(columns):
            scores[:, index] = column
        return ending, scores

    @np.errstate(all="ignore")
    def decide(self, part: Mapping[str, Any]) -> Decision:
        """Judge one part, given its readings by column or input name. None is a missing one."""
        rules = self.rules
        keys = self._columns
        if not hasattr(part, "keys"):
            raise DataError("decide() takes readings by name; for rows of values, call predict()")
        if not all(map(part.__contains__, keys)):
            keys = input_keys(rules, list(part.keys()))
        readings = [
            read_category(part[key], indices) if indices else read_number(part[key])
            for key, indices in zip(keys, self._category_indices, strict=True)
        ]
        ending, scores = self._on_scalars(np.array(readings, rules.precision))
        verdict, rule, fault = self._on_scalars.endings[ending]
        scores = [score.item() if fault < 0 else self._score_on_fault for score in scores]
        if fault >= 0:
            value = rules.values[fault]
            cell = part[keys[rules.inputs.index(value)]] if isinstance(value, Input) else None
            why = _describe_fault(value, cell)
        else:
            why = self._describe_decision(rule)
        return Decision(
            self._verdicts[verdict],
            str(rules.rules[rule].name) if rule >= 0 else None,
            str(rules.values[fault].name) if fault >= 0 else None,
            why,
            {} if rules.output else dict(zip(map(str, rules.verdicts), scores, strict=False)),
            scores[0] if rules.output else None,
        )

    def _describe_decision(self, rule: int) -> str:
        if rule < 0:
            reasons = {"score": "it has the highest total", None: "the output was computed"}
            return reasons.get(self.rules.policy, "no rule fired")
        if rule not in self._rule_texts:
            text = format_statement(self.rules.rules[rule])
            self._rule_texts[rule] = text.replace("\n    ", " ")
        return self._rule_texts[rule]


def load(path: str | os.PathLike[str]) -> Model:
    """Read a rule file. A mistake in it raises `RuleFileError`."""
    return Model(parse_file(path))


def score_type(rules: RuleSet) -> np.dtype:
    return np.dtype(np.int32 if rules.policy == "score" else rules.precision)


def _describe_fault(value: Input | Let, cell: Any) -> str:
    if isinstance(value, Let):
        return f"a step in computing {value.name} is not finite"
    number = read_number(cell)
    if math.isnan(number):
        return f"{value.name} is missing"
    if value.categories:
        return f"{value.name} is {str(cell)!r}, which is not a listed category"
    if value.valid and math.isfinite(number):
        low, high = map(format_number, value.valid)
        return f"{value.name} is {format_number(number)}, outside its valid range {low} to {high}"
    return f"{value.name} is {str(cell)!r}, which is not a finite number"

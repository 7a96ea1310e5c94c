"""Score any rule file on a labelled measurement file, a chunk at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..rulelang import RuleSet, RulestandError
from ..rulelang.errors import listing
from ..rulelang.model import Input
from ..runtime import DataError, Model, Results
from ..runtime.cells import read_number
from ..runtime.columns import read_numbers
from ..runtime.tables import Files, Source, Table
from ..runtime.tables.spellings import spelt_as, spelt_labels
from ..trainer.features import read_as_categories
from .figures import Figures, NumberFigures, VerdictFigures
from .judging import judged_chunks

MOST_OTHER_LABELS = 100


def evaluate_file(model: Model, source: Source, label: str, good: str | None) -> dict[str, Any]:
    data = with_labels(Files(source), model.rules, label, good)
    evaluation = Evaluation(model.rules, data, label, good)
    for chunk, results in judged_chunks(model, data, [label]):
        evaluation.add(chunk, results)
    figures, others = evaluation.result()
    return {"model": model.rules.name} | (figures.as_json() if figures else {}) | others


def with_labels(data: Files, rules: RuleSet, label: str | None, good: str | None) -> Files:
    """Labels are spelt as the verdicts are, and else as `good` is."""
    words = {} if label is None else {label: spelt_labels(rules.verdicts, good)}
    return data.expecting(rules, [label], words=words)


class Evaluation:
    """Without a label there are no figures, only the causes of undecided rows."""

    def __init__(self, rules: RuleSet, data: Files, label: str | None, good: str | None) -> None:
        if any(item.column == label for item in rules.inputs):
            raise RulestandError(f"the label {label!r} is an input of the rules")
        if rules.output and good is not None:
            raise RulestandError("the rules have an output, not verdicts, so there is no --good")
        self._rules, self._data, self._label = rules, data, label
        self._place = f"{data}: the label column {label!r}"
        self._tally = _Numbers() if rules.output else _Verdicts(rules.verdicts, good, self._place)
        self._causes = Counter[tuple[int, int]]()
        self.rows = self.labelled = 0

    @property
    def labels(self) -> list[str]:
        """In the order in which they were met."""
        return list(self._tally.counts) if isinstance(self._tally, _Verdicts) else []

    def add(self, chunk: Table, results: Results) -> np.ndarray:
        """Gives each row's index in `labels`, or its number. NaN marks those that are left out."""
        answers = np.zeros(len(results.verdict))
        if self._label is not None:
            answers = self._tally.add(chunk[self._label], results)
        known = ~np.isnan(answers)
        self.rows, self.labelled = self.rows + len(known), self.labelled + int(known.sum())
        is_lost = np.isnan(results.scores[:, 0]) if self._rules.output else results.verdict < 0
        faults, rules = (each[known & is_lost].tolist() for each in (results.fault, results.rule))
        self._causes.update(zip(faults, rules, strict=True))
        return answers

    def result(self) -> tuple[Figures | None, dict[str, Any]]:
        rules, rows, unlabelled = self._rules, self.rows, self.rows - self.labelled
        if not rows:
            raise DataError(f"{self._data}: the table is empty: it has a header but no rows")
        if not self.labelled:
            raise DataError(f"{self._place} {'holds no numbers' if rules.output else 'is empty'}")
        figures, notes = (None, []) if self._label is None else self._tally.result()
        if unlabelled:
            lacking = f"a number in {self._label!r}" if rules.output else "a label"
            notes.append(f"Rows without {lacking} were left out: {unlabelled:,} of {rows:,}.")
        causes = [_cause(rules, *key) | {"rows": n} for key, n in self._causes.most_common()]
        return figures, {"unlabelled": unlabelled, "undecided_by": causes, "notes": notes}


def _cause(rules: RuleSet, fault: int, rule: int) -> dict[str, Any]:
    if fault >= 0:
        value = rules.values[fault]
        if isinstance(value, Input):
            return {"cause": "input", "name": value.column}
        return {"cause": "let", "name": value.name}
    if rule >= 0:
        return {"cause": "rule", "name": rules.rules[rule].name}
    return {"cause": "missing operand" if rules.output else "no rule fired", "name": None}


class _Numbers:
    def __init__(self) -> None:
        self._figures = NumberFigures()

    def add(self, cells: Sequence[str], results: Results) -> np.ndarray:
        true = read_numbers(cells)
        known = np.isfinite(true)
        self._figures.add(true[known], results.scores[known, 0])
        return np.where(known, true, np.nan)

    def result(self) -> tuple[NumberFigures, list[str]]:
        return self._figures, []


class _Verdicts:
    """`good` is a verdict, or else the table's word for the first verdict."""

    def __init__(self, verdicts: Sequence[str], good: str | None, place: str) -> None:
        self._verdicts, self._place = tuple(map(str, verdicts)), place
        self._is_good_given = good is not None
        self._good = self._verdicts[0] if good is None else _spelt_as(good.strip(), self._verdicts)
        self.counts: dict[str, np.ndarray] = {}

    def add(self, cells: Sequence[str], results: Results) -> np.ndarray:
        codes, names = read_as_categories(cells)
        known, width = ~np.isnan(codes), len(self._verdicts) + 1
        places = codes[known].astype(int) * width + results.verdict[known] % width
        counts = np.bincount(places, minlength=len(names) * width).reshape(-1, width)
        labels = [_spelt_as(name, [*self._verdicts, self._good]) for name in names]
        for label, row in zip(labels, counts, strict=True):
            self.counts[label] = self.counts.get(label, 0) + row
        if len(self.counts) > len(self._verdicts) + MOST_OTHER_LABELS:
            message = f"{self._place} has over {MOST_OTHER_LABELS} values that are no verdict"
            raise DataError(f"{message}; the verdicts are {listing(self._verdicts)}")
        indices = np.array([*map(list(self.counts).index, labels), np.nan])
        return indices[np.nan_to_num(codes, nan=-1).astype(int)]

    def result(self) -> tuple[VerdictFigures, list[str]]:
        verdicts, good, notes = self._verdicts, self._good, []
        right = {verdict: index for index, verdict in enumerate(verdicts)}
        passing = right.setdefault(good, 0)
        others = sorted(self.counts.keys() - right.keys())
        # Or good parts under another name would all be counted as bad ones.
        is_doubtful = good not in verdicts or (
            others and (not self._is_good_given or len(others) == len(self.counts) > 1)
        )
        if good not in self.counts and is_doubtful:
            message = f"{self._place} never holds {good!r}, only {listing(sorted(self.counts))}"
            raise DataError(f"{message}; name the label of good parts with --good")
        if good not in verdicts and verdicts[0] in self.counts:
            message = f"{self._place} holds both {good!r} and the first verdict, {verdicts[0]!r}"
            raise DataError(f"{message}; rename {good!r} to the verdict that passes a part")
        if good not in verdicts:
            notes.append(f"The label {good!r} stands for the verdict {verdicts[0]!r}.")
        elif not self._is_good_given:
            notes.append(f"With no --good, the first verdict is the good one: {good!r}.")
        rejecting = 1 - passing if len(verdicts) == 2 else -1
        if others:
            how = f"right if given {verdicts[rejecting]!r}" if rejecting >= 0 else "never right"
            notes.append(
                f"Labels that are no verdict count as bad parts, {how}: {listing(others)}."
            )
        labels = (*sorted((n for n in right if n in self.counts), key=right.__getitem__), *others)
        confusion = np.array([self.counts[label] for label in labels])
        wanted = np.array([right.get(label, rejecting) for label in labels])
        return VerdictFigures(labels, verdicts, confusion, wanted, passing), notes


def _spelt_as(label: str, names: Sequence[str]) -> str:
    """A label 1.0 is the verdict "1", and the reverse, as it would be in Python."""
    if label in names or not np.isfinite(number := read_number(label)):
        return spelt_as(label, names)
    return next((name for name in names if read_number(name) == number), label)

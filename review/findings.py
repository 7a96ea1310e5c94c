"""What lint reports, and the inspection that gathers it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.analysis import walk
from ..rulelang.model import Condition, Is
from ..rulelang.printer import format_label
from ..runtime import Model, Results
from .examples import Example
from .questions import Answer, Question
from .search import Search

_MOST_NAMED = 8


@dataclass
class Finding:
    line: int
    kind: str
    message: str
    example: Example | None = None
    is_note: bool = False
    is_accepted: bool = False
    """By a comment in the file, which makes it a note."""


class Open(NamedTuple):
    line: int
    question: str
    is_minor: bool = False
    """Whether little hangs on it: a note, or a `let` that may be unused."""


@dataclass
class Lint:
    """Each list is in the order of the file's lines."""

    findings: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    not_decided: list[Open] = field(default_factory=list)

    @property
    def is_clean(self) -> bool:
        return not self.findings and all(check.is_minor for check in self.not_decided)


class Inspection:
    """One file's text, the search that answers questions on it, and the results of a round."""

    def __init__(self, rules: RuleSet, text: str, search: Search) -> None:
        self.rules, self.search = rules, search
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._deciding_rules: dict[bytes, int] = {}
        self.start_round()

    def start_round(self) -> None:
        self._found: dict[tuple[int, str], Finding] = {}
        self._open: dict[Open, None] = {}

    def ask(
        self,
        question: Question,
        place: Any,
        doubt: str,
        near: Sequence[Condition] = (),
        is_minor: bool = False,
    ) -> Answer:
        """If it is not decided, the report says so. `doubt` goes on from "whether"."""
        answer = self.search.ask(question, near, is_minor)
        if not answer.is_decided:
            self.leave_open(place, doubt, is_minor)
        return answer

    def leave_open(self, place: Any, doubt: str, is_minor: bool = False) -> None:
        self._open[Open(self.line_of(place), f"whether {doubt}", is_minor)] = None

    def report(
        self,
        kind: str,
        place: Any,
        anchor: str,
        message: str,
        example: Example | None = None,
        is_note: bool = False,
    ) -> Finding:
        """`anchor` names the statement whose comments may accept it."""
        # The verdicts share one statement, so a comment there says which of them it is about.
        opening = (
            f"# accept {kind} {format_label(place)}:"
            if anchor == "verdicts"
            else f"# accept {kind}:"
        )
        accepted = any(
            c.anchor == anchor and c.text.startswith(opening) for c in self.rules.comments
        )
        finding = Finding(self.line_of(place), kind, message, example, is_note, accepted)
        return self._found.setdefault((finding.line, message), finding)

    def result(self) -> Lint:
        result = Lint(not_decided=sorted(self._open, key=lambda item: item.line))
        for finding in sorted(self._found.values(), key=lambda finding: finding.line):
            finding.is_note |= finding.is_accepted
            (result.notes if finding.is_note else result.findings).append(finding)
        return result

    def line_of(self, place: Any) -> int:
        """Of a word or a condition."""
        words = place.labels if isinstance(place, Is) else walk(place)
        offset = next(at for word in words if (at := getattr(word, "offset", None)) is not None)
        return bisect_right(self._line_starts, offset)

    def deciding_rule(self, row: np.ndarray) -> int:
        """Remembered, since every round asks again and a long file takes its time."""
        if (key := row.tobytes()) not in self._deciding_rules:
            self._deciding_rules[key] = int(self.result_on(row).rule[0])
        return self._deciding_rules[key]

    def result_on(self, row: np.ndarray) -> Results:
        return self._model.evaluate(self.search.parts.stretches.spread(row[None]))

    @cached_property
    def _model(self) -> Model:
        return Model(self.rules)


def joined(words: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *first, last = words
    if len(first) > _MOST_NAMED:
        first, last = first[:_MOST_NAMED], f"{len(first) + 1 - _MOST_NAMED:,} more"
    return f"{', '.join(first)} and {last}" if first else last


def rules_named(names: Sequence[str]) -> str:
    return f"rule{'s' * (len(names) > 1)} {joined(names)}"

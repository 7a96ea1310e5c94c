"""Everything there is to say about one decision."""

import html
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...rulelang import RuleSet
from ...rulelang.analysis import names_in
from ...rulelang.colouring import as_html, as_notebook_cell
from ...rulelang.visible import visible
from ..faults import describe_fault
from ..spelling import shortest
from .changes import Changes, find_changes
from .evidence import Evidence
from .facts import Change, Finding, Step
from .inspector import Inspector
from .trials import Trials
from .wording import Rules, paragraphs

if TYPE_CHECKING:
    from ..model import Decision


@dataclass(frozen=True)
class Explanation:
    """`str()` gives the text of `rulestand explain`."""

    verdict: str | None
    rule: str | None
    output: float | None
    """A regression model's; None on a fault or a missing operand."""
    policy: str | None
    verdicts: tuple[str, ...]
    otherwise: str | None
    scores: dict[str, float | None]
    start: dict[str, int]
    faults: dict[str, str]
    """Why the part is undecided, by the name of the value; the first is the decision's `fault`."""
    findings: tuple[Finding, ...]
    steps: tuple[Step, ...]
    smallest: Change | None
    """The smallest change that was found to give any other verdict."""
    to_best: Change | None
    """The same for the first verdict, if neither the part nor `smallest` has that."""
    alternatives: tuple[Change, ...]
    """Each other reading that can alter the verdict alone, smallest first."""
    is_fixed: bool
    """Whether it is proved that no change gives another verdict."""

    def text(self, rules: Callable[[str], str], prose: Callable[[str], str] = visible) -> str:
        """With the statements, and all else, passed through these."""
        return "\n\n".join(
            "\n".join(rules(line) if isinstance(line, Rules) else prose(line) for line in lines)
            for lines in paragraphs(self)
        )

    def as_json(self) -> dict[str, Any]:
        return _plain(self)

    def __str__(self) -> str:
        return self.text(visible)

    def _repr_html_(self) -> str:
        return as_notebook_cell(self.text(as_html, lambda line: html.escape(visible(line))))


@np.errstate(all="ignore")
def explain(
    decision: "Decision",
    rules: RuleSet,
    row: np.ndarray,
    cells: list[Any],
    decide: Callable[[list[Any]], "Decision"],
    columns: Collection[str],
) -> Explanation:
    evidence = Evidence(Inspector(rules), row, columns)
    faults, findings, changes, shown = {}, [], Changes(), []
    if decision.fault:
        values, shown = {value.name: value for value in rules.values}, [decision.fault]
        faults = {
            str(name): describe_fault(rules, values[name], cells, row, evidence.label)
            for name in evidence.faults()
        }
    elif rules.output:
        shown = [rules.output.name]
    else:
        findings = evidence.findings(decision.rule)
        conditions = {rule.name: rule.condition for rule in rules.rules}
        shown = [name for finding in findings for name in names_in(conditions[finding.rule])]
        verdict = rules.verdict_index(decision.verdict)
        changes = find_changes(Trials(Inspector(rules), row), evidence, verdict, decide)

    def tidy(score: float) -> float | None:
        return score if isinstance(score, int) else shortest(row.dtype.type(score))

    return Explanation(
        decision.verdict,
        decision.rule,
        None if decision.output is None else tidy(decision.output),
        rules.policy and str(rules.policy),
        tuple(map(str, rules.verdicts)),
        rules.otherwise and str(rules.otherwise),
        {verdict: tidy(score) for verdict, score in decision.scores.items()},
        {str(verdict): points for verdict, points in rules.start},
        faults,
        tuple(findings),
        tuple(evidence.steps(shown)),
        *changes,
    )


def _plain(value: Any) -> Any:
    """Without the changed parts, which may hold whole spectra. JSON has no infinity."""
    if is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.repr}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, float) and math.isinf(value) else value

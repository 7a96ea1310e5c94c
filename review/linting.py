"""Find the rules and conditions that do nothing, and other slips."""

import os
from operator import attrgetter

from ..rulelang import RuleSet, parse
from ..rulelang.parser import read_rule_text
from ..rulelang.statements import plain_lines
from . import TIME_LIMIT
from .deadline import Deadline
from .findings import Inspection, Lint
from .lint_conditions import ConditionChecks
from .lint_rules import RuleChecks
from .lint_terms import check_terms
from .lint_values import check_counts, check_losses, check_unused, has_sound_parts
from .parts import Parts
from .search import Search


def lint(rules: RuleSet | str | os.PathLike[str], time_limit: float = TIME_LIMIT) -> Lint:
    """Check a rule file, given by its path. The lines of a `RuleSet` are those of its `str()`."""
    deadline = Deadline(time_limit)
    text = str(rules) if isinstance(rules, RuleSet) else plain_lines(read_rule_text(rules))
    rules = parse(text) if isinstance(rules, RuleSet) else parse(text, os.fspath(rules))
    return lint_parsed(rules, text, deadline)


def lint_parsed(rules: RuleSet, text: str, deadline: Deadline) -> Lint:
    """`rules` were parsed from `text`, which has plain line ends."""
    search = Search(Parts([rules], attrgetter("name")), deadline)
    inspection = Inspection(rules, text, search)
    with search.working():
        for _ in search.rounds():
            inspection.start_round()
            _check(inspection)
    return inspection.result()


def _check(inspection: Inspection) -> None:
    if not has_sound_parts(inspection):
        return
    check_unused(inspection)
    conditions = ConditionChecks(inspection, check_terms(inspection))
    check_counts(inspection, conditions)
    RuleChecks(inspection, conditions).check()
    check_losses(inspection)

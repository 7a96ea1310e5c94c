"""Lint within one condition: what is never true, always true, contradictory or redundant."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..rulelang.analysis import may_be_missing, names_in, single_tests
from ..rulelang.model import (
    Chain,
    Comparison,
    Condition,
    Is,
    IsMissing,
    Junction,
    Outside,
    Term,
    join,
    parts_of,
    spelled_out,
)
from ..rulelang.numbers import format_number
from ..rulelang.printer import format_condition
from .findings import Finding, Inspection, joined
from .questions import question
from .trials import conjuncts
from .views import View

Path = tuple[int, ...]
"""The way down to one part of a condition."""


class Flaw(NamedTuple):
    """A condition that is the same for every part, and the finding that says why."""

    truth: bool
    finding: Finding


class Owner(NamedTuple):
    """The statement that a condition stands in."""

    title: str
    anchor: str
    is_fuzzy: bool = False


def all_hold(view: View, conditions: Sequence[Condition]) -> Any:
    return view.sound & ~view.any_of(~view.holds(condition) for condition in conditions)


def fails(view: View, condition: Condition) -> Any:
    return view.sound & ~view.holds(condition)


def _fails_though_present(view: View, test: Condition) -> Any:
    return fails(view, test) & view.is_known(test)


def _differ(view: View, one: Condition, other: Condition) -> Any:
    return view.sound & (view.holds(one) ^ view.holds(other))


def _is_weakest(view: View, part: Condition, others: Sequence[Condition]) -> Any:
    return view.sound & (view.degree([part]) < view.degree(others))


class ConditionChecks:
    def __init__(self, inspection: Inspection, dead_terms: dict[Term, Finding]) -> None:
        self._inspection, self._dead_terms = inspection, dead_terms
        self._inputs = {item.name: item for item in inspection.rules.inputs}
        self._may_lack = may_be_missing(inspection.rules)

    def check(self, condition: Condition, owner: Owner) -> Flaw | None:
        """One cause gives one finding, so a check is left out once an earlier one has struck."""
        inspection = self._inspection
        parts = tuple(part for whole in conjuncts(condition) for part in _joined_by_and(whole))
        tests = [test for part in parts for test in single_tests(part)]
        flaws = {test: flaw for test in tests if (flaw := self._check_test(test, owner))}
        doubt = f"the conditions of {owner.title} can all hold"
        answer = inspection.ask(question(all_hold, parts), parts[0], doubt, parts)
        if answer.is_impossible:
            return self._never_true(parts, flaws, owner)
        if not owner.is_fuzzy and (flaw := self._always_true(condition, flaws, owner)):
            return flaw
        if answer.exists and all(flaw.finding.is_note for flaw in flaws.values()):
            if owner.is_fuzzy:
                self._check_fuzzy_parts(parts, flaws, owner)
            else:
                self._check_parts(_spelled(condition), flaws, owner)
        return None

    def _check_test(self, test: Comparison | Is | IsMissing, owner: Owner) -> Flaw | None:
        inspection, text = self._inspection, _quoted(test)
        if term := inspection.rules.term_of(test):
            return Flaw(False, self._dead_terms[term]) if term in self._dead_terms else None
        failing = fails if isinstance(test, IsMissing) else _fails_though_present
        holding = inspection.ask(question(all_hold, (test,)), test, f"{text} can be true", [test])
        if holding.is_impossible:
            truth, message = False, f"{text} is never true"
        elif inspection.ask(question(failing, test), test, f"{text} can be false").is_impossible:
            lacking = [name for name in names_in(test) if name in self._may_lack]
            truth, message = True, f"{text} is always true"
            message += f" unless {' or '.join(lacking)} is missing" if lacking else ""
        else:
            return None
        kind, reason, is_at_end = self._cause(test)
        # A rule of constant strength is how a fuzzy file sets a floor under the others.
        is_floor = owner.is_fuzzy and truth and kind != "limit"
        note = is_at_end or is_floor
        return Flaw(
            truth, inspection.report(kind, test, owner.anchor, message + reason, None, note)
        )

    def _cause(self, test: Condition) -> tuple[str, str, bool]:
        """The kind of finding, its reason, and whether a limit merely repeats an end of `valid`."""
        match test:
            case Comparison(str(name), _, float(limit)) | Comparison(float(limit), _, str(name)):
                valid = self._inputs[name].valid if name in self._inputs else None
                if valid and not valid[0] < limit < valid[1]:
                    reason = (
                        f", since {name} is valid from {' to '.join(map(format_number, valid))}"
                    )
                    return "limit", reason, limit in valid
            case IsMissing(name) if name not in self._may_lack:
                has_default = name in self._inputs and self._inputs[name].default is not None
                effect = "is given its default" if has_default else "leaves the part undecided"
                return "constant", f", since a missing {name} {effect}", False
        return "constant", "", False

    def _never_true(self, parts: Sequence[Condition], flaws: dict[Any, Flaw], owner: Owner) -> Flaw:
        search = self._inspection.search
        core = fewest(parts, lambda rest: search.ask(question(all_hold, rest), rest).is_impossible)
        if flaw := _caused_by(core, flaws, False):
            return flaw
        message = f"{_quoted(core[0])} is never true"
        if len(core) > 1:
            message = f"{joined(map(_quoted, core))} contradict each other"
        return Flaw(
            False, self._inspection.report("contradiction", core[-1], owner.anchor, message)
        )

    def _always_true(
        self, condition: Condition, flaws: dict[Any, Flaw], owner: Owner
    ) -> Flaw | None:
        inspection, doubt = self._inspection, f"{_quoted(condition)} can be false"
        if not inspection.ask(question(fails, condition), condition, doubt).is_impossible:
            return None
        message = f"{_quoted(condition)} is always true"
        return _caused_by([condition], flaws, True) or Flaw(
            True, inspection.report("constant", condition, owner.anchor, message)
        )

    def _check_parts(self, root: Condition, flaws: dict[Any, Flaw], owner: Owner) -> None:
        """From the back, so that of two equal conditions the second is named."""
        inspection, pending = self._inspection, list(_paths_within(root, ()))
        while pending:
            path = pending.pop()
            part, siblings = _at(root, path), _siblings(root, path)
            if siblings and part not in flaws:
                without, doubt = _without(root, path), f"{_quoted(part)} is needed in {owner.title}"
                near = _showing(root, path)
                if inspection.ask(
                    question(_differ, root, without), part, doubt, near
                ).is_impossible:
                    self._report_part(part, siblings, _at(root, path[:-1]).operator, owner)
                    root = without
                    continue
            pending += _paths_within(part, path)

    def _check_fuzzy_parts(
        self, parts: Sequence[Condition], flaws: dict[Any, Flaw], owner: Owner
    ) -> None:
        # Where a reading may be missing, every condition counts through its weight.
        if any(self._may_lack.intersection(names_in(part)) for part in parts):
            return
        kept = list(parts)
        for index, part in reversed(list(enumerate(parts))):
            others = (*kept[:index], *kept[index + 1 :])
            if others and part not in flaws:
                doubt = f"{_quoted(part)} is needed in {owner.title}"
                asked = question(_is_weakest, part, others)
                if self._inspection.ask(asked, part, doubt, others).is_impossible:
                    self._report_part(part, others, "and", owner)
                    del kept[index]

    def _report_part(
        self, part: Condition, siblings: Sequence[Condition], operator: str, owner: Owner
    ) -> None:
        search, inner = self._inspection.search, _joined_by_and(part)
        if search.ask(question(all_hold, inner), inner).is_impossible:
            self._never_true(inner, {}, owner)
            return

        def suffice(others: tuple[Condition, ...]) -> bool:
            if owner.is_fuzzy:
                return search.ask(question(_is_weakest, part, others)).is_impossible
            both = Junction("and" if operator == "and" else "or", (*others, part))
            return search.ask(question(_differ, both, replace(both, parts=others))).is_impossible

        message = f"{_quoted(part)} changes nothing in {owner.title}"
        if (
            operator == "and"
            and not owner.is_fuzzy
            and search.ask(question(fails, part)).is_impossible
        ):
            message += ", since it is always true"
        elif suffice(tuple(siblings)):
            message += f", given {joined(map(_quoted, fewest(siblings, suffice)))}"
        self._inspection.report("redundant", part, owner.anchor, message)


def fewest(items: Sequence[Any], suffice: Callable[[tuple[Any, ...]], bool]) -> Sequence[Any]:
    """Of items that suffice together, some of which none can be spared."""
    kept = tuple(items)
    for index in reversed(range(len(kept))):
        rest = kept[:index] + kept[index + 1 :]
        kept = rest if rest and suffice(rest) else kept
    return kept


def _caused_by(parts: Sequence[Condition], flaws: dict[Any, Flaw], truth: bool) -> Flaw | None:
    """The flaw of a single test that makes the whole constant, which is then no mere note."""
    for test in (test for part in parts for test in single_tests(part)):
        if test in flaws and flaws[test].truth == truth:
            flaws[test].finding.is_note = False
            return flaws[test]
    return None


def _quoted(condition: Condition) -> str:
    return f"'{format_condition(condition)}'"


def _spelled(condition: Condition) -> Condition:
    """With single tests for leaves."""
    match condition:
        case Chain() | Outside() | Is(labels=[_, _, *_]):
            return spelled_out(condition)
        case Junction(operator, parts):
            return join(operator, map(_spelled, parts))
    return condition


def _joined_by_and(condition: Condition) -> tuple[Condition, ...]:
    parts = parts_of("and", _spelled(condition))
    return parts if parts[1:] else (condition,)


def _paths_within(part: Condition, path: Path) -> Iterator[Path]:
    yield from ((*path, at) for at in range(len(part.parts) if isinstance(part, Junction) else 0))


def _at(root: Any, path: Path) -> Any:
    return _at(root.parts[path[0]], path[1:]) if path else root


def _siblings(root: Condition, path: Path) -> tuple[Condition, ...]:
    parts = _at(root, path[:-1]).parts
    return parts[: path[-1]] + parts[path[-1] + 1 :]


def _showing(root: Condition, path: Path) -> list[Condition]:
    """Conditions under which the part at the end of the path is likely to matter."""
    ways = (path[:length] for length in range(1, len(path) + 1))
    joined_by_and = [way for way in ways if _at(root, way[:-1]).operator == "and"]
    others = [sibling for way in joined_by_and for sibling in _siblings(root, way)]
    return others if path in joined_by_and else [*others, _at(root, path)]


def _without(root: Any, path: Path) -> Condition:
    at, parts = path[0], root.parts
    inner = (_without(parts[at], path[1:]),) if path[1:] else ()
    return replace(root, parts=parts[:at] + inner + parts[at + 1 :])

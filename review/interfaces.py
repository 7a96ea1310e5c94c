"""What two rule files declare differently, as far as a caller or a table would notice."""

import re
from collections.abc import Iterator, Sequence

from ..rulelang import RuleSet
from ..rulelang.model import Input
from ..rulelang.printer import format_label, quote


def interface_changes(old: RuleSet, new: RuleSet) -> list[str]:
    """All that changes the interface's hash, and the columns that are read."""
    return [*_input_changes(old, new), *_other_changes(old, new)]


def obstacle(old: RuleSet, new: RuleSet) -> str | None:
    """Why the two cannot be shown the same part, or their results be compared."""
    if bool(old.output) != bool(new.output):
        return "one file gives verdicts and the other a number"
    if old.history and new.history and old.run_column != new.run_column:
        return "other rows count as a part's earlier readings"
    singles = {item.column for item in (*old.inputs, *new.inputs) if not item.length}
    for item in (*old.arrays, *new.arrays):
        if shared := sorted(filter(re.compile(re.escape(item.column) + r"\d").match, singles)):
            return f"the column {quote(shared[0])} may be a line of the array {item.name} too"
    kinds: dict[str, tuple[bool, int]] = {}
    for item in (*old.inputs, *new.inputs):
        kind = bool(item.categories), item.length
        if kinds.setdefault(item.column, kind) != kind:
            return f"the column {quote(item.column)} is read in two different ways"
    ends = {item.column: item.ends for item in old.arrays if item.ends}
    for item in new.arrays:
        if item.ends and ends.get(item.column, item.ends) != item.ends:
            return f"the array {item.name} is made of other columns"
    return None


def _input_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    pairs = _paired(old.inputs, new.inputs)
    kept = [pairs[item] for item in old.inputs if item in pairs]
    for item in old.inputs:
        yield from (
            _changes(item, pairs[item]) if item in pairs else [f"input {item.name} is dropped"]
        )
    yield from (f"input {item.name} is added" for item in new.inputs if item not in kept)
    if kept != [item for item in new.inputs if item in kept]:
        orders = (", ".join(item.name for item in rules.inputs) for rules in (old, new))
        yield "the order of the inputs changes from ({}) to ({})".format(*orders)


def _paired(old: Sequence[Input], new: Sequence[Input]) -> dict[Input, Input]:
    pairs: dict[Input, Input] = {}
    for key in (lambda i: (i.name, i.column), lambda i: i.column, lambda i: i.name):
        taken = set(pairs.values())
        free = {key(item): item for item in new if item not in taken}
        for item in old:
            if item not in pairs and key(item) in free:
                pairs[item] = free.pop(key(item))
    return pairs


def _changes(old: Input, new: Input) -> Iterator[str]:
    if old.name != new.name:
        yield f"input {old.name} is renamed {new.name}"
    for what, before, after in (
        ("column", quote(old.column), quote(new.column)),
        ("unit", _quoted(old.unit), _quoted(new.unit)),
        ("list of categories", _labels(old.categories), _labels(new.categories)),
        ("length", old.length or "none", new.length or "none"),
        ("span of columns", _labels(old.ends), _labels(new.ends)),
        ("history", old.history or "none", new.history or "none"),
    ):
        if before != after:
            yield f"the {what} of {new.name} changes from {before} to {after}"


def _other_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    runs = [
        _quoted(rules.run_column if old.history and new.history else None) for rules in (old, new)
    ]
    for what, before, after in (
        ("list of verdicts", _labels(old.verdicts), _labels(new.verdicts)),
        ("precision", old.precision, new.precision),
        ("column that marks a run", *runs),
    ):
        if before != after:
            yield f"the {what} changes from {before} to {after}"


def _quoted(text: str | None) -> str:
    return "none" if text is None else quote(text)


def _labels(labels: Sequence[str]) -> str:
    return f"({', '.join(map(format_label, labels))})" if labels else "none"

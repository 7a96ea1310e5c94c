"""Questions about a model that need no data: what it reads, and how much there is to review."""

from collections.abc import Iterator
from typing import TypeGuard

from .model import (
    Arithmetic,
    Call,
    Chain,
    Comparison,
    Condition,
    Count,
    Excerpt,
    Expression,
    Input,
    Is,
    IsMissing,
    Junction,
    Negation,
    Outside,
    RuleSet,
    Weighted,
    spelled_out,
)


def children(node: Condition | Expression) -> tuple[Condition | Expression, ...]:
    match node:
        case Comparison(left, _, right):
            return (left, right)
        case Chain() | Outside() | Is(labels=[_, _, *_]):
            return spelled_out(node).parts
        case Is(subject) | IsMissing(subject):
            return (subject,)
        case Weighted(inner) | Negation(inner):
            return (inner,)
        case Junction(_, parts) | Call(_, parts) | Count(parts):
            return parts
        case Arithmetic(first, steps):
            return (first, *(operand for _, operand in steps))
        case _:
            return ()


def walk(node: Condition | Expression) -> Iterator[Condition | Expression]:
    yield node
    for child in children(node):
        yield from walk(child)


def names_in(node: Condition | Expression) -> list[str]:
    """The values that it reads by name, each once, in order. Excerpts of inputs are not values."""
    return list(dict.fromkeys(part for part in walk(node) if isinstance(part, str)))


def all_nodes(rules: RuleSet) -> Iterator[Condition | Expression]:
    roots = [rule.condition for rule in rules.rules] + [let.expression for let in rules.lets]
    return (node for root in roots for node in walk(root))


def names_read(rules: RuleSet) -> set[str]:
    nodes = (node for node in all_nodes(rules) if isinstance(node, str | Excerpt))
    return {node if isinstance(node, str) else node.subject for node in nodes}


def may_be_missing(rules: RuleSet) -> set[str]:
    """The values that a sound row may lack."""
    names: set[str] = set()
    for value in rules.values:
        if value.optional if isinstance(value, Input) else names & {*names_in(value.expression)}:
            names.add(value.name)
    return names


def source_inputs(rules: RuleSet) -> dict[str, frozenset[int]]:
    """For each value, the positions of the inputs that it is computed from."""
    sources = {item.name: frozenset([index]) for index, item in enumerate(rules.inputs)}
    for value in rules.values:
        if not isinstance(value, Input):
            read = (sources[name] for name in names_in(value.expression))
            sources[value.name] = frozenset().union(*read)
    return sources


def count_conditions(rules: RuleSet) -> int:
    """What a reviewer must read: comparisons, listed categories, terms and names in arithmetic."""
    in_rules = sum(_size(rule.condition) for rule in rules.rules)
    return in_rules + sum(_size(let.expression) for let in rules.lets)


def _size(node: Condition | Expression) -> int:
    is_single = isinstance(node, str | Excerpt) or _is_test(node)
    return 1 if is_single else sum(map(_size, children(node)))


def single_tests(node: Condition | Expression) -> list[Comparison | Is | IsMissing]:
    """Each comparison, listed category, term and test for absence, in reading order."""
    return [part for part in walk(node) if _is_test(part)]


def _is_test(node: Condition | Expression) -> TypeGuard[Comparison | Is | IsMissing]:
    return (
        len(node.labels) == 1 if isinstance(node, Is) else isinstance(node, Comparison | IsMissing)
    )

"""The immutable model of a rule file.

A name is a `str` and a number is a `float` holding the binary64 value as written; evaluators
round it to the file's precision.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Literal, TypeAlias

FORMAT_VERSION = 1
UNDECIDED = "undecided"

Precision: TypeAlias = Literal["float32", "float64"]
Policy: TypeAlias = Literal["first", "score", "strongest"]
Operand: TypeAlias = str | float


@dataclass(frozen=True)
class Comparison:
    left: Operand
    operator: str
    right: Operand


@dataclass(frozen=True)
class Chain:
    """`a <= x < b`: each link starts with the operand that ends the link before it."""

    links: tuple[Comparison, ...]


@dataclass(frozen=True)
class Outside:
    subject: str
    low: Operand
    high: Operand


@dataclass(frozen=True)
class Is:
    """A category among `labels`, or a number's degree in the fuzzy term of that one label."""

    subject: str
    labels: tuple[str, ...]
    negated: bool = False


@dataclass(frozen=True)
class IsMissing:
    subject: str
    negated: bool = False


@dataclass(frozen=True)
class Weighted:
    condition: "Condition"
    weight: float


@dataclass(frozen=True)
class Junction:
    operator: Literal["and", "or"]
    parts: "tuple[Condition, ...]"


Condition: TypeAlias = Comparison | Chain | Outside | Is | IsMissing | Weighted | Junction


@dataclass(frozen=True)
class Arithmetic:
    """Operations of one precedence, applied from left to right."""

    first: "Expression"
    steps: "tuple[tuple[str, Expression], ...]"


@dataclass(frozen=True)
class Negation:
    operand: "Expression"


@dataclass(frozen=True)
class Call:
    function: str
    arguments: "tuple[Expression, ...]"


@dataclass(frozen=True)
class Count:
    conditions: tuple[Condition, ...]


@dataclass(frozen=True)
class Band:
    """The sum, mean, min or max of an array from `start` up to, but not including, `stop`."""

    function: str
    subject: str
    start: int
    stop: int


@dataclass(frozen=True)
class Element:
    subject: str
    index: int


@dataclass(frozen=True)
class Previous:
    subject: str
    steps: int


Excerpt: TypeAlias = Band | Element | Previous
Expression: TypeAlias = str | float | Arithmetic | Negation | Call | Count | Excerpt


@dataclass(frozen=True)
class Input:
    name: str
    column: str
    unit: str | None = None
    valid: tuple[float, float] | None = None
    categories: tuple[str, ...] = ()
    optional: bool = False
    default: str | float | None = None
    length: int = 0
    """An array's; its `column` is then what the names of its numbered columns start with."""
    history: int = 0
    ends: tuple[str, ...] = ()
    """The first and the last of those columns, if they are declared."""

    @property
    def is_window(self) -> bool:
        """Whether it is an array or has a history."""
        return bool(self.length or self.history)

    @property
    def width(self) -> int:
        """The places that it takes in a row: its elements, or its reading and the earlier ones."""
        return self.length or 1 + self.history

    @property
    def default_reading(self) -> float | None:
        """The default as evaluators see it: a category is its index."""
        if isinstance(self.default, str):
            return float(self.categories.index(self.default))
        return self.default


@dataclass(frozen=True)
class Let:
    name: str
    expression: Expression
    is_output: bool = False


@dataclass(frozen=True)
class Term:
    subject: str
    label: str
    shape: str
    corners: tuple[float, ...]


@dataclass(frozen=True)
class Rule:
    """Under `decide score` a rule has `points`; under the other policies, a `verdict`."""

    name: str
    condition: Condition
    verdict: str | None = None
    points: tuple[tuple[str, int], ...] = ()
    certainty: float | None = None


@dataclass(frozen=True)
class Comment:
    """`anchor` names the statement that it stands above or, if `trailing`, behind."""

    anchor: str
    text: str
    trailing: bool = False


@dataclass(frozen=True)
class RuleSet:
    """A whole rule file. `str()` gives its text."""

    name: str
    # Inputs and `let`s share one sequence, since the first fault in the file is the one named.
    values: tuple[Input | Let, ...]
    verdicts: tuple[str, ...] = ()
    policy: Policy | None = None
    rules: tuple[Rule, ...] = ()
    otherwise: str | None = None
    start: tuple[tuple[str, int], ...] = ()
    terms: tuple[Term, ...] = ()
    precision: Precision = "float32"
    comments: tuple[Comment, ...] = field(default=(), repr=False)
    run_column: str | None = None
    """Where this column changes, the history starts afresh."""

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(value for value in self.values if isinstance(value, Input))

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each input starts in a row."""
        starts = accumulate((item.width for item in self.inputs), initial=0)
        return {item.name: start for item, start in zip(self.inputs, starts, strict=False)}

    @cached_property
    def width(self) -> int:
        return sum(item.width for item in self.inputs)

    @cached_property
    def history(self) -> int:
        """The longest of any input."""
        return max((item.history for item in self.inputs), default=0)

    @cached_property
    def arrays(self) -> tuple[Input, ...]:
        return tuple(item for item in self.inputs if item.length)

    @cached_property
    def has_windows(self) -> bool:
        return any(item.is_window for item in self.inputs)

    @cached_property
    def present_positions(self) -> dict[str, int]:
        """Where each input starts in a row without the earlier readings."""
        starts = accumulate((item.length or 1 for item in self.inputs), initial=0)
        return {item.name: start for item, start in zip(self.inputs, starts, strict=False)}

    @cached_property
    def present_width(self) -> int:
        return self.width - sum(item.history for item in self.inputs)

    def span_of(self, item: Input) -> range:
        return range(self.positions[item.name], self.positions[item.name] + item.width)

    @cached_property
    def lets(self) -> tuple[Let, ...]:
        return tuple(value for value in self.values if isinstance(value, Let))

    @cached_property
    def output(self) -> Let | None:
        return next((let for let in self.lets if let.is_output), None)

    @cached_property
    def categories(self) -> dict[str, tuple[str, ...]]:
        return {item.name: item.categories for item in self.inputs if item.categories}

    @cached_property
    def term_by_name(self) -> dict[tuple[str, str], Term]:
        return {(term.subject, term.label): term for term in self.terms}

    def term_of(self, condition: object) -> Term | None:
        """None unless it is a fuzzy condition."""
        if not isinstance(condition, Is):
            return None
        return self.term_by_name.get((condition.subject, condition.labels[0]))

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {verdict: rank for rank, verdict in enumerate((*self.verdicts, UNDECIDED))}

    def verdict_index(self, verdict: str | None) -> int:
        """A verdict's position, or -1 for undecided."""
        return -1 if verdict is None or verdict == UNDECIDED else self._ranks[verdict]

    def tie_order(self) -> list[int]:
        """Rule indices, winners of ties first: undecided, the worse verdict, the earlier rule."""
        ranks = [self._ranks[rule.verdict or UNDECIDED] for rule in self.rules]
        return sorted(range(len(ranks)), key=lambda index: -ranks[index])

    def __str__(self) -> str:
        from .printer import format_rules  # The printer imports this module.

        return format_rules(self)

    def _repr_html_(self) -> str:
        from .colouring import as_html, as_notebook_cell

        return as_notebook_cell(as_html(str(self)))


def join(operator: Literal["and", "or"], conditions: Iterable[Condition]) -> Condition:
    """Join conditions, without brackets that would change nothing."""
    parts = tuple(part for condition in conditions for part in parts_of(operator, condition))
    return parts[0] if len(parts) == 1 else Junction(operator, parts)


def terms_by_subject(terms: Iterable[Term]) -> dict[str, list[Term]]:
    grouped: dict[str, list[Term]] = {}
    for term in terms:
        grouped.setdefault(term.subject, []).append(term)
    return grouped


def parts_of(operator: str, condition: Condition) -> tuple[Condition, ...]:
    """The conditions that `operator` joins at the top of `condition`."""
    if isinstance(condition, Junction) and condition.operator == operator:
        return condition.parts
    return (condition,)


def weighted_parts(condition: Condition) -> Iterator[tuple[Condition, float]]:
    """The conditions of a fuzzy rule, each with its weight."""
    for part in parts_of("and", condition):
        yield (part.condition, part.weight) if isinstance(part, Weighted) else (part, 1.0)


def spelled_out(condition: Chain | Outside | Is) -> Junction:
    """The single tests that a chain, an `outside` or a list of categories stands for."""
    if isinstance(condition, Chain):
        return Junction("and", condition.links)
    if isinstance(condition, Is):
        singles = (Is(condition.subject, (label,), condition.negated) for label in condition.labels)
        return Junction("and" if condition.negated else "or", tuple(singles))
    subject, low, high = condition.subject, condition.low, condition.high
    return Junction("or", (Comparison(subject, "<", low), Comparison(subject, ">", high)))

"""The lowered form that every back end renders: straight-line steps with early endings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

from ..rulelang import RuleSet
from .naming import Symbols

Kind: TypeAlias = Literal["real", "whole", "truth"]
COMPARISONS = ("<", "<=", ">", ">=", "==")


@dataclass(frozen=True, eq=False)
class Node:
    """An expression. Python's operators build larger ones, as the shared formulas expect."""

    kind: Kind

    @property
    def depth(self) -> int:
        return 0

    def __add__(self, other: "Node") -> "Node":
        return operation("+", self, other)

    def __sub__(self, other: "Node") -> "Node":
        return operation("-", self, other)

    def __mul__(self, other: "Node") -> "Node":
        return operation("*", self, other)

    def __truediv__(self, other: "Node") -> "Node":
        return operation("/", self, other)

    def __lt__(self, other: "Node") -> "Node":
        return operation("<", self, other)

    def __le__(self, other: "Node") -> "Node":
        return operation("<=", self, other)

    def __gt__(self, other: "Node") -> "Node":
        return operation(">", self, other)

    def __ge__(self, other: "Node") -> "Node":
        return operation(">=", self, other)

    def __neg__(self) -> "Node":
        return operation("negate", self)

    def __invert__(self) -> "Node":
        return operation("not", self)


@dataclass(frozen=True, eq=False)
class Constant(Node):
    """Already rounded. `symbol` is its enumerator, without the model's prefix."""

    value: float
    symbol: str | None = None
    offset: int = 0
    """How far the value lies beyond that enumerator."""


@dataclass(frozen=True, eq=False)
class Variable(Node):
    name: str
    mutable: bool = False
    may_be_missing: bool = False
    """If false, it is not NaN by the time a condition reads it."""


@dataclass(frozen=True, eq=False)
class Reading(Node):
    """One element of the caller's inputs."""

    position: Constant


@dataclass(frozen=True, eq=False)
class Fold(Node):
    """One result from `count` of the caller's inputs in a row, in a loop.

    `function` is "sum", from left to right, "min" or "max", or "within", the truth that all lie
    between the two `limits`. The first three need not cope with NaN, which "within" rules out.
    """

    function: str
    first: Constant
    count: int
    limits: tuple[Constant, ...] = ()


@dataclass(frozen=True, eq=False)
class Operation(Node):
    """`operator` is a helper to call, or one of:

    + - * /        on two reals, rounded once; + also on wholes. Division by zero may give any
                   value that is not finite.
    < <= > >= ==   false if either side is NaN
    negate, not, is_missing
    and, or        on any number of truths
    select         (truth, when true, when false); both sides may be computed
    """

    operator: "str | Helper"
    operands: tuple[Node, ...]

    @cached_property
    def depth(self) -> int:  # pyright: ignore[reportIncompatibleMethodOverride]
        return 1 + max(operand.depth for operand in self.operands)


def operation(operator: str, *operands: Node) -> Node:
    if operator in ("and", "or") and len(operands) == 1:
        return operands[0]
    is_truth = operator in (*COMPARISONS, "is_missing")
    return Operation("truth" if is_truth else operands[-1].kind, operator, operands)


def name_first(operator: str, left: Node, right: Node) -> tuple[str, Node, Node]:
    """The same comparison with a variable on the left."""
    if isinstance(left, Variable):
        return operator, left, right
    return operator.translate(str.maketrans("<>", "><")), right, left


Assignments: TypeAlias = tuple[tuple[Variable, Node], ...]


@dataclass(frozen=True)
class Note:
    """Text for the reviewer, about the steps that follow."""

    text: str
    rule: int | None = None
    """Under `first` or `score`, the index of the rule that is the one step after it."""


@dataclass(frozen=True)
class Define:
    variable: Variable
    value: Node


@dataclass(frozen=True)
class Update:
    """If the condition holds, or there is none, change mutable variables."""

    condition: Node | None
    assignments: Assignments


@dataclass(frozen=True)
class Finish:
    """If the condition holds, or there is none, set fields of the result and stop.

    Its expressions read no variable that a later step changes.
    """

    condition: Node | None
    assignments: Assignments


@dataclass(frozen=True)
class Branch:
    """Rules that share a test. Only the single-row C has these; see `sharing`."""

    condition: Node
    when_true: "tuple[Step, ...]"
    when_false: "tuple[Step, ...]"


@dataclass(frozen=True)
class Verbatim:
    """Lines of C that work through a table in place of other steps; see `c_tables`."""

    lines: tuple[str, ...]
    reads: tuple[Node, ...] = ()


Step: TypeAlias = Note | Define | Update | Finish | Branch | Verbatim


@dataclass(frozen=True, eq=False)
class Helper:
    name: str
    purpose: str
    parameters: tuple[Variable, ...]
    steps: tuple[Define, ...]
    result: Node
    is_term: bool = False
    """If so, it is only ever called on the value that the term is of."""


# The helpers that check a value. They keep these names, and the C has its own versions of them.
CHECKS = ("is_finite", "is_within", "is_whole")
# What the text back ends call each fold.
FOLDS = {"within": "all_within", "sum": "sum_of", "min": "least_of", "max": "greatest_of"}


@dataclass(frozen=True)
class Program:
    rules: RuleSet
    symbols: Symbols
    fields: Assignments
    """The parts of the result, each with the value that it has until a `Finish` sets it."""
    steps: tuple[Step, ...]

    @property
    def answer(self) -> Variable:
        """The field that `predict` returns."""
        return self.fields[0][0]

    @property
    def scores(self) -> list[Variable]:
        return [field for field, _ in self.fields if field.name.startswith("scores")]


def expressions(step: Step) -> list[Node]:
    match step:
        case Define(_, value):
            return [value]
        case Update(condition, assignments) | Finish(condition, assignments):
            return [value for _, value in assignments] + ([condition] if condition else [])
        case Branch(condition, when_true, when_false):
            return [condition, *(root for s in when_true + when_false for root in expressions(s))]
        case Verbatim(_, reads):
            return list(reads)
        case Note():
            return []


def nodes(roots: Sequence[Node]) -> Iterator[Node]:
    for node in roots:
        yield node
        if isinstance(node, Operation):
            yield from nodes(node.operands)


def fetches(steps: Sequence[Step]) -> list[Define]:
    """The steps that do no more than give an input its name."""
    return [step for step in steps if isinstance(step, Define) and isinstance(step.value, Reading)]


def helpers_used(steps: Sequence[Step]) -> list[Helper]:
    """Each helper that the steps call, after those that it calls itself."""
    found: dict[Helper, None] = {}

    def visit(roots: list[Node]) -> None:
        for node in nodes(roots):
            called = node.operator if isinstance(node, Operation) else None
            if isinstance(called, Helper) and called not in found:
                visit([*(step.value for step in called.steps), called.result])
                found[called] = None

    visit([root for step in steps for root in expressions(step)])
    return list(found)


def without_dead_steps(steps: Sequence[Step], needed: Sequence[Variable] = ()) -> tuple[Step, ...]:
    """Drop what no result depends on, which C compilers would warn about, and its notes."""
    live: set[Node] = set(needed)
    kept: list[Step] = []
    for step in reversed(steps):
        if isinstance(step, Update):
            step = replace(step, assignments=tuple(a for a in step.assignments if a[0] in live))
            is_dead = not step.assignments
        elif isinstance(step, Note):
            is_dead = not kept or isinstance(kept[-1], Note)
        else:
            is_dead = isinstance(step, Define) and step.variable not in live
        if not is_dead:
            kept.append(step)
            live.update(node for node in nodes(expressions(step)) if isinstance(node, Variable))
    return tuple(reversed(kept))

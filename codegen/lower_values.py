"""Lower inputs, `let`s and conditions."""

import math
from functools import reduce
from typing import NamedTuple

from ..rulelang import RuleSet
from ..rulelang.analysis import names_in, source_inputs, walk
from ..rulelang.layout import checked_spans, span
from ..rulelang.model import (
    Arithmetic,
    Band,
    Call,
    Chain,
    Comparison,
    Condition,
    Count,
    Element,
    Expression,
    Input,
    Is,
    IsMissing,
    Junction,
    Let,
    Negation,
    Outside,
    Previous,
    spelled_out,
)
from ..rulelang.numbers import LARGEST
from ..rulelang.printer import format_statement
from ..runtime.evaluator import input_range
from .builder import Builder
from .naming import Symbols
from .program import Constant, Finish, Fold, Node, Note, Reading, Variable, operation

# Deeper expressions are split into named parts, for readers and for Python's own parser.
_MAX_DEPTH = 8


class _Partial(NamedTuple):
    """A part of a `let`."""

    node: Node
    optionals: frozenset[int] = frozenset()
    """The optional inputs under it. If one is missing, so is this part, and that is no fault."""
    unchecked: bool = False
    """Whether it may have overflowed, or divided by zero, with no check since."""


class ValueLowering:
    def __init__(self, rules: RuleSet, symbols: Symbols, builder: Builder, fault: Variable) -> None:
        self.rules = rules
        self.symbols = symbols
        self.builder = builder
        self._fault_field = fault
        optional = {index for index, item in enumerate(rules.inputs) if item.optional}
        self._optionals = {name: found & optional for name, found in source_inputs(rules).items()}
        self._indices = {item.name: index for index, item in enumerate(rules.inputs)}
        self._checked_spans = checked_spans(rules)
        self._slots = {value.name: slot for slot, value in enumerate(rules.values)}
        self.variables: dict[str, Variable] = {}

    def lower(self) -> None:
        for value in self.rules.values:
            self.builder.steps.append(Note(format_statement(value)))
            lower = self._input(value) if isinstance(value, Input) else self._let(value)
            self.variables[value.name] = lower

    def truth(self, condition: Condition) -> Node:
        match condition:
            case Comparison(left, operator, right):
                return operation(operator, self._operand(left), self._operand(right))
            case Chain() | Outside():
                return self.truth(spelled_out(condition))
            case Junction(operator, parts):
                return operation(operator, *map(self.truth, parts))
            case IsMissing(subject, negated):
                missing = operation("is_missing", self.variables[subject])
                return ~missing if negated else missing
            case Is(subject, labels, negated):
                value = self.variables[subject]
                tests = (operation("==", value, self._category(subject, name)) for name in labels)
                listed = operation("or", *tests)
                if negated and (missing := self.missing(condition)):
                    return operation("and", ~listed, ~missing)
                return ~listed if negated else listed
        raise TypeError(f"not a crisp condition: {condition!r}")

    def degree(self, condition: Condition) -> Node:
        builder = self.builder
        if term := self.rules.term_of(condition):
            return builder.membership(term, self.variables[term.subject])
        return builder.select(self.truth(condition), builder.real(1), builder.real(0))

    def missing(self, condition: Condition) -> Node | None:
        """Whether a value in the condition is missing; None if none can be."""
        return self._any_missing(self._optionals_in(condition))

    def _optionals_in(self, node: Condition | Expression) -> frozenset[int]:
        return frozenset().union(*(self._optionals[name] for name in names_in(node)))

    def _any_missing(self, optionals: frozenset[int]) -> Node | None:
        values = [self.variables[self.rules.inputs[index].name] for index in sorted(optionals)]
        return operation("or", *(operation("is_missing", v) for v in values)) if values else None

    def _operand(self, operand: str | float) -> Node:
        return self.variables[operand] if isinstance(operand, str) else self.builder.real(operand)

    def _category(self, name: str, label: str) -> Constant:
        index = self.rules.categories[name].index(label)
        return Constant("real", float(index), self.symbols.categories[name][index])

    def _fail_unless(self, sound: Node, missing: Node | None, name: str) -> None:
        slot = self._slots[name]
        fault = ((self._fault_field, Constant("whole", slot, self.symbols.faults[slot])),)
        faulty = operation("and", ~missing, ~sound) if missing else ~sound
        self.builder.steps.append(Finish(faulty, fault))

    def _position(self, name: str, position: int) -> Constant:
        """Of one of an input's readings, written from that input's enumerator."""
        symbol = self.symbols.inputs[self._indices[name]]
        return Constant("whole", position, symbol, position - self.rules.positions[name])

    def _window(self, item: Input, first: Reading) -> Variable:
        limits = tuple(map(self.builder.real, input_range(self.rules, item)))
        checks = [
            Fold("truth", "within", self._position(item.name, read.start), len(read), limits)
            for read in self._checked_spans[item.name]
        ]
        if checks:
            self._fail_unless(operation("and", *checks), None, item.name)
        # Nothing reads an array's variable, so it is dropped again.
        return self.builder.named(item.name, first)

    def _band(self, band: Band) -> _Partial:
        read, item = span(self.rules, band), self.rules.inputs[self._indices[band.subject]]
        function = "sum" if band.function == "mean" else band.function
        node = Fold("real", function, self._position(item.name, read.start), len(read))
        # Rounding adds far less than as much again to the longest of sums.
        reach = 2 * len(read) * max(map(abs, input_range(self.rules, item)))
        may_overflow = function == "sum" and reach > LARGEST[self.rules.precision]
        node = node / self.builder.real(len(read)) if band.function == "mean" else node
        return _Partial(node, unchecked=may_overflow)

    def _input(self, item: Input) -> Variable:
        builder = self.builder
        node = Reading("real", self._position(item.name, self.rules.positions[item.name]))
        if item.is_window:
            return self._window(item, node)
        if item.default is not None:
            default = item.default
            is_label = isinstance(default, str)
            stand_in = self._category(item.name, default) if is_label else builder.real(default)
            node = builder.select(operation("is_missing", node), stand_in, node)
        value = builder.named(item.name, node, may_be_missing=item.optional)
        if item.valid or item.categories:
            whole = [builder.is_whole(value)] if item.categories else []
            sound = operation(
                "and", builder.is_within(value, *input_range(self.rules, item)), *whole
            )
        else:
            sound = builder.is_finite(value)
        missing = operation("is_missing", value) if item.optional else None
        self._fail_unless(sound, missing, item.name)
        return value

    def _let(self, let: Let) -> Variable:
        builder = self.builder
        node, optionals, unchecked = self._expression(let.expression, let.name)
        missing = self._any_missing(optionals)
        # Arithmetic carries NaN along by itself, but the functions may drop it.
        if missing and any(isinstance(part, Call | Count) for part in walk(let.expression)):
            node = builder.select(missing, builder.real(math.nan), node)
        value = builder.named(let.name, node, may_be_missing=bool(optionals))
        if unchecked:
            self._fail_unless(builder.is_finite(value), missing, let.name)
        return value

    def _expression(self, expression: Expression, name: str) -> _Partial:
        builder, optionals = self.builder, self._optionals_in(expression)
        match expression:
            case Arithmetic(first, steps):
                left = self._expression(first, name)
                for operator, operand in steps:
                    left = self._step(left, operator, self._expression(operand, name), name)
                return left
            case Negation(operand):
                inner = self._expression(operand, name)
                return inner._replace(node=-inner.node)
            case Call(function, arguments):
                parts = [self._checked(self._expression(part, name), name) for part in arguments]
                if len(parts) == 1:
                    node = builder.function(function, parts[0])
                else:
                    pick = builder.minimum if function == "min" else builder.maximum
                    node = reduce(lambda a, b: self.shallow(pick(a, b), name), parts)
                return _Partial(self.shallow(node, name), optionals)
            case Count(conditions):
                node = reduce(lambda a, b: self.shallow(a + b, name), map(self.degree, conditions))
                return _Partial(node, optionals)
            case Band():
                return self._band(expression)
            case Element(subject) | Previous(subject):
                (position,) = span(self.rules, expression)
                return _Partial(Reading("real", self._position(subject, position)))
            case _:
                return _Partial(self._operand(expression), optionals)

    def _step(self, left: _Partial, operator: str, right: _Partial, name: str) -> _Partial:
        """A step that is not finite shows in every later one, so one check at the end will do,
        unless it divides, or meets a missing value that would excuse it."""
        optionals = left.optionals | right.optionals
        first = left.node if left.optionals == optionals else self._checked(left, name)
        shows = right.optionals == optionals and operator != "/"
        second = right.node if shows else self._checked(right, name)
        return _Partial(self.shallow(operation(operator, first, second), name), optionals, True)

    def _checked(self, part: _Partial, name: str) -> Node:
        if not part.unchecked:
            return part.node
        value = self.builder.named(f"{name}_part", part.node)
        self._fail_unless(self.builder.is_finite(value), self._any_missing(part.optionals), name)
        return value

    def shallow(self, node: Node, name: str) -> Node:
        return self.builder.named(f"{name}_part", node) if node.depth >= _MAX_DEPTH else node

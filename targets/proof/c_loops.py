"""Read a loop over a slice of the readings by induction, whatever its length.

The body is run once, on any reading and any value of its one variable. If that step provably is
the step of a sum, a minimum, a maximum or a count of readings in range, so is the whole loop.
"""

from typing import TYPE_CHECKING, Any

import z3
from pycparser import c_ast

from ...review.symbolic_row import Lines, SymbolicRow
from ...review.symbols import Float
from ...review.wholes import Truth, all_of, any_of
from .c_memory import Cell, Pointer, constant
from .c_values import Integer
from .claims import Unreadable

if TYPE_CHECKING:
    from .c_machine import Machine

_NO_FOLD = "has a loop that is no sum, minimum, maximum or range check of a slice"


class Cursor:
    """Stands for the counter, which may only pick a reading."""

    def __init__(self, counts: range) -> None:
        self._counts = counts
        self.lines: Lines | None = None
        self.reading: Any = None

    def element(self, pointer: Pointer) -> Float:
        row = pointer.items
        start, stop = (pointer.position + end for end in (self._counts.start, self._counts.stop))
        if not isinstance(row, SymbolicRow) or start < 0 or stop > len(row):
            raise Unreadable("has a loop that reads beyond the readings")
        if self.lines is None:
            self.lines, self.reading = row[start:stop], row.algebra.unknown()
        elif self.lines.positions != range(start, stop):
            raise Unreadable(_NO_FOLD)
        return self.reading


def run_loop(machine: "Machine", loop: Any) -> None:
    match loop:
        case c_ast.For(
            init=c_ast.DeclList(decls=[c_ast.Decl(name=name, storage=[]) as counter]),
            cond=c_ast.BinaryOp(op="<", left=c_ast.ID(name=tested), right=c_ast.ID(name=end)),
            next=c_ast.UnaryOp(op="p++" | "++", expr=c_ast.ID(name=stepped)),
            stmt=c_ast.Compound(block_items=[c_ast.Assignment(lvalue=c_ast.ID(name=to)) as body]),
        ) if name == tested == stepped and len({name, end, to}) == 3 and counter.init:
            pass
        case _:
            raise Unreadable(_NO_FOLD)
    size = machine.arithmetic.types["size_t"]
    counts = range(*(constant(machine.value(n)) for n in (counter.init, loop.cond.right)))
    is_plain = machine.types.of(counter.type) == size and size.holds(
        *sorted((counts.start, counts.stop))
    )
    variable = machine.located(body.lvalue)
    if not is_plain or not isinstance(variable, Cell):
        raise Unreadable(_NO_FOLD)
    if not counts:
        return
    cursor, first = Cursor(counts), machine.load(variable)
    if isinstance(first, Float):
        before = first.algebra.unknown()
    elif variable.type == size:
        before = Integer(size, z3.FreshConst(z3.BitVecSort(size.width)))
    else:
        raise Unreadable(_NO_FOLD)
    with machine.scope(), machine.arithmetic.algebra.trying():
        variable.value, machine.names[name] = before, cursor
        after: Any = machine.arithmetic.convert(machine.assigned(body), variable.type)
        variable.value = first
        if cursor.lines is None:
            raise Unreadable(_NO_FOLD)
        function = _step_of(before, after, cursor.reading) if isinstance(before, Float) else None
    if function:
        last = _folded(function, first, cursor.lines)
    else:
        parameters = machine.names.maps[-2].values()
        values = (getattr(parameter, "value", None) for parameter in parameters)
        limits = [x for x in values if isinstance(x, Float) and x.constant is not None]
        last = _counted(first, before, after, cursor.reading, cursor.lines, limits)
    machine.store(variable, last)


def _step_of(before: Float, after: Float, reading: Float) -> str:
    algebra = reading.algebra
    if before.algebra is algebra:
        if after is before + reading:
            return "sum"
        for function, pick in (("min", algebra.minimum), ("max", algebra.maximum)):
            if _always(any_of([before.is_nan, reading.is_nan, after == pick(before, reading)])):
                return function
    raise Unreadable(_NO_FOLD)


def _folded(function: str, first: Float, lines: Lines) -> Float:
    """The variable must start as the reading just before those of the loop."""
    row, start = lines.row, lines.positions.start - 1
    if start < 0 or first is not row[start]:
        raise Unreadable(_NO_FOLD)
    lines = row[start : lines.positions.stop]
    return lines.fold("sum") if function == "sum" else lines.extreme_unless_nan(function)


def _counted(
    first: Any,
    before: Any,
    after: Integer,
    reading: Float,
    lines: Lines,
    limits: list[Float],
) -> Integer:
    if len(limits) == 2 and constant(first) == 0:
        is_within = all_of([reading >= limits[0], reading <= limits[1]])
        if _always(after.bits() == z3.If(is_within, before.bits() + 1, before.bits())):
            count, fewer = len(lines.positions), z3.FreshConst(before.bits().sort())
            reading.algebra.facts.append(z3.ULT(fewer, count))
            return Integer(first.type, z3.If(lines.are_within(*limits), count, fewer))
    raise Unreadable(_NO_FOLD)


def _always(claim: Truth) -> bool:
    solver = z3.Solver()
    solver.set(timeout=5000)
    return solver.check(z3.Not(claim)) == z3.unsat

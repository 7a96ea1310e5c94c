"""Read a loop over a slice of the readings by induction, whatever its length.

The body is run once, on any reading and any value of its one variable. If that step provably is
the step of a sum, a minimum, a maximum or a count of readings in range, so is the whole loop.
"""

from typing import TYPE_CHECKING, Any

import z3
from pycparser import c_ast

from ...review.asking import solve
from ...review.deadline import Deadline
from ...review.symbolic_row import Lines, SymbolicRow
from ...review.symbols import Constant, Float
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
    counter, counts, body = _parts_of(machine, loop)
    if not counts:
        return
    variable, size = machine.located(body.lvalue), machine.arithmetic.types["size_t"]
    algebra, cursor, first = machine.arithmetic.algebra, Cursor(counts), machine.load(variable)
    if not isinstance(variable, Cell) or variable.type not in (algebra, size):
        raise Unreadable(_NO_FOLD)
    is_count = variable.type == size
    before: Any = algebra.unknown()
    before = Integer(size, z3.FreshConst(z3.BitVecSort(size.width))) if is_count else before
    with machine.scope(), algebra.trying():
        variable.value, machine.names[counter] = before, cursor
        after: Any = machine.arithmetic.convert(machine.assigned(body), variable.type)
        variable.value = first
        if cursor.lines is None:
            raise Unreadable(_NO_FOLD)
        function = "" if is_count else _float_step(before, after, cursor.reading, machine.deadline)
    if is_count:
        parameters = (getattr(cell, "value", None) for cell in machine.names.maps[-2].values())
        limits = [value for value in parameters if isinstance(value, Constant)]
        last = _counted(first, after.bits() - before.bits(), cursor, limits, machine.deadline)
    else:
        last = _folded(function, first, cursor.lines)
    machine.store(variable, last)


def _parts_of(machine: "Machine", loop: Any) -> tuple[str, range, Any]:
    """Of `for (size_t at = start; at < end; at++) { variable = ...; }`."""
    match loop:
        case c_ast.For(
            init=c_ast.DeclList(decls=[c_ast.Decl(name=name, storage=[]) as counter]),
            cond=c_ast.BinaryOp(op="<", left=c_ast.ID(name=tested), right=c_ast.ID(name=end)),
            next=c_ast.UnaryOp(op="p++" | "++", expr=c_ast.ID(name=stepped)),
            stmt=c_ast.Compound(block_items=[c_ast.Assignment(lvalue=c_ast.ID(name=to)) as body]),
        ) if name == tested == stepped and len({name, end, to}) == 3 and counter.init:
            ends = [constant(machine.value(node)) for node in (counter.init, loop.cond.right)]
            size = machine.arithmetic.types["size_t"]
            if machine.types.of(counter.type) == size and size.holds(*sorted(ends)):
                return name, range(*ends), body
    raise Unreadable(_NO_FOLD)


def _float_step(before: Float, after: Float, reading: Float, deadline: Deadline) -> str:
    algebra = before.algebra
    steps = {
        "sum": before + reading,
        "min": algebra.minimum(before, reading),
        "max": algebra.maximum(before, reading),
    }
    for function, step in steps.items():
        # A sum must carry NaN along. What the others make of it is left open.
        excuses = [] if function == "sum" else [before.is_nan, reading.is_nan]
        if _always(any_of([*excuses, after.is_like(step)]), deadline):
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
    first: Integer, increase: Any, cursor: Cursor, limits: list[Constant], deadline: Deadline
) -> Integer:
    if len(limits) != 2 or constant(first) or cursor.lines is None:
        raise Unreadable(_NO_FOLD)
    reading, count = cursor.reading, len(cursor.lines.positions)
    is_within = all_of([reading >= limits[0], reading <= limits[1]])
    if not _always(z3.If(is_within, increase == 1, increase == 0), deadline):
        raise Unreadable(_NO_FOLD)
    fewer = z3.FreshConst(increase.sort())
    reading.algebra.facts.append(z3.ULT(fewer, count))
    return Integer(first.type, z3.If(cursor.lines.are_within(*limits), count, fewer))


def _always(claim: Truth, deadline: Deadline) -> bool:
    return solve(z3.Solver(), deadline, z3.Not(claim)) is None

"""Run C functions on symbols.

Both sides of an `if` are run, and an assignment takes effect only where the conditions around it
hold, so the work grows with the length of the code and not with the number of its paths.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import z3
from pycparser import c_ast

from ...review.deadline import Deadline
from ...review.floats import OnFloats
from ...review.symbols import Float
from ...review.wholes import FALSE, TRUE, Truth, all_of, any_of, negated
from ..profile import Profile
from .c_loops import Cursor, run_loop
from .c_memory import Cell, Pointer, PointerType, Record, Types, View, allocate, constant, is_number
from .c_source import Source, place_of
from .c_values import Arithmetic, Integer, Number
from .claims import Unreadable

_DEEPEST_CALL = 16


@dataclass
class _Frame:
    names: ChainMap[str, Any]
    depth: int = 0
    returns: Any = None
    returned: Truth = FALSE
    result: Any = None


class Machine:
    """`known` gives the meaning of functions that are not to be read."""

    def __init__(
        self,
        source: Source,
        algebra: OnFloats,
        profile: Profile,
        known: dict[str, Callable[..., Float]],
        deadline: Deadline,
    ) -> None:
        self.hazards: list[Truth] = []
        self.arithmetic = Arithmetic(algebra, profile, self.require)
        self.types = Types(self.arithmetic.types, self.value)
        self._source, self._known, self.deadline = source, known, deadline
        self._enumerators: dict[str, Any] = {}
        self._frames = [_Frame(ChainMap(self._enumerators))]
        self._path: list[Truth] = []
        self._statement: Any = None
        for node in source.declarations:
            if isinstance(node, c_ast.Typedef):
                self.types.typedefs[node.name] = node.type
            elif isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.Enum):
                self._enumerate(node.type.values or ())

    @property
    def names(self) -> ChainMap[str, Any]:
        return self._frames[-1].names

    def place(self) -> str:
        return place_of(self._statement) if self._statement else "it"

    def require(self, condition: Truth) -> None:
        running = (negated(frame.returned) for frame in self._frames)
        if condition is not TRUE:
            self.hazards.append(all_of([*self._path, *running, negated(condition)]))

    def signature(self, name: str) -> list[Any]:
        """The types of the result and then of the parameters."""
        declared = self._function(name).decl.type
        parameters = [self.types.of(p.type, is_parameter=True) for p in _parameters(declared)]
        return [self.types.of(declared.type), *parameters]

    def call(self, name: str, arguments: Sequence[Any]) -> Any:
        function, (returns, *kinds) = self._function(name), self.signature(name)
        if len(kinds) != len(arguments) or len(self._frames) > _DEEPEST_CALL:
            raise Unreadable(f"calls {name} wrongly, or from itself")
        arguments = list(map(self._converted, arguments, kinds))
        if name in self._known:
            return self._known[name](*arguments)
        frame = _Frame(ChainMap({}, self._enumerators), len(self._path), returns)
        self._frames.append(frame)
        parameters, caller = _parameters(function.decl.type), self._statement
        for parameter, kind, argument in zip(parameters, kinds, arguments, strict=True):
            self.store(self._declare(parameter.name, kind), argument)
        self._run(function.body)
        if returns is not None:
            self.require(frame.returned)
        self._frames.pop()
        self._statement = caller
        return frame.result

    def _function(self, name: str) -> Any:
        function = self._source.by_name.get(name)
        if not isinstance(function, c_ast.FuncDef) or function.param_decls or name in self.names:
            raise Unreadable(f"needs the function {name}, which is not in the file")
        return function

    def _enumerate(self, members: Any) -> None:
        number = -1
        for member in members:
            number = constant(self.value(member.value)) if member.value else number + 1
            if not self.arithmetic.int.holds(number, number):
                raise Unreadable(f"gives {member.name} a value beyond an int")
            self._enumerators[member.name] = Integer(self.arithmetic.int, number)

    # Statements

    def _run(self, node: Any) -> None:
        self.deadline.check()
        self._statement = node
        match node:
            case c_ast.Compound():
                with self.scope():
                    for item in node.block_items or ():
                        if self._frames[-1].returned is not TRUE:
                            self._run(item)
            case c_ast.Decl(storage=["static"]):
                self.names[node.name] = self._static(node)
            case c_ast.Cast(expr=c_ast.ID()) if self.types.of(node.to_type) is None:
                pass
            case c_ast.Decl(storage=[], name=str()):
                variable = self._declare(node.name, self.types.of(node.type))
                if node.init is not None:
                    self.store(variable, self.value(node.init))
            case c_ast.Assignment():
                self.store(self.located(node.lvalue), self.assigned(node))
            case c_ast.If():
                holds = self._truth(node.cond)
                for condition, branch in ((holds, node.iftrue), (negated(holds), node.iffalse)):
                    if branch is not None and condition is not FALSE:
                        with self._where(condition):
                            self._run(branch)
            case c_ast.Return():
                self._return(node)
            case c_ast.For():
                run_loop(self, node)
            case c_ast.FuncCall():
                self._call(node)
            case c_ast.EmptyStatement():
                pass
            case _:
                raise Unreadable(
                    f"has a kind of statement ({type(node).__name__}) that is not read"
                )

    def _return(self, node: Any) -> None:
        frame = self._frames[-1]
        if (node.expr is None) != (frame.returns is None):
            raise Unreadable("returns something else than it declares")
        if node.expr is not None:
            result = self._number(self._converted(self.value(node.expr), frame.returns))
            frame.result = self.arithmetic.select(frame.returned, frame.result, result)
        frame.returned = any_of([frame.returned, all_of(self._path[frame.depth :])])

    @contextmanager
    def scope(self) -> Iterator[None]:
        frame = self._frames[-1]
        frame.names = frame.names.new_child()
        yield
        frame.names = frame.names.parents

    @contextmanager
    def _where(self, condition: Truth) -> Iterator[None]:
        self._path.append(condition)
        yield
        self._path.pop()

    # Memory

    def _declare(self, name: str, kind: Any) -> Any:
        self.names[name] = allocate(kind, len(self._frames) - 1, len(self._path))
        return self.names[name]

    def _static(self, node: Any) -> Number:
        if node.quals != ["const"] or not node.init or not isinstance(node.type, c_ast.TypeDecl):
            raise Unreadable(f"uses {node.name}, which outlives the call and is no single constant")
        return self._converted(self.value(node.init), self.types.of(node.type))

    def store(self, place: Any, value: Any) -> None:
        cell = place.cell if isinstance(place, View) else place
        if not isinstance(cell, Cell):
            raise Unreadable("assigns to a reading, or to more than one number")
        inner = self._frames[cell.frame + 1 :]
        # Such a call may stand in an expression, whose order of evaluation C leaves open.
        if any(frame.returns is not None for frame in inner):
            raise Unreadable("changes a caller's variable and gives a value too")
        # A function's own variables are not read after it has returned, so they may go on changing.
        applies = all_of([*self._path[cell.depth :], *(negated(f.returned) for f in inner)])
        value = self._converted(value, place.type)
        if applies is not TRUE and not is_number(cell.type):
            raise Unreadable("changes a pointer or a union under a condition")
        is_first = cell.value is None
        cell.value = value if is_first else self.arithmetic.select(applies, value, cell.value)
        cell.is_unset = all_of([cell.is_unset, negated(applies)])

    def load(self, place: Any) -> Any:
        if isinstance(place, View):
            return self.arithmetic.reinterpret(self.load(place.cell), place.type)
        if not isinstance(place, Cell):
            return place
        if place.value is None:
            raise Unreadable("reads a variable that was never set")
        self.require(negated(place.is_unset))
        return place.value

    def located(self, node: Any) -> Any:
        """A cell or a record, or the value itself if it cannot be changed."""
        match node:
            case c_ast.ID(name=name) if name in self.names:
                return self.names[name]
            case c_ast.ID(name=name) if isinstance(self._source.by_name.get(name), c_ast.Decl):
                self._frames.append(_Frame(ChainMap(self._enumerators)))
                value = self._static(self._source.by_name[name])
                self._frames.pop()
                return value
            case c_ast.ID(name=name):
                raise Unreadable(f"reads {name} from outside the function")
            case c_ast.ArrayRef():
                return self._element(self.value(node.name), self.value(node.subscript))
            case c_ast.UnaryOp(op="*"):
                return self._element(self.value(node.expr))
            case c_ast.StructRef():
                owner = self.value(node.name)
                record = self._element(owner) if node.type == "->" else owner
                if isinstance(record, Record) and node.field.name in record.members:
                    return record.members[node.field.name]
        raise Unreadable(f"has a kind of expression ({type(node).__name__}) that is not read")

    def _element(self, pointer: Any, index: Any = None) -> Any:
        if isinstance(pointer, Pointer) and isinstance(index, Cursor):
            return index.element(pointer)
        pointer = self._offset(pointer, index)
        if not 0 <= pointer.position < len(pointer.items):
            raise Unreadable("reads beyond an array")
        return pointer.items[pointer.position]

    def _offset(self, pointer: Any, index: Any) -> Pointer:
        if not isinstance(pointer, Pointer):
            raise Unreadable("indexes what is no array")
        return pointer._replace(
            position=pointer.position + (0 if index is None else constant(index))
        )

    def _address(self, node: Any) -> Pointer:
        if isinstance(node, c_ast.ArrayRef):
            return self._offset(self.value(node.name), self.value(node.subscript))
        place = self.located(node)
        if not isinstance(place, Record | Cell):
            raise Unreadable("takes an address that generated code does not")
        return Pointer(place.type, [place])

    def _converted(self, value: Any, kind: Any) -> Any:
        if is_number(kind):
            return self.arithmetic.convert(self._number(value), kind)
        if isinstance(kind, PointerType) and isinstance(value, Pointer):
            if kind.target == value.target:
                return value
            byte, first = self.arithmetic.types["uint8_t"], self._element(value)
            if kind.target == byte and isinstance(first, Float):
                lowest = range(0, first.algebra.width, 8)  # Every target is little-endian.
                return Pointer(
                    byte, [Integer(byte, z3.Extract(n + 7, n, first.bits)) for n in lowest]
                )
        raise Unreadable("converts a pointer or a record")

    # Expressions

    def assigned(self, node: Any) -> Any:
        """The value that an assignment would store."""
        if node.op == "=":
            return self.value(node.rvalue)
        operands = (self._number(self.value(side)) for side in (node.lvalue, node.rvalue))
        return self.arithmetic.binary(node.op[:-1], *operands)

    def value(self, node: Any) -> Any:
        arithmetic = self.arithmetic
        match node:
            case c_ast.Constant(type="float" | "double"):
                return arithmetic.float_literal(node.value)
            case c_ast.Constant():
                return arithmetic.integer_literal(node.value)
            case c_ast.Cast():
                return self._cast(node)
            case c_ast.BinaryOp(op="&&" | "||"):
                return arithmetic.of_truth(self._logic(node))
            case c_ast.BinaryOp():
                operands = (self._number(self.value(side)) for side in (node.left, node.right))
                return arithmetic.binary(node.op, *operands)
            case c_ast.UnaryOp(op="&"):
                return self._address(node.expr)
            case c_ast.UnaryOp(op="+" | "-" | "!" | "~"):
                return arithmetic.unary(node.op, self._number(self.value(node.expr)))
            case c_ast.TernaryOp():
                holds, sides = self._truth(node.cond), []
                for condition, side in ((holds, node.iftrue), (negated(holds), node.iffalse)):
                    with self._where(condition):
                        sides.append(self._number(self.value(side)))
                return arithmetic.select(holds, *arithmetic.balanced(*sides))
            case c_ast.FuncCall():
                return self._number(self._call(node))
        return self.load(self.located(node))

    def _cast(self, node: Any) -> Any:
        kind = self.types.of(node.to_type)
        is_long = isinstance(node.expr, c_ast.Constant) and node.expr.type == "long double"
        # This is how gcc spells DBL_MAX.
        if is_long and kind is self.arithmetic.types["double"]:
            return self.arithmetic.float_literal(node.expr.value[:-1])
        return self._converted(self.value(node.expr), kind)

    def _logic(self, node: Any) -> Truth:
        left = self._truth(node.left)
        with self._where(left if node.op == "&&" else negated(left)):
            return (all_of if node.op == "&&" else any_of)([left, self._truth(node.right)])

    def _call(self, node: Any) -> Any:
        if not isinstance(node.name, c_ast.ID):
            raise Unreadable("calls through a pointer")
        self._function(node.name.name)
        return self.call(node.name.name, [self.value(argument) for argument in node.args or ()])

    def _truth(self, node: Any) -> Truth:
        return self.arithmetic.truth(self._number(self.value(node)))

    def _number(self, value: Any) -> Number:
        if not isinstance(value, Integer | Float):
            raise Unreadable("computes with what is no number")
        return value


def _parameters(declared: Any) -> list[Any]:
    listed = list(declared.args or ())
    if not all(isinstance(parameter, c_ast.Decl | c_ast.Typename) for parameter in listed):
        raise Unreadable("declares a function in an old or variadic form")
    return [parameter for parameter in listed if parameter.name]

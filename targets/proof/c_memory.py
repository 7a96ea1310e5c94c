"""C's declared types, and the variables and pointers that have them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pycparser import c_ast

from ...review.floats import OnFloats
from ...review.wholes import TRUE, Truth
from .c_values import Integer, IntegerType
from .claims import Unreadable

_LONGEST_ARRAY = 10_000


class PointerType(NamedTuple):
    target: Any


class ArrayType(NamedTuple):
    element: Any
    length: int


class RecordType(NamedTuple):
    members: tuple[tuple[str, Any], ...]
    is_union: bool


class Pointer(NamedTuple):
    target: Any
    items: Any
    """A list of objects, or the row of readings."""
    position: int = 0


@dataclass(eq=False)
class Cell:
    """A number or a pointer, declared inside `frame` calls and `depth` conditions."""

    type: Any
    frame: int
    depth: int
    value: Any = None
    is_unset: Truth = TRUE


class Record(NamedTuple):
    type: RecordType
    members: dict[str, Any]


class View(NamedTuple):
    """A member of a union, whose cell holds whichever member was stored last."""

    cell: Cell
    type: Any


class Types:
    def __init__(self, named: dict[str, Any], evaluate: Callable[[Any], Any]) -> None:
        self._known, self._evaluate = dict(named), evaluate
        self.typedefs: dict[str, Any] = {}

    def of(self, node: Any, is_parameter: bool = False) -> Any:
        """None is void."""
        match node:
            case c_ast.Typename() | c_ast.TypeDecl():
                return self.of(node.type)
            case c_ast.IdentifierType(names=["void"]):
                return None
            case c_ast.IdentifierType(names=names) if " ".join(names) in self._known:
                return self._known[" ".join(names)]
            case c_ast.IdentifierType(names=[name]) if name in self.typedefs:
                return self._known.setdefault(name, self.of(self.typedefs[name]))
            case c_ast.PtrDecl() | c_ast.ArrayDecl() if is_parameter or not hasattr(node, "dim"):
                return PointerType(self.of(node.type))
            case c_ast.ArrayDecl(dim=size) if size:
                return ArrayType(self.of(node.type), constant(self._evaluate(size)))
            case c_ast.Struct(decls=[_, *_] as members) | c_ast.Union(decls=[_, *_] as members):
                if all(getattr(member, "bitsize", True) is None for member in members):
                    types = tuple((member.name, self.of(member.type)) for member in members)
                    return RecordType(types, isinstance(node, c_ast.Union))
        raise Unreadable("uses a type that generated code does not")


def is_number(kind: Any) -> bool:
    return isinstance(kind, IntegerType | OnFloats)


def constant(number: Any) -> int:
    if not (isinstance(number, Integer) and isinstance(number.value, int)):
        raise Unreadable("computes an index")
    return number.value


def allocate(kind: Any, frame: int, depth: int) -> Any:
    """A cell, a pointer to the elements of an array, or a record."""
    if is_number(kind) or isinstance(kind, PointerType):
        return Cell(kind, frame, depth)
    if isinstance(kind, ArrayType) and kind.length <= _LONGEST_ARRAY:
        elements = [allocate(kind.element, frame, depth) for _ in range(kind.length)]
        return Pointer(kind.element, elements)
    if isinstance(kind, RecordType) and not kind.is_union:
        return Record(kind, {name: allocate(own, frame, depth) for name, own in kind.members})
    if isinstance(kind, RecordType):
        widths = {member.width if is_number(member) else 0 for _, member in kind.members}
        if widths in ({32}, {64}):
            cell = Cell(None, frame, depth)
            return Record(kind, {name: View(cell, member) for name, member in kind.members})
    raise Unreadable("declares a variable of a type that generated code does not use")

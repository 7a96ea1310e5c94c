"""Render C that compares floats by their bit patterns, for controllers.

Without a floating-point unit this links no soft-float comparison. With one it is still shorter,
and flush-to-zero mode cannot change it.
"""

from collections.abc import Sequence

from .c_code import RowCode, comment
from .program import (
    COMPARISONS,
    Assignments,
    Finish,
    Helper,
    Node,
    Operation,
    Step,
    Variable,
    Verbatim,
    fetches,
    name_first,
)

_SHORTEST_SUM = 4
_FUNCTIONS = {
    ">": "is_above",
    "<=": "is_above",
    "<": "is_below",
    ">=": "is_below",
    "==": "is_equal",
}


class BitCode(RowCode):
    def operation(self, operator: str, operands: tuple[Node, ...]) -> str:
        if not _compares_reals(operator, operands):
            return super().operation(operator, operands)
        operator, *sides = name_first(operator, *operands)
        test = self.call(_FUNCTIONS[operator], *map(self.expression, sides))
        known = [
            f"!{self.call('is_missing', self.unrounded(side))}"
            for side in _may_be_missing(operands)
        ]
        return " && ".join([*known, "!" * (operator in ("<=", ">=")) + test])

    def is_call(self, node: Operation) -> bool:
        if _compares_reals(node.operator, node.operands):
            return not _may_be_missing(node.operands)
        return super().is_call(node)

    def helper(self, helper: Helper) -> str:
        # Helpers compute on values that may be NaN, so they keep C's own comparisons.
        plain = RowCode(self.program)
        plain.plumbing = self.plumbing
        return plain.helper(helper)


class PredictCode(BitCode):
    """The body of a `predict` that returns the verdict without filling in a result.

    Readings stay in the caller's array, since a controller has too few registers to hold them.
    """

    def __init__(self, row: RowCode, steps: Sequence[Step]) -> None:
        super().__init__(row.program)
        self.plumbing = row.plumbing
        self._in_place: dict[Node, Node] = {step.variable: step.value for step in fetches(steps)}
        self._steps = [s for s in steps if getattr(s, "variable", None) not in self._in_place]

    def text(self, has_fpu: bool) -> str:
        can_add = has_fpu and self.precision == "float32"
        return self.body(self._screened(self._steps) if can_add else self._steps)

    def finish(self, assignments: Assignments) -> list[str]:
        result = dict(self.program.fields + assignments)
        return [f"return {self.expression(result[self.program.answer])};"]

    def _screened(self, steps: Sequence[Step]) -> Sequence[Step]:
        """One addition costs half of one check, and every fault gives the same verdict."""
        checks: dict[int, Node] = {}
        for position, step in enumerate(steps):
            match step:
                case Finish(Operation(_, "not", [Operation(_, Helper("is_finite"), [value])])):
                    checks |= {position: value} if value in self._in_place else {}
        if len(checks) < _SHORTEST_SUM:
            return steps
        moved = {position - offset for position in checks for offset in (0, 1)}  # With their notes.
        first, *others = (self.call("read_once", f"&{self.unrounded(x)}") for x in checks.values())
        lines = [
            comment("If their sum is finite, so are all of these readings"),
            f"{self.real} sum_of_readings = {first};",
            *(f"sum_of_readings += {other};" for other in others),
            "if (!is_finite(sum_of_readings)) {",
            self.body([steps[position] for position in sorted(moved)]),
            "}",
        ]
        return [Verbatim(tuple(lines)), *(s for at, s in enumerate(steps) if at not in moved)]

    def unrounded(self, node: Node) -> str:
        match node:
            case Operation(_, Helper(name), [value, *limits]) if value in self._in_place:
                address = f"&{self.unrounded(value)}"
                if name == "is_finite":
                    self.plumbing |= {name, "read_once"}
                    return self.call("is_finite_at", address)
                if name == "is_within":
                    return self.call(
                        name, self.call("read_once", address), *map(self.unrounded, limits)
                    )
        return super().unrounded(self._in_place.get(node, node))


def _compares_reals(operator: object, operands: tuple[Node, ...]) -> bool:
    return operator in COMPARISONS and operands[0].kind == "real"


def _may_be_missing(operands: tuple[Node, ...]) -> list[Variable]:
    return [side for side in operands if isinstance(side, Variable) and side.may_be_missing]

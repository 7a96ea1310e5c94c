"""Render branch-free steps as C loops over a block of rows, for the batch call."""

from collections.abc import Sequence

from .c_code import RowCode
from .program import (
    Constant,
    Define,
    Node,
    Note,
    Operation,
    Program,
    Step,
    Update,
    Variable,
    expressions,
    fetches,
    nodes,
    without_dead_steps,
)

# A short loop keeps its constants in registers. gcc is slow on very long loops, and on very many.
_CONSTANTS_PER_LOOP = 8
_MOST_LOOPS = 32


class PickingCode(RowCode):
    """C that chooses between two values without a branch, and so computes both."""

    def is_call(self, node: Operation) -> bool:
        return node.operator == "select" or super().is_call(node)

    def select(self, condition: Node, when_true: Node, when_false: Node) -> str:
        function = "pick_real" if when_true.kind == "real" else "pick"
        return self.call(function, *map(self.expression, (condition, when_true, when_false)))


class LaneCode(PickingCode):
    """C for one lane of a block, from branch-free steps: nothing short-circuits."""

    joiners = (" & ", " | ")
    truth_type = "int32_t"

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.carried: dict[Variable, None] = {}

    def loops(self, steps: Sequence[Step], answer: Variable) -> list[str]:
        """The bodies of the loops over a block. `carried` gets the variables that they share."""
        # A reading is in the block already, so each loop that needs it fetches it from there.
        readings = fetches(steps)
        skipped = set(map(id, readings))
        groups = _short_loops(
            without_dead_steps([s for s in steps if id(s) not in skipped], [answer])
        )
        groups[-1].append(Update(None, ((Variable(answer.kind, "results[lane]"), answer),)))
        for group in groups:
            roots = [root for step in group for root in expressions(step)]
            read = dict.fromkeys(node for node in nodes(roots) if isinstance(node, Variable))
            group[:0] = [fetch for fetch in readings if fetch.variable in read]
            defined = {step.variable for step in group if isinstance(step, Define)}
            self.carried |= {variable: None for variable in read if variable not in defined}
        return [self.body(group) for group in groups]

    def step(self, step: Step) -> list[str]:
        if isinstance(step, Define) and step.variable.kind == "truth":
            return [
                f"const int32_t {step.variable.name} = (int32_t)({self.expression(step.value)});"
            ]
        if isinstance(step, Define) and step.variable in self.carried:
            step = Update(None, ((step.variable, step.value),))
        return super().step(step)

    def variable(self, variable: Variable) -> str:
        return variable.name + "[lane]" * (variable in self.carried)

    def is_call(self, node: Operation) -> bool:
        return node.operator in ("select", "/")

    def operation(self, operator: str, operands: tuple[Node, ...]) -> str:
        if operator == "is_missing":
            return "{0} != {0}".format(self.operand(operands[0]))
        return super().operation(operator, operands)

    def operand(self, node: Node, exact: bool = False) -> str:
        # Compilers suspect a slip in `!a & b`, but not in `(!a) & b`.
        text = super().operand(node, exact)
        return f"({text})" if text[0] == "!" else text

    def reading(self, position: str) -> str:
        return f"block[{position}][lane]"

    def call(self, function: str, *arguments: str) -> str:
        if function == "rounded":
            self.plumbing.add("zero")
            return f"(({arguments[0]}) + zero)"
        return super().call(function, *arguments)


def _short_loops(steps: Sequence[Step]) -> list[list[Step]]:
    """Split the steps at notes, so that a statement of the rule file stays in one loop."""
    sizes = [sum(isinstance(n, Constant) for n in nodes(expressions(step))) for step in steps]
    most = max(_CONSTANTS_PER_LOOP, sum(sizes) / _MOST_LOOPS)
    groups: list[list[Step]] = [[]]
    constants = 0
    for step, size in zip(steps, sizes, strict=True):
        if isinstance(step, Note) and constants >= most:
            groups.append([])
            constants = 0
        groups[-1].append(step)
        constants += size
    return groups

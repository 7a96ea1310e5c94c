"""Rewrite a program so that every row takes the same path, for vector units and ONNX."""

from collections.abc import Sequence
from dataclasses import replace

from .naming import Namer
from .program import (
    Assignments,
    Define,
    Finish,
    Helper,
    Node,
    Note,
    Operation,
    Program,
    Step,
    Update,
    Variable,
    operation,
    without_dead_steps,
)


def branch_free(program: Program, needed: Sequence[Variable]) -> tuple[Step, ...]:
    """Steps without endings, conditional updates or calls, which leave the result in `needed`.

    Endings are applied last to first, so that an earlier one overrides a later one.
    """
    rewriter = _Rewriter(program)
    defaults = dict(program.fields)
    endings: list[tuple[Note, Finish]] = []
    note = Note("")
    for step in program.steps:
        note = step if isinstance(step, Note) else note
        if isinstance(step, Finish):
            endings.append((note, step))
        else:
            rewriter.add(step)
    for note, ending in reversed(endings):
        result = defaults | dict(ending.assignments)
        rewriter.add(note)
        if ending.condition is None:
            for field in needed:
                rewriter.add(Define(field, result[field]))
        else:
            changed = tuple((field, result[field]) for field in needed)
            rewriter.add(Update(ending.condition, changed))
    return without_dead_steps(rewriter.steps, needed)


class _Rewriter:
    def __init__(self, program: Program) -> None:
        self.steps: list[Step] = []
        self.namer = Namer(step.variable.name for step in program.steps if isinstance(step, Define))

    def add(self, step: Step) -> None:
        match step:
            case Define(variable, value):
                self.steps.append(Define(variable, self.inline(value, {})))
            case Update(condition, assignments):
                self.update(condition, assignments)
            case _:
                self.steps.append(step)

    def update(self, condition: Node | None, assignments: Assignments) -> None:
        applies = condition and self.inline(condition, {})
        if applies and len(assignments) > 1:
            applies = self.named("applies", applies)
        for target, value in assignments:
            value = self.inline(value, {})
            chosen = operation("select", applies, value, target) if applies else value
            self.steps.append(Update(None, ((target, chosen),)))

    def named(self, name: str, value: Node) -> Node:
        if not isinstance(value, Operation):
            return value
        variable = Variable(value.kind, self.namer.claim(name))
        self.steps.append(Define(variable, value))
        return variable

    def inline(self, node: Node, bound: dict[Node, Node]) -> Node:
        if not isinstance(node, Operation):
            return bound.get(node, node)
        operands = tuple(self.inline(operand, bound) for operand in node.operands)
        helper = node.operator
        if not isinstance(helper, Helper):
            return replace(node, operands=operands)
        inner: dict[Node, Node] = {
            parameter: self.named(f"{helper.name}_{parameter.name}", operand)
            for parameter, operand in zip(helper.parameters, operands, strict=True)
        }
        for step in helper.steps:
            inner[step.variable] = self.named(step.variable.name, self.inline(step.value, inner))
        return self.inline(helper.result, inner)

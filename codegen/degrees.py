"""Compute a value's degree in a term once, however many rules read it.

The C does not, since a controller has little room to keep them all.
"""

from dataclasses import replace

from .program import Define, Helper, Node, Operation, Program, Step, Variable


def with_named_degrees(program: Program) -> Program:
    """Each is defined above its first use, under the name of the term's helper."""
    steps: list[Step] = []
    names: dict[Helper, Variable] = {}

    def named(node: Node) -> Node:
        if not isinstance(node, Operation):
            return node
        helper = node.operator
        if not (isinstance(helper, Helper) and helper.is_term):
            return replace(node, operands=tuple(map(named, node.operands)))
        if helper not in names:
            names[helper] = Variable(node.kind, helper.name)
            steps.append(Define(names[helper], node))
        return names[helper]

    for step in program.steps:
        rewritten = Define(step.variable, named(step.value)) if isinstance(step, Define) else step
        steps.append(rewritten)
    return replace(program, steps=tuple(steps))

"""The Python artifact: one module that needs only the standard library."""

import inspect
import math

from ..runtime import cells, windows
from .degrees import with_named_degrees
from .program import (
    FOLDS,
    Constant,
    Define,
    Finish,
    Fold,
    Helper,
    Node,
    Note,
    Operation,
    Program,
    Reading,
    Step,
    Update,
    Variable,
    helpers_used,
)
from .rendering import fill, indented

_LINE_WIDTH = 92


def render_python(program: Program) -> dict[str, bytes]:
    """The file, by suffix."""
    program = with_named_degrees(program)
    rules, symbols, code = program.rules, program.symbols, _PythonCode(program)
    counted = [*symbols.categories.values(), symbols.verdicts, symbols.rules, symbols.faults]
    enumerators = list(zip(symbols.inputs, rules.positions.values(), strict=True))
    enumerators += [(symbol, index) for group in counted for index, symbol in enumerate(group)]
    evaluate = "\n".join(indented([line for step in program.steps for line in code.step(step)]))
    text = fill(
        "model.py.jinja",
        program,
        single=rules.precision == "float32",
        is_regression=rules.output is not None,
        inputs=[(repr(i.name), repr(i.column), repr(i.categories)) for i in rules.inputs],
        verdicts=repr(rules.verdicts),
        rules=[repr(rule.name) for rule in rules.rules],
        values=[repr(value.name) for value in rules.values],
        enumerators=enumerators,
        width=rules.width,
        present_width=rules.present_width,
        history=rules.history,
        windows=rules.has_windows and [(item.length, item.history) for item in rules.inputs],
        arrays=[repr((i.name, i.column, i.length, i.ends)) for i in rules.arrays],
        folds=code.folds,
        helpers=[code.helper(helper) for helper in helpers_used(program.steps)],
        evaluate=evaluate,
        cell_readers=[
            inspect.getsource(function)
            for module in [cells, windows][: 1 + rules.has_windows]
            for _, function in inspect.getmembers(module, inspect.isfunction)
            if function.__module__ == module.__name__
        ],
    )
    return {".py": text}


class _PythonCode:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.folds: set[str] = set()

    def helper(self, helper: Helper) -> str:
        lines = [line for step in helper.steps for line in self.step(step)]
        lines.append(f"return {self.expression(helper.result)}")
        parameters = ", ".join(parameter.name for parameter in helper.parameters)
        head = [f"# {helper.purpose}", f"def _{helper.name}({parameters}):"]
        return "\n".join(head + indented(lines))

    def step(self, step: Step) -> list[str]:
        match step:
            case Note(text):
                return ["", "# " + text.replace("\n", "\n# ")]
            case Define(variable, value):
                return [f"{variable.name} = {self.expression(value)}"]
            case Update(condition, assignments):
                lines = [f"{to.name} = {self.expression(new)}" for to, new in assignments]
            case Finish(condition, assignments):
                result = dict(self.program.fields) | dict(assignments)
                lines = [f"return {', '.join(map(self.expression, result.values()))}"]
            case _:
                raise TypeError(f"cannot render {step!r}")
        if condition is None:
            return lines
        test = self.expression(condition)
        return [f"if ({test}):" if "\n" in test else f"if {test}:", *indented(lines)]

    def expression(self, node: Node) -> str:
        match node:
            case Constant(_, _, symbol, offset) if offset:
                return f"{symbol} + {offset}"
            case Constant(_, value, symbol):
                return symbol or ("math.nan" if math.isnan(value) else self.number(node))
            case Variable(_, name):
                return name
            case Reading(_, position):
                return f"inputs[{self.expression(position)}]"
            case Fold(_, function, first, count, limits):
                self.folds.add(function)
                stop = f"{first.symbol} + {first.offset + count}"
                lines = f"inputs[{self.expression(first)} : {stop}]"
                return f"{FOLDS[function]}({', '.join([lines, *map(self.number, limits)])})"
            case Operation(_, Helper() as helper, operands):
                return f"_{helper.name}({', '.join(map(self.expression, operands))})"
            case Operation(_, str(operator), operands):
                text = self.operation(operator, operands)
                return f"f32({text})" if self.is_rounded(node) else text
        raise TypeError(f"cannot render {node!r}")

    def number(self, constant: Constant) -> str:
        return repr(float(constant.value) if constant.kind == "real" else constant.value)

    def operation(self, operator: str, operands: tuple[Node, ...]) -> str:
        if operator in ("/", "is_missing"):
            function = "divide" if operator == "/" else "math.isnan"
            return f"{function}({', '.join(map(self.expression, operands))})"
        parts = [self.operand(operand) for operand in operands]
        if operator == "select":
            return "{1} if {0} else {2}".format(*parts)
        if len(parts) == 1:
            return ("not " if operator == "not" else "-") + parts[0]
        line = f" {operator} ".join(parts)
        if len(line) <= _LINE_WIDTH or operator not in ("and", "or"):
            return line
        return f"\n        {operator} ".join(parts)

    def operand(self, node: Node) -> str:
        text = self.expression(node)
        if not isinstance(node, Operation) or isinstance(node.operator, Helper):
            return text
        is_call = node.operator in ("/", "is_missing") or self.is_rounded(node)
        return text if is_call else f"({text})"

    def is_rounded(self, node: Operation) -> bool:
        is_arithmetic = node.kind == "real" and node.operator in ("+", "-", "*", "/")
        return is_arithmetic and self.program.rules.precision == "float32"

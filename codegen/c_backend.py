"""The C artifact: a header and a source file."""

from collections.abc import Iterable
from typing import Any

from ..rulelang.model import Input
from ..rulelang.printer import format_label, format_statement
from ..runtime.stretches import Stretches
from .branch_free import branch_free
from .c_bits import BitCode, PredictCode
from .c_code import RowCode, comment
from .c_lanes import LaneCode, PickingCode
from .c_tables import Tables
from .program import CHECKS, FOLDS, Program, Variable, helpers_used, operation
from .rendering import fill
from .self_test import needs_subnormals, self_test_cases
from .sharing import share_tests
from .tuning import Tuning


def render_c(program: Program, tuning: Tuning) -> dict[str, bytes]:
    """The files, by suffix."""
    rules, symbols = program.rules, program.symbols
    row = BitCode(program) if tuning.controller else RowCode(program)
    single = rules.precision == "float32"
    facts = {
        "PREFIX": row.prefix,
        "real": row.real,
        "single": single,
        "bits": "uint32_t" if single else "uint64_t",
        "answer": program.answer.name,
        "answer_type": row.types[program.answer.kind],
        "is_regression": rules.output is not None,
        "policy": rules.policy,
        "has_windows": rules.has_windows,
        "has_arrays": bool(rules.arrays),
        "history": rules.history,
        "stepped": list(zip(rules.inputs, symbols.inputs, symbols.readings, strict=True)),
        "score_type": row.types[program.scores[0].kind] if program.scores else None,
    }
    return {
        ".h": fill("model.h.jinja", program, **facts, **_enumerations(program)),
        ".c": fill("model.c.jinja", program, **facts, **_code(program, tuning, row)),
    }


def _code(program: Program, tuning: Tuning, row: RowCode) -> dict[str, Any]:
    is_small = tuning.optimize == "size"
    steps, tables = share_tests(program), Tables(row)
    if is_small:
        steps = tables.rewrite(steps)
    code: dict[str, Any] = {"decide": row.decide(steps), "predict": None, "loops": None}
    # Filling in the rest of the result would cost a controller as much as several rules.
    if tuning.controller and not is_small and program.rules.policy == "first":
        code["predict"] = PredictCode(row, steps).text(tuning.fpu)
    flanks, rules = row, program.rules
    # A block of whole arrays would not fit on the stack, and their loops take the time anyway.
    if not (tuning.controller or is_small or rules.has_windows):
        # Where a reading falls on a term cannot be predicted, and a PC divides faster than it
        # recovers from a wrong guess.
        lane, flanks = LaneCode(program), PickingCode(program)
        lane.plumbing = flanks.plumbing = row.plumbing
        code["loops"] = lane.loops(branch_free(program, [program.answer]), program.answer)
        code["carried"] = [f"{lane.types[v.kind]} {v.name}" for v in lane.carried]
    if rules.history:
        row.plumbing.add("not_a_number")
    if tuning.controller and FOLDS["within"] in row.plumbing:
        row.plumbing.add("is_within")
    code["folds"] = _folds(row)
    helpers, stretches = helpers_used(steps), Stretches(rules)
    if tuning.controller:
        helpers = [helper for helper in helpers if helper.name not in CHECKS]
    else:
        # A loop over the inputs calls checks that no remaining step may.
        looped = [h for h in helpers_used(program.steps) if h.name in row.plumbing & set(CHECKS)]
        helpers = list(dict.fromkeys(looped + helpers))
    return code | {
        "tuning": tuning,
        "comment": comment,
        "helpers": [(flanks if helper.steps else row).helper(helper) for helper in helpers],
        "tables": tables.facts,
        "plumbing": row.plumbing,
        "self_tests": self_test_cases(program, stretches, 4 if is_small or rules.arrays else 8),
        "stretches": None if stretches.are_single else [f"{n}u" for n in stretches.lengths],
        "needs_subnormals": needs_subnormals(program, tuning.controller),
    }


def _folds(row: RowCode) -> list[tuple[str, str, str]]:
    """Each one in use: its name, its purpose, and the next value of its loop."""
    so_far, reading = Variable("real", "so_far"), Variable("real", "readings[at]")
    updates = {
        "sum": ("From left to right, rounding after each addition", so_far + reading),
        "min": ("The smallest reading", operation("select", reading < so_far, reading, so_far)),
        "max": ("The largest reading", operation("select", reading > so_far, reading, so_far)),
    }
    return [
        (FOLDS[function], purpose, row.expression(update))
        for function, (purpose, update) in updates.items()
        if FOLDS[function] in row.plumbing
    ]


def _enumerations(program: Program) -> dict[str, object]:
    rules, symbols = program.rules, program.symbols

    def members(
        names: tuple[str, ...], remarks: Iterable[str], numbers: Iterable[int] | None = None
    ) -> list[tuple[str, int, str]]:
        return list(zip(names, numbers or range(len(names)), map(comment, remarks), strict=True))

    statements = list(map(format_statement, rules.inputs))
    kinds = (f"{'input' if isinstance(v, Input) else 'let'} {v.name}" for v in rules.values)
    return {
        "inputs": members(symbols.inputs, statements, rules.positions.values()),
        "width": rules.width,
        "readings": members(symbols.readings, statements, rules.present_positions.values()),
        "present_width": rules.present_width,
        "lengths": members(
            symbols.lengths, (i.name for i in rules.arrays), [i.length for i in rules.arrays]
        ),
        "categories": {
            name: members(symbols.categories[name], map(format_label, labels))
            for name, labels in rules.categories.items()
        },
        "verdicts": members(symbols.verdicts, map(format_label, rules.verdicts)),
        "rules": members(symbols.rules, (f"rule {rule.name}" for rule in rules.rules)),
        "faults": members(symbols.faults, kinds),
    }

"""The C artifact: a header and a source file."""

from collections.abc import Iterable

import numpy as np

from ..rulelang.model import Input
from ..rulelang.printer import format_label, format_statement
from ..runtime import Model
from .branch_free import branch_free
from .c_code import LaneCode, RowCode, comment
from .program import Finish, Program, helpers_used
from .rendering import fill
from .samples import self_test_rows


def render_c(program: Program) -> dict[str, bytes]:
    """The files, by suffix."""
    rules = program.rules
    row, lane = RowCode(program), LaneCode(program)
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
        "score_type": row.types[program.scores[0].kind] if program.scores else None,
    }
    code = {
        "helpers": [row.helper(helper) for helper in helpers_used(program.steps)],
        "decide": row.body([Finish(None, program.fields), *program.steps]),
        "loops": lane.loops(branch_free(program, [program.answer]), program.answer),
        "carried": [f"{lane.types[variable.kind]} {variable.name}" for variable in lane.carried],
    }
    return {
        ".h": fill("model.h.jinja", program, **facts, **_enumerations(program)),
        ".c": fill(
            "model.c.jinja",
            program,
            **facts,
            **code,
            plumbing=row.plumbing | lane.plumbing,
            self_tests=_self_tests(program),
        ),
    }


def _enumerations(program: Program) -> dict[str, object]:
    rules, symbols = program.rules, program.symbols

    def members(names: tuple[str, ...], remarks: Iterable[str]) -> list[tuple[str, str]]:
        return list(zip(names, map(comment, remarks), strict=True))

    kinds = (f"{'input' if isinstance(v, Input) else 'let'} {v.name}" for v in rules.values)
    return {
        "inputs": members(symbols.inputs, map(format_statement, rules.inputs)),
        "categories": {
            name: members(symbols.categories[name], map(format_label, labels))
            for name, labels in rules.categories.items()
        },
        "verdicts": members(symbols.verdicts, map(format_label, rules.verdicts)),
        "rules": members(symbols.rules, (f"rule {rule.name}" for rule in rules.rules)),
        "faults": members(symbols.faults, kinds),
    }


def _self_tests(program: Program) -> list[dict[str, object]]:
    """Rows and the reference's results. Reals are bit patterns, since C has no literal for NaN."""
    model = Model(program.rules)
    rows = self_test_rows(model)
    return [
        {
            "inputs": _literals(row),
            "verdict": verdict,
            "rule": rule,
            "fault": fault,
            "scores": _literals(scores),
        }
        for row, verdict, rule, fault, scores in zip(rows, *model.evaluate(rows), strict=True)
    ]


def _literals(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "i":
        return [str(value) for value in values]
    # Processors differ in the sign of the NaN they make, and the text must not.
    values = np.where(np.isnan(values), np.nan, values).astype(values.dtype)
    return [f"0x{bits:0{2 * values.itemsize}X}u" for bits in values.view(f"u{values.itemsize}")]

"""What the C replays at power-on."""

import numpy as np

from ..rulelang.layout import checked_spans
from ..runtime import Model
from ..runtime.samples import landmarks, random_rows
from ..runtime.stretches import Stretches
from .program import (
    COMPARISONS,
    Constant,
    Fold,
    Helper,
    Node,
    Operation,
    Program,
    expressions,
    nodes,
)

_MOST_READINGS = 1 << 22


def self_test_cases(program: Program, stretches: Stretches, most: int) -> list[dict[str, object]]:
    """Rows and the reference's results. Reals are bit patterns, since C has no literal for NaN."""
    model = Model(program.rules)
    rows = _telling_rows(model, stretches, most)
    results = model.evaluate(stretches.spread(rows))
    return [
        {
            "inputs": _literals(row),
            "verdict": verdict,
            "rule": rule,
            "fault": fault,
            "scores": _literals(scores),
        }
        for row, verdict, rule, fault, scores in zip(rows, *results, strict=True)
    ]


def needs_subnormals(program: Program, compares_bits: bool) -> bool:
    """Whether a processor that flushes subnormal numbers to zero could change a result."""
    smallest_normal = float(np.finfo(program.rules.precision).tiny)

    def near_zero(operands: tuple[Node, ...]) -> bool:
        return any(isinstance(n, Constant) and abs(n.value) < smallest_normal for n in operands)

    def is_affected(node: Operation | Fold) -> bool:
        if isinstance(node, Fold):
            is_exact = compares_bits or (node.limits and not near_zero(node.limits))
            return node.function == "sum" or not is_exact
        role = node.operator.name if isinstance(node.operator, Helper) else None
        if role in ("is_finite", "is_whole"):
            return False  # A category's range starts at zero, and is judged next.
        if role == "is_within":
            return near_zero(node.operands) and not compares_bits
        if node.operator in COMPARISONS and node.operands[0].kind == "real":
            has_limit = any(isinstance(operand, Constant) for operand in node.operands)
            return (near_zero(node.operands) or not has_limit) and not compares_bits
        return node.kind == "real" and (role is not None or node.operator in ("+", "-", "*", "/"))

    roots = [root for step in program.steps for root in expressions(step)]
    return any(is_affected(node) for node in nodes(roots) if isinstance(node, Operation | Fold))


def _telling_rows(model: Model, stretches: Stretches, most: int) -> np.ndarray:
    """Rows that end differently, every verdict before a second rule, and two broken sensors."""
    count = min(512, max(_MOST_READINGS // model.rules.width, most))
    rows = random_rows(model.rules, count, np.random.default_rng(0))
    # Those with most readings on a threshold come first.
    marks, inputs = landmarks(model.rules), stretches.inputs
    hits = [
        np.isin(x, np.array(marks[i.name], x.dtype)) for i, x in zip(inputs, rows.T, strict=True)
    ]
    rows = rows[np.argsort(-np.sum(hits, axis=0), kind="stable")]
    results = model.evaluate(stretches.spread(rows))
    sound = np.flatnonzero(results.fault < 0)
    firsts = [sound[np.unique(key[sound], return_index=True)[1]] for key in results[:2]]
    chosen = list(dict.fromkeys(np.concatenate([*firsts, sound[:3]])))[: most - 2]
    broken = rows[chosen[:1] or [0]].repeat(2, axis=0)
    in_use = checked_spans(model.rules).get(inputs[0].name) or [range(1)]
    broken[:, stretches.within(in_use[0])[0]] = np.nan, np.inf
    # Half a category is the fault that a compiler's liberties lose first.
    halved = [index for index, item in enumerate(inputs) if item.categories][:1]
    if halved:
        broken[1] = rows[chosen[0] if chosen else 0]
        broken[1, halved] = 0.5
    return np.concatenate([rows[chosen], broken])


def _literals(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "i":
        return [str(value) for value in values]
    # Processors differ in the sign of the NaN they make, and the text must not.
    values = np.where(np.isnan(values), np.nan, values).astype(values.dtype)
    return [f"0x{bits:0{2 * values.itemsize}X}u" for bits in values.view(f"u{values.itemsize}")]

"""What the delivered graph gives for one row, as symbols.

Only operators and shapes are accepted that keep the rows of a batch apart, so that one row stands
for all.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx

from ...codegen.naming import artifact_name
from ...codegen.onnx_backend import OPSET
from ...review.deadline import Deadline
from ...review.symbolic_row import Lines, SymbolicRow
from ...review.symbols import Float
from ...review.wholes import Whole, all_of, any_of, negated, truth
from ...rulelang import RuleSet
from ...runtime.evaluator import OPERATORS
from ..running import result_fields
from .claims import Behaviour, Unreadable

# Not taken from the back end, whose mistakes this is to find.
_SIGNS = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "Neg": "negate", "Where": "select"}
_SIGNS |= {"Less": "<", "LessOrEqual": "<=", "Greater": ">", "GreaterOrEqual": ">=", "Equal": "=="}
_SIGNS |= {"And": "and", "Or": "or", "Not": "not"}
_ASSUMPTIONS = (
    f"The ONNX runtime computes each node as opset {OPSET} defines it, rounding as in IEEE 754.",
    "Its optimiser changes no result, and its CumSum adds from left to right.",
)


class _Each(NamedTuple):
    """Shape [N] or, if it is the same for all rows, [] or [1]."""

    value: Any
    per_row: bool = True


class _Columns(NamedTuple):
    """Shape [N, len(values)]."""

    values: list[Any]


class _Transposed(NamedTuple):
    lines: Lines


class _RunningSums(NamedTuple):
    lines: Lines


class _Within(NamedTuple):
    """For each line, whether it lies from `low` to `high`."""

    lines: Lines
    low: Any
    high: Any


_ROW_COUNT = object()


def read_onnx(rules: RuleSet, row: SymbolicRow, folder: Path, deadline: Deadline) -> Behaviour:
    graph = _checked_graph((folder / f"{artifact_name(rules)}.onnx").read_bytes(), row)
    tensors: dict[str, Any] = {t.name: onnx.numpy_helper.to_array(t) for t in graph.initializer}
    tensors["inputs"] = row[0 : len(row)]
    for node in graph.node:
        deadline.check()
        attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        operands = [tensors.get(name) for name in node.input]
        result = None if node.domain else _apply(row, node.op_type, operands, attributes)
        if result is None:
            raise Unreadable(f"its {node.op_type} node {node.output[0]} is not read")
        tensors[node.output[0]] = result
    outputs, fields = {output.name for output in graph.output}, {}
    for field in result_fields(rules):
        match tensors[field] if field in outputs else None:
            case _Each(value, per_row=True) if field != "scores":
                fields[field] = [value]
            case _Columns(values) if field == "scores":
                fields[field] = values
            case _:
                raise Unreadable(f"its output {field} is absent or has another shape")
    return Behaviour({"the graph": fields}, assumptions=_ASSUMPTIONS)


def _checked_graph(content: bytes, row: SymbolicRow) -> onnx.GraphProto:
    try:
        model = onnx.load_from_string(content)
        onnx.checker.check_model(model, full_check=True)
    except Exception as error:  # The errors of onnx and protobuf share no narrower base class.
        raise Unreadable(f"onnx refuses it: {str(error).strip().splitlines()[0]}") from None
    graph, element = (
        model.graph,
        onnx.helper.np_dtype_to_tensor_dtype(np.dtype(row.algebra.precision)),
    )
    inputs = [onnx.helper.make_tensor_value_info("inputs", element, ["N", len(row)])]
    is_whole = not graph.sparse_initializer and not any(t.external_data for t in graph.initializer)
    opsets = [(opset.domain, opset.version) for opset in model.opset_import]
    if list(graph.input) != inputs or opsets != [("", OPSET)] or model.functions or not is_whole:
        raise Unreadable("its inputs, opset or constants are not of the generated kind")
    return graph


def _apply(row: SymbolicRow, operator: str, operands: list[Any], attributes: dict[str, Any]) -> Any:
    """None for whatever is not read."""
    algebra = row.algebra
    plain = [x.tolist() if isinstance(x, np.ndarray) else x for x in operands]
    match operator, plain, list(attributes.items()):
        case "Identity", [_], []:
            return operands[0]
        case "Constant", [], [("value", tensor)] if not tensor.external_data:
            return onnx.numpy_helper.to_array(tensor)
        case "Transpose", [Lines() as lines], []:
            return _Transposed(lines)
        case ("Gather", [_Transposed(lines), int(at)], [("axis", 0)]) | (
            "Gather",
            [Lines() as lines, int(at)],
            [("axis", 1)],
        ) if -len(lines.positions) <= at < len(lines.positions):
            return _Each(row[lines.positions[at]])
        case "Slice", [Lines() as lines, [start], [stop], [1]], [] if 0 <= start < stop:
            return Lines(row, lines.positions[start:stop]) if stop <= len(lines.positions) else None
        case "CumSum", [Lines() as lines, 1], []:
            return _RunningSums(lines)
        case "Gather", [_RunningSums(lines), int(at)], [("axis", 1)]:
            is_inside = 0 <= at < len(lines.positions)
            return _Each(row.fold("sum", lines.positions[: at + 1])) if is_inside else None
        case "ReduceMin" | "ReduceMax", [Lines() as lines], [("axes", [1]), ("keepdims", 0)]:
            return _Each(lines.extreme_unless_nan(operator[-3:].lower()))
        case "GreaterOrEqual", [Lines() as lines, float(low)], []:
            return _Within(lines, low, np.inf)
        case "LessOrEqual", [Lines() as lines, float(high)], []:
            return _Within(lines, -np.inf, high)
        case "And", [_Within(one, low, high), _Within(other, floor, ceiling)], []:
            is_plain = one.positions == other.positions and not np.isnan([floor, ceiling]).any()
            return _Within(one, max(low, floor), min(high, ceiling)) if is_plain else None
        case "Cast", [_Within() as within], [("to", onnx.TensorProto.FLOAT)]:
            return within
        case "ReduceMin", [_Within(lines, low, high)], [("axes", [1]), ("keepdims", 0)]:
            holds, single = (
                lines.are_within(algebra.real(low), algebra.real(high)),
                algebra.at("float32"),
            )
            return _Each(single.select(holds, single.real(1), single.real(0)))
        case "Cast", [_Each(Float() as value, per_row)], [("to", onnx.TensorProto.BOOL)]:
            return _Each(value != value.algebra.real(0), per_row)
        case "Abs", [_Each(Float() as value, per_row)], []:
            return _Each(abs(value), per_row)
        case "Shape", [_Each(per_row=True)], []:
            return _ROW_COUNT
        case "Expand", [_, shape], [] if shape is _ROW_COUNT:
            scalar = _scalar(row, operands[0])
            return scalar and _Each(scalar.value)
        case "Unsqueeze", [_Each(value, per_row=True), [1]], []:
            return _Columns([value])
        case "Concat", _, [("axis", 1)] if all(isinstance(x, _Columns) for x in operands):
            return _Columns([value for part in operands for value in part.values])
        case _, _, [] if operator in _SIGNS:
            scalars = [scalar for x in operands if (scalar := _scalar(row, x))]
            if len(scalars) == len(operands):
                value = _elementwise(row, _SIGNS[operator], [scalar.value for scalar in scalars])
                return None if value is None else _Each(value, any(x.per_row for x in scalars))
    return None


def _scalar(row: SymbolicRow, tensor: Any) -> _Each | None:
    if not isinstance(tensor, np.ndarray) or tensor.shape not in ((), (1,)):
        return tensor if isinstance(tensor, _Each) else None
    tensor = tensor.reshape(())
    if tensor.dtype == row.algebra.precision:
        return _Each(row.algebra.real(tensor[()]), per_row=False)
    if tensor.dtype == np.int32:
        return _Each(Whole(int(tensor)), per_row=False)
    return _Each(truth(tensor), per_row=False) if tensor.dtype == bool else None


def _elementwise(row: SymbolicRow, sign: str, operands: list[Any]) -> Any:
    """The checker has made sure that the operands' types suit each other."""
    match sign, operands:
        case "and" | "or", _:
            return (all_of if sign == "and" else any_of)(operands)
        case "not", [holds]:
            return negated(holds)
        case "select", [holds, Float() as one, other]:
            return one.algebra.select(holds, one, other)
        case "select", [holds, Whole() as one, other]:
            return row.algebra.select(holds, one, other)
        case "negate", [Float() as value]:
            return -value
        case _, [Float() as left, right]:
            return OPERATORS[sign](left, right)
        case _, [Whole() as left, right] if sign not in "*/":
            result = OPERATORS[sign](left, right)
            overflows = isinstance(result, Whole) and max(-result.low, result.high) >= 2**31
            return None if overflows else result
    return None

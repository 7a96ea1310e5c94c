"""The few messages of onnx.proto that a graph needs, as bytes.

Importing the onnx package takes longer than all the rest of compiling a model. The numbers here are
those of the messages' fields, which the format never changes.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

ELEMENT_TYPES = {"float32": 1, "int32": 6, "int64": 7, "bool": 9, "float64": 11}
_INT, _INTS = 2, 7

_Field: TypeAlias = int | str | bytes


def node(
    operator: str, inputs: Sequence[str], output: str, attributes: Mapping[str, int | list[int]]
) -> bytes:
    encoded = [
        _message(
            {1: name} | ({3: value, 20: _INT} if type(value) is int else {8: value, 20: _INTS})
        )
        for name, value in sorted(attributes.items())
    ]
    return _message({1: inputs, 2: output, 4: operator, 5: encoded})


def tensor(name: str, value: np.ndarray) -> bytes:
    data = value.astype(value.dtype.newbyteorder("<")).tobytes()
    return _message({1: value.shape, 2: ELEMENT_TYPES[value.dtype.name], 8: name, 9: data})


def value_info(name: str, element: np.dtype, shape: Sequence[int | str]) -> bytes:
    sizes = [_message({2 if isinstance(size, str) else 1: size}) for size in shape]
    kind = _message({1: ELEMENT_TYPES[element.name], 2: _message({1: sizes})})
    return _message({1: name, 2: _message({1: kind})})


def graph(
    name: str, nodes: list[bytes], constants: list[bytes], inputs: list[bytes], outputs: list[bytes]
) -> bytes:
    return _message({1: nodes, 2: name, 5: constants, 11: inputs, 12: outputs})


def model(
    graph: bytes, ir_version: int, opset: int, description: str, metadata: Mapping[str, str]
) -> bytes:
    operators = _message({1: "", 2: opset})
    entries = [_message({1: key, 2: value}) for key, value in metadata.items()]
    return _message(
        {1: ir_version, 2: "rulestand", 6: description, 7: graph, 8: operators, 14: entries}
    )


def _message(fields: Mapping[int, _Field | Sequence[_Field]]) -> bytes:
    """In the wire format of protocol buffers. A sequence is a repeated field."""
    parts = []
    for number, values in fields.items():
        for value in [values] if isinstance(values, _Field) else values:
            if isinstance(value, int):
                parts += _varint(number << 3), _varint(value)
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += _varint(number << 3 | 2), _varint(len(data)), data
    return b"".join(parts)


def _varint(number: int) -> bytes:
    """Seven bits to a byte, the lowest first. No field here is negative."""
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)

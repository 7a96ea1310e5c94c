"""What a delivered file has that a newly generated one has not."""

import re
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

_C_TOKEN = re.compile(
    r"(?P<comment>/\*.*?\*/|//[^\n]*) | (?P<bits>0[xX][\da-fA-F]{1,16})"
    r" | (?P<number>\d[\d.]*(?:[eE][+-]?\d+)?) | \w+ | \S",
    re.DOTALL | re.VERBOSE,
)


def first_changed_line(delivered: bytes, generated: bytes) -> int | None:
    """Of C, apart from comments and spaces."""
    for own, other in zip_longest(_tokens(delivered), _tokens(generated)):
        if own is None or other is None or own[0] != other[0]:
            return 1 + (own.string.count("\n", 0, own.start()) if own else delivered.count(b"\n"))
    return None


def numbers_in(name: str, content: bytes, precision: str) -> set[float]:
    return set(_in_graph(content) if name.endswith(".onnx") else _in_c(content, precision))


def _tokens(content: bytes) -> Iterator[re.Match[str]]:
    found = _C_TOKEN.finditer(content.decode("utf-8-sig", "replace"))
    return (token for token in found if not token["comment"])


def _in_c(content: bytes, precision: str) -> Iterator[float]:
    for token in _tokens(content):
        if token["bits"]:
            pattern = np.array(int(token[0], 16), np.uint64)
            yield float(pattern.astype(f"u{np.dtype(precision).itemsize}").view(precision))
        elif token["number"] and token[0].count(".") < 2:
            yield from (float(token[0]), -float(token[0]))


def _in_graph(content: bytes) -> Iterator[float]:
    import onnx  # A folder of C alone is proved without it.

    graph = onnx.load_from_string(content).graph
    held = (attribute.t for node in graph.node for attribute in node.attribute)
    for tensor in (*graph.initializer, *held):
        if tensor.data_type in (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE):
            yield from () if tensor.external_data else onnx.numpy_helper.to_array(tensor).flat

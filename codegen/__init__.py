"""Compile rules to C, Python and ONNX."""

from .artifacts import compile_rules
from .tuning import Tuning

__all__ = ["Tuning", "compile_rules"]

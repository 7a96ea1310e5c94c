"""Compile rules to C, Python and ONNX."""

from .artifacts import compile_rules

__all__ = ["compile_rules"]

"""The hashes that tie artifacts to their rules."""

import hashlib
import json

from ..rulelang import RuleSet
from ..rulelang.printer import format_meaning


def file_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def rules_hash(rules: RuleSet) -> str:
    """Changes with anything but comments and layout."""
    return file_hash(format_meaning(rules).encode())


def interface_hash(rules: RuleSet) -> str:
    """Changes only when calling code must. 32 bits, so that a C preprocessor can compare it."""
    inputs = [(item.name, item.unit, item.categories) for item in rules.inputs]
    return file_hash(json.dumps([rules.precision, inputs, rules.verdicts]).encode())[:8]

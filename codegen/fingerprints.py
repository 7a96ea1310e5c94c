"""The hashes that tie artifacts to their rules."""

import hashlib
import json

from ..rulelang import RuleSet
from ..rulelang.model import Input
from ..rulelang.printer import format_meaning


def file_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def rules_hash(rules: RuleSet) -> str:
    """Changes with anything but comments and layout."""
    return file_hash(format_meaning(rules).encode())


def window_facts(item: Input) -> dict[str, int]:
    """Nothing for a single reading, whose hash and manifest must stay as delivered."""
    return {name: size for name in ("length", "history") if (size := getattr(item, name))}


def interface_hash(rules: RuleSet) -> str:
    """Changes only when calling code must. 32 bits, so that a C preprocessor can compare it."""
    inputs = [(i.name, i.unit, i.categories, *window_facts(i).items()) for i in rules.inputs]
    return file_hash(json.dumps([rules.precision, inputs, rules.verdicts]).encode())[:8]

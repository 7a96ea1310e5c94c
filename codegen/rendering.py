"""What the two text back ends share."""

from functools import cache
from typing import Any

from jinja2 import Environment

from .fingerprints import interface_hash, rules_hash
from .naming import artifact_name
from .program import Program
from .templating import templates_beside


@cache
def _templates() -> Environment:
    return templates_beside(__file__, keep_trailing_newline=True)


def fill(template: str, program: Program, **facts: Any) -> bytes:
    rules = program.rules
    hashes = {"rules_hash": rules_hash(rules), "interface_hash": interface_hash(rules)}
    text = _templates().get_template(template).render(facts | hashes, name=artifact_name(rules))
    return text.encode()


def indented(lines: list[str]) -> list[str]:
    return [line and f"    {line}" for line in "\n".join(lines).split("\n")] if lines else []

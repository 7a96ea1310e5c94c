"""The record beside a learned rule file, which also shows whether a person has changed it."""

import hashlib
import json
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..rulelang import RulestandError
from ..rulelang.files import read_rule_text
from ..rulelang.statements import plain_lines
from .outputs import check_destinations

if TYPE_CHECKING:
    from ..runtime.tables import Files


def record_path(rule_file: Path) -> Path:
    return rule_file.with_name(rule_file.name.removesuffix(".rules") + ".training.json")


def text_hash(text: str) -> str:
    """Unlike the artifacts' hash of the rules this covers comments, which are work too."""
    return hashlib.sha256(text.encode()).hexdigest()


def check_replaceable(rule_file: Path, data: "Files", force: bool) -> None:
    """Raise unless the file is absent, or is still the text that training wrote."""
    record = record_path(rule_file) if rule_file.name else rule_file
    check_destinations([rule_file, record])
    if not force and record.exists() and b'"text_hash"' not in record.read_bytes():
        raise RulestandError(f"{record} is not rulestand's; move it, or pass --force to replace it")
    if not rule_file.exists() or not rule_file.stat().st_size:
        return
    if data.include(rule_file):
        raise RulestandError(f"{rule_file} is the data itself; choose another name for the rules")
    if not force and not is_as_learned(rule_file):
        message = f"{rule_file} was written or edited by hand"
        raise RulestandError(f"{message}; choose another name, or pass --force to replace it")


def free_place(rule_file: Path, mishap: str) -> Path:
    """Where the result of a failed or interrupted run goes, since that must replace nothing."""
    stem = rule_file.name.removesuffix(".rules")
    names = (f"{stem}.{mishap}{number if number > 1 else ''}.rules" for number in count(1))
    places = chain([rule_file], map(rule_file.with_name, names))
    return next(place for place in places if not place.exists() and not record_path(place).exists())


def is_as_learned(rule_file: Path) -> bool:
    try:
        text = plain_lines(read_rule_text(rule_file))
    except (OSError, RulestandError):
        return False
    return _facts(rule_file).get("text_hash") == text_hash(text)


def training_warning(rule_file: Path, rules_hash: str) -> str | None:
    """What to tell somebody who is about to ship rules that their training did not approve."""
    facts = _facts(rule_file)
    if facts.get("rules_hash") != rules_hash:
        return None
    if facts.get("flaw"):
        return f"WARNING: The training of {rule_file} failed. {facts['flaw']}"
    if facts.get("interrupted"):
        return f"WARNING: The training of {rule_file} was interrupted before it was measured."
    return None


def _facts(rule_file: Path) -> dict[str, Any]:
    """Nothing if the record is absent or damaged."""
    try:
        return dict(json.loads(record_path(rule_file).read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}

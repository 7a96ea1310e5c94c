"""What the training record beside a rule file says, and whether that still holds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...codegen.fingerprints import rules_hash
from ...rulelang import RuleSet, RulestandError
from ..held_out import verdict_figures
from ..recognition import RowHashes
from ..records import is_as_learned, record_path

_ERRORS = ("rows", "undecided", "r2", "rms_error", "mean_error", "largest_error")


@dataclass(frozen=True)
class Record:
    path: Path
    table: str
    files: list[tuple[str, str]]
    """The name and hash of each file of the training table."""
    row_hashes: list[RowHashes]
    is_current: bool
    """Whether the rules mean what they did when learned. If not, all that follows is empty."""
    label: str | None = None
    method: str = ""
    held_out: dict[str, Any] | None = None
    how_held_out: str = ""
    are_parts_alike: bool = False
    """Whether rows come in groups or follow each other in time, so that bounds may be too tight."""
    flaw: str | None = None
    notes: tuple[str, ...] = ()
    curves: Any = None


def read_record(rule_file: Path, rules: RuleSet) -> Record | None:
    path = record_path(rule_file)
    if not path.is_file():
        return None
    with blaming_record(path):
        facts = json.loads(path.read_bytes())
        seen = facts.get("seen") or {"files": [], "row_hashes": []}
        files = [(str(file["name"]), str(file["sha256"])) for file in seen["files"]]
        row_hashes = [RowHashes(**each) for each in seen["row_hashes"]]
        if not all(0 <= each.bits <= 32 and 0 < each.digits <= 17 for each in row_hashes):
            raise ValueError("powers of these would never end")
        origin = path, str(facts["task"]["data"]), files, row_hashes
        if facts.get("rules_hash") != rules_hash(rules) and not is_as_learned(rule_file):
            return Record(*origin, is_current=False)
        held, group = facts["held_out"], facts["task"]["group"]
        return Record(
            *origin,
            is_current=True,
            label=None if facts["task"]["label"] is None else str(facts["task"]["label"]),
            method=str(facts["method"]),
            held_out=held and figures_of(held),
            how_held_out=_how(held, group, bool(facts["sample"])) if held else "",
            are_parts_alike=bool(held and (group is not None or held["forward"])),
            flaw=str(facts["flaw"]) if facts["flaw"] else None,
            notes=tuple(map(str, facts["notes"])),
            curves=dict(facts["curves"]),
        )


@contextmanager
def blaming_record(path: Path) -> Iterator[None]:
    try:
        yield
    except RulestandError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        message = f"{path}: this training record is damaged"
        raise RulestandError(f"{message}; train again, or remove it to go without") from None


def figures_of(held: dict[str, Any]) -> dict[str, Any]:
    if "confusion" not in held:
        return {key: held[key] and +held[key] for key in _ERRORS}
    confusion = np.array(held["confusion"], int)
    return verdict_figures(tuple(map(str, held["verdicts"])), confusion, held["good"]).as_json()


def _how(held: dict[str, Any], group: str | None, is_sampled: bool) -> str:
    if is_sampled:
        return "They were set aside before learning, and judged by these very rules."
    without = "it" if group is None else f"any row of its {group!r}"
    source = "from earlier rows" if held["forward"] else f"without {without}"
    return (
        f"Each was judged by rules learned in the same way, but {source}. "
        "So the figures are an estimate for the rules on this sheet."
    )

"""Where a sheet goes, and what it may replace. `build` asks before it spends time on learning."""

from collections.abc import Sequence
from pathlib import Path

from ...rulelang import RulestandError
from ..compiling import is_generated
from ..outputs import check_destinations

MARK = '<meta name="generator" content="rulestand report">'
_OPENING_BYTES = 1024


def page_path(rule_file: Path) -> Path:
    return rule_file.with_name(rule_file.name.removesuffix(".rules") + ".report.html")


def withdrawn(page: Path) -> dict[Path, bytes]:
    """To write along with new rules, since `build` may be stopped before it has their sheet."""
    notice = "The build did not finish, so these artifacts are not verified. Run it again."
    return {page: f"<!doctype html>{MARK}<title>Unfinished</title><p>{notice}\n".encode()}


def check_page_replaceable(page: Path, sources: Sequence[Path], force: bool) -> None:
    check_destinations([page])
    if not page.exists():
        return
    if any(source.exists() and source.samefile(page) for source in sources):
        raise RulestandError(f"{page} is what the report is made from; choose another name")
    if is_generated(page):
        raise RulestandError(f"{page} is a compiled artifact; choose another name for the report")
    with page.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    if not force and opening and MARK.encode() not in opening:
        message = f"{page} is not a report of rulestand's"
        raise RulestandError(f"{message}; choose another name, or pass --force to replace it")

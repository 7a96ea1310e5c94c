"""The `fmt` command."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from ..rulelang.visible import visible
from .arguments import BAD_INPUT, FAILED_CHECK
from .printing import complain, rule_text, show

if TYPE_CHECKING:
    from ..workflows.formatting import Formatted


def fmt(arguments: Namespace) -> int:
    from ..workflows.formatting import format_file

    write = not (arguments.check or arguments.print)
    results = [format_file(path, write) for path in arguments.files]
    errors = [result.error for result in results if result.error]
    fails = arguments.check and any(result.differs for result in results)
    for error in errors:
        complain(error)
    if arguments.print and not arguments.json:
        print("\n".join(rule_text(result.text) for result in results if result.text), end="")
    elif arguments.json or len(errors) < len(results):
        files = [_facts(result, arguments.print) for result in results]
        facts = {"ok": not (errors or fails), "files": files}
        show(arguments, facts, visible(_summary(results, write)))
    return BAD_INPUT if errors else FAILED_CHECK if fails else 0


def _facts(result: "Formatted", with_text: bool) -> dict[str, Any]:
    facts = {"path": str(result.path), "differs": result.differs, "error": result.error}
    return facts | {"text": result.text} if with_text else facts


def _summary(results: list["Formatted"], written: bool) -> str:
    verb = "Formatted" if written else "Would format"
    lines = [f"{verb} {result.path}" for result in results if result.differs]
    if tidy := sum(not (result.differs or result.error) for result in results):
        lines.append(f"{tidy:,} file{' is' if tidy == 1 else 's are'} already formatted.")
    return "\n".join(lines)

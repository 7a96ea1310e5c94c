"""Write the review sheet, for `report` and for `build`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..workflows.outputs import write_files
from . import reports
from .arguments import FAILED_CHECK
from .printing import progress, show

if TYPE_CHECKING:
    from ..targets import Verification


def report(arguments: Namespace) -> int:
    from ..workflows.records import record_path
    from ..workflows.sheet.cautions import cautions, failures
    from ..workflows.sheet.destination import check_page_replaceable
    from ..workflows.sheet.page import render
    from ..workflows.sheet.review import review_file

    rule_file, page = arguments.rules, arguments.output
    sources = [rule_file, *arguments.data, *([record_path(rule_file)] if rule_file.name else [])]
    check_page_replaceable(page, sources, arguments.force)
    progress(f"Reviewing {rule_file}")
    review = review_file(
        rule_file,
        arguments.data,
        arguments.label,
        arguments.good,
        arguments.artifacts,
        arguments.target,
        arguments.cc,
        arguments.time_limit if arguments.prove else None,
    )
    write_files({page: render(review)})
    remarks = {"cautions": cautions(review), "failures": failures(review), "files": [str(page)]}
    lines = [*remarks["cautions"], *(f"FAILED  {failure}" for failure in remarks["failures"])]
    text = "\n\n".join(filter(None, [reports.written([page]), "\n".join(lines)]))
    show(arguments, review.as_json() | remarks, text)
    return 0 if review.ok else FAILED_CHECK


def write_build_sheet(
    arguments: Namespace, rule_file: Path, page: Path, verification: "Verification"
) -> None:
    from ..workflows.sheet.page import render
    from ..workflows.sheet.review import review_build

    progress("Writing the review sheet")
    review = review_build(rule_file, arguments.data, arguments.label, arguments.good, verification)
    write_files({page: render(review)})

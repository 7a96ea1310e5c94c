"""Run the delivered Python in an interpreter that can import only the standard library."""

import json
import sys
from pathlib import Path

import numpy as np

from ..codegen.artifacts import describe_interface
from ..codegen.naming import artifact_name
from ..rulelang import RuleSet
from . import python_driver
from .running import (
    Calls,
    as_rows,
    read_results,
    result_fields,
    result_width,
    run_program,
    split_fields,
    time_allowed,
)


def run_python(rules: RuleSet, rows: np.ndarray, folder: Path) -> Calls:
    """`folder` is a scratch folder that holds copies of the artifacts."""
    rows.tofile(folder / "rows.bin")
    (folder / "interface.json").write_text(json.dumps(describe_interface(rules)), "utf-8")
    command = [sys.executable, "-I", "-S", python_driver.__file__, f"{artifact_name(rules)}.py"]
    run_program(command, folder, time_allowed(rules, len(rows)), "it does not run")
    width, named_rows = result_width(rules), min(len(rows), python_driver.ROWS_BY_NAME)
    table = as_rows(read_results(folder / "by-position.bin"), len(rows), 1 + width)
    by_name = as_rows(read_results(folder / "by-name.bin"), named_rows, width)
    return {
        "predict": {result_fields(rules)[0]: table[:, 0]},
        "evaluate": split_fields(rules, table[:, 1:]),
        "decide": split_fields(rules, by_name),
    }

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
    step_calls,
    stepped_rows,
    time_allowed,
)

_ROWS_BY_NAME, _CELLS_BY_NAME = 20_000, 400_000


def run_python(rules: RuleSet, rows: np.ndarray, folder: Path) -> Calls:
    """`folder` is a scratch folder that holds copies of the artifacts."""
    rows.tofile(folder / "rows.bin")
    # Reading names costs more than judging, and the rows that were built to tell come first.
    named_rows = min(
        len(rows), max(_CELLS_BY_NAME // rules.width, 8) if rules.arrays else _ROWS_BY_NAME
    )
    stepped = stepped_rows(rules, len(rows))
    job = describe_interface(rules) | {"named_rows": named_rows, "stepped_rows": stepped}
    (folder / "interface.json").write_text(json.dumps(job), "utf-8")
    command = [sys.executable, "-I", "-S", python_driver.__file__, f"{artifact_name(rules)}.py"]
    run_program(command, folder, time_allowed(rules, len(rows)), "it does not run")
    width = result_width(rules)
    table = as_rows(read_results(folder / "by-position.bin"), len(rows), 1 + width)
    by_name = as_rows(read_results(folder / "by-name.bin"), named_rows, width)
    answers = as_rows(read_results(folder / "by-step.bin"), stepped, 2)
    return {
        "predict": {result_fields(rules)[0]: table[:, 0]},
        "evaluate": split_fields(rules, table[:, 1:]),
        "decide": split_fields(rules, by_name),
    } | (step_calls(rules, "", *answers.T) if stepped else {})

"""Build the delivered C with a real compiler, and run it here or in an emulator."""

from functools import partial
from pathlib import Path

import numpy as np

from ..codegen.c_code import RowCode
from ..codegen.lowering import lower
from ..codegen.naming import artifact_name
from ..codegen.program import Program
from ..rulelang import RuleSet
from .machines import Job, controller_for, rows_per_call
from .running import (
    Calls,
    as_rows,
    read_results,
    run_program,
    split_fields,
    step_calls,
    stepped_rows,
    time_allowed,
    write_driver,
)
from .toolchain import Toolchain

# Rows repeated at the end, so that every row passes through a full block of the batch call and
# some through its tail.
_TAIL_ROWS = 7


def run_c(rules: RuleSet, rows: np.ndarray, folder: Path, toolchain: Toolchain) -> Calls:
    """`folder` is a scratch folder that holds copies of the artifacts."""
    name, program, per_call = artifact_name(rules), lower(rules), rows_per_call(rows)
    answer, drive = program.answer, partial(_drive, program, folder, toolchain)
    in_blocks = -(-len(rows) // per_call) * per_call
    padded = np.concatenate([np.resize(rows, (in_blocks, rows.shape[1])), rows[:_TAIL_ROWS]])
    kinds = ["whole", answer.kind, answer.kind, *(field.kind for field, _ in program.fields)]
    table = drive("rows.c", padded, kinds)
    calls = {
        f"{name}_decide": split_fields(rules, table[: len(rows), 3:]),
        f"{name}_predict": {answer.name: table[: len(rows), 1]},
        f"{name}_predict_batch": {answer.name: table[: len(rows), 2]},
        f"{name}_predict_batch, last rows": {answer.name: table[in_blocks:, 2]},
        f"{name}_self_test": {"failures": table[:1, 0]},
    }
    if stepped := stepped_rows(rules, len(rows)):
        answers = drive("steps.c", rows[:stepped], [answer.kind] * 2)
        calls |= step_calls(rules, f"{name}_", *answers.T)
    return calls


def _drive(
    program: Program,
    folder: Path,
    toolchain: Toolchain,
    driver: str,
    rows: np.ndarray,
    kinds: list[str],
) -> np.ndarray:
    """What a driver writes for each row: one number of each of these kinds."""
    name, profile, types = artifact_name(program.rules), toolchain.profile, RowCode(program).types
    facts = {
        "real": types["real"],
        "word": f"uint{8 * rows.itemsize}_t",
        "width": rows.shape[1],
        "most_rows": 8 if profile.processor == "avr" else rows_per_call(rows),
    }
    source = write_driver(
        folder,
        driver,
        name=name,
        rules=program.rules,
        types={kind: types[kind] for kind in kinds},
        answer=program.answer,
        answer_type=types[program.answer.kind],
        fields=[field for field, _ in program.fields],
        **facts,
    )
    job = Job(toolchain, folder, [f"{name}.c", source], rows)
    if profile.is_host:
        main = write_driver(folder, "host_main.c", words=len(kinds), **facts)
        words = _run_on_host(job, main, time_allowed(program.rules, len(rows)))
    else:
        words = controller_for(profile).results(job, len(kinds))
    words = as_rows(words, len(rows), len(kinds))
    wholes, reals = words.view(f"i{rows.itemsize}"), words.view(rows.dtype)
    with np.errstate(invalid="ignore"):
        return np.where(np.equal(kinds, "real"), reals, wholes)


def _run_on_host(job: Job, main: str, seconds: float) -> np.ndarray:
    program = job.toolchain.build(job.folder, [*job.sources, main], "verify-driver.exe")
    job.rows.tofile(job.folder / "rows.bin")
    run_program([str(program)], job.folder, seconds, "it does not run")
    return read_results(job.folder / "results.bin", f"u{job.rows.itemsize}")

"""Build the delivered C with a real compiler, and run it here or in an emulator."""

from pathlib import Path

import numpy as np

from ..codegen.c_code import RowCode
from ..codegen.lowering import lower
from ..codegen.naming import artifact_name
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
    name, program, profile = artifact_name(rules), lower(rules), toolchain.profile
    types, answer = RowCode(program).types, program.answer
    fields = [field for field, _ in program.fields]
    kinds = ["whole", answer.kind, answer.kind, *(field.kind for field in fields)]
    kinds += [answer.kind] * 2 * bool(rules.history)
    stepped = stepped_rows(rules, len(rows))
    per_call = rows_per_call(rows)
    facts = {
        "real": types["real"],
        "word": f"uint{8 * rows.itemsize}_t",
        "width": rows.shape[1],
        "most_rows": 8 if profile.processor == "avr" else per_call,
    }
    driver = write_driver(
        folder,
        "rows.c",
        name=name,
        types={kind: types[kind] for kind in kinds},
        answer=answer,
        answer_type=types[answer.kind],
        fields=fields,
        rules=rules,
        stepped=stepped,
        **facts,
    )
    in_blocks = -(-len(rows) // per_call) * per_call
    padded = np.concatenate([np.resize(rows, (in_blocks, rows.shape[1])), rows[:_TAIL_ROWS]])
    job = Job(toolchain, folder, [f"{name}.c", driver], padded)
    if profile.is_host:
        main = write_driver(folder, "host_main.c", words=len(kinds), **facts)
        words = _run_on_host(job, main, time_allowed(rules, len(rows)))
    else:
        words = controller_for(profile).results(job, len(kinds))
    words = as_rows(words, len(padded), len(kinds))
    wholes, reals = words.view(f"i{rows.itemsize}"), words.view(rows.dtype)
    with np.errstate(invalid="ignore"):
        table = np.where(np.equal(kinds, "real"), reals, wholes)
    steps = step_calls(rules, f"{name}_", *table[:stepped, -2:].T) if stepped else {}
    return {
        f"{name}_decide": split_fields(rules, table[: len(rows), 3 : 3 + len(fields)]),
        f"{name}_predict": {answer.name: table[: len(rows), 1]},
        f"{name}_predict_batch": {answer.name: table[: len(rows), 2]},
        f"{name}_predict_batch, last rows": {answer.name: table[in_blocks:, 2]},
        f"{name}_self_test": {"failures": table[:1, 0]},
    } | steps


def _run_on_host(job: Job, main: str, seconds: float) -> np.ndarray:
    program = job.toolchain.build(job.folder, [*job.sources, main], "verify-driver.exe")
    job.rows.tofile(job.folder / "rows.bin")
    run_program([str(program)], job.folder, seconds, "it does not run")
    return read_results(job.folder / "results.bin", f"u{job.rows.itemsize}")

"""Build the delivered C with a real compiler, and run it."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np
from jinja2 import Template

from ..codegen.c_code import RowCode
from ..codegen.lowering import lower
from ..codegen.naming import artifact_name
from ..rulelang import RuleSet
from .running import Calls, NotRun, read_results, run_program, split_fields, time_allowed

_DRIVER = Path(__file__).with_name("templates") / "driver.c.jinja"
# Rows repeated at the end, so that every row passes through a full block and some through the tail.
_PADDING_ROWS = 257


def find_compiler(named: str | None = None) -> list[str]:
    """The command and flags: those named, else $CC, else the first usual compiler on the path."""
    command = (
        named or os.environ.get("CC") or next(filter(shutil.which, ("cc", "gcc", "clang")), "")
    )
    words = [command] if shutil.which(command) else shlex.split(command, posix=os.name != "nt")
    program = shutil.which(words[0]) if words else None
    if program is None:
        problem = f"the C compiler {words[0]!r} was not found" if words else "no C compiler found"
        raise NotRun(f"{problem}; install gcc or clang, or name one with --cc")
    return [os.path.abspath(program), *words[1:]]


def run_c(rules: RuleSet, rows: np.ndarray, folder: Path, compiler: list[str]) -> Calls:
    """`folder` is a scratch folder that holds copies of the artifacts."""
    name, program = artifact_name(rules), lower(rules)
    types = RowCode(program).types
    padded = np.resize(rows, (len(rows) + _PADDING_ROWS - len(rows) % 2, rows.shape[1]))
    padded.tofile(folder / "rows.bin")
    driver = Template(_DRIVER.read_text("utf-8"), trim_blocks=True).render(
        name=name,
        count=len(padded),
        width=rows.shape[1],
        real=types["real"],
        answer_type=types[program.answer.kind],
        fields=[field.name for field, _ in program.fields],
    )
    (folder / "verify-driver.c").write_text(driver + "\n", "utf-8")
    executable = str(folder / "verify-driver.exe")
    # The user's flags come later than ours, so they win.
    command = [compiler[0], "-O2", *compiler[1:], f"{name}.c", "verify-driver.c", "-o", executable]
    run_program(command, folder, 600, "it does not compile")
    run_program([executable], folder, time_allowed(rules, len(rows)), "it does not run")
    table = read_results(folder / "results.bin", len(padded), 3 + len(program.fields))
    answer, tail = program.answer.name, table[len(rows) :, 2][: len(rows)]
    return {
        f"{name}_decide": split_fields(rules, table[: len(rows), 3:]),
        f"{name}_predict": {answer: table[: len(rows), 1]},
        f"{name}_predict_batch": {answer: table[: len(rows), 2]},
        f"{name}_predict_batch, last rows": {answer: tail},
        f"{name}_self_test": {"failures": table[:1, 0]},
    }

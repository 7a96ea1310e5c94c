"""What the runners of the three artifacts share."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ..codegen.templating import templates_beside
from ..rulelang import RuleSet
from ..rulelang.layout import lines_read

# For each call of an artifact, what it gave for each field of the result, row by row.
Calls: TypeAlias = dict[str, dict[str, np.ndarray]]

_STEPPING_WORK = 1_000_000
_COMPLAINT = re.compile(r"error( [A-Z]+\d+ ?)?:|will not fit|undefined")


class NotRun(Exception):
    """An artifact that could not be run. The message says why."""


class Lacking(NotRun):
    """What stopped it is a tool or a memory, not the artifact. The message says what to do."""


def result_fields(rules: RuleSet) -> list[str]:
    """The fields of a result in the artifacts' order; `predict` returns the first."""
    if rules.output:
        return ["output", "fault"]
    return ["verdict", "rule", "fault"] + ["scores"] * (rules.policy != "first")


def split_fields(rules: RuleSet, table: np.ndarray) -> dict[str, np.ndarray]:
    """Name the columns of a table of results."""
    return {
        field: table[:, index:] if field == "scores" else table[:, index]
        for index, field in enumerate(result_fields(rules))
    }


def result_width(rules: RuleSet) -> int:
    return sum(len(rules.verdicts) if field == "scores" else 1 for field in result_fields(rules))


def time_allowed(rules: RuleSet, rows: int) -> float:
    """Seconds after which a program counts as hung: some twenty times what Python needs."""
    return 60 + (rows + stepped_rows(rules, rows) * rules.history) * _work(rules) * 5e-5


def _work(rules: RuleSet) -> int:
    """Of one call, in statements."""
    return len(rules.values) + len(rules.rules) + (lines_read(rules) + rules.width) // 8


def stepped_rows(rules: RuleSet, rows: int) -> int:
    """How many of the first rows are also fed to `step`, from their oldest readings on."""
    affordable = max(_STEPPING_WORK // (_work(rules) * (rules.history + 1)), 8)
    return min(rows, affordable) if rules.history else 0


def step_calls(rules: RuleSet, prefix: str, early: np.ndarray, filled: np.ndarray) -> Calls:
    """`early` are the answers one step before the history had filled."""
    decided = ~np.isnan(early) if rules.output else early != -1
    return {
        f"{prefix}step": {result_fields(rules)[0]: filled},
        f"{prefix}step, too soon after {prefix}reset,": {"failures": decided.sum(keepdims=True)},
    }


def write_driver(folder: Path, template: str, **facts: Any) -> str:
    """Write one of the C files that feed rows to a model, under a name that no model can have."""
    source = templates_beside(__file__).get_template(f"{template}.jinja").render(facts)
    (folder / f"verify-{template}").write_text(source + "\n", "utf-8")
    return f"verify-{template}"


def run_program(command: Sequence[str], folder: Path, seconds: float, what: str) -> None:
    """Run a command in `folder`, or raise `NotRun` with the telling line of its complaint."""
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise NotRun(f"{what}: no end after {seconds:.0f} seconds") from None
    except OSError as error:
        raise NotRun(f"{what}: {error}") from None
    if done.returncode:
        # Microsoft's compiler complains on standard output.
        lines = (done.stdout + b"\n" + done.stderr).decode(errors="replace").strip().splitlines()
        lines = lines or [f"exit status {done.returncode}"]
        telling = next(filter(_COMPLAINT.search, lines), lines[-1])
        raise NotRun(f"{what}: {telling.strip()}")


def read_results(path: Path, kind: DTypeLike = float) -> np.ndarray:
    """A driver's output. Binary64 holds every index, total and binary32 number exactly."""
    return np.fromfile(path, kind) if path.exists() else np.empty(0, kind)


def as_rows(values: np.ndarray, rows: int, width: int) -> np.ndarray:
    if len(values) != rows * width:
        raise NotRun("it stopped before giving a whole result for every row")
    return values.reshape(rows, width)

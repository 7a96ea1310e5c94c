"""Helpers shared by the tests."""

import csv
import os
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from rulestand.codegen import compile_rules
from rulestand.rulelang import parse, parse_file
from rulestand.runtime import Model
from rulestand.targets import load_profile
from rulestand.targets.run_c import run_c
from rulestand.targets.run_onnx import run_onnx
from rulestand.targets.run_python import run_python
from rulestand.targets.toolchain import find_toolchain

ROOT = Path(__file__).parent.parent
CASES = sorted(path.stem for path in (ROOT / "tests/cases").glob("*.rules"))
DATA = Path(os.environ.get("RULESTAND_DATA", ROOT.parent / "shared/data"))
EFFORT = int(os.environ.get("RULESTAND_EFFORT", "1"))
"""Above 1, a longer hunt than a quarter of an hour allows."""
STRICT = "-std=c99 -Wall -Wextra -Wconversion -Wdouble-promotion -Wshadow -pedantic -Werror"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="set RULESTAND_DATA to the public tables")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


BOARDS = [
    pytest.param("cortex-m0", "arm-none-eabi-gcc", marks=needs("arm-none-eabi-gcc")),
    pytest.param("cortex-m4f", "arm-none-eabi-gcc", marks=needs("arm-none-eabi-gcc")),
    pytest.param("cortex-m0", "zig"),
    pytest.param("cortex-m4f", "zig"),
    pytest.param("rv32imc", "zig"),
    pytest.param("atmega328p", "avr-gcc", marks=[needs("avr-gcc"), needs("simavr")]),
]


def share_of(choices, turn):
    """One of them, another in each turn. With more effort, all."""
    return choices if EFFORT > 1 else [choices[turn % len(choices)]]


def blocks_of(page):
    """The kind and the text of each block of code on a page of the manual."""
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def case(name):
    return parse_file(ROOT / f"tests/cases/{name}.rules")


def case_rows(name):
    with open(ROOT / f"tests/cases/{name}.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rules_from(body):
    """A model from its statements, with ';' for a line break."""
    return parse("rulestand 1\nmodel m\n" + body.replace("; ", "\n"))


def compiled(rules, folder, to=("c", "python", "onnx"), target="host", optimize="speed"):
    folder.mkdir(exist_ok=True)
    for name, content in compile_rules(rules, to, load_profile(target).tuning(optimize)).items():
        (folder / name).write_bytes(content)
    return folder


def import_file(path):
    return runpy.run_path(str(path))


def everywhere(rules, rows, folder, field="verdict"):
    """One field of the results from the reference and from every call of every artifact."""
    with np.errstate(over="ignore"):
        rows = np.array(rows, rules.precision)
    compiled(rules, folder)
    reference = Model(rules).evaluate(rows)
    found = {
        "reference": reference.scores[:, 0] if field == "output" else getattr(reference, field)
    }
    calls = run_c(rules, rows, folder, find_toolchain(load_profile("host"), f"cc {STRICT}"))
    calls |= run_python(rules, rows, folder) | run_onnx(rules, rows, folder)
    return found | {call: fields[field] for call, fields in calls.items() if field in fields}


def assert_everywhere(rules, rows, folder, expected, field="verdict"):
    if field == "verdict":
        expected = [rules.verdict_index(name) for name in expected]
    for call, got in everywhere(rules, rows, folder, field).items():
        np.testing.assert_array_equal(got, expected[: len(got)], err_msg=call)

"""The manual's commands and snippets do what it says."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import EFFORT, ROOT, blocks_of, rules_from

from rulestand.cli.main import main
from rulestand.rulelang import parse
from rulestand.runtime import Model
from rulestand.targets import load_profile
from rulestand.targets.images import read_image
from rulestand.targets.toolchain import find_toolchain
from rulestand.targets.unicorn_machine import Core

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()
    if page.name == "cluster.md":  # Its servers are started by trainer/test_cluster.py.
        return
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for kind, block in blocks_of(page):
        if kind == "rules":
            Path(f"{parse(block).name}.rules").write_text(block, "utf-8")
        elif kind == "python":
            exec(block, {})
        elif kind in ("csv", "output"):
            assert capsys.readouterr().out == block
        elif kind == "sh":
            for line in block.splitlines():
                capsys.readouterr()
                run_line(line)
        elif kind == "toml":
            Path("board.toml").write_text(block)
            assert (
                main(["verify", "examples/pump.rules", "out/pump", "--target", "board.toml"]) == 0
            )
        elif kind == "c" and "leak.h" in block:
            run_monitor(block, tmp_path / "out/leak")
        elif kind == "c":
            run_firmware(block, tmp_path / "out/pump")


def test_the_readme_quotes_the_example():
    _, quoted = blocks_of(ROOT / "README.md")[0]
    assert set(quoted.splitlines()) < set(
        (ROOT / "examples/pump.rules").read_text("utf-8").split("\n")
    )


def test_the_printed_formula_is_the_tanh_of_the_reference():
    (formula,) = (block for kind, block in blocks_of(ROOT / "docs/language.md") if kind == "text")
    steps = formula.replace("tanh(x) =", "y =").splitlines()[:-1]
    model = Model(rules_from("precision float64; input x; output y = tanh(x)"))
    for x in (-30, -0.7, 0.01, 2.5, 9.9):
        exec("\n".join(steps), names := {"x": x})
        assert model.decide({"x": x}).output == names["y"]


def run_line(line):
    if "windows-gnu" in line and EFFORT == 1:  # To link, zig would first build its C library.
        line = line.replace("-shared", "-c")
    program, *arguments = shlex.split(line, comments=True)
    if program == "rulestand":
        assert main(arguments) == ("# status 1" in line), line
    elif program == "cp":
        shutil.copy(*arguments)
    elif program != "pip":  # test_install.py does that.
        subprocess.run([sys.executable if program == "python" else program, *arguments], check=True)
    if edit := re.search(r"then change (\S+) to (\S+)", line):
        path = Path(arguments[-1])
        path.write_bytes(path.read_bytes().replace(*map(str.encode, edit.groups())))
    if edit := re.search(r"edit a limit in (\S+)", line):
        path, limit = Path(edit[1]), r"(\nrule .*? [<>]=? )([0-9.]+)"
        text = re.sub(limit, lambda m: f"{m[1]}{float(m[2]) * 1.1:.4g}", path.read_text(), count=1)
        path.write_text(text)


def run_firmware(code, folder):
    """The manual's firmware on an emulated Cortex-M0, with a good, a bad and a dead sensor."""
    for torque, passes in (("40", True), ("52", False), ('__builtin_nanf("")', False)):
        readings = {"torque": torque, "speed": "1480", "humidity": "45", "ambient": "21"}
        calls = ["stand_may_start", "part_passes"]
        core = emulated(code, folder, readings, calls)
        assert [core.call(name, ()) for name in calls] == [True, passes]


def run_monitor(code, folder):
    calls = ["pipe_is_sound", "pipe_changed"]
    core = emulated(code, folder, {"flow": "100", "pressure": "6"}, calls)
    for _ in range(2):
        assert [core.call("pipe_is_sound", ()) for _ in range(4)] == [False, False, True, True]
        core.call("pipe_changed", ())


def emulated(code, folder, readings, calls):
    profile = load_profile("cortex-m0")
    drivers = (f"float read_{name}(void) {{ return {x}; }}" for name, x in readings.items())
    (folder / "drivers.c").write_text("\n".join(drivers))
    (folder / "stand.c").write_text(code)
    sources = ["stand.c", "drivers.c", f"{folder.name}.c"]
    return Core(profile, read_image(find_toolchain(profile).link(folder, sources, calls)))

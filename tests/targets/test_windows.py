"""What can be shown of Windows without it."""

import shutil
import sys
import tempfile

import pytest
from support import case, compiled

from rulestand.targets import load_profile, running, toolchain, verify


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(toolchain, "ON_WINDOWS", True)
    monkeypatch.delenv("CC", raising=False)


@pytest.mark.parametrize(
    ("path", "typed", "name"),
    [
        (r"C:\Program Files\LLVM\clang.exe", '"{}"', "clang"),
        (r"C:\Users\O'Neil\bin\GCC.EXE", "{}", "gcc"),
        (r"\\server\tools\zig.cmd", "{} cc", "zig"),
    ],
)
def test_a_command_keeps_its_backslashes_and_loses_its_quotes(
    path, typed, name, windows, monkeypatch
):
    monkeypatch.setattr(shutil, "which", lambda command: command if command == path else None)
    found = toolchain.find_toolchain(load_profile("host"), typed.format(path) + r' -I"D:\a b\c#"')
    assert (found.name, found.flags) == (name, ["-O2", r"-ID:\a b\c#"])
    assert found.program[0].endswith(path)


def test_a_pc_without_a_compiler_is_not_sent_to_apt(windows, monkeypatch):
    monkeypatch.setattr(toolchain, "locate", lambda command: None)
    with pytest.raises(running.Lacking, match="found; run 'pip install ziglang', or name one"):
        toolchain.find_toolchain(load_profile("host"))


def test_a_complaint_on_standard_output_is_shown(tmp_path):
    script = "import sys; print('m.c(3): error C2065: x'); sys.exit('Copyright (C)')"
    with pytest.raises(running.NotRun, match="error C2065"):
        running.run_program([sys.executable, "-c", script], tmp_path, 60, "it does not compile")


def test_changed_line_ends_and_awkward_folders_verify_and_prove(tmp_path, monkeypatch):
    folder, scratch = tmp_path / "Prüfstand 1", tmp_path / "Łukasz Żak's"
    for each in (folder, scratch):
        each.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    compiled(case("limits"), folder, ["c", "python"])
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert verify(case("limits"), folder, prove_within=60).ok
    (folder / "pump.c").write_bytes((folder / "pump.c").read_bytes() + b"\r")
    assert "pump.c was changed" in verify(case("limits"), folder).artifacts[0].problems[0]

"""`fmt`, and colour on a terminal."""

import json
import sys

import pytest
from support import ROOT

UNTIDY = "rulestand 1\nmodel m\ninput  x # gauge\noutput y=x*2.0\n"
TIDY = "rulestand 1\nmodel m\n\ninput x  # gauge\noutput y = x * 2\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "m.rules").write_text(UNTIDY)
    return tmp_path / "m.rules"


def test_check_and_print_change_nothing(rulestand, file):
    assert rulestand("fmt --check", file) == (1, f"Would format {file}\n", "")
    assert rulestand("fmt --print", file) == (0, TIDY, "")
    status, out, _ = rulestand("fmt --check --print --json", file)
    entry = {"path": str(file), "differs": True, "error": None, "text": TIDY}
    assert (status, json.loads(out)) == (1, {"ok": False, "files": [entry]})
    assert file.read_text() == UNTIDY


def test_a_link_and_permissions_are_kept(rulestand, file, tmp_path):
    file.chmod(0o640)
    (link := tmp_path / "link.rules").symlink_to(file)
    assert rulestand("fmt", link) == (0, f"Formatted {link}\n", "")
    assert link.is_symlink() and file.read_text() == TIDY and file.stat().st_mode & 0o777 == 0o640
    before = file.stat()
    assert rulestand("fmt", file) == (0, "1 file is already formatted.\n", "")
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_windows_file_stays_one(rulestand, file, encoding):
    file.write_text(UNTIDY, encoding, newline="\r\n")
    assert rulestand("fmt", file)[0] == rulestand("fmt --check", file)[0] == 0
    assert file.read_bytes() == TIDY.replace("\n", "\r\n").encode(encoding)


def test_bad_files_are_left_and_the_others_done(rulestand, file, tmp_path):
    (wrong := tmp_path / "wrong.rules").write_text(UNTIDY.replace("=x", "=z"))
    (locked := tmp_path / "locked.rules").write_text(UNTIDY)
    locked.chmod(0o444)
    status, out, err = rulestand("fmt", wrong, tmp_path / "absent.rules", locked, tmp_path, file)
    assert (status, out, file.read_text()) == (2, f"Formatted {file}\n", TIDY)
    assert "wrong.rules:4:10: unknown name 'z'" in err and "absent.rules: No such file" in err
    assert "locked.rules: this file is read-only" in err
    assert "=z" in wrong.read_text() and locked.read_text() == UNTIDY


def test_the_examples_are_formatted(rulestand):
    assert rulestand("fmt --check", *ROOT.glob("examples/*.rules"))[0] == 0


@pytest.mark.parametrize(
    ("environment", "options", "is_coloured"),
    [
        ({}, "", True),
        ({"NO_COLOR": "1"}, "", False),
        ({"TERM": "dumb"}, "", False),
        ({}, "--json", False),
    ],
)
def test_colour_on_a_terminal(rulestand, file, monkeypatch, environment, options, is_coloured):
    file.write_text(f"{UNTIDY}# \x1b[2J \x9b2J\n", "utf-8")
    for name, value in ({"NO_COLOR": "", "TERM": "xterm"} | environment).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, out, _ = rulestand(f"fmt --print {options}", file)
    assert ("\x1b[35minput" in out) == ("\x1b" in out) == is_coloured
    assert r"# \u001b[2J \u009b2J" in out

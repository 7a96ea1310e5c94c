import os
import signal
from pathlib import Path

import pytest

from rulestand.rulelang import RulestandError
from rulestand.workflows.outputs import write_files, writing


def test_a_full_disk_leaves_the_old_files(tmp_path, monkeypatch):
    first, second = tmp_path / "a", tmp_path / "b"
    write_files({first: b"old", second: b"old"})
    room = [None]

    def fsync(_):
        if not room:
            raise OSError(28, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(RulestandError, match="No space left"):
        write_files({first: b"new", second: b"new"})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "a": b"old",
        "b": b"old",
    }


def test_a_request_to_terminate_leaves_no_draft(tmp_path):
    with pytest.raises(SystemExit), writing([tmp_path / "a"]) as write:
        write(tmp_path / "a", b"half")
        signal.raise_signal(signal.SIGTERM)
    assert not list(tmp_path.iterdir())


def test_ctrl_c_does_not_part_files_that_belong_together(tmp_path, monkeypatch):
    replace = Path.replace

    def disturbed(draft, place):
        replace(draft, place)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Path, "replace", disturbed)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        write_files({tmp_path / "a": b"new", tmp_path / "b": b"new"})
    signal.signal(signal.SIGINT, before)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_cannot_be_replaced_keeps_the_others_old(tmp_path, monkeypatch, has_links):
    write_files({tmp_path / "a": b"old", tmp_path / "open": b"old"})
    replace = Path.replace

    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(
        Path, "replace", lambda a, b: refuse() if b.name == "open" else replace(a, b)
    )
    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(RulestandError, match=r"open: cannot write it \(Access is denied\)"):
        write_files({tmp_path / name: b"new" for name in ("a", "b", "open")})
    left = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert left == {"a": b"old", "open": b"old"}


def test_a_replaced_file_keeps_its_permissions_and_a_long_name(tmp_path):
    path = tmp_path / ("a" * 255)
    path.touch(0o600)
    write_files({path: b"new"})
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["aux.c", "NUL", "com1.training.json"])
def test_windows_devices_are_refused_there(tmp_path, monkeypatch, name):
    monkeypatch.setattr("sys.platform", "win32")
    write_files({tmp_path / "auxiliary.c": b""})
    with pytest.raises(RulestandError, match="keeps this name for a device"):
        write_files({tmp_path / name: b""})


def test_a_link_to_itself_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(RulestandError, match="loop: cannot write it"):
        write_files({tmp_path / "loop": b""})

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

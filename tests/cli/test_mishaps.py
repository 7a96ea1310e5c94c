"""Full disks, closed streams, Ctrl-C and damaged files end in a line, never in a traceback."""

import os
import subprocess
import sys

import pytest
from support import ROOT

from rulestand.cli.commands import COMMANDS

PUMP = ROOT / "examples/pump.rules"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and POSIX signals")


def process(*arguments, before="", **streams):
    program = f"import os, signal, sys\nfrom rulestand.cli.main import main\n{before}\n"
    done = subprocess.run(
        [sys.executable, "-c", program + "sys.exit(main())", *map(str, arguments)],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
        # Unbuffered streams would hide what goes wrong in the flush on the way out.
        env=os.environ | {"PYTHONUNBUFFERED": ""},
        text=True,
    )
    return done.returncode, done.stderr


def test_an_unforeseen_error_is_one_line_unless_details_are_wanted(rulestand, monkeypatch):
    monkeypatch.setitem(COMMANDS, "targets", lambda _: {}["a\nb"])
    with pytest.raises(KeyError):
        rulestand("targets")
    monkeypatch.delenv("RULESTAND_TRACEBACK")
    line = r"This is a fault in rulestand: KeyError('a\nb'). Set RULESTAND_TRACEBACK=1 for details."
    assert rulestand("targets") == (70, "", line + "\n")


@on_linux
def test_full_streams():
    with open("/dev/full", "w") as full:
        complaint = "rulestand: No space left on device\n"
        assert process("fmt", "--print", PUMP, stdout=full) == (2, complaint)
        assert process("fmt", "absent.rules", stderr=full) == (2, None)


@on_linux
@pytest.mark.parametrize(("words", "status"), [(["--help"], 0), (["fmt", "--print", PUMP], 141)])
def test_a_closed_pipe(words, status):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        assert process(*words, stdout=pipe) == (status, "")


@on_linux
def test_streams_closed_from_the_start():
    assert process("fmt", "--print", PUMP, preexec_fn=lambda: os.closerange(1, 3)) == (0, "")


@on_linux
def test_a_limit_on_file_size_leaves_the_old_artifacts(rulestand, tmp_path):
    rulestand("compile --to c", PUMP, "-o", tmp_path)
    old = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    limit += "; sys.dont_write_bytecode = True"
    status, err = process("compile", PUMP, "--to", "c,python", "-o", tmp_path, before=limit)
    assert (status, err) == (2, f"{tmp_path / 'pump.c'}: cannot write it (File too large)\n")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == old


@on_linux
@pytest.mark.parametrize(
    "landing",
    [
        "press()",
        "try: press()\n        except KeyboardInterrupt: pass\n        raise ImportError",
        "Doomed(); [time.sleep(0.01) for _ in range(3000)]",
    ],
    ids=["plain", "turned into another error", "in a destructor"],
)
def test_ctrl_c_during_an_import(landing):
    before = f"""
import time
signal.signal(signal.SIGINT, signal.default_int_handler)
def press(*_): signal.raise_signal(signal.SIGINT)
class Doomed: __del__ = press
class Finder:
    def find_spec(name, *_):
        if name != "argparse": return None
        sys.meta_path.remove(Finder)
        {landing}
sys.meta_path.insert(0, Finder)"""
    assert process("fmt", "--check", PUMP, before=before) == (130, "Interrupted.\n")


@pytest.mark.parametrize("name", ["pump.c", "pump.onnx", "manifest.json"])
def test_no_report_replaces_an_artifact(rulestand, tmp_path, name):
    rulestand("compile", PUMP, "-o", tmp_path)
    status, _, err = rulestand("report --force", PUMP, "-o", tmp_path / name)
    assert status == 2 and "is a compiled artifact" in err


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"a = " + b"[" * 5000, "board.toml: "),
        (rb'based_on = "a\u0000.toml"', "null character"),
        (b'based_on = "loop.toml"', "loop.toml: "),
        ('description = "20 °C"'.encode("cp1252"), "board.toml:1: this is not UTF-8"),
        ('based_on = "hots"'.encode("utf-16"), "did you mean 'host'?"),
    ],
    ids=["nested", "null", "link", "code page", "UTF-16"],
)
def test_a_damaged_profile(rulestand, tmp_path, content, complaint):
    (tmp_path / "loop.toml").symlink_to("loop.toml")
    (tmp_path / "board.toml").write_bytes(content)
    status, _, err = rulestand("targets", tmp_path / "board.toml")
    assert status == 2 and complaint in err


@on_linux
def test_a_profile_whose_file_name_is_no_text(rulestand, tmp_path):
    (profile := tmp_path / os.fsdecode(b"\xff.toml")).write_text('based_on = "cortex-m0"')
    assert rulestand("compile --to c", PUMP, "-o", tmp_path, "--target", profile)[0] == 0


def test_more_generations_than_a_float_holds(rulestand):
    status, _, err = rulestand(f"select absent.csv --label a --generations {'9' * 400}")
    assert status == 2 and "a billion or fewer" in err

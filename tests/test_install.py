"""Installed copies work, in a folder whose own modules have our folders' names."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from support import DATA, ROOT, needs, needs_data

PUBLIC_TABLES = {
    "steel_plates.csv": "fault",
    "ai4i2020.csv": "Machine failure",
    "secom.csv.gz": "result",
    "shuttle.csv": "Class",
}


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", pytest.param("git", marks=needs("git"))])
def build(request, tmp_path_factory):
    """Runs `rulestand build` from a fresh install, which borrows only our dependencies."""
    folder = tmp_path_factory.mktemp(request.param)
    source, site, work = folder / "source", folder / "site", folder / "work"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "out"),
    )
    if request.param == "wheel":
        call(sys.executable, "-m", "build", "--no-isolation", source, "-o", folder)
        origin = next(folder.glob("*.whl"))
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            call(*git, *step, cwd=source)
        origin = f"git+{source.as_uri()}"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    call(*pip, "--target", site, origin)
    work.mkdir()
    for name in ("trainer", "runtime", "codegen", "cli"):
        (work / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    # -S leaves out the editable install's import hook, so only the fresh copy can be found.
    paths = [work, site, sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}

    def run(data, label):
        command = [sys.executable, "-S", site / "bin/rulestand", "build", data, "--label", label]
        return call(*command, "-o", data.name, cwd=work, env=environment)

    return run


def test_the_example(build):
    assert "All artifacts agree" in build(ROOT / "examples/red_wine.csv", "grade")


@needs_data
def test_public_tables(build):
    for name, label in PUBLIC_TABLES.items():
        assert "All artifacts agree" in build(DATA / name, label)

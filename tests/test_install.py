"""Installed copies work, in a folder whose own modules have our folders' names."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import lark
import numpy
import pytest
from support import DATA, EFFORT, ROOT, needs, needs_data

PUBLIC_TABLES = {
    "steel_plates.csv": "fault",
    "ai4i2020.csv": "Machine failure",
    "secom.csv.gz": "result",
    "shuttle.csv": "Class",
}

TWELVE_FITS = """
import numpy as np
from rulestand.trainer import RuleClassifier
X = np.random.default_rng(0).normal(size=(600, 7)).round(2)
sums = X[:, :3].sum(axis=1) + X[:, 3] * X[:, 4] + X[:, 6]
for method in ("fuzzy", "network"):
    for seed in range(6):
        model = RuleClassifier(method, max_derived=0, generations=3, random_state=seed)
        print(model.fit(X[:, :6], np.digitize(sums, [-1, 1])).rules_)
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(way, folder):
    """A fresh install without dependencies."""
    source, site = folder / "source", folder / "site"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "out"),
    )
    if way == "wheel":
        call(sys.executable, "-m", "build", "--no-isolation", source, "-o", folder)
        origin = next(folder.glob("*.whl"))
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            call(*git, *step, cwd=source)
        origin = f"git+{source.as_uri()}"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    call(*pip, "--target", site, origin)
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return installed("wheel", tmp_path_factory.mktemp("wheel"))


@needs("git")
def test_an_install_from_git_is_the_same(site, tmp_path):
    def files(folder):
        paths = (
            path for path in folder.glob("rulestand/**/*.*") if "__pycache__" not in path.parts
        )
        return {path.relative_to(folder): path.read_bytes() for path in paths}

    assert files(installed("git", tmp_path)) == files(site) != {}


@pytest.fixture(scope="module")
def python(site, tmp_path_factory):
    """Runs Python with that install, which borrows our dependencies."""
    work = tmp_path_factory.mktemp("work")
    for name in ("trainer", "runtime", "codegen", "cli"):
        (work / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    # -S leaves out the editable install's import hook, so only the fresh copy can be found.
    paths = [work, site, sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    environment.pop("NUMBA_CACHE_DIR", None)

    return lambda *arguments: call(sys.executable, "-S", *arguments, cwd=work, env=environment)


@pytest.fixture(scope="module")
def first_run(python):
    """It compiles the kernels that it needs, and later runs load them."""
    return python("-c", TWELVE_FITS)


@pytest.fixture
def build(site, python, first_run):
    def run(data, label, *options):
        command = site / "bin/rulestand", "build", data, "--label", label, "-o", data.name
        return python(*command, *options)

    return run


def test_a_first_run_learns_the_same_as_later_ones(python, first_run):
    assert python("-c", TWELVE_FITS) == first_run


def test_the_example(build):
    assert "All artifacts agree" in build(ROOT / "examples/red_wine.csv", "grade")


def test_a_stand_with_only_numpy_and_lark(site, tmp_path):
    for package in map(Path, (numpy.__path__[0], lark.__path__[0])):
        for folder in package.parent.glob(f"{package.name}*"):
            (tmp_path / folder.name).symlink_to(folder)
    table = (ROOT / "examples/pump_simulated.csv").read_text().replace(",", ";").replace(".", ",")
    (tmp_path / "parts.csv").write_text(table, "utf-16")
    environment = os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{tmp_path}"}
    program = [sys.executable, "-S", site / "bin/rulestand"]
    out = call(
        *program, "run", ROOT / "examples/pump.rules", tmp_path / "parts.csv", env=environment
    )
    assert out.splitlines()[1:3] == ["good,,", "rework,tight_seal,"]
    assert call(*program, "--version", env=environment).startswith("rulestand 0.")


@needs_data
def test_public_tables(build):
    haste = ["--time-limit", "4"] * (EFFORT == 1)
    for name, label in PUBLIC_TABLES.items():
        assert "All artifacts agree" in build(DATA / name, label, *haste)

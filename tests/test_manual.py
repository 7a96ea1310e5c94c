"""The manual's commands and snippets do what it says."""

import re
import shlex
import shutil

import pytest
from support import ROOT

from rulestand.cli.main import main
from rulestand.rulelang import parse

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if kind == "rules":
            assert parse(block).inputs
        elif kind == "python":
            exec(block, {})
        elif kind == "csv":
            assert capsys.readouterr().out.endswith(block)
        elif kind == "sh":
            for command in re.findall(r"^rulestand (.*)", block, re.MULTILINE):
                assert main(shlex.split(command, comments=True)) == 0, command

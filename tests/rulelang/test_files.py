"""Rule files as people save them, and what loading one does."""

import os
import sys
from pathlib import Path

import pytest
from support import ROOT, assert_everywhere, case, rules_from

from rulestand.rulelang import RulestandError, parse, parse_file
from rulestand.rulelang.parser import statement_parser
from rulestand.rulelang.printer import quote


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding, mark):
    text = (ROOT / "tests/cases/limits.rules").read_text("utf-8") + "# 20 °C\n"
    (tmp_path / "a.rules").write_text(mark + text, encoding, newline="\r\n")
    assert parse_file(tmp_path / "a.rules") == parse(text)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("rulestand 1\n# 20 °C".encode("cp1252"), ":2: this is not UTF-8 text; save it as"),
        (b"\xef\xbb\xbfrulestand 1\n\n\xb0", ":3: this is not UTF-8"),
        ("rulestand 1\nmodel m".encode("utf-16")[:-1], ":2: this is not UTF-16"),
    ],
)
def test_a_code_page_is_not_guessed(tmp_path, content, complaint):
    (tmp_path / "a.rules").write_bytes(content)
    with pytest.raises(RulestandError, match=complaint):
        parse_file(tmp_path / "a.rules")


@pytest.mark.skipif(not os.path.exists("/dev/zero"), reason="needs an endless file")
def test_an_endless_file_is_not_read_to_its_end():
    with pytest.raises(RulestandError, match="at most 32 MB"):
        parse_file("/dev/zero")


def test_text_stays_text_in_every_artifact(tmp_path):
    texts = [
        '"""\nraise SystemExit\n"""',
        "'''\rraise SystemExit\r'''",
        '"); raise SystemExit #',
        "*/\n#error escaped\n/*",
        "*??/\n/ #error escaped",
        "ends in \\",
        "{{ 1 / 0 }} {0.x} %n \0 \f \u2028 coding: utf-7",
    ]
    labels = ", ".join(map(quote, texts))
    lines = ["rulestand 1", "model exit", f"run from {quote(texts[0])}"]
    for number, text in enumerate(map(quote, texts)):
        lines += [f"input x{number} from {text} unit {text} history 1  # {text[1:-1]} */ \\"]
    lines += [f"input exec one of {labels}", "let __import__ = x0", f"verdicts {labels}"]
    lines += ["decide first", f"rule eval: if exec in ({labels}) and __import__ > 0"]
    rules = parse("\n".join([*lines, f"then {quote(texts[3])}", f"otherwise {quote(texts[0])}"]))
    rows = [[1] * rules.width, [0] * rules.width]
    assert_everywhere(rules, rows, tmp_path, [texts[3], texts[0]])


def test_loading_runs_no_code_and_opens_no_other_file(tmp_path):
    path = tmp_path / "a.rules"
    path.write_text(str(rules_from('input x from "__import__(1)"; output y = abs(x)')))
    events, is_loading = [], [True]
    sys.addaudithook(lambda event, facts: is_loading and events.append((event, facts[:1])))
    try:
        parse_file(path)
    finally:
        is_loading.clear()
    assert [event for event in events if event[0] != "builtins.id"] == [("open", (str(path),))]


def test_the_parsers_tables_may_be_damaged_or_unwritable(tmp_path, monkeypatch, capfd):
    expected = statement_parser().parse(str(case("limits")).split("\n")[-2])
    tables = tmp_path / "parser.pyc.lark"

    def assert_parses(place):
        monkeypatch.setattr("rulestand.rulelang.parser.cache_from_source", lambda _: str(place))
        assert statement_parser.__wrapped__().parse(str(case("limits")).split("\n")[-2]) == expected

    assert_parses(tmp_path / "parser.pyc")
    whole = tables.read_bytes()
    for damaged in (b"", whole[:-100], whole[:100] + bytes(len(whole) - 100)):
        tables.write_bytes(damaged)
        assert_parses(tmp_path / "parser.pyc")
        assert tables.read_bytes() != damaged
    assert_parses(Path(tables, "under a file", "parser.pyc"))
    assert capfd.readouterr() == ("", "")

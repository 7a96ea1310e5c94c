"""Colour adds to the text and changes none of it."""

import html
import re

import pytest
from support import ROOT

from rulestand.rulelang.colouring import STYLE, as_ansi, as_html

FILES = sorted((ROOT / "tests/cases").glob("*.rules")) + sorted(ROOT.glob("examples/*.rules"))


def roles(text):
    found = re.findall(r'<span class="rs-(\w+)">(.*?)</span>', as_html(text))
    return " ".join(f"{role}:{html.unescape(piece)}" for role, piece in found)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_text_is_kept(path):
    text = path.read_text("utf-8")
    assert html.unescape(re.sub("<[^>]*>", "", as_html(text))) == text
    assert re.sub(r"\x1b\[[\d;]*m", "", as_ansi(text)) == text != as_ansi(text)
    assert all(f".{name}{{" in STYLE for name in re.findall('class="(rs-.*?)"', as_html(text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'input unit unit "#1" # why',
            'keyword:input name:unit keyword:unit text:"#1" comment:# why',
        ),
        ("let if = count - 2 * -3", "keyword:let name:if number:2 number:- number:3"),
        (
            "let n = count(rule is if) + abs(min)",
            "keyword:let name:n function:count keyword:is function:abs",
        ),
        (
            "rule r: if if > 1 # in\n  then start +2",
            "keyword:rule name:r keyword:if number:1 comment:# in keyword:then verdict:start"
            " number:+ number:2",
        ),
        ("decide first", "keyword:decide keyword:first"),
        ("rule r: if x ≥ 1 then bad", "keyword:rule name:r keyword:if"),
        ("let a = (1 # open", "comment:# open"),
    ],
)
def test_a_word_has_the_role_that_the_grammar_gives_it(text, expected):
    assert roles(text) == expected


def test_a_users_text_is_only_ever_text():
    text = 'input a from "<b>\x9b2J" # \x1b]0;title\x07 \u202e </pre><script>'
    assert not re.search("<(?!/?span)|[\x1b\x07\x9b\u202e]", as_html(text))
    plain = re.sub(r"\x1b\[[\d;]*m", "", as_ansi(text))
    assert plain == r'input a from "<b>\u009b2J" # \u001b]0;title\u0007 \u202e </pre><script>'

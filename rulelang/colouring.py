"""Colour rule text, for a page or a terminal.

The parser says what each word is, so a keyword is one only where the grammar expects it. Whatever
does not parse stays plain.
"""

import html
from collections.abc import Iterator
from contextlib import suppress

from lark import Token, UnexpectedInput

from .errors import Mistake
from .parser import statement_parser
from .statements import comment_spans, plain_lines, split_statements
from .visible import visible

# For each role: a terminal's code, a colour that is dark enough to print, a tint for notebooks, and
# the weight or slant that still tells it apart in grey.
_LOOKS = {
    "keyword": ("35", "#7b1fa2", "#c050f0", ""),
    "name": ("1", "inherit", "currentColor", ";font-weight:700"),
    "verdict": ("1;33", "#8a3b00", "#e87400", ";font-weight:700"),
    "function": ("35", "#7b1fa2", "#c050f0", ""),
    "number": ("36", "#0550ae", "#1a85ff", ""),
    "text": ("32", "#116329", "#1fa83f", ""),
    "comment": ("2", "#57606a", "#808080", ";font-style:italic"),
}
STYLE = "".join(f".rs-{role}{{color:{ink}{more}}}\n" for role, (_, ink, _, more) in _LOOKS.items())
# No query tells every notebook's theme, but a tint mixed with the theme's own ink suits them all.
_NOTEBOOK_STYLE = "".join(
    f".rs-cell .rs-{role}{{color:color-mix(in srgb,{tint} 65%,currentColor){more}}}"
    for role, (_, _, tint, more) in _LOOKS.items()
)

_BEFORE_NAMES = {"model", "input", "let", "output", "rule"}
_BEFORE_CHOICES = {"precision", "decide"}
_BEFORE_VERDICTS = {"verdicts", "start", "then", "otherwise"}


def as_html(text: str) -> str:
    """A file or some of its statements, escaped, with spans of the classes in `STYLE`."""
    escaped = ((role, html.escape(piece, quote=False)) for role, piece in _pieces(text))
    return "".join(f'<span class="rs-{role}">{p}</span>' if role else p for role, p in escaped)


def as_notebook_cell(markup: str) -> str:
    """Wraps what `as_html` gives, with colours for light and dark themes."""
    layout = "white-space:pre;overflow-x:auto;line-height:1.4"
    return f'<style>{_NOTEBOOK_STYLE}</style><pre class="rs-cell" style="{layout}">{markup}</pre>'


def as_ansi(text: str) -> str:
    """The text with a terminal's colours, which are then its only control sequences."""
    return "".join(
        f"\x1b[{_LOOKS[role][0]}m{piece}\x1b[0m" if role else piece for role, piece in _pieces(text)
    )


def _pieces(text: str) -> Iterator[tuple[str | None, str]]:
    """All of the text, in order, each piece with its role if it has one."""
    text = plain_lines(text)
    spans = [(start, end, "comment") for start, end in comment_spans(text)]
    with suppress(Mistake):
        for start, end, _, _ in split_statements(text):
            spans += ((start + a, start + b, role) for a, b, role in _roles(text[start:end]))
    done = 0
    for start, end, role in sorted(spans):
        yield None, visible(text[done:start])
        yield role, visible(text[start:end])
        done = end
    yield None, visible(text[done:])


def _roles(statement: str) -> Iterator[tuple[int, int, str]]:
    tokens = _tokens(statement)
    keyword, signs_are_operators = "", False
    for index, token in enumerate(tokens):
        start, text = token.start_pos or 0, str(token)
        following = tokens[index + 1].type if index + 1 < len(tokens) else ""
        role = None
        if token.type in ("NAME", "STRING") and keyword in _BEFORE_VERDICTS:
            role = "verdict"
        elif token.type == "NAME" and index == 1 and keyword in _BEFORE_NAMES | _BEFORE_CHOICES:
            role = "name" if keyword in _BEFORE_NAMES else "keyword"
        elif token.type == "NAME":
            role = "function" if following == "LPAR" else None
        elif token.type == "_COUNT":
            role, text = "function", "count"
        elif token.type == "STRING":
            role = "text"
        elif token.type == "NUMBER" or (token.type == "SIGN" and not signs_are_operators):
            role = "number" if "NUMBER" in (token.type, following) else None
        elif text.isalpha():
            role = "keyword"
            keyword = text
        signs_are_operators = role != "verdict" and token.type in ("NAME", "NUMBER", "RPAR", "RSQB")
        if role:
            yield start, start + len(text), role


def _tokens(statement: str) -> list[Token]:
    """As far as the statement makes sense."""
    session, tokens = statement_parser().parse_interactive(statement), []
    with suppress(UnexpectedInput):
        for token in session.lexer_thread.lex(session.parser_state):
            session.feed_token(token)
            tokens.append(token)
    return tokens

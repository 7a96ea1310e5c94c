"""Read rule text into a checked `RuleSet`."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken
from lark.lark import PostLex

from .builder import build
from .checker import check
from .errors import Mistake, RuleFileError, listing, suggest
from .files import read_rule_text
from .limits import MAX_BYTES, MAX_ITEMS, MAX_LINES, TOO_LARGE
from .model import FORMAT_VERSION, Comment, Input, Let, Rule, RuleSet, Term
from .printer import anchor_of
from .statements import keyword_of, plain_lines, split_statements
from .syntax_errors import describe

_CHOICES = {"precision": ("float32", "float64"), "decide": ("first", "score", "strongest")}


def parse(text: str, path: str = "<rules>") -> RuleSet:
    """Parse and check rule text. A mistake raises `RuleFileError`."""
    text = plain_lines(text)
    try:
        _check_extent(text)
        rules = _assemble(text)
        check(rules)
    except Mistake as mistake:
        raise RuleFileError(mistake.message, text, mistake.offset, path) from None
    return rules


def parse_file(path: str | os.PathLike[str]) -> RuleSet:
    return parse(read_rule_text(path), os.fspath(path))


class _WholeWords(PostLex):
    """Makes the lexer try a name everywhere, so that `ifx` is never read as `if x`."""

    always_accept = ("NAME",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def statement_parser() -> Lark:
    # Building the tables takes half as long as importing NumPy. They are kept beside the bytecode,
    # which is already trusted, and not in the shared temporary folder that lark would use.
    tables = cache_from_source(__file__) + ".lark"
    with suppress(OSError):
        os.makedirs(os.path.dirname(tables), exist_ok=True)
    return Lark.open("grammar.lark", __file__, parser="lalr", postlex=_WholeWords(), cache=tables)


def _parse_statement(text: str, base: int) -> Tree:
    session = statement_parser().parse_interactive(text)
    try:
        return session.resume_parse()
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = len(text) if ended else error.pos_in_stream or 0
        # The failed parse may have reduced past choices that were open, so replay up to here.
        session = statement_parser().parse_interactive(text[:offset])
        session.exhaust_lexer()
        raise Mistake(
            describe(statement_parser(), session.accepts(), text, offset), base + offset
        ) from None


def _check_extent(text: str) -> None:
    """Before any parsing, which would take a minute to get as far as these limits."""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise Mistake(TOO_LARGE, 0)
    lines = text.count("\n")
    if lines > MAX_LINES:
        raise Mistake(f"a rule file holds at most {MAX_LINES:,} lines, and this has more", 0)
    if lines <= MAX_ITEMS:
        return
    counts: Counter[str] = Counter()
    for start, end, _, _ in split_statements(text):
        keyword = keyword_of(text[start:end])
        counts[keyword] += 1
        if counts[keyword] > MAX_ITEMS and keyword in ("input", "let", "term", "rule"):
            raise Mistake(f"a rule file holds at most {MAX_ITEMS:,} {keyword!r} lines", start)


def _assemble(text: str) -> RuleSet:
    settings: dict[str, Any] = {}
    items: list[Input | Let | Term | Rule] = []
    comments: list[Comment] = []
    lengths: dict[str, int] = {}
    for start, end, above, behind in split_statements(text):
        source = text[start:end]
        if not settings and not source.startswith("rulestand"):
            raise Mistake(f"a rule file starts with the line 'rulestand {FORMAT_VERSION}'", start)
        anchor = "end"
        if source:
            content = build(_parse_statement(source, start), start, lengths)
            if isinstance(content, Input) and content.length:
                lengths[content.name] = content.length
            if isinstance(content, Input | Let | Term | Rule):
                items.append(content)
                anchor = anchor_of(content)
            else:
                anchor = keyword_of(source)
                _add_setting(settings, anchor, content, start)
        comments += [Comment(anchor, comment) for comment in above]
        comments += [Comment(anchor, behind, trailing=True)] if behind else []
    if "model" not in settings:
        message = "the model has no name; add a line such as 'model pump' below this one"
        raise Mistake(message, settings["rulestand"])
    return RuleSet(
        name=settings["model"],
        values=tuple(item for item in items if isinstance(item, Input | Let)),
        verdicts=settings.get("verdicts", ()),
        policy=settings.get("decide"),
        rules=tuple(item for item in items if isinstance(item, Rule)),
        otherwise=settings.get("otherwise"),
        start=settings.get("start", ()),
        terms=tuple(item for item in items if isinstance(item, Term)),
        precision=settings.get("precision", "float32"),
        # Sorted, since the printer may put the statements themselves in another order.
        comments=tuple(sorted(comments, key=lambda comment: comment.anchor)),
        run_column=settings.get("run"),
    )


def _add_setting(settings: dict[str, Any], keyword: str, value: Any, offset: int) -> None:
    if keyword in settings:
        raise Mistake(f"this is the second {keyword!r} line; keep one", offset)
    if keyword == "rulestand" and value != FORMAT_VERSION:
        message = f"this file has format {value:g}, and this rulestand reads {FORMAT_VERSION}"
        raise Mistake(message + "; install a newer rulestand", value)
    if keyword in _CHOICES and value not in (choices := _CHOICES[keyword]):
        advice = suggest(str(value), choices, f"choose from {listing(choices)}")
        raise Mistake(f"{value!r} cannot follow {keyword!r}; {advice}", value)
    settings[keyword] = value

"""Lay out a person's rule file as the printer would, while every comment stays where it is.

The printer alone would not do. It knows a comment only as above or behind a statement, and puts
statements in its own order, so a remark below one would land on the next.
"""

from collections import deque
from collections.abc import Iterable, Iterator

from .errors import RulestandError
from .model import RuleSet
from .parser import parse
from .printer import for_reading, format_meaning, format_settings
from .statements import comment_spans, keyword_of, plain_lines, split_statements

_INDENT = 4
_SECTIONS = (
    "rulestand model precision",
    "run input let output",
    "term",
    "verdicts decide start rule otherwise",
)
_SECTION_OF = {word: rank for rank, words in enumerate(_SECTIONS) for word in words.split()}


def reformat(text: str, path: str = "<rules>") -> str:
    """The text in the standard layout, with plain line endings. A mistake raises."""
    rules, text = parse(text, path), plain_lines(text)
    result = "\n".join(_lines(text, rules)).strip("\n") + "\n"
    try:
        is_same = format_meaning(parse(result)) == format_meaning(rules)
    except RulestandError:  # The layout's spaces may take a huge file past a limit.
        is_same = False
    if not is_same:
        raise RulestandError(f"{path}: the standard layout cannot hold these rules as they are")
    return result


def _lines(text: str, rules: RuleSet) -> list[str]:
    spans = [(start, end) for start, end, _, _ in split_statements(text) if start < end]
    sources = [text[start:end] for start, end in spans]
    ranks = [_SECTION_OF[keyword_of(source)] for source in sources]
    # Where inputs and their terms take turns, say, a blank line at each turn would not help.
    has_sections = ranks == sorted(ranks)
    lines = _between(text[: spans[0][0]].split("\n")[:-1])
    for index, printed in enumerate(_printed(sources, rules)):
        (start, end), is_last = spans[index], index + 1 == len(spans)
        gap = f"{text[end:]}\n" if is_last else text[end : spans[index + 1][0]]
        behind, *below = gap.split("\n")[:-1]
        lines += (
            _as_broken(sources[index]) if comment_spans(sources[index]) else printed.split("\n")
        )
        hanging = len(lines[-1]) + 2 if behind.strip() else _INDENT
        lines[-1] = _commented(lines[-1], behind)
        # Indented comments right below a statement go on from it.
        margin = _indentation(text[text.rfind("\n", 0, start) + 1 : end])
        if behind.strip():  # Under a trailing comment, only what stands about as far right.
            margin = max(margin, (len(text[text.rfind("\n", 0, end) + 1 : end]) - 1) // 2)
        below = deque(below)
        while below and below[0].strip() and _indentation(below[0]) > margin:
            lines.append(" " * hanging + below.popleft().strip())
        ends_section = has_sections and not is_last and ranks[index] != ranks[index + 1]
        lines += _between(below) or [""] * ends_section
    return lines


def _printed(sources: list[str], rules: RuleSet) -> Iterator[str]:
    """The printer's text for each. A model keeps statements of one kind in the file's order."""
    settings, values = format_settings(rules), iter(rules.values)
    items = {"term": iter(rules.terms), "rule": iter(rules.rules)}
    for keyword in map(keyword_of, sources):
        if keyword in settings:
            yield f"{keyword} {settings[keyword]}"
        else:
            yield for_reading(next(items.get(keyword, values)))


def _as_broken(statement: str) -> list[str]:
    """A statement with comments inside keeps its lines, so that each stays with its condition."""
    lines = []
    for line in filter(None, map(str.strip, statement.split("\n"))):
        cut = next((start for start, _ in comment_spans(line)), len(line))
        indent = _INDENT if lines and not line.startswith(")") else 0
        lines.append(" " * indent + _commented(line[:cut], line[cut:]))
    return lines


def _commented(code: str, comment: str) -> str:
    return f"{code.rstrip()}  {comment.strip()}".rstrip() if code else comment


def _between(lines: Iterable[str]) -> list[str]:
    """Comments at the margin, and one blank line for each stretch of them."""
    bare = [line.strip() for line in lines]
    return [line for index, line in enumerate(bare) if line or not index or bare[index - 1]]


def _indentation(line: str) -> int:
    line = line.expandtabs(_INDENT)
    return len(line) - len(line.lstrip())

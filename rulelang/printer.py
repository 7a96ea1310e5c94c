"""Write a model as text that parses back to the same model."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias

from .model import (
    FORMAT_VERSION,
    Arithmetic,
    Band,
    Call,
    Chain,
    Comment,
    Comparison,
    Condition,
    Count,
    Element,
    Expression,
    Input,
    Is,
    IsMissing,
    Junction,
    Let,
    Negation,
    Outside,
    Previous,
    Rule,
    RuleSet,
    Term,
    Weighted,
    parts_of,
)
from .numbers import format_number
from .statements import CONTINUATIONS, nests_too_deep

Statement: TypeAlias = Input | Let | Term | Rule

LINE_WIDTH = 100
_QUOTED_LABELS = {"missing", "not", *CONTINUATIONS}


def format_rules(rules: RuleSet) -> str:
    return _format_file(rules, for_reading)


def format_meaning(rules: RuleSet) -> str:
    """The text without comments: equal for two files that differ only in layout or remarks.

    Delivered artifacts carry its hash, so its layout must never change.
    """
    return _format_file(replace(rules, comments=()), format_statement)


def format_settings(rules: RuleSet) -> dict[str, str | None]:
    """What follows each keyword that a file has at most once."""
    return {
        "rulestand": str(FORMAT_VERSION),
        "model": rules.name,
        "precision": rules.precision,
        "run": None if rules.run_column is None else f"from {quote(rules.run_column)}",
        "verdicts": _labels(rules.verdicts),
        "decide": rules.policy,
        "start": _points(rules.start),
        "otherwise": rules.otherwise and format_label(rules.otherwise),
    }


def _format_file(rules: RuleSet, layout: Callable[[Statement], str]) -> str:
    settings = format_settings(rules)
    comments: dict[str, list[Comment]] = defaultdict(list)
    for comment in rules.comments:
        comments[comment.anchor].append(comment)
    if rules.precision == "float32" and "precision" not in comments:
        settings["precision"] = None

    def lines(*keywords: str) -> list[tuple[str, str]]:
        return [(word, f"{word} {settings[word]}") for word in keywords if settings[word]]

    def statements(items: Iterable[Statement]) -> list[tuple[str, str]]:
        return [(anchor_of(item), layout(item)) for item in items]

    sections = [
        lines("rulestand", "model", "precision"),
        lines("run") + statements(rules.values),
        statements(rules.terms),
        lines("verdicts", "decide", "start"),
        statements(rules.rules) + lines("otherwise"),
    ]
    paragraphs = [
        "\n".join(_with_comments(text, comments[anchor]) for anchor, text in section)
        for section in sections
    ]
    paragraphs.append("\n".join(comment.text for comment in comments["end"]))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def for_reading(item: Statement) -> str:
    """With brackets that only help a reader, unless they would nest deeper than a file may."""
    text = _wrapped(item)
    return format_statement(item, sparing=True) if nests_too_deep(text) else text


def _wrapped(item: Statement) -> str:
    """A long `let` goes on inside brackets: one condition of a count to a line, or a few terms."""
    line = format_statement(item)
    if not isinstance(item, Let) or len(line) <= LINE_WIDTH:
        return line
    match item.expression:
        case Count(conditions):
            opening, lines = "count", ",\n    ".join(map(format_condition, conditions))
        case Call(function, (Arithmetic() as inner,)):
            opening, lines = function, _filled(_terms(inner))
        case Arithmetic() as whole:
            opening, lines = "", _filled(_terms(whole))
        case _:
            return line
    return f"{line.partition(' = ')[0]} = {opening}(\n    {lines}\n)"


def _filled(pieces: list[str]) -> str:
    lines = pieces[:1]
    for piece in pieces[1:]:
        fits = len(f"    {lines[-1]} {piece}") <= LINE_WIDTH
        lines[-1:] = [f"{lines[-1]} {piece}"] if fits else [lines[-1], piece]
    return "\n    ".join(lines)


def anchor_of(item: Statement) -> str:
    """What ties a comment to this statement."""
    if isinstance(item, Term):
        return f"term {item.subject} {item.label}"
    return f"{'rule' if isinstance(item, Rule) else 'value'} {item.name}"


def format_statement(item: Statement, sparing: bool = False) -> str:
    """If `sparing`, an `and` inside an `or` goes without brackets."""
    match item:
        case Input():
            return _format_input(item)
        case Let(name, expression, is_output):
            keyword = "output" if is_output else "let"
            return f"{keyword} {name} = {format_expression(expression, sparing)}"
        case Term(subject, label):
            return f"term {subject} is {format_label(label)} = {format_shape(item)}"
        case Rule():
            return _format_rule(item, sparing)


def format_shape(term: Term) -> str:
    return f"{term.shape}({', '.join(map(format_number, term.corners))})"


def format_condition(condition: Condition, sparing: bool = False) -> str:
    match condition:
        case Comparison(left, operator, right):
            return f"{format_expression(left)} {operator} {format_expression(right)}"
        case Chain((first, *links)):
            rest = (f" {link.operator} {format_expression(link.right)}" for link in links)
            return format_condition(first) + "".join(rest)
        case Outside(subject, low, high):
            return f"{subject} outside {format_expression(low)} to {format_expression(high)}"
        case Is(subject, (label,), negated):
            return f"{subject} is {'not ' * negated}{format_label(label)}"
        case Is(subject, labels, negated):
            return f"{subject} {'not ' * negated}in ({_labels(labels)})"
        case IsMissing(subject, negated):
            return f"{subject} is {'not ' * negated}missing"
        case Weighted(inner, weight):
            return f"{format_condition(inner)} weight {format_number(weight)}"
        case Junction(operator, parts):
            return f" {operator} ".join(_part(part, sparing) for part in parts)
    raise TypeError(f"not a condition: {condition!r}")


def format_expression(expression: Expression, sparing: bool = False) -> str:
    match expression:
        case str():
            return expression
        case Negation(operand):
            text = format_expression(operand, sparing)
            return f"-({text})" if isinstance(operand, Arithmetic | Negation) else f"-{text}"
        case Call(function, arguments):
            return f"{function}({', '.join(format_expression(a, sparing) for a in arguments)})"
        case Count(conditions):
            return f"count({', '.join(format_condition(c, sparing) for c in conditions)})"
        case Band(function, subject, start, stop):
            return f"{function}({subject}[{start}:{stop}])"
        case Element(subject, index):
            return f"{subject}[{index}]"
        case Previous(subject, steps):
            return f"previous({subject}, {steps})"
        case Arithmetic():
            return " ".join(_terms(expression, sparing))
        case _:
            return format_number(expression)


def format_label(label: str) -> str:
    return label if label.isidentifier() and label not in _QUOTED_LABELS else quote(label)


def quote(text: str) -> str:
    """Text in quotes, with whatever could hide from a reviewer escaped."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in escaped)


def _format_input(item: Input) -> str:
    words = ["input", f"{item.name}[{item.length}]" if item.length else item.name]
    if item.column != item.name:
        words += ["from", quote(item.column)]
    if item.ends:
        words += ["columns", " to ".join(map(quote, item.ends))]
    if item.unit is not None:
        words += ["unit", quote(item.unit)]
    if item.valid:
        words += ["valid", " to ".join(map(format_number, item.valid))]
    if item.categories:
        words += ["one of", _labels(item.categories)]
    if item.history:
        words += ["history", str(item.history)]
    if item.optional:
        words.append("optional")
    if isinstance(item.default, str):
        words += ["default", format_label(item.default)]
    elif item.default is not None:
        words += ["default", format_number(item.default)]
    return " ".join(words)


def _format_rule(rule: Rule, sparing: bool) -> str:
    outcome = _points(rule.points) if rule.verdict is None else format_label(rule.verdict)
    if rule.certainty is not None:
        outcome += f" certainty {format_number(rule.certainty)}"
    operator = rule.condition.operator if isinstance(rule.condition, Junction) else "and"
    first, *rest = (_part(part, sparing) for part in parts_of(operator, rule.condition))
    pieces = [f"rule {rule.name}: if {first}", *(f"{operator} {part}" for part in rest)]
    pieces.append(f"then {outcome}")
    line = " ".join(pieces)
    return line if len(line) <= LINE_WIDTH else "\n    ".join(pieces)


def _part(condition: Condition, sparing: bool) -> str:
    text = format_condition(condition, sparing)
    is_bracketed = isinstance(condition, Junction) and not (sparing and condition.operator == "and")
    return f"({text})" if is_bracketed else text


def _terms(whole: Arithmetic, sparing: bool = False) -> list[str]:
    rest = (f"{sign} {_operand(operand, whole, sparing)}" for sign, operand in whole.steps)
    return [_operand(whole.first, whole, sparing), *rest]


def _operand(operand: Expression, parent: Arithmetic, sparing: bool) -> str:
    text = format_expression(operand, sparing)
    if isinstance(operand, Arithmetic) and (_is_sum(operand) or not _is_sum(parent)):
        return f"({text})"
    return text


def _is_sum(expression: Arithmetic) -> bool:
    return expression.steps[0][0] in "+-"


def _labels(labels: Iterable[str]) -> str:
    return ", ".join(map(format_label, labels))


def _points(points: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{format_label(verdict)} {amount:+d}" for verdict, amount in points)


def _with_comments(text: str, comments: list[Comment]) -> str:
    above = "".join(f"{comment.text}\n" for comment in comments if not comment.trailing)
    return above + text + "".join(f"  {comment.text}" for comment in comments if comment.trailing)

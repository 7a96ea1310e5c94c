"""Turn the parse tree of one statement into model types."""

import json
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Self

from lark import Token, Tree

from .errors import Mistake
from .formulas import BAND_FUNCTIONS
from .limits import MAX_HISTORY, MAX_READINGS
from .model import (
    Arithmetic,
    Band,
    Call,
    Chain,
    Comparison,
    Count,
    Element,
    Input,
    Is,
    IsMissing,
    Let,
    Negation,
    Outside,
    Previous,
    Rule,
    Term,
    Weighted,
    join,
)


class Word(str):
    """A name or text that knows where it stood, so that the checker can point at it."""

    offset = 0

    def at(self, offset: int) -> Self:
        self.offset = offset
        return self


class Figure(float):
    """A number that knows where it stood."""

    offset = 0

    def at(self, offset: int) -> Self:
        self.offset = offset
        return self


def build(node: Tree | Token | None, base: int, lengths: Mapping[str, int]) -> Any:
    """`base` is the statement's offset in the file, and `lengths` those of the arrays above it."""
    if node is None:
        return None
    if isinstance(node, Token):
        return _read_token(node, base + (node.start_pos or 0))
    return _build_node(node.data, [build(child, base, lengths) for child in node.children], lengths)


def _read_token(token: Token, offset: int) -> Word | Figure:
    text: str = token.value
    if token.type == "NUMBER":
        return Figure(text).at(offset)
    if token.type == "NAME" and not text.isidentifier():
        stray = next(at for at, char in enumerate(text) if not (text[:1] + char).isidentifier())
        message = f"{text[stray]!r} cannot be part of a name; use letters, digits and '_'"
        raise Mistake(message + ', and put other text in straight "quotes"', offset + stray)
    if token.type == "STRING":
        try:
            text = json.loads(text, strict=False).encode().decode()
        except ValueError:
            message = r"this text has an unknown escape; write \\ for a backslash"
            raise Mistake(message, offset + text.index("\\")) from None
    return Word(text).at(offset)


def _build_node(kind: str, parts: list[Any], lengths: Mapping[str, int]) -> Any:
    match kind, parts:
        case "number" | "signed", [sign, Figure() as figure]:
            return Figure(-figure if sign == "-" else figure).at(parts[0].offset)
        case "signed", [sign, operand]:
            return Negation(operand) if sign == "-" else operand
        case "sum" | "product", [first, *rest]:
            return Arithmetic(first, _pairs(rest))
        case "element", [name, index]:
            return Element(name, _counted(index, "an index", 0))
        case "slice", [name, start, stop]:
            # It has no function until the call around it is built.
            first = 0 if start is None else _counted(start, "an index", 0)
            last = lengths.get(name, 0) if stop is None else _counted(stop, "an index", 0)
            return Band("", name, first, last)
        case "call", [function, Band("", name, start, stop)] if function in BAND_FUNCTIONS:
            return Band(function, name, start, stop)
        case "call", [function, str(name)] if function in BAND_FUNCTIONS and name in lengths:
            return Band(function, name, 0, lengths[name])
        case "call", ["previous", str(name), Figure() as steps]:
            return Previous(name, _counted(steps, "the number of steps back", 1))
        case "call", [function, *arguments]:
            return Call(function, tuple(arguments))
        case "count", _:
            return Count(tuple(parts))
        case "comparison", _:
            sides = zip(pairwise(parts[::2]), parts[1::2], strict=True)
            links = tuple(Comparison(left, operator, right) for (left, right), operator in sides)
            return links[0] if len(links) == 1 else Chain(links)
        case "outside", _:
            return Outside(*parts)
        case "is_label", [subject, negation, label]:
            return Is(subject, (label,), negation is not None)
        case "is_among", [subject, negation, labels]:
            return Is(subject, labels, negation is not None)
        case "is_missing", [subject, negation]:
            return IsMissing(subject, negation is not None)
        case "weighted", _:
            return Weighted(*parts)
        case "all" | "any", _:
            return join("and" if kind == "all" else "or", parts)
        case "labels" | "clause", _:
            return tuple(parts)
        case "points", _:
            return tuple((verdict, _whole(points)) for verdict, points in _pairs(parts))
        case "input", [name, length, *clauses]:
            return _build_input(name, length, clauses)
        case "let" | "output", [name, expression]:
            return Let(name, expression, kind == "output")
        case "term", [subject, label, shape, *corners]:
            return Term(subject, label, shape, tuple(corners))
        case "verdict_rule", [name, condition, verdict, *certainty]:
            return Rule(name, condition, verdict, certainty=next(iter(certainty), None))
        case "points_rule", [name, condition, points]:
            return Rule(name, condition, points=points)
        case _:
            (only,) = parts
            return only


def _pairs(parts: list[Any]) -> tuple[tuple[Any, Any], ...]:
    return tuple(zip(parts[::2], parts[1::2], strict=True))


def _whole(points: Figure) -> int:
    if not points.is_integer():
        raise Mistake("points are whole numbers; scale all points up, or round this one", points)
    return int(points)


def _counted(figure: Figure, what: str, least: int, most: int = MAX_READINGS) -> int:
    if not (figure.is_integer() and least <= figure <= most):
        raise Mistake(f"{what} must be a whole number from {least} to {most:,}", figure)
    return int(figure)


def _build_input(name: Word, length: Figure | None, clauses: list[tuple[Any, ...]]) -> Input:
    given: dict[str, Any] = {}
    for keyword, *rest in clauses:
        if keyword in given:
            raise Mistake(f"{keyword!r} is given twice for this input; keep one", keyword)
        given[keyword] = (
            (rest[0], rest[2]) if keyword in ("valid", "columns") else rest[-1] if rest else True
        )
    return Input(
        name,
        column=given.get("from", name),
        unit=given.get("unit"),
        valid=given.get("valid"),
        categories=given.get("one", ()),
        optional="optional" in given,
        default=given.get("default"),
        ends=given.get("columns", ()),
        length=0 if length is None else _counted(length, "an array's length", 1),
        history=_counted(given["history"], "a history", 1, MAX_HISTORY)
        if "history" in given
        else 0,
    )

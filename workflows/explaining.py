"""Gather one part's readings from a table and from typed words, and explain its verdict."""

import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..rulelang import RuleSet, RulestandError
from ..rulelang.errors import listing, suggest
from ..rulelang.model import Input
from ..runtime import History, Model
from ..runtime.blocks import array_columns
from ..runtime.explaining import Explanation
from ..runtime.history import run_ages
from ..runtime.tables import Block, Files, Form, read_blocks
from ..runtime.tables.formats import OTHER_ENDINGS
from ..runtime.words import Words
from .judging import require_inputs
from .phrases import counted

_MOST_LISTED = 5
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".gz", *OTHER_ENDINGS)


class Explained(NamedTuple):
    explanation: Explanation
    data: str | None
    row: int | None
    typed: list[str]
    """The words that gave or replaced readings."""


class _Row(NamedTuple):
    number: int
    header: Collection[str]
    cells: dict[str, list[Any]]
    """For each input's name, its elements, or its reading and the earlier ones."""


def explain_part(
    model: Model, words: Sequence[str], number: int | None, where: str | None, form: Form
) -> Explained:
    """`words` are files and NAME=VALUE readings. The readings replace those of the table's row."""
    rules = model.rules
    typed = [word for word in words if "=" in word and not _is_file(rules, word)]
    paths = [word for word in words if word not in typed]
    if not paths and (number is not None or where is not None):
        raise RulestandError("--row and --where choose from a table; give one")
    searched = (where or "").partition("=")[0].strip()
    data = Files(paths, form).expecting(rules, exact=[searched]) if paths else None
    row = _find_row(rules, data, number, where) if data else None
    cells, header = (row.cells, row.header) if row else ({}, ())
    names = [word.partition("=")[0].strip() for word in typed]
    if twice := [
        name for name in dict.fromkeys(names) if names.count(name) > 1 and name in rules.positions
    ]:
        raise RulestandError(f"{listing(twice)} is given twice; keep one value")
    for word in typed:
        _apply(rules, header, word, cells)
    needed = (item for item in rules.inputs if not item.optional and item.default is None)
    if absent := [item.name for item in needed if item.name not in cells]:
        message = f"no reading is given for {listing(absent)}"
        raise RulestandError(f"{message}; add {absent[0]}=VALUE, or a table")
    part = {item.column: _cell(item, cells.get(item.name, [None])) for item in rules.inputs}
    explanation = model.decide(part).explain(header)
    return Explained(explanation, str(data) if data else None, row and row.number, typed)


def _cell(item: Input, cells: list[Any]) -> Any:
    return cells if item.is_window else cells[0]


def _is_file(rules: RuleSet, word: str) -> bool:
    """Folders may be named like day=3, also in a pattern."""
    if any(word.startswith((f"{i.name}=", f"{i.column}=")) for i in rules.inputs):
        return os.path.isfile(word)
    return os.path.exists(word) or word.lower().endswith(_TABLE_ENDINGS)


def _split(word: str, known: Collection[str]) -> tuple[str, str]:
    """At the first "=" that follows a known name, since a column's name may hold one."""
    cuts = [at for at, letter in enumerate(word) if letter == "="]
    cut = next((at for at in cuts if word[:at].strip() in known), cuts[0])
    return word[:cut].strip(), word[cut + 1 :].strip()


def _apply(rules: RuleSet, header: Collection[str], word: str, cells: dict[str, list[Any]]) -> None:
    places = _places(rules, header)
    name, value = _split(word, places)
    if name not in places:
        if any(let.name == name for let in rules.lets):
            raise RulestandError(f"{word}: {name!r} is computed; give the readings behind it")
        advice = suggest(name, places, f"they read {listing(item.name for item in rules.inputs)}")
        raise RulestandError(f"{word}: the rules read no {name!r}; {advice}")
    item, offset = places[name]
    given = value.split(",") if item.is_window and offset is None else [value]
    if len(given) > item.width or (item.length and offset is None and len(given) < item.length):
        wanted = f"{'at most ' * bool(item.history)}{item.width:,} readings"
        raise RulestandError(f"{name} takes {wanted} with commas between, not {len(given):,}")
    for reader in (other for other in rules.inputs if other.column == item.column):
        own = cells.setdefault(reader.name, [None] * reader.width)
        own[offset or 0 : (offset or 0) + len(given)] = given


def _places(rules: RuleSet, header: Collection[str]) -> dict[str, tuple[Input, int | None]]:
    """What may stand before "=": its input, and its place in that unless it is the whole."""
    places: dict[str, tuple[Input, int | None]] = {i.name: (i, None) for i in rules.inputs}
    for item in rules.inputs:
        places[item.column] = item, None
        places |= {f"{item.name}[{at}]": (item, at) for at in range(item.length)}
        if item.length and header:
            places |= {name: (item, at) for at, name in enumerate(array_columns(item, header))}
    return places


def _find_row(rules: RuleSet, data: Files, number: int | None, where: str | None) -> _Row:
    if number is not None and where is not None:
        raise RulestandError("give --row or --where, not both")
    if where is not None and "=" not in where:
        raise RulestandError(f"--where takes COLUMN=VALUE, such as serial=P-001, not {where!r}")
    if number is not None and number < 1:
        raise RulestandError(f"--row {number}: rows are counted from 1, below the header")
    row, matches, count, earlier = None, [], 0, _Earlier(rules)
    for block in read_blocks(data):
        if not count:
            require_inputs(rules, block.header)
        if where is None:
            hits = [at for at in [(number or 1) - 1 - count] if 0 <= at < block.rows]
        else:
            column, value = _split(where, block.header.places)
            block.header.require([column])
            cells, values = block.copied(column), [value]
            values += block.header.copied(block.header.place(column), Words.of(values))
            is_hit = np.array([cell.strip() in values for cell in cells.spellings], bool)
            hits = np.flatnonzero(is_hit[cells.codes]).tolist()
        if row is None:
            earlier.read(block, hits[0] + 1 if hits else block.rows)
            if hits:
                cells = {
                    i.name: earlier.of(i) if i.history else _own(i, block, hits[0])
                    for i in rules.inputs
                }
                row = _Row(count + hits[0] + 1, block.header.places, cells)
        matches += (count + at + 1 for at in hits)
        count += block.rows
        if row and (number or (where is None and count > 1)):
            break
    if number is None and where is None and count > 1:
        raise RulestandError(f"{data}: choose a part with --row N or --where COLUMN=VALUE")
    if row is None:
        lack = f"no row has {where}" if where else f"there is no row {number or 1:,}"
        raise RulestandError(f"{data}: {lack}; the table has {counted(count, 'row')}")
    if len(matches) > 1:
        some = ", ".join(map(str, matches[:_MOST_LISTED])) + ", ..." * (len(matches) > _MOST_LISTED)
        message = f"{data}: {len(matches):,} rows have {where} ({some})"
        raise RulestandError(f"{message}; choose one with --row")
    return row


def _own(item: Input, block: Block, at: int) -> list[Any]:
    columns = array_columns(item, block.header.places) if item.length else [item.column]
    return [block.text(column, slice(at, at + 1))[0] for column in columns]


class _Earlier:
    """The last rows of the columns that have a history, and of the one that marks a run."""

    def __init__(self, rules: RuleSet) -> None:
        self._depth = rules.history + 1
        self._marker = rules.run_column if rules.history else None
        columns = [item.column for item in rules.inputs if item.history]
        self._tails: dict[str, list[str]] = {c: [] for c in [*columns, self._marker] if c}

    def read(self, block: Block, stop: int) -> None:
        for column, tail in self._tails.items():
            tail += block.text(column, slice(max(stop - self._depth, 0), stop))
            del tail[: -self._depth]

    def of(self, item: Input) -> list[Any]:
        """The last reading and those before it in its run, newest first."""
        tail = self._tails[item.column]
        starts = History().run_starts(self._tails[self._marker]) if self._marker else None
        age = run_ages(starts, len(tail))[-1]
        return [*tail[::-1][: age + 1], *[None] * item.history][: item.width]

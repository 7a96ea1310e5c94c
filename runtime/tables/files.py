"""The files that together hold one table."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Self, TypeAlias

from ...rulelang import RuleSet
from ..columns import DataError
from .form import Expected, Form
from .layout import Layout
from .spellings import Vocabulary

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | Iterable[FilePath]


class Found:
    """What reading has shown so far. A pipe could not be asked again."""

    def __init__(self) -> None:
        self.units: dict[str, str] = {}
        self.encodings: dict[Path, str] = {}
        """Those that had to be guessed."""
        self.hint = ""
        """That of the first file's header."""
        self.sheet: tuple[Layout, list[str]] | None = None
        """A lone workbook's rows as lines of text."""
        self.vocabularies = defaultdict[str, Vocabulary](Vocabulary)


class Files(tuple[Path, ...]):
    """In the order of their rows. Patterns are expanded here, since Windows shells do not."""

    form: Form
    expected: Expected
    found: Found

    def __new__(cls, source: Source, form: Form | None = None) -> Self:
        if isinstance(source, cls):
            return source
        names = [source] if isinstance(source, str | os.PathLike) else source
        paths = [path for name in names for path in _matches(os.fspath(name))]
        if _are_spelt_out_by_a_shell(list(map(str, paths))):
            paths.sort(key=lambda path: _counting_order(str(path)))
        if not paths:
            raise DataError("no file is given")
        places = set()
        for path in paths:
            if (place := os.path.realpath(path)) in places:
                raise DataError(f"{path}: this file is given twice, so its rows would count twice")
            places.add(place)
        files = super().__new__(cls, paths)
        files.form, files.expected, files.found = form or Form(), Expected(), Found()
        return files

    def __copy__(self) -> Self:
        files = tuple.__new__(type(self), self)
        vars(files).update(vars(self))
        return files

    def expecting(
        self,
        rules: RuleSet | None = None,
        names: Iterable[str | None] = (),
        *,
        exact: Iterable[str | None] = (),
        prefixes: Iterable[str] = (),
        words: Mapping[str, Sequence[str]] | None = None,
    ) -> Self:
        """The same files, for a job that also reads these columns. See `Expected`."""
        files, old, words = copy(self), self.expected, dict(words or {})
        inputs = rules.inputs if rules else old.inputs
        marker = rules.run_column if rules and rules.history else None
        copied = [*old.exact, *filter(None, [*exact, marker])]
        for item in (item for item in inputs if item.categories):
            words[item.column] = [*words.get(item.column, ()), *map(str, item.categories)]
        files.expected = Expected(
            inputs,
            list(dict.fromkeys([*old.names, *filter(None, names), *copied])),
            list(
                dict.fromkeys([*old.prefixes, *prefixes, *(i.column for i in inputs if i.length)])
            ),
            {**old.words, **words},
            set(copied),
            {*old.readings, *(item.column for item in inputs)},
        )
        return files

    def __str__(self) -> str:
        return f"{self[0]}{self._others}"

    @property
    def name(self) -> str:
        """Without folders."""
        return self[0].name + self._others

    @property
    def _others(self) -> str:
        more = len(self) - 1
        return f" and {more:,} more file{'s' * (more > 1)}" if more else ""

    @property
    def can_be_reread(self) -> bool:
        """A pipe cannot. An absent file is left for the reader to report."""
        return all(path.is_file() or path.is_dir() or not path.exists() for path in self)

    def require_rereading(self, job: str) -> None:
        if not self.can_be_reread:
            message = f"{self}: {job} reads the table more than once, which a pipe does not allow"
            raise DataError(f"{message}; save it as a file")

    def include(self, path: Path) -> bool:
        return path.exists() and any(own.exists() and own.samefile(path) for own in self)


def _matches(name: str) -> list[Path]:
    if os.path.lexists(name) or not re.search(r"[*?[]", name):
        return [Path(name)]
    found = [path for path in glob.glob(name, recursive=True) if not os.path.isdir(path)]
    if not found:
        raise DataError(f"{name}: no file matches this")
    return list(map(Path, sorted(found, key=_counting_order)))


def _are_spelt_out_by_a_shell(names: list[str]) -> bool:
    """It puts log10 before log9, so quotes around a pattern would change what a history holds."""
    if len({re.sub(r"\d+", "0", name) for name in names}) != 1:
        return False
    # Most locales pass over punctuation when they sort.
    return names in (sorted(names), sorted(names, key=lambda name: re.sub(r"[\W_]", "", name)))


def _counting_order(name: str) -> tuple[str, str]:
    """log9 comes before log10, as it was recorded."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(32), name), name

"""Where a file keeps each of the table's columns, and how it spells their cells."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from ...rulelang.errors import closest, listing
from ..columns import DataError, naming
from ..windows import numbered_families
from ..words import Words
from .files import Files
from .layout import Layout
from .matching import check_units, loosely, renamings
from .numerals import Numerals
from .spellings import Speller
from .units import are_alike


class Header:
    def __init__(self, layout: Layout, path: Path, files: Files, first: "Header | None") -> None:
        """`first` is that of the table's first file, whose order of columns the table has."""
        self.layout, self.path, self.width = layout, path, len(layout.names)
        self._files, self._spellers = files, dict[int, Speller]()
        self.first: Header = first or self
        with naming(path):
            _check(layout.names)
            self._name_columns()
            if first:
                _check_alike(self, first)
        files.found.hint = self.first.hint
        own = {name: place for place, name in enumerate(self.names)}
        unnamed = (place for place, name in enumerate(self.names) if not name)
        self.order = [own[name] if name else next(unnamed, None) for name in self.first.names]
        """This file's place for each column of the table."""
        # No rule can name a column without a heading, such as a data frame's row numbers.
        self.places = {name: own[name] for name in self.first.names if name}
        self.require([*files.form.units, *files.form.exact])
        self._exact = set(map(self.place, files.form.exact))
        self._copied = {self.places.get(name) for name in files.expected.exact}
        self._copied -= {self.places.get(item.column) for item in files.expected.inputs}

    def _name_columns(self) -> None:
        written, form, expected = self.layout.names, self._files.form, self._files.expected
        units = dict.fromkeys(written) | dict(zip(written, self.layout.units, strict=False))
        renamed = renamings(units, expected, () if self.first is self else self.first.places)
        self.names = [renamed.get(name, name) for name in written]
        self.units = {renamed.get(n, n): unit for n, unit in units.items() if n and unit}
        given = {self._own(name, self.names): unit for name, unit in form.units.items()}
        self.units |= given
        own = dict(zip(self.names, written, strict=True))
        check_units(expected.inputs, own, self.units, given)
        for name, unit in self.units.items():
            if not are_alike(unit, earlier := self._files.found.units.setdefault(name, unit)):
                clash = f"the column {name!r} is in {unit}, but in {earlier} in an earlier file"
                raise DataError(f"{clash}; if those are the same, add --unit '{name}={earlier}'")

    def _own(self, name: str, names: Collection[str]) -> str:
        if name in names:
            return name
        written = dict(zip(self.layout.names, self.names, strict=True))
        return written.get(name) or loosely(name, names) or name

    def has(self, name: str) -> bool:
        return self._own(name, self.places) in self.places

    def place(self, name: str) -> int:
        return self.places[self._own(name, self.places)]

    def require(self, wanted: Iterable[str]) -> None:
        with naming(self.path):
            names = [self._own(name, self.places) for name in wanted]
        require_columns(self.places, names, self.path, self.hint)

    @property
    def hint(self) -> str:
        encoding = self._files.found.encodings.get(self.path)
        guess = encoding and f"it was read as {encoding} (see --encoding)"
        return "; ".join(filter(None, [self.layout.hint, guess]))

    @property
    def has_only_readings(self) -> bool:
        """Then a row of empty cells may be a part. Elsewhere a part has a name, time or label."""
        expected = self._files.expected
        others = self.places.keys() - expected.readings
        for prefix in expected.prefixes:
            others -= {key for _, family in numbered_families(prefix, others) for _, key in family}
        return bool(expected.readings) and not others

    def respelt(self, place: int, words: Words) -> Words:
        """As a clean file would have them."""
        name, numerals = self.names[place], self.layout.numerals
        if place in self._exact:
            return words
        if place in self._copied:
            if numerals.mark == ".":
                return words
            cells = [c if "," not in c else numerals.spelt(c, Numerals()) for c in words.spellings]
            return Words(cells, words.codes)
        if place not in self._spellers:
            listed = self._files.expected.words.get(name, ())
            self._spellers[place] = Speller(listed, numerals, self._files.found.vocabularies[name])
        with naming(self.column(place)):
            return self._spellers[place].respelt(words)

    def column(self, place: int) -> str:
        """For a message."""
        return f"{self.path}: in the column {self.layout.names[place]!r}"


def require_columns(
    table: Collection[str], wanted: Iterable[str], path: object, hint: str = ""
) -> None:
    absent = [name for name in dict.fromkeys(wanted) if name not in table]
    if absent:
        match = closest(absent[0], table)
        guess = f" (did you mean {match!r}?)" if match else ""
        columns = "; ".join(filter(None, [listing(table, most=60), hint]))
        raise DataError(f"{path}: no column {listing(absent)}{guess}; its columns are {columns}")


def _check(names: list[str]) -> None:
    if "\0" in "".join(names):
        raise DataError("this is neither text nor an Excel, Parquet or TDMS file")
    if not names:
        raise DataError("the file is empty")
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise DataError(f"more than one column is called {listing(repeated)}; rename one")


def _check_alike(header: Header, first: Header) -> None:
    own, wanted = (dict.fromkeys(filter(None, each.names)) for each in (header, first))
    differences = [
        f"{verb} {listing(names)}"
        for verb, some, others in (("lacks", wanted, own), ("also has", own, wanted))
        if (names := [name for name in some if name not in others])
    ]
    if differences:
        message = f"its columns differ from those of {first.path}"
        raise DataError(f"{message}: it {' and '.join(differences)}")

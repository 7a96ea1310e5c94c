"""Names in the rule language for columns, rules and `let`s."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from ..rulelang.limits import MAX_NAME
from ..rulelang.statements import CONTINUATIONS
from ..runtime.tables.units import split_unit

# With room for what is added to tell names apart.
_LONGEST = MAX_NAME - 100


def identifier(text: str) -> str:
    """A name in the rule language, in the text's own script."""
    letters = (
        char if f"a{char}".isidentifier() else " " for char in unicodedata.normalize("NFC", text)
    )
    name = "_".join("".join(letters).split())[:_LONGEST].strip("_")
    return name if name.isidentifier() and name not in CONTINUATIONS else f"x_{name}".rstrip("_")


def distinct(name: str, taken: Collection[str]) -> str:
    candidates = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(c for c in candidates if c not in taken)


def names_and_units(columns: list[str]) -> Iterable[tuple[str, str | None]]:
    """`Torque [Nm]` is named Torque, unless its bracket is all that tells it from another."""
    parts = list(map(split_unit, columns))
    stems, taken = Counter(stem for stem, _ in parts), set(columns)
    for column, part in zip(columns, parts, strict=True):
        stem, unit = part if stems[part[0]] == 1 else (column, None)
        name = identifier(stem)
        if name != column:
            name = distinct(name, taken)
            taken.add(name)
        yield name, unit


class Names:
    """Hands out names that differ from each other and from those already taken."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._numbers: Counter[str] = Counter()

    def take(self, wanted: str) -> str:
        name = distinct(identifier(wanted), self._taken)
        self._taken.add(name)
        return name

    def numbered(self, verdict: str) -> str:
        """`leak_1`, `leak_2` and so on, for the rules that give a verdict."""
        self._numbers[verdict] += 1
        return self.take(f"{verdict_stem(verdict)} {self._numbers[verdict]}")


def verdict_stem(verdict: str) -> str:
    return verdict if verdict[0].isalpha() else f"class {verdict}"

"""Read words that differ only by case or spaces as one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..words import Words
from .numerals import Numerals

# A column with more words than this holds names of parts, which are left as they are.
_MOST_WORDS = 20_000
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0*")


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def spelt_as(word: str, listed: Sequence[str]) -> str:
    """The one listed word that differs from it only by case or spaces, or else itself."""
    alike = [each for each in listed if _key(each) == _key(word)]
    return alike[0] if len(alike) == 1 else word


def spelt_labels(verdicts: Sequence[str], good: str | None) -> list[str]:
    return [*map(str, verdicts), *([spelt_as(good.strip(), verdicts)] if good else [])]


class Vocabulary:
    """The spelling chosen for each word of a column. Every pass over a table shares it."""

    def __init__(self) -> None:
        self.chosen: dict[str, str] = {}
        self.respelt: dict[str, str] = {}


class Speller:
    """For one column of one file. A listed word is itself, even if it is NA or 1,5."""

    def __init__(self, listed: Sequence[str], numerals: Numerals, vocabulary: Vocabulary) -> None:
        self._numerals, self._vocabulary = numerals, vocabulary
        self._known = {word: word for word in listed}
        times = Counter(map(_key, self._known))
        self._by_key = {key: word for word in self._known if times[key := _key(word)] == 1}
        self._listed = frozenset(listed)

    def respelt(self, words: Words) -> Words:
        new = [at for at, cell in enumerate(words.spellings) if cell not in self._known]
        has_room = len(self._known) + len(new) <= _MOST_WORDS + len(self._listed)
        if not has_room and not self._listed:
            plain = self._numerals.all_plain(words.spellings)
            return Words([self._known.get(cell, cell) for cell in plain], words.codes)
        found = {}
        if new:
            # The most common spelling comes first, so that the others take it.
            times = np.bincount(words.codes, minlength=len(words.spellings))[new]
            for cell in (words.spellings[new[at]] for at in np.argsort(-times, kind="stable")):
                found[cell] = self._spelling(cell, has_room)
        spellings = [
            found[cell] if cell in found else self._known[cell] for cell in words.spellings
        ]
        if has_room:
            self._known |= found
        return Words(spellings, words.codes)

    def _spelling(self, cell: str, has_room: bool) -> str:
        if cell.strip() in self._listed:
            return cell.strip()
        word, chosen = self._numerals.plain(cell).strip(), self._vocabulary.chosen
        key = _key(word)
        spelling = self._by_key.get(key) or chosen.get(key, word)
        if has_room and key not in self._by_key:
            chosen[key] = spelling
        if has_room and spelling != word and not _WHOLE_NUMBER.fullmatch(max(spelling, word)):
            self._vocabulary.respelt[word] = spelling
        return spelling


def _key(word: str) -> str:
    match = _WHOLE_NUMBER.fullmatch(word)
    return match[1] if match else folded(word).removesuffix(".")

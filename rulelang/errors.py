"""The errors that a user's files and arguments can cause."""

from collections.abc import Iterable


class RulestandError(ValueError):
    """Bad input. The message names the place and the cause, and is fit to show as it is."""


class RuleFileError(RulestandError):
    """A mistake in a rule file, shown with its line and a caret."""

    def __init__(self, message: str, text: str, offset: int, path: str) -> None:
        super().__init__(message, text, offset, path)
        line_start = text.rfind("\n", 0, offset) + 1
        self.message = message
        self.path = path
        self.line = text.count("\n", 0, offset) + 1
        self.column = offset - line_start + 1
        self.source_line = text[line_start:].partition("\n")[0]

    def __str__(self) -> str:
        start = max(0, self.column - 100)
        excerpt = self.source_line[start : self.column + 80]
        # Tabs would move the caret, and control characters would drive the terminal.
        shown = "".join(char if char.isprintable() else " " for char in excerpt)
        caret = " " * (self.column - 1 - start) + "^"
        return f"{self.path}:{self.line}:{self.column}: {self.message}\n    {shown}\n    {caret}"


class Mistake(Exception):
    """A mistake at an offset in a text; `parse` adds the file and the line."""

    def __init__(self, message: str, place: object) -> None:
        super().__init__(message)
        self.message = message
        self.offset: int = place if isinstance(place, int) else getattr(place, "offset", 0)


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a misspelling of."""
    from difflib import get_close_matches  # Only mistakes pay for this import.

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """A "did you mean" question if a known word is close, else the advice in `otherwise`."""
    match = closest(word, known)
    return otherwise if match is None else f"did you mean {match!r}?"


def listing(words: Iterable[str], most: int = 12) -> str:
    """Quoted words for a one-line message, cut short when there are many."""
    quoted = [repr(word) for word in words]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest

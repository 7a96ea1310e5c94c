"""A file's bytes as lines of text."""

import codecs
import json
import re
import zlib
from collections.abc import Callable, Iterator
from gzip import BadGzipFile
from io import BufferedIOBase
from itertools import islice

_PIECE_BYTES, _LONGEST_LINE = 1 << 20, 1 << 26
_LINE_END = re.compile(r"\n|\r\n|\r(?=[^\n])")
_LATIN = ("cp1252", "cp1250", "cp1254")
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp932", "gb18030", "cp949")
_LEAST_CONFIDENCE, _MOST_WORDS = 0.03, 1000
CUT_OFF = "the file seems to be cut off here"


class Damage(Exception):
    """What is wrong after the text that has come so far. The reader adds the place."""


def decoded(
    file: BufferedIOBase, encoding: str | None, tell: Callable[[str], None]
) -> Iterator[str]:
    """In pieces. `tell` hears the encoding if it had to be guessed."""
    decoder, may_guess = None, encoding is None
    try:
        while raw := file.read1(_PIECE_BYTES):
            # JSON's rule for byte-order marks, and for UTF-16 without one, serves any text.
            encoding = encoding or json.detect_encoding(raw)
            decoder = decoder or codecs.getincrementaldecoder(encoding)()
            try:
                text = decoder.decode(raw)
            except UnicodeDecodeError as error:
                before = error.object[: error.start]
                if not (may_guess and encoding == "utf-8" and before.isascii()):
                    yield before.decode(encoding, "replace")
                    raise
                tell(encoding := _code_page(error.object))
                decoder = codecs.getincrementaldecoder(encoding)()
                text = decoder.decode(error.object)
            may_guess &= text.isascii()
            yield text
        yield decoder.decode(b"", final=True) if decoder else ""
    except UnicodeError as error:
        if getattr(error, "reason", "") in ("unexpected end of data", "truncated data"):
            raise Damage(CUT_OFF) from None
        advice = "if the file is sound, name its encoding with --encoding, such as cp1252"
        raise Damage(f"this is no {encoding} text; {advice}") from None
    except EOFError:
        raise Damage(f"the compressed file is damaged; {CUT_OFF}") from None
    except (BadGzipFile, zlib.error) as error:
        raise Damage(f"the compressed file is damaged ({error})") from None


def _code_page(raw: bytes) -> str:
    try:
        import chardet
    except ModuleNotFoundError:
        raise Damage("this is not UTF-8; name its encoding with --encoding") from None
    # Among thousands of digits, the few words would count for nothing.
    words = (w for w in dict.fromkeys(re.split(rb"[0-9,;\t\r\n]+", raw)) if not w.isascii())
    sample = b" ".join(islice(words, _MOST_WORDS))
    # A lone degree sign or accent fits many code pages, and then the Western one is the best bet.
    is_latin = not re.search(rb"[\x80-\xff]{3}", sample)
    guess = chardet.detect(sample, include_encodings=_LATIN + _OTHER_SCRIPTS * (not is_latin))
    if is_latin and guess["confidence"] < _LEAST_CONFIDENCE:
        return _LATIN[0]
    return codecs.lookup(guess["encoding"] or _LATIN[0]).name


class Lines:
    """Hands out pieces of text as whole lines, with any line ending."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces, self._text, self._at = pieces, "", 0

    def read(self, size: int = 1) -> str:
        """Up to the end of the line that holds this many letters; nothing at the end."""
        self._fill(size)
        while not (end := _LINE_END.search(self._text, self._at + size - 1)):
            if (waiting := len(self._text) - self._at) > size + _LONGEST_LINE:
                raise Damage(f"this line is over {_LONGEST_LINE:,} letters long")
            if not self._fill(waiting + 1 + max(waiting - size, 0)):
                break
        start, self._at = self._at, end.end() if end else len(self._text)
        return self._text[start : self._at]

    def unread(self, text: str) -> None:
        self._text, self._at = text + self._text[self._at :], 0

    def are_over(self) -> bool:
        return self._at == len(self._text) and not self._fill(1)

    def count_waiting(self) -> int:
        return len(_LINE_END.findall(self._text, self._at))

    def _fill(self, size: int) -> bool:
        """Whether more text came."""
        parts, waiting = [], len(self._text) - self._at
        try:
            while waiting < size and (piece := next(self._pieces, None)) is not None:
                parts.append(piece)
                waiting += len(piece)
        finally:
            if parts:
                self._text, self._at = "".join([self._text[self._at :], *parts]), 0
        return any(parts)

"""Know the rows of a training table again, in any file, from hashes of a few of their readings.

Only the lowest hashes are kept. A later row can be checked if its hash is as low, which is true of
the same rows wherever they stand, so a subset is recognised as well as a copy.

Whoever can test a row can also try all rows. So a hash keeps so few bits that over a hundred
plausible rows share it, and where such hashes would tell nothing, none are kept.
"""

import base64
import hashlib
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.layout import checked_spans
from ..runtime.columns import read_numbers
from ..runtime.tables import Files, Table, read_blocks, read_chunks
from ..runtime.words import Words
from ..trainer.arrays import Lines
from ..trainer.confidence import interval
from ..trainer.features import Feature

_MOST_COLUMNS, _MOST_HASHES, _FEWEST_CHECKED = 8, 4096, 10
# A spreadsheet or a float32 array keeps this many.
_DIGITS = {"float32": 6, "float64": 12}
_ROWS_FOR_DIGITS, _LOST_DIGITS = 2_000, 0.5
_SPARED_BITS, _FEWEST_EXTRA_BITS, _MOST_EXTRA_BITS = 8, 6, 12
_HASH, _KEPT = np.dtype("<u8"), np.dtype("<u4")


class Recognition(NamedTuple):
    trained_on: Literal["all", "some", "none", "not known"]
    reason: str


@dataclass(frozen=True)
class RowHashes:
    columns: list[str]
    text: list[str]
    """Those of the columns that hold categories."""
    digits: int
    """The significant digits that are hashed."""
    rows: int = 0
    total: int = 0
    """The sum of all hashes, which is the same for the same rows in any order."""
    lowest: str = ""
    bits: int = 0
    """How many leading bits of each of those are kept."""
    repeated: float = 0.0
    """The share of rows that have a twin, and so the chance that a new row has one."""
    written_digits: Sequence[float] = ()
    """For each column, how many significant digits its readings have on average."""

    def of(self, chunk: Table) -> np.ndarray:
        hashes = np.zeros(len(chunk[self.columns[0]]), _HASH)
        for name in self.columns:
            hashes = _stirred(hashes ^ _cell_keys(chunk[name], self.digits))
        return hashes

    def digits_in(self, chunk: Table) -> list[float]:
        columns = (read_numbers(chunk[name][:_ROWS_FOR_DIGITS]) for name in self.columns)
        return [_mean_digits(readings, self.digits) for readings in columns]

    def variety_in(self, chunk: Table) -> float:
        """The bits that it takes to name a plausible row, at least."""
        keys = (_cell_keys(chunk[name], self.digits)[:_ROWS_FOR_DIGITS] for name in self.columns)
        return sum(map(_variety, keys))

    def chunks(self, data: Files) -> Iterator[Table]:
        return read_chunks(data, self.columns, self.text)

    @property
    def kept(self) -> np.ndarray:
        return np.frombuffer(base64.b64decode(self.lowest), _KEPT)


def file_hashes(data: Files) -> list[dict[str, str]]:
    hashes = []
    for path in data:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        hashes.append({"name": path.name, "sha256": digest.hexdigest()})
    return hashes


def remember_rows(
    data: Files, rules: RuleSet, features: Sequence[Feature], lines: Lines
) -> dict[str, Any]:
    """More columns tell rows apart better, but a later table may hold only the rules' own.

    Counters and serial numbers are no features, so renumbering the rows changes nothing.
    """
    own, spans = [], checked_spans(rules)
    for item in rules.inputs:
        if item.length:
            used = [at - rules.positions[item.name] for span in spans[item.name] for at in span]
            own += [lines[item.column][at] for at in used[:: len(used) // _MOST_COLUMNS + 1]]
        else:
            own.append(item.column)
    others = [lines.get(feature.column, [feature.column])[0] for feature in features]
    text = {each.column for each in (*features, *rules.inputs) if each.categories}
    choices = (tuple(dict.fromkeys(names))[:_MOST_COLUMNS] for names in (own + others, own))
    tallies = [
        _Tally(RowHashes(list(names), [n for n in names if n in text], _DIGITS[rules.precision]))
        for names in dict.fromkeys(filter(None, choices))
    ]
    for chunk in tallies[0].plan.chunks(data):
        for tally in tallies:
            tally.add(chunk)
    return {"files": file_hashes(data), "row_hashes": [tally.as_json() for tally in tallies]}


class _Tally:
    def __init__(self, plan: RowHashes) -> None:
        self.plan, self.rows, self.total, self.written_digits = plan, 0, 0, []
        self._lowest, self._times = np.empty(0, _HASH), np.empty(0)
        self._variety = 0.0

    def add(self, chunk: Table) -> np.ndarray:
        hashes = self.plan.of(chunk)
        self.written_digits = self.written_digits or self.plan.digits_in(chunk)
        self._variety = self._variety or self.plan.variety_in(chunk)
        self.rows, self.total = self.rows + len(hashes), (self.total + int(hashes.sum())) % 2**64
        lowest, places = np.unique(np.append(self._lowest, hashes), return_inverse=True)
        times = np.bincount(places, np.append(self._times, np.ones(len(hashes))))
        self._lowest, self._times = lowest[:_MOST_HASHES], times[:_MOST_HASHES]
        return hashes

    def as_json(self) -> dict[str, Any]:
        row_bits = math.log2(self.rows)
        bits = int(min(self._variety - _SPARED_BITS, row_bits + _MOST_EXTRA_BITS, 32))
        bits = bits if bits >= row_bits + _FEWEST_EXTRA_BITS else 0
        lowest = _leading(self._lowest, bits).tobytes() if bits else b""
        return vars(self.plan) | {
            "bits": bits,
            "rows": self.rows,
            "total": self.total,
            "repeated": round(1 - float(np.sum(self._times == 1) / self._times.sum()), 4),
            "written_digits": self.written_digits,
            "lowest": base64.b64encode(lowest).decode(),
        }


def recognise_rows(data: Files, remembered: Sequence[RowHashes]) -> Recognition:
    """A match in any set of columns counts, since the others may have been changed."""
    header, answers = next(read_blocks(data)).header, []
    for known in (each for each in remembered if all(map(header.has, each.columns))):
        answers.append(_recognised_by(known, data))
        if answers[-1].trained_on == "all":
            return answers[-1]
    lacking = Recognition("not known", "They lack columns by which training rows are recognised.")
    return [*(answer for answer in answers if answer.trained_on == "some"), *answers, lacking][0]


def _recognised_by(known: RowHashes, data: Files) -> Recognition:
    kept, tally, checked, matched = known.kept, _Tally(known), 0, 0
    highest = int(kept[-1]) if len(kept) == _MOST_HASHES else 2**known.bits
    for chunk in known.chunks(data):
        hashes = _leading(tally.add(chunk), known.bits or 1)
        hashes = hashes[hashes.astype(_HASH) < highest]
        checked, matched = checked + len(hashes), matched + int(np.isin(hashes, kept).sum())
    if (tally.rows, tally.total) == (known.rows, known.total):
        return Recognition("all", "Their readings are those of the training table.")
    if not known.bits:
        return Recognition("not known", "A row has too few readings to be recognised alone.")
    if checked < min(_FEWEST_CHECKED, tally.rows):
        return Recognition("not known", "They are too few to be found in so large a table.")
    among = f"{checked:,}" if checked == tally.rows else f"the {checked:,} that could be checked"
    count = f"Of {among}, {matched:,} {'matches' if matched == 1 else 'match'} a training row"
    chance, least = len(kept) / highest, interval(matched, checked)[0]
    if least > chance + known.repeated:
        return Recognition("all" if matched == checked else "some", f"{count}.")
    if least > chance or (matched and matched == checked):
        return Recognition("not known", f"{count}, but readings also repeat from part to part.")
    if np.any(np.subtract(known.written_digits, tally.written_digits) > _LOST_DIGITS):
        return Recognition("not known", "They have fewer digits, and may be a rounded copy.")
    return Recognition("none", count + (", as so many may by chance." if matched else "."))


def _leading(hashes: np.ndarray, bits: int) -> np.ndarray:
    return (hashes >> np.uint64(64 - bits)).astype(_KEPT)


def _variety(keys: np.ndarray) -> float:
    """In bits, from how seldom two cells of a column are alike."""
    times = np.unique(keys, return_counts=True)[1]
    return math.log2((len(keys) * (len(keys) - 1) + 2) / (np.sum(times * (times - 1)) + 2))


def _cell_keys(cells: Any, digits: int) -> np.ndarray:
    """The same for 1.50 and 1.5, and for all ways to write a gap."""
    if isinstance(cells, Words):
        numbers = read_numbers(cells.spellings)
        words = np.array([zlib.crc32(cell.strip().encode()) for cell in cells.spellings], _HASH)
        return np.where(np.isinf(numbers), words, _cell_keys(numbers, digits))[cells.codes]
    whole, power = _significant(cells, digits)
    return (whole * 1024 + power).astype("<i8").view(_HASH)


@np.errstate(all="ignore")
def _significant(readings: np.ndarray, digits: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading digits as a whole number, and their power of ten. Both are 0 for no number."""
    power = np.floor(np.log10(abs(readings) * (1 + 0.5 / 10**digits))) + 1 - digits
    # Nudged, since a 5 in the next place would otherwise round as the last bit of a float falls.
    whole = np.rint(readings / 10.0**power * (1 + 2e-15))
    sound = np.isfinite(whole)
    return np.where(sound, whole, 0).astype(np.int64), np.where(sound, power, 0).astype(np.int64)


def _mean_digits(readings: np.ndarray, digits: int) -> float:
    whole = _significant(readings, digits)[0]
    whole = whole[whole != 0]
    used = sum(np.count_nonzero(whole % 10**place) for place in range(1, digits + 1))
    return round(int(used) / max(len(whole), 1), 2)


def _stirred(keys: np.ndarray) -> np.ndarray:
    """SplitMix64's step. NumPy has no hash of its own, and those of polars change with it."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))

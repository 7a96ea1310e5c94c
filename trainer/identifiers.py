"""Find the columns that say which part a row is, or when it was tested, and not how it is.

Values alone seldom tell a counter from a sweep, so the column's name counts as evidence. In doubt
a column is kept.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ..rulelang.errors import listing
from ..runtime import DataError
from .features import Feature, listed
from .series import order_notes

COUNTER, SERIAL, TIMESTAMP = "row counter", "serial number", "timestamp"

_NUMBER = r"(no|nr|num|number|#|id|code|index|idx)"
_THING = r"(part|unit|piece|item|sample|specimen|device|dut|board|run)"
# Each is matched against the whole name, as lower-case words with spaces between them.
_SERIAL_NAME = re.compile(rf"(.* )?(serial|barcode|uuid|guid|seriennummer) ?{_NUMBER}?")
_ID_NAME = re.compile(
    rf"(.* )?(id|uid|udi|sn|s n|({_THING}|product|test|job|order|id) ?{_NUMBER})|{_THING}"
)
_COUNTER_NAME = re.compile(
    rf"(.* )?({_NUMBER}|row|line|rec|record|seq|sequence|counter|data point)|unnamed.*|rowid|n|i"
)
_DATE_NAME = re.compile(r"(.* )?(date|datetime|date time|timestamp|time stamp)( utc| m?s| [un]s)?")
_ARRAY_NAME = re.compile(r"x\d+")
_TIME_NAME = re.compile(r"\b(time|timestamp|date|day|epoch|unix|utc|ts|t|at|created|start|end)\b")
_CLOCK_NAME = re.compile(r"(test |start |log )?time( m?s)?")
_BORE_NAME = re.compile(r"\b(bore|hole|tube|pipe|ring|bush|inner)")
_QUANTITY_NAME = re.compile(
    r"\b(temp|press|volt|curr|speed|torq|forc|load|freq|power|angle|pos|dist|len|width|height|depth"
    r"|thick|diam|weight|mass|flow|level|wear|hour|minute|second|days|cycles|count\b|dur|dose|gain"
    r"|resist|sweep|set ?point|offset|stroke|travel|gap|size|value|reading|mileage|elapsed"
    r"|(age|rpm|[kmg]?hz|[mun]m|m?[vas]|[un]s|min|deg|pct|bar|k?pa|k?g|dac|adc|c|f|h)\b)"
)

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(19|20)\d\d([-/.]\d\d?[-/.]\d\d?(?!\d)|[01]\d[0-3]\d[T_ ]\d{4})"
    r"|\d\d?[-/.]\d\d?[-/.](19|20)\d\d\b|\d\d?/\d\d?/\d\d\b|[0-3]\d\.[01]\d\.\d\d\b"
    rf"|([a-z]{{3}},? )?(\d\d?[- ]{_MONTH}[- ]\d\d|{_MONTH} +\d\d?,? \d\d)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(19|20)\d\d")
_CLOCK = re.compile(r"\d\d?:\d\d:\d\d")
_READING_AS_TEXT = re.compile(r"[-+<>]?\d+([.,]\d+\s*[^\d\s]*|\s+[^\d\s]+|%)")
# The years 2000 to 2040: as seconds since 1970 down to nanoseconds, and as YYYYMMDDhhmmss.
_EPOCHS = [(9.4e8 * scale, 2.2e9 * scale) for scale in (1, 1e3, 1e6, 1e9)]
_CALENDAR = (2.0e13, 2.04e13)
# Smaller numbers are no dates, even in a spreadsheet's count of days.
_FIRST_DAY = 10_000

_FEWEST_VALUES = 10
# Fewer whole numbers in a row may well be a sweep, unless their name says otherwise.
_FEWEST_UNNAMED = 300
_MOST_REPEATS, _MOST_REPEATS_IF_NAMED = 5, 20
_GLANCE = 32


@np.errstate(all="ignore")
def without_identifiers(
    features: Sequence[Feature],
    columns: Mapping[str, Any],
    use: Collection[str],
    option: str,
    grouped: bool,
    in_time: bool = False,
) -> tuple[list[Feature], list[str]]:
    """The features to learn from, and a note on the others. `option` is how to give `use`."""
    singles = [feature for feature in features if not feature.is_array]

    def kind_of(feature: Feature) -> str | None:
        kind = _kind(feature, columns[feature.column], singles)
        # A log that has the newest row first must be known by its clock too.
        backwards = feature.sampled(slice(None, None, -1))
        return kind or (_kind(backwards, None, singles) if in_time else None)

    found = {f.column: kind for f in singles if f.column not in use and (kind := kind_of(f))}
    if not found:
        return list(features), []
    named = ", ".join(f"{listing([column])} (a {kind})" for column, kind in found.items())
    advice = f"To learn from such a column, name it with {option}"
    if len(found) == len(features):
        raise DataError(f"there is no column of measurements, only {named}. {advice}")
    notes = [f"Left out: {named}. {advice}."]
    serials = (f for f in features if found.get(f.column) == SERIAL)
    if not grouped and (repeated := listed(filter(_repeats, serials))):
        notes.append(f"Rows share values of {repeated}, which flatters the figures; see --group.")
    if in_time:
        notes += order_notes([f for f in singles if found.get(f.column) in (COUNTER, TIMESTAMP)])
    return [f for f in features if f.column not in found], notes


def _repeats(feature: Feature) -> bool:
    known = feature.values[np.isfinite(feature.values)]
    return len(np.unique(known)) < 0.95 * len(known)


def _kind(feature: Feature, column: Any, features: Sequence[Feature]) -> str | None:
    if str(getattr(column, "dtype", "")).lower().startswith(("date", "timestamp", "period")):
        return TIMESTAMP
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", feature.column)
    name = " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))
    if feature.categories:
        return _kind_of_text(feature, name)
    values = feature.values
    if _is_time(values, name):
        return TIMESTAMP
    if feature.unit or (values[:_GLANCE] % 1 > 0).any():
        return None
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_VALUES or (values != np.rint(values)).any() or values.min() < 0:
        return None
    if _is_counter(values, name, feature is features[0], len(features) == 1):
        return SERIAL if _SERIAL_NAME.fullmatch(name) else COUNTER
    return SERIAL if _is_numeric_serial(values, name) else None


def _kind_of_text(feature: Feature, name: str) -> str | None:
    count, rows = len(feature.categories), np.isfinite(feature.values).sum()
    sample = feature.categories[:: count // _GLANCE + 1]

    def mostly(matches: Any) -> bool:
        return sum(bool(matches(text)) for text in sample) > len(sample) / 2

    # A few values such as 01.02.03 may be versions, unless they hold a whole year.
    is_dated = mostly(_DATE.match) and (count >= _FEWEST_VALUES or mostly(_YEAR.search))
    if is_dated or (
        count >= _FEWEST_VALUES and (mostly(_CLOCK.match) or _DATE_NAME.fullmatch(name))
    ):
        return TIMESTAMP
    if count > 2 and _SERIAL_NAME.fullmatch(name):
        return SERIAL
    if _ID_NAME.fullmatch(name):
        return SERIAL if count >= max(_FEWEST_VALUES, rows / _MOST_REPEATS_IF_NAMED) else None
    is_many = count == rows >= _FEWEST_VALUES or count >= max(50, rows / _MOST_REPEATS)
    return SERIAL if is_many and not mostly(_READING_AS_TEXT.fullmatch) else None


def _is_time(values: np.ndarray, name: str) -> bool:
    if (
        _CLOCK_NAME.fullmatch(name)
        and len(values) >= 5 * _FEWEST_VALUES
        and (np.diff(values) > 0).all()
    ):
        return True
    is_date = bool(_DATE_NAME.fullmatch(name))
    if not is_date and (values[:_GLANCE] < _EPOCHS[0][0]).any():
        return False
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    low, high = values.min(), values.max()
    if is_date and high > _FIRST_DAY and not re.search(r"\b(since|to|from|until)\b", name):
        return True
    if _QUANTITY_NAME.search(re.sub(r"\b([mun]?s|seconds)\b", "", name)):
        return False
    if _TIME_NAME.search(name):
        # A duration of a second or two, in nanoseconds, looks like seconds since 1970.
        spans = _EPOCHS[1:] if re.search(r"\b[mun]s\b", name) else [*_EPOCHS, _CALENDAR]
        return any(first <= low and high <= last for first, last in spans)
    steps = np.diff(values)
    return (
        len(values) >= 5 * _FEWEST_VALUES
        and any(first <= low < high <= min(last, 1.1 * low) for first, last in _EPOCHS)
        and bool((steps >= 0).all() or (steps <= 0).all())
    )


def _is_counter(values: np.ndarray, name: str, is_first: bool, is_alone: bool) -> bool:
    """Whole numbers that never repeat, although they lie too close for chance to avoid it."""
    low, span = values.min(), np.ptp(values) + 1
    if _COUNTER_NAME.fullmatch(name) and not _QUANTITY_NAME.search(name):
        most_span = len(values) * np.clip(len(values) / 16, 1, 100)
    elif (
        len(values) < _FEWEST_UNNAMED
        or is_alone
        or _QUANTITY_NAME.search(name)
        or _ARRAY_NAME.fullmatch(name)
    ):
        return False
    else:
        most_span = 2 * len(values) * (is_first or low <= 1 or low >= 100_000)
    if not len(values) <= span <= most_span:
        return False
    return np.diff(np.sort(values)).min() == 1


def _is_numeric_serial(values: np.ndarray, name: str) -> bool:
    if _SERIAL_NAME.fullmatch(name):
        return values.max() > 1
    if not _ID_NAME.fullmatch(name) or _BORE_NAME.search(name):
        return False
    times = np.unique(values, return_counts=True)[1]
    if len(times) < max(_FEWEST_VALUES, len(values) / _MOST_REPEATS_IF_NAMED):
        return False
    # ID is also an inner diameter, and Sn is tin. Readings crowd somewhere; serials do not.
    crowding = [quarter.mean() for quarter in np.array_split(times, 4)]
    return max(crowding) < 1.6 * min(crowding)

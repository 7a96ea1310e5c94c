"""Numbers and names, worded alike in the terminal and on the review sheet."""

import math

ARTIFACT_NAMES = {"c": "C", "python": "Python", "onnx": "ONNX"}


def percent(share: float | None) -> str:
    """With three digits however small it is, since escapes are counted in parts per million."""
    if share is None:
        return "unknown"
    if not 0 < share < 1:
        return f"{share:.0%}"
    # Nor may a rule with one miss in many look perfect.
    small, large = (-math.floor(math.log10(x)) for x in (share, 1 - share))
    return f"{share:.{max(small, large - 2, 1)}%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

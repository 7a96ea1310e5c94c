"""From numbers to places in a drawing."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

_RATES = (0, 0.01, 0.05, 0.15, 0.3, 0.5, 0.75, 1)
_LARGEST, _PIXELS_A_TICK = 1e300, 70


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: int
    stop: int
    """The places of `low` and `high`."""
    ticks: list[tuple[float, str]]
    warp: Callable[[Any], Any] = np.positive
    has_names: bool = False
    """Whether the ticks are categories, which may be cut short as a number must not be."""

    @classmethod
    def linear(cls, values: Any, start: int, stop: int, margin: float = 0.04) -> Self:
        values = np.asarray(values, float)
        values = values[np.isfinite(values)].clip(-_LARGEST, _LARGEST)
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        is_flat = high - low <= max(abs(high) * 1e-13, 1 / _LARGEST)
        spare = max(abs(high) / 10, 1) if is_flat else (high - low) * margin
        low, high = low - spare, high + spare
        rough = (high - low) / max(abs(stop - start) // _PIXELS_A_TICK, 4)
        power = math.floor(math.log10(rough))
        step = min((m * 10.0**power for m in (1, 2, 5, 10)), key=lambda s: abs(math.log(s / rough)))
        if len(values) and not (values % 1).any():
            step = max(step, 1)
        places = np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
        digits = max(math.floor(math.log10(max(abs(low), abs(high)))) - power + 1, 8)
        return cls(low, high, start, stop, [(x, f"{x + 0:.{digits}g}") for x in places.tolist()])

    @classmethod
    def logarithmic(cls, values: np.ndarray, start: int, stop: int) -> Self:
        """For positive values that span over a decade."""
        powers = cls.linear(np.log10(values.clip(1 / _LARGEST, _LARGEST)), start, stop)
        first, last = math.floor(powers.low), min(math.ceil(powers.high), 300)
        each = (1, 3) if last - first < 5 else (1,)
        places = [
            m * 10.0**p for p in range(first, last + 1, (last - first) // 9 + 1) for m in each
        ]
        low, high = 10.0 ** max(powers.low, -320), 10.0 ** min(powers.high, 308)
        return cls(
            low, high, start, stop, [(x, f"{x:g}") for x in places if low < x < high], np.log10
        )

    @classmethod
    def of_rates(cls, start: int, stop: int) -> Self:
        """By the square root, which opens up the small rates and still has a place for 0."""
        ticks = [(rate, f"{rate:.0%}") for rate in _RATES]
        # It starts before 0, or a curve that is perfect would hide in the frame.
        return cls(-0.001, 1, start, stop, ticks, lambda x: np.sign(x) * np.sqrt(abs(x)))

    def place(self, values: Any) -> Any:
        """What lies beyond an end is put at that end."""
        low, high = self.warp(self.low), self.warp(self.high)
        shares = (self.warp(np.clip(np.asarray(values, float), self.low, self.high)) - low) / (
            high - low
        )
        return np.round(self.start + shares * (self.stop - self.start), 1)

    @property
    def is_logarithmic(self) -> bool:
        return self.warp is np.log10

    @property
    def marks(self) -> list[tuple[float, str]]:
        return [(self.place(value), text) for value, text in self.ticks]


def dots(x: np.ndarray, y: np.ndarray) -> str:
    """A path of strokes without length, which round ends turn into dots at ten bytes each."""
    places = np.unique(np.column_stack([x, y]).round().astype(int), axis=0)
    return "".join(f"M{a} {b}h0" for a, b in places.tolist())


def line(x: Iterable[float], y: Iterable[float]) -> str:
    """Places that repeat, or lie on a level stretch, are left out."""
    points = [(a, b) for a, b in zip(x, y, strict=True) if math.isfinite(a + b)]
    kept = [
        f"{a:g} {b:g}"
        for index, (a, b) in enumerate(points)
        if index in (0, len(points) - 1) or not points[index - 1][1] == b == points[index + 1][1]
    ]
    return "M" + " ".join(kept) if kept else ""


def clipped(text: str, most: int) -> str:
    """A drawing cannot wrap text. The end stays, since similar names tend to differ there."""
    return text if len(text) <= most else f"{text[: most - 6]}…{text[-5:]}"

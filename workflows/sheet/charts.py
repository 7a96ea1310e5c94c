"""A chart with two axes, as places for the template to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .axes import Axis, dots, line

HALF_WIDTH, FULL_WIDTH = 350, 720
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 16, 10, 36
_BAND_HEIGHT = 16


class Series(NamedTuple):
    name: str
    x: Any
    y: Any
    as_dots: bool = False


class Mark(NamedTuple):
    name: str
    x: float
    y: float


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    y_title: str
    series: Sequence[Series]
    caption: str = ""
    marks: Sequence[Mark] = ()
    bands: Sequence[tuple[str, float, float]] = ()
    """Stretches of the x axis to shade, each with its name above."""
    of_rates: bool = False
    is_logarithmic: bool = False
    width: int = HALF_WIDTH
    height: int = 210

    def laid_out(self) -> dict[str, Any]:
        above = _BAND_HEIGHT * len(self.bands)
        across, up = (_LEFT, self.width - _RIGHT), (above + self.height - _BOTTOM, above + _TOP)
        xs = np.hstack(
            [*(each.x for each in (*self.series, *self.marks)), *(b[1:] for b in self.bands)]
        )
        ys = np.hstack([each.y for each in (*self.series, *self.marks)])
        if self.of_rates:
            x, y = Axis.of_rates(*across), Axis.of_rates(*up)
        else:
            x = Axis.linear(xs, *across, margin=0.02)
            y = (Axis.logarithmic if self.is_logarithmic else Axis.linear)(ys, *up)
        return vars(self) | {
            "x": x,
            "y": y,
            "series": [
                (name, (dots if as_dots else line)(x.place(own_x), y.place(own_y)), as_dots)
                for name, own_x, own_y, as_dots in self.series
            ],
            "marks": [Mark(name, x.place(a), y.place(b)) for name, a, b in self.marks],
            "bands": [
                (name, *x.place(ends).tolist(), _BAND_HEIGHT * row)
                for row, (name, *ends) in enumerate(self.bands, 1)
            ],
            "height": self.height + above,
        }

"""Find the bands of one spectrum that would add most to a trend, and move their edges."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np

from ...rulelang.model import Band
from .contrasts import REDUCTIONS, Contrast
from .pursuit import Choice, luck
from .trend import Aim, Target, gains_of
from .window import Window

Bands = tuple[Band, ...]
_MOST_BANDS = 4
# The narrowest bands of the grid are this share of the spectrum, or wider if the rows are many.
_FINEST, _MOST_LEVELS = 1 / 512, 4_000_000
# In rows' worth of loss. An edge stays on the coarser grid unless a move gains this.
_EDGE_PRICE = 1.0
_MOST_MOVES = 6
# How many choices each place counts as. The extreme of a band is the noisier measure.
_MEANS, _EXTREMES = 8, 32


def filled(lines: np.ndarray) -> np.ndarray:
    """With each line's mean in the place of its bad readings."""
    sound = np.isfinite(lines)
    if sound.all():
        return lines
    return np.where(sound, lines, np.sum(lines, 0, where=sound) / sound.sum(0).clip(1))


class BandSearch:
    def __init__(self, name: str, lines: np.ndarray, target: Target, in_ratios: bool) -> None:
        """`lines` has a row for each part. With `in_ratios`, levels are compared in logarithms."""
        self._name, self._target, self._in_ratios = name, target, in_ratios
        bad = ~np.isfinite(lines)
        flawed = bad.any(axis=1)
        self._bad_before = np.pad(bad[flawed].cumsum(axis=1, dtype=np.int32), ((0, 0), (1, 0)))
        self._flawed_weights = target.weights[flawed]
        self._readings, lines = lines, filled(lines)
        self._lines = np.ascontiguousarray(lines.T)
        self._unit = float(np.std(lines[:, :: len(lines.T) // 64 + 1])) or 1.0
        self._grid = list(self._even_bands())
        self._levels = np.array([self._level(band) for band in self._grid])
        self._tolls = np.array([self._toll(band) for band in self._grid])
        places = {(b.function, b.start, b.stop): index for index, b in enumerate(self._grid)}
        pairs = [
            (index, places[following])
            for (function, start, stop), index in places.items()
            if (following := (function, stop, 2 * stop - start)) in places
        ]
        self._lower, self._upper = np.array(pairs, int).reshape(-1, 2).T

    def offers(self, aim: Aim, room: int, old: Window | None) -> Iterator[Choice]:
        scan = _Scan(self, aim)
        if isinstance(old, Contrast):
            seeds = [old.bands, old.bands[:2], old.bands[2:]] if old.cost > 2 else [old.bands]
            seeds += [scan.with_pair(old.bands)] * (old.cost % 2 == 0 and old.cost < _MOST_BANDS)
            seeds += [scan.with_best(old.bands)] * (old.cost == 1)
        else:
            single = scan.with_best(())
            seeds = [single, scan.with_best(single), scan.with_pair(())]
            for bands in self._two_sided(aim):
                yield from self._offer(bands, aim, room, folded=True)
        for bands in dict.fromkeys(scan.exchanged(seed) for seed in seeds if 0 < len(seed) <= room):
            yield from self._offer(bands, aim, room, folded=False)

    def _offer(self, bands: Bands, aim: Aim, room: int, folded: bool) -> Iterator[Choice]:
        if len(bands) <= room:
            bands = self._refined(bands, aim, folded)
            if len(set(bands)) == len(bands):
                contrast = Contrast(bands, self._in_ratios)
                toll = self._target.weights @ ~np.isfinite(contrast.values(self._readings)[0])
                yield Choice(contrast, self._column(bands), sum(map(self._luck, bands)) + toll)

    def _even_bands(self) -> Iterator[Band]:
        """Of every width that is a power of two, half overlapping. Of equals, the first wins."""
        length, rows = self._lines.shape
        narrowest = max(length * _FINEST, 12 * length * rows / _MOST_LEVELS)
        for function in REDUCTIONS:
            width = 1 << (length - 1).bit_length()
            while width >= 1 + (function != "mean") and 2 * width > min(narrowest, length):
                for start in range(0, max(length - width // 2, 1), max(width // 2, 1)):
                    yield Band(function, self._name, start, min(start + width, length))
                width //= 2

    def _level(self, band: Band) -> np.ndarray:
        """Centred, so that float32 keeps the differences between parts."""
        level = REDUCTIONS[band.function](self._lines[band.start : band.stop], 0)
        if self._in_ratios:
            level = np.log(np.maximum(level, np.min(level, where=level > 0, initial=self._unit)))
        else:
            level = level / self._unit
        return (level - level.mean()).astype(np.float32)

    def _column(self, bands: Bands) -> np.ndarray:
        levels = (sign * self._level(band) for sign, band in zip(cycle((1, -1)), bands))
        return sum(levels, np.zeros(len(self._target.weights), np.float32))

    def _luck(self, band: Band) -> float:
        """A narrow band is the best of more, so wide ones win wherever the rows leave a doubt."""
        places = len(self._lines) / (band.stop - band.start)
        return luck(self._target, places * (_MEANS if band.function == "mean" else _EXTREMES))

    def _toll(self, band: Band) -> float:
        """Its luck, and the rows that a bad line would leave undecided."""
        is_bad = self._bad_before[:, band.stop] > self._bad_before[:, band.start]
        return self._luck(band) + float(self._flawed_weights @ is_bad)

    def _two_sided(self, aim: Aim) -> Iterator[Bands]:
        """The band, and the neighbours, that say most by being either high or low."""
        yield (self._grid[np.argmax(aim.gains(abs(self._levels)) - self._tolls)],)
        if len(self._lower):
            gains = aim.gains(abs(self._levels[self._lower] - self._levels[self._upper]))
            best = np.argmax(gains - self._tolls[self._lower] - self._tolls[self._upper])
            yield self._grid[self._lower[best]], self._grid[self._upper[best]]

    def _refined(self, bands: Bands, aim: Aim, folded: bool) -> Bands:
        for index in range(len(bands)):
            for _ in range(_MOST_MOVES):
                band, sign = bands[index], (-1) ** index
                moves = [band, *self._moves(band)]
                levels = sign * np.array([self._level(move) for move in moves])
                columns = self._column(bands) + levels - levels[0]
                gains = aim.gains(abs(columns) if folded else columns)
                gains -= list(map(self._toll, moves))
                if gains.max() <= gains[0] + _EDGE_PRICE:
                    break
                bands = (*bands[:index], moves[gains.argmax()], *bands[index + 1 :])
        return bands

    def _moves(self, band: Band) -> Iterator[Band]:
        """Either edge, or both, by about a half, a quarter or an eighth of the width."""
        width = 1 << (band.stop - band.start).bit_length() - 1
        for step in dict.fromkeys(max(width // parts, 1) for parts in (2, 4, 8)):
            for low, high in ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1)):
                start, stop = band.start + low * step, band.stop + high * step
                if 0 <= start < stop <= len(self._lines):
                    yield replace(band, start=start, stop=stop)


class _Scan:
    """Tries every band of the grid beside some others, with one product of matrices."""

    def __init__(self, search: BandSearch, aim: Aim) -> None:
        self._search, self._aim, self._news = search, aim, aim.news(search._levels)
        self._pulls = self._news @ aim.wanted
        self._squares = np.einsum("cr,cr->c", self._news, self._news)

    def _sums(self, column: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        news = self._aim.news(column)
        return news @ self._aim.wanted, float(news @ news), self._news @ news

    def _best_beside(self, column: np.ndarray, sign: int) -> tuple[Band, float]:
        pulls, square, shared = self._sums(column)
        gains = gains_of(pulls + sign * self._pulls, square + 2 * sign * shared + self._squares)
        gains -= self._search._tolls
        return self._search._grid[gains.argmax()], float(gains.max())

    def with_best(self, bands: Bands) -> Bands:
        return *bands, self._best_beside(self._search._column(bands), (-1) ** len(bands))[0]

    def with_pair(self, bands: Bands) -> Bands:
        """With two neighbours, which may each say nothing alone if the gain varies."""
        search, pairs = self._search, (self._search._lower, self._search._upper)
        if not len(pairs[0]):
            return ()
        pulls, square, shared = self._sums(search._column(bands))
        steps = self._news[pairs[0]] - self._news[pairs[1]]
        squares = np.tile(np.einsum("cr,cr->c", steps, steps), 2)
        top, bottom = np.concatenate(pairs), np.concatenate(pairs[::-1])
        gains = gains_of(
            pulls + self._pulls[top] - self._pulls[bottom],
            square + 2 * (shared[top] - shared[bottom]) + squares,
        )
        best = np.argmax(gains - search._tolls[top] - search._tolls[bottom])
        return *bands, search._grid[top[best]], search._grid[bottom[best]]

    def exchanged(self, bands: Bands) -> Bands:
        """Each band in turn gives way to a better one, given the others."""
        search = self._search
        for index in 2 * list(range(len(bands))):
            column, sign, band = search._column(bands), (-1) ** index, bands[index]
            other, gain = self._best_beside(column - sign * search._level(band), sign)
            if gain > self._aim.gains(column[None])[0] - search._toll(band) + _EDGE_PRICE:
                bands = (*bands[:index], other, *bands[index + 1 :])
        return bands

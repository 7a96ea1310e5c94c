"""Recorded waveforms as spectra to learn from."""

from numbers import Integral
from typing import Any

import numpy as np

from ...runtime import DataError

# In decibels a line with no power would be infinite, and so count as a broken sensor.
_FAINTEST = 1e-30
# In samples. The transform makes several copies of what it is given.
_AT_ONCE = 1 << 19


def power_spectra(
    waveforms: Any, prefix: str = "line_", *, segment: int | None = None, decibels: bool = False
) -> dict[str, np.ndarray]:
    """The power spectrum of each recording, as the numbered columns `line_0`, `line_1` and so on.

    It is `scipy.signal.welch` with a Hann window and `scaling="spectrum"`: each segment loses its
    mean, and a sine of amplitude A on a line has the power A**2 / 2. Line k lies at
    `k * sampling_rate / segment`.

    Parameters
    ----------
    waveforms : array or data frame
        One recording in each row, all of one length. A gap in one makes all its lines gaps.
    prefix : str
        What the columns' names start with, and so what to pass as `spectrum`.
    segment : int, optional
        Average over half-overlapping stretches of so many samples, for fewer and steadier lines.
        By default the whole recording is one.
    decibels : bool
        Give `10 * log10(power)`.
    """
    from scipy.signal import welch  # It is slow to import.

    try:
        samples = np.array(waveforms, float, ndmin=2)
    except (TypeError, ValueError):
        raise DataError("the waveforms must be rows of numbers, all of one length") from None
    if samples.ndim != 2 or samples.shape[1] < 2 or not len(samples):
        message = "the waveforms must be rows of two samples or more"
        raise DataError(f"{message}, not an array of the shape {samples.shape}")
    segment = samples.shape[1] if segment is None else segment
    if not isinstance(segment, Integral) or not 2 <= segment <= samples.shape[1]:
        raise DataError(f"segment must be from 2 to {samples.shape[1]:,} samples, not {segment!r}")
    is_whole = np.isfinite(samples).all(axis=1)
    samples[~is_whole] = 0
    batches = np.array_split(samples, min(samples.size // _AT_ONCE + 1, len(samples)))
    powers = np.concatenate(
        [welch(some, window="hann", nperseg=segment, scaling="spectrum")[1] for some in batches]
    )
    powers[~is_whole] = np.nan
    lines: Any = 10 * np.log10(np.maximum(powers, _FAINTEST)) if decibels else powers
    return {f"{prefix}{index}": line for index, line in enumerate(lines.T)}

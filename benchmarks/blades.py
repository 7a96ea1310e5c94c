"""Simulated impact tests of turbine blades, of the shape that Oliinyk (2016) describes.

A blade is a dozen damped modes. Good blades differ in size, which moves all modes together, and in
shape, which moves each a little. A crack lowers and damps each mode by how much that mode bends
where the crack lies. Each strike has its own force, place and length, and the sensor adds noise.
"""

import numpy as np

LINES, HERTZ_PER_LINE = 10_240, 2.0
MODES = np.array([620, 1710, 2480, 3900, 5350, 6900, 8450, 10300, 12100, 14200, 16400, 18700.0])
# Standard deviations from part to part, as shares.
SIZE_SPREAD, SHAPE_SPREAD, DAMPING_SPREAD = 0.005, 0.002, 0.15
GAIN_SPREAD, PLACE_SPREAD, LENGTH_SPREAD = 0.35, 0.2, 0.1
DAMPING = 0.002
# What a crack takes off the frequency of a mode that bends most just there, and what 1% adds to
# that mode's damping.
CRACK_DROPS, CRACK_DAMPING = (0.015, 0.05), 0.25
HAMMER_HERTZ, NOISE, STRIKES = 14_000, 0.02, 4


def blades(good: int, cracked: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Power spectra, each the mean of a few strikes, and their labels, in random order."""
    is_cracked = random.permutation(good + cracked) < cracked
    spectra = np.array([_spectrum(flag, random) for flag in is_cracked])
    return spectra, np.where(is_cracked, "cracked", "good")


def _spectrum(is_cracked: bool, random: np.random.Generator) -> np.ndarray:
    count, hertz = len(MODES), np.arange(LINES) * HERTZ_PER_LINE
    # Cracks start in the half nearer the root, where the first mode bends most.
    bending = np.cos((np.arange(count) + 0.5) * np.pi * random.uniform(0, 0.5)) ** 2
    drops = is_cracked * random.uniform(*CRACK_DROPS) * bending
    modes = MODES * random.normal(1, SIZE_SPREAD) * random.normal(1, SHAPE_SPREAD, count)
    modes *= 1 - drops
    damping = DAMPING * random.lognormal(0, DAMPING_SPREAD, count)
    damping *= 1 + CRACK_DAMPING * 100 * drops
    heights = 2 * DAMPING * (-1) ** np.arange(count) * random.lognormal(0, PLACE_SPREAD, count)
    ratios = hertz[:, None] / modes
    response = (heights * ratios**2 / (1 - ratios**2 + 2j * damping * ratios)).sum(axis=1)
    hammer = 1 / (1 + (hertz / (HAMMER_HERTZ * random.lognormal(0, LENGTH_SPREAD))) ** 2)
    noise = random.normal(0, NOISE / 2**0.5, (STRIKES, LINES, 2)) @ np.array([1, 1j])
    signal = random.lognormal(0, GAIN_SPREAD) * hammer * response
    return np.mean(abs(signal + noise) ** 2, axis=0)

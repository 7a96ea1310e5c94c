"""The criteria by which runs of a search are compared."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

OUT_OF_TIME = "The time limit ended the search, so another run may give another result."


def diversity(patterns: np.ndarray) -> float:
    """The mean Hamming distance between two members, as a share of the genes."""
    shares, count = patterns.mean(axis=0), len(patterns)
    return float(np.mean(2 * shares * (1 - shares)) * count / max(count - 1, 1))


def summarise(history: Sequence[Mapping[str, float]], stopped: str) -> dict[str, Any]:
    """A run's record: its last generation stands for the whole."""
    gains = [after["fitness"] < before["fitness"] for before, after in pairwise(history)]
    criteria = {**history[-1], "improving_share": sum(gains) / max(len(gains), 1)}
    return {"stopped": stopped, "criteria": criteria, "history": list(history)}


def remarks_on(curves: Mapping[str, Any]) -> list[str]:
    """What the user must know of how the searches among these curves ended."""
    endings = [curve["stopped"] for name, curve in curves.items() if name.endswith("search")]
    return [OUT_OF_TIME] if "time limit" in endings else []


def compare_runs(searches: Iterable[Mapping[str, Any]]) -> dict[str, dict[str, float]]:
    """Each criterion's mean and spread over runs with different seeds.

    A run is an estimator's `curves_["search"]`, or the same entry of a training record.
    """
    values: dict[str, list[float]] = {}
    for search in searches:
        for name, value in search["criteria"].items():
            values.setdefault(name, []).append(value)
    return {
        name: {"mean": float(np.mean(runs)), "spread": float(np.std(runs))}
        for name, runs in values.items()
    }

"""The charts of how learning went, from the curves in the training record."""

from collections.abc import Iterator, Sequence
from typing import Any

from .charts import Chart, Mark, Series

_SEARCHES = {
    "selection_search": "The search for columns",
    "dense_search": "The search for the full network, before it was simplified",
    "search": "The search",
}
_ENDINGS = {
    "generations": "ran all its generations",
    "no progress": "stopped for lack of progress",
    "time limit": "ran out of time",
    "interrupted": "was interrupted",
}
_MOST_POINTS, _MOST_CLASSES = 400, 12


def learning_curves(curves: dict[str, Any]) -> Iterator[Chart]:
    if sweep := curves.get("tolerance"):
        chosen = curves["joint"]
        yield Chart(
            "The criterion against the tolerance",
            "tolerance, in % of each reading's range",
            "mean criterion",
            _criterion(sweep, "delta"),
            f"Higher is better. Tuning each limit from there gave {curves['criterion']:.2f}.",
            [Mark("chosen", chosen["delta"], chosen["criterion"])],
        )
    for entry in curves.get("classes", [])[:_MOST_CLASSES]:
        yield Chart(
            f"The criterion against the radius of {entry['label']!r}",
            "radius, in broken tolerances",
            "criterion",
            _criterion(entry["curve"], "radius"),
            "The working area holds over half of the class, and under half of any other.",
            [Mark("chosen", entry["radius"], entry["criterion"])],
        )
    for key in filter(curves.__contains__, _SEARCHES):
        history = curves[key]["history"]
        history = [*history[: -1 : len(history) // _MOST_POINTS + 1], history[-1]]
        lines = [
            Series(name, _column(history, "generation"), _column(history, figure))
            for name, figure in (("the best", "fitness"), ("the mean of all", "mean_fitness"))
        ]
        ending = _ENDINGS[curves[key]["stopped"]]
        caption = f"Error plus a charge for size; lower is better. It {ending}."
        yield Chart(_SEARCHES[key], "generation", "fitness", lines, caption)


def _criterion(points: Sequence[dict[str, Any]], across: str) -> list[Series]:
    working = [point for point in points if point["working"]]
    return [
        Series(name, _column(own, across), _column(own, "criterion"), as_dots=own is working)
        for name, own in (("criterion", points), ("in the working area", working))
    ]


def _column(entries: Sequence[dict[str, Any]], key: str) -> list[float]:
    return [float(entry[key]) for entry in entries]

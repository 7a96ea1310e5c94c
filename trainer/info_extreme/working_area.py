"""How well each class sits in its container, for the review sheet and for the user."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .criterion import error_shares, is_working, kullback
from .tolerances import Containers


def _point(containers: Containers, own: int, radius: int) -> dict[str, Any]:
    """A class's container if it reached out to this radius."""
    within = containers.within[own % len(containers.within)]
    inner, farthest = _inner(containers, own), within.shape[1] - 2
    alpha, beta = error_shares(within, own, min(inner, farthest + 1), min(radius, farthest))
    centres = containers.centres
    apart = np.delete((centres != centres[own % len(centres)]).sum(axis=1), own % len(centres))
    working = bool(is_working(alpha, beta) and (apart > radius).all())
    figures = {"criterion": kullback(alpha, beta), "alpha": alpha, "beta": beta}
    return {"radius": radius, "working": working} | {k: round(v, 4) for k, v in figures.items()}


def _inner(containers: Containers, own: int) -> int:
    return int(containers.radii[own - 1]) + 1 if own and len(containers.centres) == 1 else 0


def mean_criterion(containers: Containers) -> float:
    """A class outside the working area counts as zero."""
    points = [_point(containers, *entry) for entry in enumerate(containers.radii.tolist())]
    return round(sum(point["criterion"] * point["working"] for point in points) / len(points), 4)


def describe_classes(containers: Containers, names: Sequence[str]) -> list[dict[str, Any]]:
    """Each class's container, and its criterion at every other radius."""
    classes = []
    for own, (name, radius) in enumerate(zip(names, containers.radii.tolist(), strict=True)):
        radii = range(_inner(containers, own), containers.within.shape[2] - 1)
        curve = [_point(containers, own, other) for other in radii]
        classes.append({"label": name} | _point(containers, own, radius) | {"curve": curve})
    return classes


def flaw_in(classes: Sequence[dict[str, Any]], rings: bool) -> str | None:
    container, reasons = "ring" if rings else "ball", []
    for entry in (entry for entry in classes if not entry["working"]):
        label, alpha, beta = entry["label"], entry["alpha"], entry["beta"]
        if is_working(alpha, beta):
            reasons.append(f"{label!r} has the same centre as another class")
        elif alpha >= beta:
            reasons.append(f"{alpha:.0%} of {label!r} lies outside its {container}")
        else:
            reasons.append(f"{beta:.0%} of another class lies in the {container} of {label!r}")
    if not reasons:
        return None
    more = f"; and {len(reasons) - 3} more" * (len(reasons) > 3)
    advice = "Check --order, or try" if rings and len(classes) > 2 else "Try"
    return (
        f"No working area was found, so do not use these rules: {'; '.join(reasons[:3])}{more}. "
        f"Every {container} must hold over half of its class and under half of any other. "
        f"{advice} more conditions or another method."
    )

"""A script for a clean interpreter: puts rows.bin through a generated module.

It is run as a file and imports nothing of ours. Its one argument is the module's file name.
"""

import json
import math
import runpy
import sys
from array import array
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any


def as_cell(reading: float, categories: list[str], as_text: bool) -> Any:
    if math.isnan(reading):
        return "" if as_text else None
    if not categories:
        return ("OVLD" if math.isinf(reading) else repr(reading)) if as_text else reading
    listed = 0 <= reading < len(categories) and reading.is_integer()
    return categories[int(reading)] if listed else "".join(categories) + " unlisted"


def as_numbers(decision: dict[str, Any], indices: dict[str, dict[Any, int]]) -> list[float]:
    numbers: list[float] = []
    for field, value in decision.items():
        if field == "scores":
            numbers += value.values()
        else:
            numbers.append(indices[field][value] if field in indices else value)
    return numbers


def as_part(fields: list[Any], row: Any, as_text: bool) -> dict[str, Any]:
    return {
        key: [as_cell(reading, categories, as_text) for reading in row[place]]
        if isinstance(place, slice)
        else as_cell(row[place], categories, as_text)
        for key, place, categories in fields
    }


def step_through(module: Any, state: Any, inputs: list[Any], windows: list[Any]) -> list[float]:
    """Feeds a row from its oldest readings on, and gives the last two answers."""
    answers = []
    for back in range(max(item.get("history", 0) for item in inputs), -1, -1):
        readings = []
        for item, window in zip(inputs, windows, strict=True):
            readings += window if "length" in item else [window[min(back, len(window) - 1)]]
        answers.append(module["step"](state, readings))
    module["reset"](state)
    return answers[-2:]


def main() -> None:
    module = runpy.run_path(sys.argv[1])
    interface = json.loads(Path("interface.json").read_bytes())
    inputs = interface["inputs"]
    indices: dict[str, dict[Any, int]] = {
        field: {name: index for index, name in enumerate(interface[f"{field}s"])} | {none: -1}
        for field, none in (("verdict", "undecided"), ("rule", None), ("fault", None))
    }
    type_code = "f" if interface["precision"] == "float32" else "d"
    readings = array(type_code, Path("rows.bin").read_bytes())
    widths = (item.get("length", 1) + item.get("history", 0) for item in inputs)
    edges = list(accumulate(widths, initial=0))
    places = [slice(*ends) for ends in pairwise(edges)]
    key = "column" if len({item["column"] for item in inputs}) == len(inputs) else "name"
    fields = [
        (
            item[key],
            place if item.keys() & {"length", "history"} else place.start,
            item["categories"],
        )
        for item, place in zip(inputs, places, strict=True)
    ]
    named_rows, stepped_rows = interface["named_rows"], interface["stepped_rows"]
    state = module["reset"]() if stepped_rows else None
    by_position, by_name, by_step = array("d"), array("d"), array("d")
    for number, start in enumerate(range(0, len(readings), edges[-1])):
        row = readings[start : start + edges[-1]]
        by_position.extend([module["predict"](row), *module["evaluate"](row)])
        if number < named_rows:
            part = as_part(fields, row, number % 2 == 0)
            by_name.extend(as_numbers(module["decide"](part), indices))
        if number < stepped_rows:
            by_step.extend(step_through(module, state, inputs, [row[place] for place in places]))
    for name, numbers in (("position", by_position), ("name", by_name), ("step", by_step)):
        Path(f"by-{name}.bin").write_bytes(numbers)


if __name__ == "__main__":
    main()

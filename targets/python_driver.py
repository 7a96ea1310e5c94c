"""A script for a clean interpreter: puts rows.bin through a generated module.

It is run as a file and imports nothing of ours. Its one argument is the module's file name.
"""

import json
import math
import runpy
import sys
from array import array
from pathlib import Path
from typing import Any

# Reading names costs more than judging, and the rows that were built to tell come first.
ROWS_BY_NAME = 20_000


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
    by_position, by_name = array("d"), array("d")
    for number, start in enumerate(range(0, len(readings), len(inputs))):
        row = readings[start : start + len(inputs)].tolist()
        by_position.extend([module["predict"](row), *module["evaluate"](row)])
        if number < ROWS_BY_NAME:
            cells = zip(inputs, row, strict=True)
            part = {
                item["name"]: as_cell(x, item["categories"], number % 2 == 0) for item, x in cells
            }
            if len({item["column"] for item in inputs}) == len(inputs):
                part = {item["column"]: part[item["name"]] for item in inputs}
            by_name.extend(as_numbers(module["decide"](part), indices))
    Path("by-position.bin").write_bytes(by_position)
    Path("by-name.bin").write_bytes(by_name)


if __name__ == "__main__":
    main()

"""Run the delivered graph in onnxruntime, with its optimiser on and off."""

from pathlib import Path

import numpy as np
import onnxruntime

from ..codegen.naming import artifact_name
from ..codegen.onnx_backend import name_metadata
from ..rulelang import RuleSet
from .running import Calls, NotRun, result_fields

_LEVELS = {
    "optimisation on": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
    "optimisation off": onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
}
_ROWS_PER_RUN = 1 << 14


def run_onnx(rules: RuleSet, rows: np.ndarray, folder: Path) -> Calls:
    """`folder` is a scratch folder that holds copies of the artifacts."""
    graph = (folder / f"{artifact_name(rules)}.onnx").read_bytes()
    return {label: _run(rules, graph, level, rows) for label, level in _LEVELS.items()}


def _run(rules: RuleSet, graph: bytes, level: object, rows: np.ndarray) -> dict[str, np.ndarray]:
    fields, options = result_fields(rules), onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        parts = [
            session.run(fields, {"inputs": rows[start : start + _ROWS_PER_RUN]})
            for start in range(0, len(rows), _ROWS_PER_RUN)
        ]
    except Exception as error:  # onnxruntime's errors share no narrower base class.
        raise NotRun(f"onnxruntime refuses it: {str(error).splitlines()[0]}") from None
    if not name_metadata(rules).items() <= session.get_modelmeta().custom_metadata_map.items():
        raise NotRun("the names in its metadata are not those of the rules")
    outputs = dict(zip(fields, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    if any(len(output) != len(rows) for output in outputs.values()):
        raise NotRun("it does not give one result for each row")
    return outputs

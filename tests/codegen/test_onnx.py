import json

import numpy as np
import onnx
import onnxruntime
import pytest
from support import CASES, assert_everywhere, case, rules_from

from rulestand.codegen import compile_rules


def graph_of(name):
    return next(c for n, c in compile_rules(case(name), ["onnx"]).items() if n.endswith(".onnx"))


@pytest.mark.parametrize("name", CASES)
def test_the_graph_is_valid_for_old_runtimes_and_takes_zero_rows(name):
    model = onnx.load_from_string(graph_of(name))
    onnx.checker.check_model(model, full_check=True)
    assert (model.ir_version, model.opset_import[0].version) == (7, 13)
    rows = np.empty((0, case(name).width), np.float32)
    (verdicts,) = onnxruntime.InferenceSession(graph_of(name)).run(["verdict"], {"inputs": rows})
    assert verdicts.shape == (0,)


def test_names_are_in_the_metadata():
    metadata = onnxruntime.InferenceSession(graph_of("names")).get_modelmeta().custom_metadata_map
    assert json.loads(metadata["verdicts"]) == ["7", "3", "брак */ ??/ \\"]
    assert json.loads(metadata["columns"])[0] == "Δp (bar)"


@pytest.mark.parametrize("formula", ["x * 1.00000001", "x / 0.99999999", "1e-50 + x", "x - 1e-50"])
def test_a_step_that_would_do_nothing_in_binary32_is_kept(formula, tmp_path):
    rules = rules_from(f"precision float64; input x; output y = {formula}")
    expected = eval(formula, {"x": np.array([0.0, 3.0])})
    assert_everywhere(rules, [[0], [3]], tmp_path, expected, "output")


@pytest.mark.parametrize("name", CASES)
def test_the_onnx_package_would_write_the_same_bytes(name):
    model = onnx.load_from_string(graph_of(name))
    model.DiscardUnknownFields()
    assert model.SerializeToString(deterministic=True) == graph_of(name)

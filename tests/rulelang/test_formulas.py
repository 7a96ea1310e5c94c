import numpy as np
import pytest

from rulestand.rulelang.formulas import sigmoid, tanh
from rulestand.runtime.algebra import OnColumns


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_tanh_and_sigmoid_are_within_a_millionth_and_in_range(precision):
    x = np.concatenate([np.linspace(-40, 40, 2_000_001), [-3e38, 3e38, 1e-40]]).astype(precision)
    true_tanh, true_sigmoid = np.tanh(x.astype(float)), (1 + np.tanh(x.astype(float) / 2)) / 2
    for formula, truth, lowest in ((tanh, true_tanh, -1), (sigmoid, true_sigmoid, 0)):
        got = formula(OnColumns(precision), x)
        assert abs(got - truth).max() < 1e-6
        assert (got.min(), got.max()) == (lowest, 1)

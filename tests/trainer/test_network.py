"""Networks for classes and numbers. All tables here are simulated."""

import re

import numpy as np
import pandas as pd
import pytest
from support import BOARDS, compiled

from rulestand.rulelang import count_conditions
from rulestand.runtime import Model
from rulestand.targets import verify
from rulestand.trainer import RuleClassifier, RuleRegressor
from rulestand.trainer.network.genes import Layout
from rulestand.trainer.network.polish import Polisher, positions
from rulestand.trainer.network.sweep import Rows, sweep

pytestmark = pytest.mark.usefixtures("fewer_random_rows")

SYNTHESES = ["structural-parametric", "parametric", "structural", "simplification"]
every_synthesis = pytest.mark.parametrize("synthesis", SYNTHESES)


def smooth(rows=500, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 4)), columns=["a", "h1", "idle", "p"])
    X["line"] = random.choice(["x", "y z"], rows)
    y = 3 * np.tanh(X.a - X.h1) + abs(X.p) + (X.line == "x") + random.normal(0, 0.1, rows)
    X["p"] = 1013 + 2 * X.p
    return X, y.rename("Flow [l/min]")


def plain_loss(layout, weights, kinds, rows):
    values = list(rows.inputs.astype(float))
    for unit, kind in enumerate(kinds):
        total = weights[unit, : len(values)] @ values
        values.append([np.tanh(total), total.clip(0), abs(total)][kind])
    scores = weights[layout.neurons :] @ values
    if layout.outputs == 1:
        return rows.weights @ (scores[0] - rows.targets) ** 2 / 2
    own = scores[rows.targets.astype(int), np.arange(len(rows.targets))]
    return rows.weights @ (np.log(np.exp(scores).sum(axis=0)) - own)


@pytest.mark.parametrize("outputs", [1, 2, 5])
def test_the_loss_and_its_slopes_match_a_plain_computation(outputs):
    random, layout = np.random.default_rng(0), Layout(3, 4, outputs)
    inputs = np.vstack([np.ones(300), random.normal(size=(3, 300))])
    parts = inputs, random.integers(max(outputs, 2), size=300), random.dirichlet(np.ones(300))
    rows, networks = Rows(*(part.astype(np.float32) for part in parts)), layout.empty(1)
    networks.weights[0] = layout.possible * random.normal(0, 0.7, layout.possible.shape)
    networks.kinds[0] = [0, 1, 2, 0]
    links = positions(layout.links(networks))
    losses, slopes, _ = sweep(rows, *networks, links, 300, True)
    weights = networks.weights[0].astype(float)
    assert losses[0] == pytest.approx(plain_loss(layout, weights, networks.kinds[0], rows), 1e-3)
    for link, slope in zip(links[0], slopes[0], strict=True):
        step = 1e-6 * (np.arange(weights.size) == link).reshape(weights.shape)
        up, down = (plain_loss(layout, weights + s, networks.kinds[0], rows) for s in (step, -step))
        assert slope == pytest.approx((up - down) / 2e-6, abs=2e-3)


def test_removing_dead_neurons_changes_no_output():
    random, layout = np.random.default_rng(0), Layout(2, 6, 1)
    inputs = np.vstack([np.ones(50), random.normal(size=(2, 50))]).astype(np.float32)
    rows = Rows(inputs, np.zeros(50, np.float32), np.full(50, 0.02, np.float32))
    networks = layout.empty(40)
    shape = networks.weights.shape
    networks.weights[:] = layout.possible * random.normal(size=shape) * (random.random(shape) < 0.3)
    networks.kinds[:] = random.integers(3, size=networks.kinds.shape)
    before = [plain_loss(layout, *member, rows) for member in zip(*networks, strict=True)]
    size = networks.connections().sum()
    after = Polisher(layout, rows, 0.01).descend(networks, 0).error / 2
    assert networks.connections().sum() < size
    assert after == pytest.approx(before, rel=1e-2, abs=1e-4)


@every_synthesis
def test_a_smooth_quantity_is_learned(synthesis):
    model = RuleRegressor(synthesis=synthesis, generations=9).fit(*smooth())
    assert model.score(*smooth(seed=1)) > 0.98
    assert model.n_conditions_ <= 40
    assert model.rules_.output.name == "Flow"
    assert {"error", "connections", "neurons", "operations"} < set(
        model.curves_["search"]["criteria"]
    )


@every_synthesis
def test_a_band_between_classes_is_learned(synthesis):
    X = np.random.default_rng(0).normal(size=(900, 5))
    y = np.select([abs(X[:, 0] + X[:, 1]) < 0.8, X[:, 2] > 0], ["ok", "leak"], "crack")
    model = RuleClassifier(synthesis=synthesis, good="ok", generations=9).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > 0.9
    assert model.rules_.otherwise != "ok"


@every_synthesis
@pytest.mark.parametrize("limit", [1, 2, 5, 12])
def test_the_size_limit_holds(synthesis, limit):
    model = RuleRegressor(synthesis=synthesis, max_conditions=limit, generations=3).fit(*smooth())
    assert 0 < model.n_conditions_ <= limit
    assert model.score(*smooth()) > 0.2


def test_the_text_is_short_and_leaves_idle_inputs_out():
    X, y = smooth()
    model = RuleRegressor().fit(X, y)
    assert model.n_conditions_ <= 14
    assert "(p - 1013)" in str(model.rules_) or "(p - 1010)" in str(model.rules_)
    numbers = re.findall(r"\d+\.\d+", str(model.rules_))
    assert max(len(number.replace(".", "").lstrip("0")) for number in numbers) <= 4
    assert (model.predict(X) == Model(model.rules_).predict(X)).all()


def test_a_straight_line_needs_no_neuron():
    X = np.random.default_rng(0).normal(size=(300, 3))
    model = RuleRegressor().fit(X, 2 * X[:, 0] - 0.5 * X[:, 2] + 7)
    assert str(model.rules_).endswith("output y = 2 * x0 - 0.5 * x2 + 7\n")


def test_the_structures_differ_and_the_best_on_held_out_rows_is_taken():
    model = RuleRegressor(synthesis="structural", generations=9).fit(*smooth())
    texts = {str(rules) for rules in [model.rules_, *model.alternatives_]}
    errors = [entry["held_out_error"] for entry in model.curves_["structures"]]
    assert len(texts) == len(errors) >= 2
    assert errors == sorted(errors)
    assert max(map(count_conditions, model.alternatives_)) <= 40


def test_simplification_halves_the_connections():
    model = RuleRegressor(synthesis="simplification", generations=9).fit(*smooth())
    assert model.n_conditions_ <= model.curves_["dense_search"]["criteria"]["connections"] / 2


@pytest.mark.parametrize(("target", "compiler"), [("host", None), *BOARDS])
def test_a_regression_verifies_on_every_target(target, compiler, tmp_path):
    X, y = smooth()
    X.loc[::9, "a"] = np.nan
    rules = RuleRegressor(optional="seen", generations=3).fit(X, y).rules_
    compiled(rules, tmp_path, target=target)
    assert verify(rules, tmp_path, X[:50], compiler, target=target).ok


def test_a_broken_sensor_gives_no_number():
    X, y = smooth()
    model = RuleRegressor(generations=3).fit(X, y)
    for broken in (np.nan, np.inf, -9999.0, "open"):
        assert np.isnan(model.predict(X.assign(a=broken))).all()


@pytest.mark.parametrize(
    ("inputs", "output"), [(3e38, 1), (1, 3e38), (1e-37, 1e30), (1e30, 1e-30), (1e300, 1e300)]
)
def test_numbers_near_the_limits(inputs, output):
    X = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    y, X[:, 2] = np.tanh(2 * X[:, 0]) / 2 + X[:, 1] / 2, 1
    predicted = RuleRegressor(generations=3).fit(X * inputs, y * output).predict(X * inputs)
    assert abs(predicted / output - y).max() < 0.05


def test_a_stray_in_the_target_does_no_harm():
    X, y = smooth()
    model = RuleRegressor(generations=5).fit(X, y.mask(y.index == 3, -9999))
    assert model.score(X, y) > 0.98
    assert "were left out: 1." in model.notes_[-1]


def test_a_stray_input_is_caught_in_a_small_table():
    X, y = smooth(100)
    X.loc[5, "a"] = -9999
    assert np.isnan(RuleRegressor(generations=3).fit(X, y).predict(X)[5])


def test_more_columns_than_rows():
    X = np.random.default_rng(0).normal(size=(30, 500))
    model = RuleRegressor().fit(X, 3 * X[:, 7])
    assert model.score(-X, -3 * X[:, 7]) > 0.99


def test_bad_targets_and_options_are_explained():
    X, y = smooth()
    for target, message in ((y * 0, "the same number"), (y.mask(y.index == 3), "first in row 3")):
        with pytest.raises(ValueError, match=message):
            RuleRegressor().fit(X, target)
    with pytest.raises(ValueError, match="change their units"):
        RuleRegressor(max_conditions=1).fit(X[["a"]] * 1e-300, y * 1e300)
    with pytest.raises(ValueError, match="RuleRegressor learns numbers"):
        RuleClassifier().fit(X, y)
    with pytest.raises(ValueError, match="regression is for network, not for fuzzy"):
        RuleRegressor("fuzzy").fit(X, y)

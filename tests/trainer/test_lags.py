"""Learning from earlier readings. All series here are simulated."""

import numpy as np
import pandas as pd
import pytest

from rulestand.cli.main import main
from rulestand.rulelang import parse_file
from rulestand.runtime import Model
from rulestand.trainer import RuleClassifier, RuleRegressor

METHODS = ["auto", "negative-selection", "scorecard", "fuzzy", "info-extreme", "network"]


def series(seed=0, rows=900):
    random = np.random.default_rng(seed)
    flow = 50 + 30 * np.sin(np.arange(rows) / 25) + random.normal(0, 2, rows)
    return pd.DataFrame({"flow": flow, "heat": random.normal(20, 1, rows)})


def drops(X):
    return np.where(X.flow.diff(2) < -3, "leak", "good")


def histories(model):
    return {item.name: item.history for item in model.rules_.inputs}


def lets(model):
    return [line for line in str(model.rules_).splitlines() if line.startswith("let ")]


@pytest.mark.parametrize("method", METHODS)
def test_a_change_is_found_and_only_its_history_declared(method):
    X, fresh = series(), series(1)
    model = RuleClassifier(method, lags=6, generations=3).fit(X, drops(X))
    assert lets(model)[0] == "let flow_change_2 = flow - previous(flow, 2)"
    assert histories(model)["flow"] == 2
    assert model.score(fresh, drops(fresh)) > 0.97


def test_a_relative_change_is_found_only_away_from_zero():
    X = series()
    y = X.flow.pct_change() < -0.05
    assert lets(RuleClassifier("scorecard", lags=3).fit(X, y)) == [
        "let flow_percent_change_1 = 100 * (flow / previous(flow, 1) - 1)"
    ]
    X.loc[::40, "flow"] = 0
    assert "/ previous" not in str(RuleClassifier("scorecard", lags=3).fit(X, y).rules_)


def test_noise_is_averaged_away():
    def noisy(seed):
        y = np.arange(3000) // 150 % 2
        return {"level": y + np.random.default_rng(seed).normal(0, 0.7, 3000)}, y

    model = RuleClassifier("scorecard", lags=5).fit(*noisy(0))
    assert lets(model)[0].startswith("let level_sum_of_")
    assert model.score(*noisy(1)) > 0.9


def test_no_history_is_declared_where_none_pays():
    X = series()
    model = RuleClassifier(lags=4).fit(X, X.heat > 21)
    assert histories(model) == {"heat": 0}
    assert "No earlier reading was found that pays within the size limit." in model.notes_


@pytest.mark.parametrize("limit", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("method", METHODS[:4])
def test_the_limit_holds_for_the_finished_text(method, limit):
    X = series(rows=300)
    model = RuleClassifier(method, lags=3, max_conditions=limit).fit(X, drops(X))
    assert model.n_conditions_ <= limit


@pytest.mark.parametrize("bad", [np.nan, np.inf, -9999])
def test_a_bad_reading_leaves_parts_undecided_while_it_is_in_the_history(bad):
    X = series()
    y = drops(X)
    X.loc[400, "flow"] = bad
    model = RuleClassifier("scorecard", lags=5).fit(X, y)
    assert np.flatnonzero(model.predict(X) == "undecided").tolist() == [0, 1, 400, 401, 402]


def test_rounding_noise_in_a_change_is_no_gap():
    random = np.random.default_rng(0)
    tenths = random.integers(300, 340, 3000)
    steps = np.diff(tenths, prepend=0)
    y = np.where(steps == 7, tenths > 323, steps > 7)
    X = {"level": tenths / 10}
    model = RuleClassifier("negative-selection", lags=1, max_conditions=3).fit(X, y)
    assert len(set(model.predict(X)[steps == 7])) == 1


def test_small_changes_of_a_large_reading_get_float64():
    X = series()
    y = drops(X)
    model = RuleClassifier("scorecard", lags=2).fit(X + 1e9, y)
    assert model.rules_.precision == "float64"
    assert model.score(X + 1e9, y) > 0.99


def test_good_readings_alone_have_their_changes_watched():
    X, fresh = series(), series(1)
    fresh.loc[470:, "flow"] += 20
    verdicts = RuleClassifier(lags=2).fit(X).predict(fresh[:480])
    assert verdicts[470] == "defect"
    assert np.mean(verdicts[:470] == "good") > 0.95


def test_a_regression_finds_the_dead_time():
    X, fresh = series(), series(1)
    model = RuleRegressor(lags=9, generations=3).fit(X, 2 * X.heat.shift(7).fillna(20) + X.flow / 9)
    assert histories(model) == {"flow": 0, "heat": 7}
    wanted = 2 * fresh.heat.shift(7) + fresh.flow / 9
    assert abs(model.predict(fresh) - wanted)[7:].max() < 0.3


@pytest.mark.parametrize("method", ["auto", "fuzzy"])
def test_like_keeps_a_longer_history(method, tmp_path):
    X, old, new = series(), tmp_path / "old.rules", tmp_path / "new.rules"
    X.assign(label=drops(X)).to_csv(data := tmp_path / "log.csv", index=False)
    old.write_text(
        "rulestand 1\nmodel m\ninput flow valid 0 to 200 history 4\ninput heat\n"
        "verdicts good, leak\ndecide first\nrule hot: if heat > 90 then leak\notherwise good\n"
    )
    options = f"--label label --method {method} --like {old} -o {new}"
    assert main(["train", str(data), *options.split()]) == 0
    assert parse_file(new).inputs == parse_file(old).inputs
    assert np.mean(Model(parse_file(new)).predict(X) == drops(X)) > 0.98

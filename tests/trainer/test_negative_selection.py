"""What the learner finds. All tables here are simulated."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeded

from rulestand import trainer
from rulestand.rulelang.numbers import round_to
from rulestand.trainer.binning import bin_features
from rulestand.trainer.features import read_features
from rulestand.trainer.lessons import NothingToLearn
from rulestand.trainer.screening import screen
from rulestand.trainer.thresholds import threshold_in
from rulestand.trainer.weights import row_weights

RuleClassifier = partial(trainer.RuleClassifier, "negative-selection")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def uniform(random, rows, names="abcdef"):
    return pd.DataFrame(random.random((rows, len(names))), columns=list(names))


def rule_lines(model):
    return str(model.rules_).partition("decide first\n\n")[2]


def test_a_planted_box_is_found_through_noise(random):
    X = uniform(random, 4000)
    y = (X.a > 0.7) & X.b.between(0.2, 0.5)
    model = RuleClassifier(objective="accuracy").fit(X, y ^ (random.random(4000) < 0.03))
    assert model.n_conditions_ == 3
    assert (model.predict(X) == y).mean() > 0.997


def test_an_exclusive_or_is_found(random):
    X = uniform(random, 2000)
    y = (X.a > 0.5) ^ (X.b > 0.5)
    assert RuleClassifier().fit(X, y).score(X, y) > 0.99


def test_a_threshold_is_short_and_in_the_middle_of_its_gap():
    model = RuleClassifier().fit({"x": [1.03, 2.21, 3.17, 6.94, 7.5, 8.88]}, [0, 0, 0, 1, 1, 1])
    assert "x > 5 " in rule_lines(model)


@pytest.mark.parametrize(
    ("good", "bad", "precision"),
    [
        (1.0000001, 1.0000002, "float32"),
        (2e-9, 3e-9, "float32"),
        (10_000_000.2, 10_000_000.4, "float64"),
        (1e-60, 2e-60, "float64"),
        (1e300, 1.7e308, "float64"),
        (-3e38, 3e38, "float32"),
    ],
)
def test_close_readings_stay_apart(good, bad, precision):
    model = RuleClassifier().fit([[good], [bad]] * 10, ["good", "bad"] * 10)
    assert model.predict([[good], [bad]]).tolist() == ["good", "bad"]
    assert model.rules_.precision == precision
    assert any("float64" in note for note in model.notes_) == (precision == "float64")


@seeded(300)
@given(
    st.lists(
        st.floats(width=32, allow_nan=False, allow_infinity=False),
        min_size=2,
        max_size=2,
        unique=True,
    )
)
def test_a_threshold_separates_any_two_floats(ends):
    low, high = sorted(ends)
    assert low <= round_to("float32", threshold_in((low, high), "float32")) < high


def test_a_wrong_unit_or_a_dead_sensor_is_undecided(random):
    volts = random.uniform(3, 5, 300)
    model = RuleClassifier().fit({"u": volts}, np.where(volts > 4.5, "high", "ok"))
    readings = {"u": [4000, 0.004, 0, 2, 7]}
    assert model.predict(readings).tolist() == ["undecided"] * 3 + ["ok", "high"]


def test_categories_are_listed_the_shorter_way(random):
    X = uniform(random, 2000, "a").assign(line=random.choice(list("pqrstu"), 2000))
    model = RuleClassifier().fit(X, (X.line != "q") & (X.a > 0.5))
    assert "line is not q" in rule_lines(model) or "line is q" in rule_lines(model)
    assert model.n_conditions_ == 2
    assert set(model.predict(X.assign(line="new"))) == {-1}


def test_serial_numbers_as_text_are_not_learned(random):
    X = uniform(random, 400, "a").assign(serial=[f"SN{n}" for n in range(400)])
    model = RuleClassifier().fit(X, X.a + random.normal(0, 0.3, 400) > 0.9)
    assert [item.name for item in model.rules_.inputs] == ["a"]


def test_one_stray_text_cell_is_a_broken_reading(random):
    X = uniform(random, 200, "a")
    cells = [*X.a[:-1], "OVLD"]
    model = RuleClassifier(optional="seen").fit({"a": cells}, X.a > 0.5)
    assert model.predict({"a": cells}).tolist() == [*(X.a[:-1] > 0.5), -1]


def test_gaps_count_against_a_column_unless_it_is_optional(random):
    X = uniform(random, 2000, "ab")
    y = X.a > 0.5
    X["b"] = X.a + random.normal(0, 0.1, 2000)
    X.loc[random.random(2000) < 0.4, "a"] = np.nan
    strict = RuleClassifier().fit(X, y)
    assert [item.name for item in strict.rules_.inputs] == ["b"]
    assert "'a'" in strict.notes_[0]
    lenient = RuleClassifier(optional="seen").fit(X, y)
    assert [item.optional for item in lenient.rules_.inputs] == [True, False]
    assert lenient.score(X, y) > strict.score(X, y) + 0.03


def test_a_column_with_few_gaps_is_used_but_never_made_optional(random):
    X = uniform(random, 500, "ab")
    y = X.a > 0.5
    X.loc[:4, "a"] = np.nan
    model = RuleClassifier().fit(X, y)
    assert (model.predict(X)[:5] == -1).all()
    assert "leave 5 of the rows undecided" in model.notes_[0]


def test_absence_can_be_the_condition(random):
    X = uniform(random, 500, "ab")
    y = random.random(500) < 0.3
    model = RuleClassifier(optional=["a"]).fit(X.assign(a=X.a.mask(y)), y)
    assert "missing" in rule_lines(model)
    assert model.n_conditions_ == 1


def test_screening_drops_constants_copies_and_most_noise(random):
    X = uniform(random, 3000, [f"n{index}" for index in range(60)])
    y = ((X.n0 > 0.5) ^ ((X.n1 > 0.5) & (X.n0 > 0.3))).to_numpy(int)
    features = read_features(dict(X.assign(copy=-2 * X.n0, same=3 * X.n0, constant=1).items()))
    weights = row_weights(y, "balanced")
    kept = screen(bin_features(features, weights), y, weights, np.zeros(len(features)))
    names = {features[index].name for index in kept}
    assert "n1" in names and "constant" not in names
    assert len(names & {"n0", "same"}) <= 1 <= len(names & {"n0", "same", "copy"})
    assert len(names) < 30


def test_good_parts_alone(random):
    def good_parts(rows):
        force = random.normal(50, 5, rows)
        return pd.DataFrame({"force": force, "travel": force + random.normal(0, 1, rows)})

    model = RuleClassifier().fit(good_parts(2000))
    assert (model.predict(good_parts(5000)) == "good").mean() > 0.98
    odd = pd.DataFrame({"force": [90, 10, 42, 58], "travel": [90, 10, 58, 42]})
    assert model.predict(odd).tolist() == ["defect"] * 4


def test_a_gap_between_two_kinds_of_good_part_is_no_pass(random):
    sizes = np.concatenate([random.normal(10, 0.3, 500), random.normal(20, 0.3, 500)])
    model = RuleClassifier(good=1).fit({"size": sizes}, np.ones(1000, int))
    assert model.predict({"size": [10, 15, 20, np.nan]}).tolist() == [1, 0, 1, -1]


def test_one_class_mode_takes_nothing_from_the_defects(random):
    X = uniform(random, 600, "ab")
    y = np.where(X.a > 0.8, "leak", "ok")
    both = RuleClassifier(good="ok", one_class=True).fit(X, y)
    alone = RuleClassifier(good="ok").fit(X[y == "ok"], y[y == "ok"])
    assert str(both.rules_) == str(alone.rules_).replace("defect", "leak")


@pytest.mark.parametrize("generality", ["mean", "volume"])
def test_random_detectors_hold_no_self(random, generality):
    X = uniform(random, 400, "ab")
    y = np.where((X.a > 0.6) & (X.b > 0.6), "bad", "ok")
    model = RuleClassifier(shrink="random", generality=generality).fit(X, y)
    assert (model.predict(X)[y == "bad"] == "bad").all()
    assert model.score(X, y) > 0.9


def test_constant_columns_get_a_message():
    with pytest.raises(NothingToLearn, match="constant"):
        RuleClassifier().fit(np.ones((10, 2)), [0, 1] * 5)


@seeded(150)
@given(
    st.integers(0, 999),
    st.sampled_from([2, 3, 5, 30, 300]),
    st.integers(1, 4),
    st.sampled_from([1, 2, 3, 7, 40]),
    st.sampled_from(["histogram", "histogram", "random"]),
    st.sampled_from([None, "seen"]),
)
def test_any_table_gives_repeatable_rules_within_the_limit(
    seed, rows, classes, limit, shrink, optional
):
    random = np.random.default_rng(seed)
    y = np.minimum(random.geometric(0.5, rows), classes)
    columns = {
        "number": y + random.normal(size=rows) * 10.0 ** random.integers(-3, 3),
        "steps": random.integers(3, size=rows).astype(float),
        "kind": np.array(list("pqrst"), object)[(y + random.integers(3, size=rows)) % 5],
        "huge": random.choice([-1e308, 0, 1e-320, 1e308], rows),
        "constant": np.ones(rows),
        "empty": np.full(rows, np.nan),
    }
    for name in ("number", "steps", "kind"):
        columns[name][random.random(rows) < random.choice([0, 0.3])] = np.nan
    columns = {
        name: cells for name, cells in columns.items() if random.random() < 0.7 or name == "steps"
    }
    options = {"max_conditions": limit, "shrink": shrink, "optional": optional, "good": y[0]}
    try:
        first, second = (RuleClassifier(**options).fit(columns, y) for _ in range(2))
    except ValueError as error:
        assert isinstance(error, NothingToLearn) or "every row" in str(error)
    else:
        assert first.n_conditions_ <= limit
        assert str(first.rules_) == str(second.rules_)
        assert set(first.predict(columns)) <= {*first.classes_, -1}


@pytest.mark.parametrize("stray", [-9999, 9.9e37])
@pytest.mark.parametrize("labelled", [True, False])
def test_one_stray_reading_does_not_stretch_the_limits(random, stray, labelled):
    readings = np.append(random.normal(10, 1, 600), stray)
    y = np.where((readings > 11) & (readings < 99), "defect", "good") if labelled else None
    model = RuleClassifier().fit({"a": readings}, y)
    assert "good" not in model.predict({"a": [stray, 0, 0.01, 200]})
    assert "stray extremes in 'a'" in model.notes_[0]


def test_a_rare_class_far_away_is_no_stray(random):
    readings = np.append(random.normal(10, 1, 1000), [5000, 6000, 7000])
    model = RuleClassifier().fit({"a": readings}, readings > 99)
    assert model.predict({"a": [10, 6500]}).tolist() == [False, True]


def test_a_mostly_overloaded_column_is_still_numeric(random):
    numbers = random.integers(6, 14, 400)
    cells = np.where(random.random(400) < 0.6, "OVLD", numbers.astype(str))
    model = RuleClassifier().fit({"a": cells}, np.where(numbers > 11, "bad", "ok"))
    assert model.predict({"a": ["OVLD", 7, 13]}).tolist() == ["undecided", "ok", "bad"]


def test_a_few_bad_lots_among_a_thousand(random):
    lots = random.integers(1000, size=30_000)
    X = {"lot": np.char.add("L", lots.astype(str))}
    assert RuleClassifier().fit(X, lots % 100 == 7).score(X, lots % 100 == 7) == 1


def test_a_verdict_that_no_rule_gives_is_named(random):
    y = random.integers(6, size=600)
    assert "No rule gives" in RuleClassifier(max_conditions=2).fit({"a": y * 1.0}, y).notes_[-1]


def test_a_million_rows_where_rounding_in_the_sums_shows(random):
    X = random.normal(10, 2, (1_000_000, 3)).round(4)
    y = (X[:, 0] * X[:, 1] > 130) | (X[:, 2] < 5) | (random.random(len(X)) < 0.01)
    assert RuleClassifier().fit(X, y).score(X, y) > 0.95

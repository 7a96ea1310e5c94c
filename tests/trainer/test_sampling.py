import tracemalloc

import numpy as np
import pandas as pd
import pytest

from rulestand.rulelang import RulestandError
from rulestand.trainer import RuleClassifier, select_sample
from rulestand.trainer.sampling import prototypes
from rulestand.trainer.sampling.roles import BOUNDING, HELD, LEARNED, at_random, forward


def parts(rows, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "idle"])
    is_bad = (table.a + table.b > 2.5) ^ (random.random(rows) < noise)
    return table.assign(result=np.where(is_bad, "bad", "good"))


def cut(table, size):
    return [table[start : start + size] for start in range(0, len(table), size)]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(prototypes, "_BATCH", 1_000)


def test_chunks_make_no_difference(small_batches):
    table = parts(6_000, 0.05)
    table.loc[::7, "a"], table.loc[::11, "result"] = np.nan, None
    whole = select_sample(table, "result", max_rows=300)
    as_text = [{name: list(map(str, part[name])) for name in part} for part in cut(table, 999)]
    for chunks in (cut(table, 37), lambda: iter(cut(table, 2_500)), [table[:0], *as_text]):
        sample = select_sample(chunks, "result", max_rows=300)
        assert sample.ranges == whole.ranges
        assert sample.rows.tolist() == whole.rows.tolist()
        assert sample.weights.tolist() == whole.weights.tolist()
    assert table.result[whole.rows].tolist() == whole.labels.tolist()


def test_ranges_save_a_pass_and_keep_the_same_rows():
    table = parts(3_000)
    found = select_sample(table, "result")
    assert set(found.ranges) == {"a", "b"}
    again = select_sample(iter(cut(table, 500)), "result", ranges=found.ranges)
    assert again.rows.tolist() == found.rows.tolist()
    kept = pd.concat(chunk[kept] for chunk, kept in again.mark(cut(table, 700)))
    assert kept.index.tolist() == found.rows.tolist()


@pytest.mark.parametrize("order", ["as tested", "good first", "bad first"])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_weights_restore_the_table(small_batches, order, noise):
    table = parts(30_000, noise)
    if order != "as tested":
        table = table.sort_values("result", ascending=order == "bad first", ignore_index=True)
    sample = select_sample(table.assign(counter=table.index), "result", max_rows=600)
    assert 550 < len(sample.rows) <= 600
    assert "counter" not in sample.ranges
    for label, own in table.groupby("result"):
        weights = sample.weights * (sample.labels == label)
        assert weights.sum() == len(own)
        for limit in (-1, 0, 1, 2):
            share = np.average(table.a[sample.rows] > limit, weights=weights)
            assert share == pytest.approx(np.mean(own.a > limit), abs=0.04)


def test_rare_classes_stay_whole_and_borders_are_favoured():
    table = parts(20_000)
    table.loc[[5, 19_000], "result"] = "odd"
    sample = select_sample(table, "result")
    assert len(sample.rows) <= len(table) / 4
    is_kept, margin = table.index.isin(sample.rows), 2.5 - table.a - table.b
    assert is_kept[table.result != "good"].all()
    assert is_kept[margin.between(0, 0.2)].mean() > 2 * is_kept[margin > 2].mean()


def test_the_classifier_heeds_the_weights():
    table = parts(10_000)
    table["result"] = np.where(table.a + 0.7 * table.pop("b") > 1.8, "bad", "good")
    sample = select_sample(table, "result", max_rows=1_000)
    X, y = table[["a"]], table.result
    kept = X.iloc[sample.rows], y[sample.rows]
    learner = RuleClassifier("negative-selection", objective="accuracy", good="good")
    unweighted = learner.fit(*kept).score(X, y)
    assert learner.fit(*kept, weights=sample.weights).score(X, y) > max(0.93, unweighted + 0.03)
    with pytest.raises(RulestandError, match="from 1 up for each"):
        learner.fit(*kept, weights=sample.weights - 1)
    with pytest.raises(RulestandError, match="drawn at random"):
        learner.set_params(max_escape=0.1).fit(*kept, weights=sample.weights)


def test_memory_is_flat_with_noisy_labels(small_batches):
    def peak(count):
        tracemalloc.start()
        chunks = (parts(1_000, 0.3, seed) for seed in range(count))
        select_sample(chunks, "result", ranges={"a": (-3, 3), "b": (-3, 3)}, max_rows=2_000)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(200) < 1.5 * peak(20)


@pytest.mark.parametrize(
    ("chunks", "options", "message"),
    [
        (iter([]), {}, "read only once"),
        ([], {}, "no rows"),
        ([np.zeros((2, 2))], {}, "must be a data frame"),
        ({"a": [1]}, {}, "no column 'y'"),
        ({"a": [1], "y": [None]}, {}, "'y' is empty"),
        ({"a": [1], "y": [1, 2]}, {}, "'a' has 1 rows"),
        ({"y": np.arange(50) / 7}, {}, "names no classes"),
        ({"y": np.arange(5_000)}, {}, "names no classes"),
        ({"a": [1], "y": [1]}, {"ranges": {"a": (2, 1)}}, "a number and a higher one"),
        ({"a": [1], "y": [1]}, {"max_rows": 0}, "from 1 to"),
    ],
)
def test_mistakes(chunks, options, message):
    with pytest.raises(RulestandError, match=message):
        select_sample(chunks, "y", **options)


def test_roles_are_shared_out_and_leave_a_lone_class_to_learn_from():
    classes = (np.arange(100) == 7).astype(int)
    for seed in range(10):
        roles = at_random(np.arange(100), classes, True, np.random.default_rng(seed))
        given = roles(np.arange(50_000))
        assert given[7] == LEARNED
        shares = np.bincount(given)[[LEARNED, BOUNDING, HELD]] / len(given)
        assert shares == pytest.approx([0.4, 0.4, 0.2], abs=0.01)


def test_a_class_that_comes_late_is_learned_and_measured():
    rows = np.arange(1_000)
    given = forward(rows, (rows >= 850).astype(int), len(rows), False)(rows)
    assert (np.diff(given) >= 0).all()
    assert set(given[850:]) == {LEARNED, HELD}


def test_labels_in_place_of_their_column_are_refused():
    with pytest.raises(RulestandError, match="a column's name, not this ndarray"):
        select_sample({"x": [1.0, 2.0]}, np.array([0, 1]))

"""Whether rows were trained on, told from the record alone. The tables are simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from support import rules_from

from rulestand.runtime.tables import Files
from rulestand.trainer.features import read_features
from rulestand.workflows.recognition import RowHashes, recognise_rows, remember_rows

RULES = rules_from("input a; input b; output y = a + b")


def parts(rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(50, 9, (rows, 3)).round(3), columns=["a", "b", "c"])
    return table.assign(c=table.c.mask(table.c > 60), line=random.choice(["east", "7"], rows))


@pytest.fixture
def told(tmp_path):
    def tell(trained, shown, **saving):
        trained.to_csv(tmp_path / "old.csv", index=False)
        shown.to_csv(tmp_path / "new.csv", **saving)
        features = read_features(dict(trained.items()))
        seen = json.loads(
            json.dumps(remember_rows(Files(tmp_path / "old.csv"), RULES, features, {}))
        )
        known = [RowHashes(**each) for each in seen["row_hashes"]]
        return recognise_rows(Files(tmp_path / "new.csv"), known).trained_on

    return tell


@pytest.mark.parametrize("rows", [300, 20_000])
def test_copies_subsets_and_new_rows(told, rows):
    old, new = parts(rows), parts(200, seed=1)
    assert told(old, old.iloc[::-1, ::-1], float_format="%.9e", na_rep="NaN") == "all"
    assert told(old, old.astype({"a": "float32"}).astype({"a": float})) == "all"
    assert told(old, old[100:300]) == told(old, old[["b", "a"]][:200]) == "all"
    assert told(old, pd.concat([old[:200], new])) == "some"
    assert told(old, new) == "none"


def test_a_change_in_a_column_that_the_rules_do_not_read_hides_nothing(told):
    old = parts(300)
    assert told(old, old.assign(c=old.c + 1)[:100]) == "all"


@pytest.mark.parametrize("columns", [["a"], ["a", "b"]])
def test_trying_every_plausible_row_does_not_give_the_readings_away(columns, tmp_path):
    table = parts(300).round({"b": 1})[columns]
    table.to_csv(tmp_path / "old.csv", index=False)
    rules = rules_from("; ".join([*(f"input {name}" for name in columns), "output y = a"]))
    seen = remember_rows(Files(tmp_path / "old.csv"), rules, [], {})
    (known,) = (RowHashes(**each) for each in seen["row_hashes"])
    assert bool(known.bits) == (len(columns) > 1) == bool(known.lowest)
    if known.bits:
        a, b = np.meshgrid(np.arange(44_000, 56_000) / 1000, np.arange(440, 560) / 10)
        hashes = known.of({"a": a.ravel(), "b": b.ravel()}) >> np.uint64(64 - known.bits)
        true = (table.a.between(44, 56) & table.b.between(44, 56)).sum()
        assert np.isin(hashes, known.kept).sum() > 100 * true


def test_doubt_is_not_taken_for_new_rows(told):
    old = parts(20_000)
    assert told(old, old[:300], float_format="%.1f") == "not known"
    assert told(old, old[["a", "c"]]) == "not known"
    assert told(old, old[:12]) == "not known"


def test_readings_that_repeat_prove_nothing_but_for_the_whole_table(told):
    old, new = ((parts(500, seed)[["a", "b"]] / 20).round() for seed in (0, 1))
    assert (told(old, new), told(old, old[::-1])) == ("not known", "all")

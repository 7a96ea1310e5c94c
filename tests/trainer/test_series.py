"""Tables in order of time: their earlier readings, and splits that never look ahead."""

import json

import numpy as np
import pandas as pd
import pytest

from rulestand.cli.main import main
from rulestand.rulelang import parse_file
from rulestand.runtime import DataError
from rulestand.trainer import RuleClassifier
from rulestand.trainer.labels import Labels
from rulestand.workflows.tasks import Task, read_task


def log(rows=900, runs=3):
    """Simulated: only the change of flow tells a leak."""
    flow = np.random.default_rng(0).normal(50, 5, rows).round(2)
    state = np.where(np.diff(flow, prepend=50) > 5, "leak", "ok")
    return pd.DataFrame({"pipe": np.arange(rows) * runs // rows, "flow": flow, "state": state})


def saved(table, folder):
    table.to_csv(folder / "log.csv", index=False)
    return folder / "log.csv"


@pytest.mark.parametrize("first_defect", [10, 600, 950])
def test_forward_splits_learn_only_from_earlier_rows(first_defect):
    random = np.random.default_rng(0)
    times = random.permutation(1000)
    classes = (times >= first_defect) * (times % 5 == 0)
    labels = Labels(("good", "bad"), classes, times=times)
    splits = labels.splits(5, random)
    assert len(splits) == 5
    for known, held in splits:
        assert times[known].max() + 1 == times[held].min() >= 500
        assert np.ptp(times[held]) + 1 == held.sum()
        assert classes[known].any()
    aside = labels.set_aside(4, random)
    assert times[aside].min() > times[~aside & (classes == 0)].max()


def test_runs_are_kept_apart_until_only_one_is_left():
    rows = np.arange(600)
    labels = Labels(("good", "bad"), rows % 2, groups=rows // 200, times=rows)
    splits = labels.splits(5, np.random.default_rng(0))
    assert sorted(np.unique(labels.groups[held]).tolist() for _, held in splits) == [[0], [1], [2]]
    assert all((known != held).all() and held.sum() == 200 for known, held in splits)
    assert not labels.goes_forward and labels.rows(rows < 200).goes_forward


def test_a_row_without_a_label_still_has_its_place_in_time(tmp_path):
    table = pd.DataFrame({"pipe": list("aaaaabbbb"), "flow": [3, 1, 4, 15, 9, 2, 6, 5, 35]})
    table["state"] = ["ok", "ok", "", "leak", "ok", "ok", "ok", "ok", "leak"]
    material = read_task(Task(saved(table, tmp_path), "state", group="pipe", lags=2), None)
    (flow,) = material.features
    assert flow.values.tolist() == [[15, 4, 1], [9, 15, 4], [5, 6, 2], [35, 5, 6]]
    assert material.labels.classes.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("runs", [1, 3])
def test_the_rule_file_names_the_run_column_and_says_how_it_was_measured(runs, tmp_path, capsys):
    data, rules = saved(log(runs=runs), tmp_path), tmp_path / "m.rules"
    options = "--label state --good ok --lags 1 --group pipe --method scorecard --json"
    assert main(["train", str(data), "-o", str(rules), *options.split()]) == 0
    held_out = json.loads(capsys.readouterr().out)["held_out"]
    assert held_out["forward"] == (runs == 1) and held_out["balanced_accuracy"] > 0.95
    assert parse_file(rules).run_column == "pipe"
    again = ["train", str(data), "-o", str(tmp_path / "new.rules"), "--like", str(rules)]
    assert main([*again, "--label", "state", "--method", "scorecard"]) == 0
    new, old = parse_file(tmp_path / "new.rules"), parse_file(rules)
    assert (new.inputs, new.run_column) == (old.inputs, "pipe")


def test_a_drift_cannot_flatter_the_figures(tmp_path, capsys):
    """The label is a random walk's doing, which only neighbouring rows could give away."""
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(2000, 3)).cumsum(axis=0).round(2), columns=list("abc"))
    table["state"] = np.where(np.arange(2000) // 100 % 2, "bad", "good")
    scores = []
    for lags in ("0", "1"):
        options = ["--label", "state", "--method", "scorecard", "--json", "--lags", lags]
        main(["train", str(saved(table, tmp_path)), "-o", str(tmp_path / "m.rules"), *options])
        scores.append(json.loads(capsys.readouterr().out)["held_out"]["balanced_accuracy"])
    assert scores[0] > 0.8 and scores[1] < 0.65


def test_one_long_fault_is_not_taken_for_many_independent_ones():
    table = log(2000)
    table["state"] = np.where(np.arange(2000) // 250 % 2, "leak", "ok")
    table["flow"] += 30 * (table["state"] == "leak")
    classifier = RuleClassifier("scorecard", lags=1, good="ok", max_escape=0.05)
    with pytest.warns(UserWarning, match="stretches of bad rows here are worth 4"):
        classifier.fit(table[["flow"]], table["state"])


def test_the_estimator_resets_between_runs():
    table = log()
    classifier = RuleClassifier("scorecard", lags=1).fit(
        table[["flow"]], table["state"], table["pipe"]
    )
    predicted = classifier.predict(table)
    assert np.flatnonzero(predicted == "undecided").tolist() == [0, 300, 600]
    assert (predicted == table["state"]).mean() > 0.97
    assert (classifier.predict(table[["flow"]], groups=table["pipe"]) == predicted).all()
    with pytest.raises(DataError, match="pass groups="):
        classifier.predict(table[["flow"]])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--lags -1", "lags must be from 0 to 1,000"),
        ("--lags 300 --group pipe", "no run has more than 300 rows"),
        ("--lags 1 --optional flow --ignore pipe", "no column can have a history"),
        ("--spectrum fl", "no numbered columns start with 'fl'"),
    ],
)
def test_what_cannot_be_learned_is_said(options, complaint, tmp_path, capsys):
    files = [str(saved(log(), tmp_path)), "-o", str(tmp_path / "m.rules")]
    assert main(["train", *files, "--label", "state", *options.split()]) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "options", "note"),
    [
        (lambda table: table, "", "Each value of 'pipe' fills one stretch"),
        (lambda table: table[::-1], "--group pipe", "not in rising order of 'timestamp'"),
        (lambda table: table.assign(t=table.flow), "--group pipe --optional t", "'t' got none"),
    ],
)
def test_doubts_about_the_order_of_rows_are_said(change, options, note, tmp_path, capsys):
    table = log().assign(timestamp=pd.date_range("2024-01-01", periods=900, freq="s"))
    fixed = ["-o", str(tmp_path / "m.rules"), "--label", "state", "--lags", "1"]
    for rows, more, is_noted in ((change(table), options, True), (table, "--group pipe", False)):
        main(["train", str(saved(rows, tmp_path)), *fixed, "--method", "scorecard", *more.split()])
        assert (note in capsys.readouterr().out) == is_noted


def test_the_run_column_is_no_feature_and_no_other_column_passes_for_it():
    table = log()
    classifier = RuleClassifier("scorecard", lags=1)
    classifier.fit(table[["pipe", "flow"]], table["state"], table["pipe"])
    assert classifier.rules_.run_column == "pipe"
    assert classifier.score(table, table["state"]) > 0.97
    with pytest.raises(DataError, match="no column 'pipe' to use"):
        RuleClassifier(lags=1, use=["pipe"]).fit(
            table[["pipe", "flow"]], table.state, table["pipe"]
        )
    classifier.fit(table[["flow"]].assign(run=1), table["state"], table["pipe"].to_numpy())
    with pytest.raises(DataError, match="pass groups="):
        classifier.predict(table.assign(run=1))


def test_two_gaps_do_not_cost_the_history(tmp_path, capsys):
    table = log()
    table.loc[[100, 500], "flow"] = np.nan
    options = "--label state --lags 2 --group pipe --method scorecard --json"
    main(["train", str(saved(table, tmp_path)), "-o", str(tmp_path / "m.rules"), *options.split()])
    assert json.loads(capsys.readouterr().out)["held_out"]["balanced_accuracy"] > 0.95


def test_one_dropout_in_training_does_not_let_a_dead_sensor_pass():
    table = log()
    table.loc[400, "flow"] = 0
    model = RuleClassifier("scorecard", lags=1).fit(table[["flow"]], table["state"])
    assert set(model.predict({"flow": np.zeros(5)})) == {"undecided"}


def test_a_clock_that_runs_backwards_is_noticed():
    table = log().assign(time=np.arange(900) / 4)[::-1]
    model = RuleClassifier("scorecard", lags=1).fit(table[["time", "flow"]], table["state"])
    assert any("not in rising order of 'time'" in note for note in model.notes_)

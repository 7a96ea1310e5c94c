"""`max_escape` and `costs`. All tables here are simulated."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.exceptions import ConvergenceWarning

from rulestand.rulelang import RulestandError, parse
from rulestand.trainer import RuleClassifier, escapes
from rulestand.trainer.features import read_features
from rulestand.trainer.labels import Labels
from rulestand.trainer.strictness import STEPS, Ladder

METHODS = ["negative-selection", "scorecard", "fuzzy", "info-extreme", "network"]
every_method = pytest.mark.parametrize("method", METHODS)
pytestmark = pytest.mark.filterwarnings("ignore:No working area")


def parts(rows, seed=0, kinds=2):
    """The classes overlap, so that about a sixth of the bad parts pass at the usual point."""
    random = np.random.default_rng(seed)
    kind = random.integers(kinds, size=rows)
    X = pd.DataFrame({f"x{k}": random.normal(2.0 * (kind == k)) for k in (1, 2)})
    return X, np.array(["ok", "crack", "leak"])[kind]


def rates(model, kinds=2):
    X, y = parts(20_000, 99, kinds)
    passed = model.predict(X) == "ok"
    return passed[y != "ok"].mean(), 1 - passed[y == "ok"].mean()


def fit(method, X, y, **options):
    groups = options.pop("groups", None)
    return RuleClassifier(method, good="ok", generations=3, **options).fit(X, y, groups)


@pytest.mark.parametrize("method", [*METHODS, "auto"])
@pytest.mark.parametrize("kinds", [2, 3])
def test_every_method_keeps_the_bound(method, kinds):
    model = fit(method, *parts(3000, kinds=kinds), max_escape=0.04, max_conditions=30)
    escape, false_reject = rates(model, kinds)
    assert model.curves_["escape_bound"]["promised"]
    assert model.n_conditions_ <= 30
    assert escape <= 0.04 and false_reject < 0.9


def test_the_bound_is_broken_no_more_often_than_its_confidence_allows():
    models = (
        fit("negative-selection", *parts(300, seed), max_escape=0.1, max_derived=0)
        for seed in range(150)
    )
    escape = np.array([rates(model)[0] for model in models])
    assert np.sum(escape > 0.1) <= binom.ppf(0.99, 150, 0.05)
    assert np.median(escape) > 0.03


def test_a_lax_bound_saves_good_parts_but_is_not_spent_for_nothing():
    usual, lax = (rates(fit("scorecard", *parts(3000), max_escape=m)) for m in (None, 0.4))
    assert usual[0] < lax[0] <= 0.4 and lax[1] < 0.7 * usual[1]
    X, y = parts(1000)
    X.x1 += 20 * (y != "ok")
    assert fit("negative-selection", X, y, max_escape=0.4).score(X, y) == 1


def test_the_parts_needed_are_those_of_the_exact_bound():
    assert [escapes.parts_needed(rate) for rate in (0.1, 0.02, 0.001)] == [29, 149, 2995]
    assert [escapes.escapes_allowed(n, 0.02) for n in (0, 148, 149, 235, 236)] == [-1, -1, 0, 0, 1]


def test_too_few_defects_promise_nothing_and_say_how_many_it_takes():
    X, y = parts(200)
    with pytest.warns(
        ConvergenceWarning, match=f"149 independent bad parts.*169 in all.*{sum(y != 'ok')}"
    ):
        model = fit("scorecard", X, y, max_escape=0.02)
    assert not model.curves_["escape_bound"]["promised"]
    assert "is at most" not in " ".join(model.notes_)


def test_groups_count_once_and_are_set_aside_whole():
    X, y = parts(3000)
    with pytest.warns(ConvergenceWarning, match="the groups here are worth 29"):
        fit("scorecard", X, y, max_escape=0.05, groups=np.arange(3000) // 100)
    labels = Labels(("ok", "bad"), (y != "ok") * 1, groups=np.arange(3000) // 5)
    held, witnesses, _ = escapes._split(labels, 0.05, np.random.default_rng(0))
    assert len(set(labels.groups[held])) > witnesses >= 59
    assert not set(labels.groups[held]) & set(labels.groups[~held])


def test_a_few_large_lots_outweigh_many_small_ones():
    X, y = parts(3000)
    lots = np.where(np.arange(3000) < 800, np.arange(3000), -(np.arange(3000) % 4) - 1)
    with pytest.warns(ConvergenceWarning, match="the groups here are worth 7"):
        fit("scorecard", X, y, max_escape=0.05, groups=lots)


def test_learned_starting_rules_may_have_seen_the_witnesses():
    X, y = parts(1000)
    with pytest.warns(ConvergenceWarning, match="may have seen"):
        model = fit("fuzzy", X, y, max_escape=0.1, start_from=fit("fuzzy", X, y).rules_)
    assert not model.curves_["escape_bound"]["promised"]


def test_rules_that_could_only_reject_everything_have_failed():
    X = {"line": np.array(["a", "b"] * 300)}
    y = np.where((X["line"] == "a") ^ (np.arange(600) % 7 == 0), "ok", "crack")
    for method in ("negative-selection", "scorecard"):
        with pytest.warns(ConvergenceWarning) as caught:
            model = fit(method, X, y, max_escape=0.05)
        assert "cannot keep escapes under 5%" in str(caught[0].message)
        assert not model.curves_["escape_bound"]["promised"]


def test_a_scorecard_of_one_rule_is_made_strict_by_its_limit():
    model = fit("scorecard", *parts(3000), max_escape=0.04, max_conditions=1)
    assert rates(model)[0] <= 0.04 and rates(model)[1] < 0.6


@pytest.mark.parametrize("method", ["negative-selection", "scorecard", "auto"])
@pytest.mark.parametrize("costs", [(1000, 1), (1, 1000)])
def test_lopsided_costs_do_not_hide_a_plain_limit(method, costs):
    X, y = parts(600)
    X.x1 += 8 * (y != "ok")
    assert fit(method, X, y, costs=costs).score(X, y) > 0.99


def test_costs_apply_to_one_class_rules():
    assert rates(fit("auto", *parts(2000), costs=(20, 1), one_class=True))[0] < 0.05


def test_one_class_rules_keep_the_bound_too():
    model = fit("auto", *parts(2000), max_escape=0.1, one_class=True)
    assert rates(model)[0] <= 0.1


@every_method
@pytest.mark.parametrize("kinds", [2, 3])
def test_each_step_passes_a_subset_of_the_one_before(method, kinds):
    X, y = parts(600, kinds=kinds)
    rules = fit(method, X, y).rules_
    labels = Labels(rules.verdicts, np.array([rules.verdicts.index(label) for label in y]))
    ladder = Ladder(rules, read_features(dict(X.items())), labels)
    steps = range(-STEPS, STEPS + 1, 10)
    passed = [ladder.passes(step) for step in steps]
    assert not any((strict & ~lax).any() for lax, strict in pairwise(passed))
    assert not passed[-1].any()
    for step in steps[::8]:
        assert str(parse(str(ladder.at(step)))) == str(ladder.at(step))


@every_method
def test_costs_move_the_errors_to_the_cheaper_side(method):
    dear, cheap = (rates(fit(method, *parts(2000), costs=costs)) for costs in ([10, 1], (1, 10)))
    assert dear[0] < 0.08 and cheap[1] < 0.08
    assert dear[0] < cheap[0] and cheap[1] < dear[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_escape": 2}, "such as 0.02"),
        ({"max_escape": 0}, "between 0 and 1"),
        ({"costs": (1, 0)}, "two numbers above 0"),
        ({"costs": 5}, "two numbers above 0"),
        ({"costs": (5, 1), "max_escape": 0.1}, "give one"),
        ({"max_escape": 0.1, "good": None}, "which label is the good one"),
        ({"n_jobs": 0}, "-1 for all"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(RulestandError, match=message):
        RuleClassifier(**{"good": "ok"} | options).fit(*parts(100))

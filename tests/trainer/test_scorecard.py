"""What a scorecard learns, and how it is written. All tables here are simulated."""

import numpy as np
import pandas as pd
import pytest

from rulestand.rulelang import parse
from rulestand.runtime import Model
from rulestand.trainer import RuleClassifier
from rulestand.trainer.binning import bin_features
from rulestand.trainer.drafts import ABSENT, AMONG, AT_MOST
from rulestand.trainer.features import read_features
from rulestand.trainer.interface import features_like
from rulestand.trainer.labels import Labels
from rulestand.trainer.learning import learn
from rulestand.trainer.scorecard.clauses import Clause
from rulestand.trainer.scorecard.offers import Moments, by_newton_gain, by_stakes
from rulestand.trainer.settings import Settings


def scorecard(X, y, **options):
    return RuleClassifier("scorecard", **options).fit(X, y)


def symptoms(rows, seed):
    """A part is bad if any three of seven readings are high: 35 boxes, or seven points."""
    X = np.random.default_rng(seed).random((rows, 7))
    return X, np.where((X > 0.7).sum(axis=1) >= 3, "bad", "ok")


def test_it_adds_up_evidence_that_no_short_list_can():
    model = scorecard(*symptoms(4000, 0), max_derived=0)
    listed = RuleClassifier("negative-selection", max_derived=0).fit(*symptoms(4000, 0))
    assert model.rules_.policy == "score"
    assert model.n_conditions_ <= 10
    assert model.score(*symptoms(4000, 1)) > 0.99 > 0.95 > listed.score(*symptoms(4000, 1))


def test_points_are_small_and_rules_short():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 6))
    y = (X @ random.normal(size=(6, 5)) + random.gumbel(size=(3000, 5))).argmax(axis=1)
    rules = scorecard(X, y).rules_
    points = [points for rule in rules.rules for _, points in rule.points]
    assert all(isinstance(p, int) and 0 < abs(p) <= 30 for p in points)
    assert all(str(rule).count("Comparison") <= 4 for rule in rules.rules)
    assert {verdict for rule in rules.rules for verdict, _ in rule.points} == set("01234")


def test_one_sharp_limit_is_one_rule_in_the_middle_of_its_gap():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.random(500), "b": random.random(500)})
    y = np.arange(500) < 25
    X.loc[y, "a"] += 3
    text = str(scorecard(X, y).rules_)
    assert text.count("rule ") == 1
    assert "a > 2 " in text or "a <= 2 " in text


def test_a_limit_between_bins_is_placed_exactly():
    X = np.random.default_rng(0).random((3000, 3))
    assert scorecard(X, X[:, 1] > 0.6137).score(X, X[:, 1] > 0.6137) > 0.999


def test_no_rule_stands_twice_or_beside_its_opposite():
    random = np.random.default_rng(0)
    y = random.integers(2, size=1000)
    rules = scorecard(random.normal(y, size=(2, 1000)).round(1).T, y).rules_.rules
    texts = [str(rule.condition).replace("'>'", "'<='") for rule in rules]
    assert len(set(texts)) == len(texts) > 1


def test_categories_and_gaps_earn_points():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"line": random.choice(list("pqrs"), 900), "oil": random.random(900)})
    X.loc[::5, "oil"] = np.nan
    y = (X.line == "q") | X.oil.isna()
    model = scorecard(X, y, optional="seen")
    assert model.score(X, y) == 1
    assert "missing" in str(model.rules_) and " q" in str(model.rules_)


@pytest.mark.parametrize("verdicts", ["ok, bad, scrap", "perfect, bad, ok", "bad, ok"])
def test_kept_verdicts_change_no_decision(verdicts):
    """Neither one that no row has, nor another order, which settles ties the other way."""
    X, y = symptoms(1500, 0)
    inputs = "".join(f"input x{index}\n" for index in range(7))
    old = parse(f"rulestand 1\nmodel m\n{inputs}verdicts {verdicts}\ndecide first\notherwise ok")
    table = {f"x{index}": column for index, column in enumerate(X.T)}
    labels = Labels(("ok", "bad"), (y == "bad") * 1)
    rules = learn(features_like(old, table), labels, Settings("scorecard"), old).rules
    assert np.mean(Model(rules).predict(table) == y) > 0.99
    assert set(Model(rules).predict(symptoms(3000, 1)[0])) == {"ok", "bad"}


@pytest.mark.parametrize("outputs", [0, 1, 3])
def test_the_histograms_find_what_trying_every_clause_finds(outputs):
    random, rows = np.random.default_rng(outputs), 300
    columns = {f"x{i}": random.integers(2 + i, size=rows) * 1.0 for i in range(20)}
    columns["x3"][::4] = np.nan
    columns["kind"] = random.choice(["a", "b", "c", ""], rows)
    table = bin_features(read_features(columns, ["seen"]), np.full(rows, 1 / rows))
    inside = random.random(rows) < 0.7
    slopes = random.normal(size=(max(outputs, 1), rows)).astype(np.float32)
    curvatures = random.random(slopes.shape, np.float32)

    def gain(clause):
        covered = inside & clause.rows(table)
        if not outputs:
            return slopes[0] @ covered
        share = curvatures @ covered / curvatures.sum(axis=1)
        contrast = slopes @ covered - slopes.sum(axis=1) * share
        return np.sum(contrast**2 / (curvatures @ covered * (1 - share) + 2)) / 2

    moments = Moments.of(slopes, curvatures)
    offers = (
        by_newton_gain(table, inside, moments, 2.0)
        if outputs
        else by_stakes(table, inside, slopes[0])
    )
    for feature, count in enumerate(table.counts):
        kind = AMONG if table.is_category[feature] else AT_MOST
        clauses = [Clause(feature, kind, code) for code in range(count - (kind == AT_MOST))]
        clauses += [Clause(feature, ABSENT, 255)] * int(table.is_optional[feature])
        best = max(gain(side) for clause in clauses for side in (clause, clause.opposite()))
        offered = Clause(feature, offers.kinds[feature], offers.codes[feature])
        assert offers.gains[feature] == pytest.approx(best, rel=1e-3, abs=1e-4)
        assert gain(offered) == pytest.approx(best, rel=1e-3, abs=1e-4)

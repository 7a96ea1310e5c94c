"""What lint and diff claim about generated files, against dense sampling with the reference."""

from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from strategies import rule_sets, seeded

from rulestand.review import diff, lint
from rulestand.review.questions import Answer
from rulestand.review.search import Search
from rulestand.rulelang import RuleFileError, parse
from rulestand.rulelang.numbers import format_number
from rulestand.runtime import Model
from rulestand.runtime.samples import hostile_values, random_rows
from rulestand.runtime.stretches import Stretches

files = rule_sets() | rule_sets(with_windows=True)


def maybe_without_chance(solver_only):
    """Random rows answer most questions, and would cover for a solver that denies too much."""
    return patch.object(Search, "_try_rows", lambda *_: Answer()) if solver_only else nullcontext()


def generating(examples):
    return settings(seeded(examples), phases=[Phase.generate])


@np.errstate(all="ignore")
def dense_rows(*models):
    random, tables = np.random.default_rng(1), []
    for rules in models:
        stretches, rows = Stretches(rules), random_rows(rules, 6000, random)
        for item, column in zip(stretches.inputs, rows.T, strict=True):
            hit = random.random(len(rows)) < 0.05
            column[hit] = random.choice(hostile_values(rules, item), hit.sum())
        tables.append(stretches.spread(rows).astype(float))
    rows = np.concatenate(tables)
    # Lines that differ within a band too.
    return np.concatenate([rows, random.permuted(rows, axis=0)])


def results(rules, rows):
    given = Model(rules).predict(rows)
    return np.where(np.isnan(given), "undecided", "a number") if rules.output else given, given


@st.composite
def edits(draw, rules):
    """The file with one slip of the pen, or one rule or precision less."""
    text, lines = str(rules), str(rules).splitlines()
    kind = draw(st.sampled_from(["number", "number", "sign", "line", "precision"]))
    if kind == "precision":
        other = "float32" if rules.precision == "float64" else "float64"
        return str(replace(rules, precision=other))
    if kind == "line" and rules.rules:
        return str(replace(rules, rules=tuple(draw(st.permutations(rules.rules))[1:])))
    words = [line.split(" ") for line in lines]
    swaps = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "+": "-", "and": "or", "optional": ""}
    places = [
        (line, at)
        for line in words[2:]
        for at, word in enumerate(line)
        if (word in swaps if kind == "sign" else word.lstrip("-").replace(".", "", 1).isdecimal())
        and "history" not in line[at - 1]
    ]
    if not places:
        return text
    line, at = draw(st.sampled_from(places))
    if kind == "sign":
        line[at] = swaps[line[at]]
    else:
        line[at] = format_number(float(line[at]) + draw(st.sampled_from([-1, 0.01, 0.5])))
    return "\n".join(map(" ".join, words))


@generating(25)
@given(files, st.data(), st.booleans())
def test_diff_leaves_out_no_change(old, data, solver_only):
    try:
        new = parse(data.draw(edits(old)))
    except RuleFileError:
        assume(False)
    assume(
        [(i.column, i.categories) for i in old.inputs]
        == [(i.column, i.categories) for i in new.inputs]
    )
    with maybe_without_chance(solver_only):
        result, rows = diff(old, new, time_limit=1), dense_rows(old, new)
    if old.precision != new.precision:
        categories = [old.positions[name] for name in old.categories]
        rows[:, categories] = np.nan_to_num(rows[:, categories].round(), nan=np.nan)
    (before, old_values), (after, new_values) = results(old, rows), results(new, rows)
    changed = (before != after) | ((old_values != new_values) & (before == "a number"))
    reported = {change.move for change in result.changes} | set(result.not_decided)
    assert set(zip(before[changed], after[changed], strict=True)) <= reported
    for change in result.changes:
        for rules, ruling in ((old, change.old), (new, change.new)):
            decision = Model(rules).decide(change.example.readings)
            assert (decision.verdict or ruling.outcome, decision.rule) == ruling[:2]


@generating(25)
@given(files, st.booleans())
def test_lint_reports_nothing_that_a_row_disproves(rules, solver_only):
    rules = parse(str(rules))
    with maybe_without_chance(solver_only):
        result, rows = lint(rules, time_limit=1), dense_rows(rules)
    found = Model(rules).evaluate(rows)
    messages = "\n".join(finding.message + ";" for finding in result.findings)
    for index in np.unique(found.rule[found.rule >= 0]):
        assert f"rule {rules.rules[index].name} never " not in messages
    for index in np.unique(found.verdict[found.verdict >= 0]):
        for end in ";:":
            assert f"no part gets the verdict {rules.verdicts[index]}{end}" not in messages
    assert "every part is undecided" not in messages or (found.fault >= 0).all()
    for finding in result.findings:
        assert 1 <= finding.line <= str(rules).count("\n")
        if finding.example:
            assert Model(rules).decide(finding.example.readings).fault is None

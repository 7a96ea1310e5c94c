"""Past a limit a file is refused; at one, everything still works."""

import random
import re

import pytest
from fuzzing import examine, mutated, mutated_validly, seed_texts
from sklearn.tree import DecisionTreeClassifier
from support import ROOT

from rulestand.review import diff, lint
from rulestand.rulelang import RuleFileError, count_conditions, limits, parse
from rulestand.runtime import Model
from rulestand.trainer import from_sklearn

HEAD = "rulestand 1\nmodel m\ninput x\n"
FIRST = "verdicts good, bad\ndecide first\notherwise good\n"
DEPTH = limits.MAX_NESTING
DEEP_CONDITION = "x > 9 or x < 5 and (" * DEPTH + "x > 1 or x < 0" + ")" * DEPTH
DEEP_COUNT = "count(" + DEEP_CONDITION.replace("(", "", 1)

TOO_MUCH = {
    "at most 32 MB": lambda: "#" + "é" * (limits.MAX_BYTES // 2),
    "at most 2,000,000 lines": lambda: "\n" * limits.MAX_LINES,
    "at most 2,000,000 characters$": lambda: "let y = x" + "+x" * (limits.MAX_STATEMENT // 2),
    "is this bracket never closed": lambda: "let y = (x\n" + f"{'x' * 999}\n" * 2001,
    "at most 100,000 'rule' lines": lambda: "rule\n" * (limits.MAX_ITEMS + 1),
    "at most 100,000 'input' lines": lambda: "input\n" * limits.MAX_ITEMS,
    "at most 1,000 characters": lambda: "input " + "y" * (limits.MAX_NAME + 1),
    "cannot be part of a name": lambda: "input " + "y" * 500_000 + "°",
    "write a plain number": lambda: "input y default " + "1" * 100_000 + "x",
}


@pytest.mark.parametrize("complaint", TOO_MUCH)
def test_too_much_is_refused_in_few_words(complaint):
    with pytest.raises(RuleFileError) as caught:
        parse(HEAD + TOO_MUCH[complaint]())
    assert re.search(complaint, caught.value.message) and len(str(caught.value)) < 600


@pytest.mark.parametrize("line", ["verdicts a, b, c", "input g one of a, b, c"])
def test_a_list_has_a_limit(line, monkeypatch):
    monkeypatch.setattr("rulestand.rulelang.checker.literals.MAX_ITEMS", 2)
    with pytest.raises(RuleFileError, match=rf"4:{len(line)}: this \w+ is one too many"):
        parse(HEAD + line)


def test_no_tree_becomes_a_file_that_would_not_load(monkeypatch):
    tree = DecisionTreeClassifier().fit([[0], [1], [2], [3]], [0, 1, 0, 1])
    monkeypatch.setattr("rulestand.rulelang.parser.MAX_ITEMS", 2)
    with pytest.raises(RuleFileError, match="at most 2 'rule' lines"):
        from_sklearn(tree)


def test_the_manual_states_each_limit():
    table = (ROOT / "docs/language.md").read_text("utf-8").split("## Limits")[1].split("##")[0]
    stated = [int(number.replace(",", "")) for number in re.findall(r"\| ([\d,]+) \|", table)]
    assert stated == [value for name, value in vars(limits).items() if name.startswith("MAX_")]


@pytest.mark.parametrize(
    "body",
    [
        f"rule r: if {DEEP_CONDITION} then bad",
        f"let y = {DEEP_COUNT}\nrule r: if y > 0 then bad",
        f"let y = {'x + 2 * -abs(' * DEPTH}x{')' * DEPTH}\nrule r: if y < 0 then bad",
    ],
    ids=["condition", "count", "arithmetic"],
)
def test_the_deepest_brackets_survive_every_stage(body):
    assert examine(HEAD + FIRST + body)
    rules = parse(HEAD + FIRST + body)
    assert Model(rules).decide({"x": 2}).explain().verdict == "bad"
    assert not diff(rules, rules, 0.2).differs
    assert all(finding.line > 0 for finding in lint(rules, 0.2).findings)


def test_chains_are_longer_than_pythons_stack():
    steps = "".join(f"let v{n + 1} = v{n} + 1\n" for n in range(1100))
    rules = parse(f"{HEAD}let v0 = x{' + x' * 1099}\n{steps}output y = v1100")
    assert count_conditions(rules) == 2201
    assert Model(rules).predict([[1]]).tolist() == [2200]
    assert diff(rules, rules).is_same


def test_a_short_run_of_the_fuzzer():
    generator, texts = random.Random(0), seed_texts()
    changes = [*[mutated] * 60, *[mutated_validly] * 15]
    assert sum(examine(change(generator.choice(texts), generator)) for change in changes) >= 15

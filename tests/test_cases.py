"""Complete rule files with known answers, on the reference and every artifact."""

import numpy as np
import pytest
from support import CASES, assert_everywhere, case, case_rows, compiled, import_file

from rulestand.runtime import Model
from rulestand.runtime.blocks import blocks


@pytest.mark.parametrize("name", CASES)
def test_verdicts_and_rules_on_all_four_evaluators(name, tmp_path):
    rules, parts = case(name), case_rows(name)
    table = {column: [part[column] for part in parts] for column in parts[0]}
    assert Model(rules).predict(table).tolist() == table["expected"]
    rows = np.concatenate([block.T for block in blocks(rules, table)])
    assert_everywhere(rules, rows, tmp_path, table["expected"])
    indices = {rule.name: index for index, rule in enumerate(rules.rules)} | {"": -1}
    assert_everywhere(rules, rows, tmp_path, [indices[r] for r in table["expected_rule"]], "rule")


@pytest.mark.parametrize("name", [name for name in CASES if not case(name).history])
def test_deciding_by_name(name, tmp_path):
    rules = case(name)
    standalone = import_file(next(compiled(rules, tmp_path, ["python"]).glob("*.py")))
    for part in case_rows(name):
        for decision in (Model(rules).decide(part), standalone["decide"](part)):
            assert (decision.verdict, decision.rule or "") == (
                part["expected"],
                part["expected_rule"],
            )


@pytest.mark.parametrize("name", CASES)
def test_stepping_through_the_parts(name):
    model = Model(case(name))
    state = model.reset()
    for part in case_rows(name):
        decision = model.step(state, part)
        assert (decision.verdict, decision.rule or "") == (part["expected"], part["expected_rule"])

import json

import pytest
from support import rules_from

from rulestand.codegen.fingerprints import rules_hash


@pytest.mark.parametrize(
    ("record", "warning"),
    [
        ({"flaw": "It is too large."}, "failed. It is too large."),
        ({"interrupted": True}, "was interrupted before it was measured."),
        ({"flaw": None}, None),
        ({"flaw": "It is too large.", "rules_hash": "of other rules"}, None),
    ],
)
def test_compile_warns_of_a_failed_training(rulestand, tmp_path, record, warning):
    rules, path = rules_from("input x; output y = x"), tmp_path / "m.failed.rules"
    path.write_text(str(rules))
    facts = {"rules_hash": rules_hash(rules)} | record
    (tmp_path / "m.failed.training.json").write_text(json.dumps(facts))
    status, _, err = rulestand("compile --to python", path, "-o", tmp_path)
    assert (status, err) == (0, f"WARNING: The training of {path} {warning}\n" if warning else "")

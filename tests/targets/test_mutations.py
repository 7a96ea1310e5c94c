"""Every small wrong edit of an artifact is caught by running it, with the hashes set aside."""

import pytest
from mutants import MODELS, mutants_of
from support import compiled, rules_from

from rulestand.targets import verification, verify

pytestmark = pytest.mark.usefixtures("fewer_random_rows")


@pytest.mark.parametrize("artifact", ["c", "python", "onnx"])
@pytest.mark.parametrize("policy", MODELS)
def test_every_mutant_is_caught(policy, artifact, tmp_path, monkeypatch):
    rules = rules_from(MODELS[policy])
    compiled(rules, tmp_path, [artifact])
    unchanged = verify(rules, tmp_path, check_hashes=False)
    assert unchanged.ok
    assert unchanged.unreached == []
    # The rows depend on the rules alone, so finding them once is enough.
    rows = verification.verification_rows(verification.Model(rules))
    monkeypatch.setattr(verification, "verification_rows", lambda *_: rows)
    path = tmp_path / {"c": "m.c", "python": "m.py", "onnx": "m.onnx"}[artifact]
    mutants = mutants_of(path, rules)
    assert len(mutants) >= 4
    missed = []
    for description, content in mutants:
        path.write_bytes(content)
        (check,) = verify(rules, tmp_path, compiler="cc -O0", check_hashes=False).artifacts
        if check.difference is None:
            missed.append((description, check.problems))
    assert missed == []

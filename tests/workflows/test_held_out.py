"""What is said beside the held-out figures."""

import numpy as np
import pytest
from support import rules_from

from rulestand.trainer.labels import Labels
from rulestand.workflows.held_out import HeldOut, hidden_escape_notes, verdict_figures


@pytest.mark.parametrize(("limit", "escapes", "warns"), [(2.5, 0, 1), (2.5, 1, 0), (1.5, 0, 0)])
def test_an_escape_in_training_that_the_folds_do_not_show_is_named(limit, escapes, warns):
    rules = rules_from(
        f"input x; verdicts ok, bad; decide first; rule high: if x > {limit} then bad; otherwise ok"
    )
    labels = Labels(("ok", "bad"), np.array([0, 0, 1, 1]))
    confusion = np.array([[2, 0, 0], [escapes, 2 - escapes, 0]])
    held_out = HeldOut(verdict_figures(labels.verdicts, confusion, "ok"), 4, None, False)
    notes = hidden_escape_notes(rules, {"x": np.arange(4.0)}, labels, held_out)
    assert ["pass 1 of the 2 bad parts" in note for note in notes] == [True] * warns

"""The `explain` command."""

from argparse import Namespace

from .printing import rule_text, show
from .tables import form_of


def explain(arguments: Namespace) -> int:
    from ..rulelang.visible import visible
    from ..runtime import load
    from ..workflows.explaining import explain_part

    model = load(arguments.rules)
    explanation, data, row, typed = explain_part(
        model, arguments.part, arguments.row, arguments.where, form_of(arguments)
    )
    what_if = f", but with {', '.join(typed)}" if typed else ""
    origin = visible(f"Row {row} of {data}{what_if}.\n") if data else ""
    facts = {"data": data, "row": row} | explanation.as_json()
    show(arguments, facts, origin + explanation.text(rule_text))
    return 0

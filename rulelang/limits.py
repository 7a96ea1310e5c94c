"""How large a rule file may be. Raising a limit is safe; lowering one refuses released files."""

MAX_BYTES = 32_000_000
MAX_LINES = 2_000_000
MAX_STATEMENT = 2_000_000
"""In characters. It also bounds the operands of a `let` and the conditions of a rule."""
MAX_ITEMS = 100_000
"""Of each kind: rules, inputs, `let`s, terms, verdicts, and the categories of one input."""
MAX_NAME = 1_000
MAX_NESTING = 32
"""Brackets are all that deepens a model's trees, so this bounds every recursion over them."""
MAX_READINGS = 1_000_000
MAX_HISTORY = 1_000
MAX_POINTS = 10**9
"""Totals stay well inside the 32-bit integers that every artifact adds them in."""

TOO_LARGE = f"a rule file holds at most {MAX_BYTES // 10**6} MB, and this is larger"

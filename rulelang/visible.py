"""Show a user's text without letting it drive a terminal or hide from a reviewer."""

import re

# Controls other than tab and newline, line separators, the marks that reorder text, and surrogates.
# Joiners and wide spaces stay, since some scripts are written with them.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def visible(text: str) -> str:
    """With such characters as JSON's escapes, which mean the same inside quotes."""
    return _HIDDEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

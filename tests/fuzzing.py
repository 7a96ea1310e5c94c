"""Fuzz the rule language: `pip install atheris; python tests/fuzzing.py CORPUS -max_total_time=60`.

Any text is either refused with a message, or prints, formats, runs and compiles as the same model.
"""

import html
import random
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
_PIECE = re.compile(r'"[^"\n]*"|[\w.]+ ?|\s+|.', re.DOTALL)
_ODD = [
    *'\n#()[]:,"\\-+*/ \t\r\f\v\0\x1c\x85\xa0\u2028\ufeff\u0301ªµ²١𝐱_',
    *["0", "-0", "1e999", "1e-46", "3.4e38", "1e308", "5e-324", "1000", "0.5", "9" * 400, "-(-1)"],
    *['""', '" "', r'"\ud800"', r'"\n"', r'"\u0000"', '"*/"', '"??/"', r'"\\"', r'"\"\"\""'],
    *["\n and ", "\n then ", " # remark\n", "\n# remark\n", "precision float64\n", "count(", "nan"],
]


@cache
def seed_texts():
    files = sorted([*ROOT.glob("tests/cases/*.rules"), *ROOT.glob("examples/*.rules")])
    manual = (ROOT / "docs/language.md").read_text("utf-8")
    blocks = re.findall(r"```rules\n(.*?)```", manual, re.DOTALL)
    return [text for text in [*(f.read_text("utf-8") for f in files), *blocks] if len(text) < 4000]


_SEEDS = "".join(seed_texts())
_KEYWORDS = re.findall(r'"([a-z]+)"', (ROOT / "rulelang/grammar.lark").read_text("utf-8"))
_WORDS = sorted({*_PIECE.findall(_SEEDS), *(f"{word} " for word in _KEYWORDS)})


def mutated(text, generator):
    """By whole words and lines, since nearly every change to single bytes is a syntax error."""
    pick, pieces = generator.choice, _PIECE.findall(text) or [""]
    start = generator.randrange(len(pieces))
    end = start + pick([0, 0, 1, 1, 1, 2, 5])
    new = pick(pick([_ODD, _WORDS, _WORDS, pieces, pieces]))
    match generator.randrange(8):
        case 0:
            old = rf"(?<!\w){re.escape(pieces[start].strip())}(?!\w)"
            return re.sub(old, lambda _: new.strip(), text)
        case 1:
            lines = text.split("\n")
            line = pick(pick([lines, _SEEDS.split("\n")]))
            at = generator.randrange(len(lines))
            lines[at : at + pick([0, 1])] = pick([[line], []])
            return "\n".join(lines)
        case 2:
            new = "".join([pick(["(", "-(", "abs(", "count(", "(\n"]), *pieces[start:end], ")"])
        case 3:
            new = "".join(pieces[start:end]) * pick([0, 2, 30])
    return "".join([*pieces[:start], new, *pieces[end:]])


def mutated_validly(text, generator):
    """Left to chance, one text in a hundred would get past the checker."""
    from rulestand.rulelang import RuleFileError, parse

    for _ in range(12):
        with suppress(RuleFileError):
            parse(changed := mutated(text, generator))
            return changed
    return generator.choice(seed_texts())


def examine(text):
    """Whether the text is a rule file. Raises if rulestand mishandles it."""
    from rulestand.rulelang import RuleFileError, parse
    from rulestand.rulelang.colouring import as_html
    from rulestand.rulelang.formatter import reformat
    from rulestand.rulelang.statements import plain_lines
    from rulestand.rulelang.visible import visible

    assert html.unescape(re.sub("<[^>]*>", "", as_html(text))) == visible(plain_lines(text))
    try:
        rules = parse(text)
    except RuleFileError as error:
        assert str(error).count("\n") == 2
        return False
    assert parse(str(rules)) == rules
    tidy = reformat(text)
    assert reformat(tidy) == tidy
    if rules.width < 2000:
        _run_and_compile(rules)
    return True


def _run_and_compile(rules):
    import numpy as np

    from rulestand.codegen import Tuning, compile_rules
    from rulestand.codegen.naming import artifact_name
    from rulestand.runtime import Model

    compile_rules(rules, ["c"], Tuning("board", True, "size", False))
    module = {}
    exec(compile_rules(rules)[f"{artifact_name(rules)}.py"], module)
    readings = [0, 1, 1, 2, 5, 50, 50, -1, 1e30, np.nan]
    rows = np.random.default_rng(0).choice(readings, (8, rules.width)).astype(rules.precision)
    results = Model(rules).evaluate(rows)
    expected = results.scores[:, 0] if rules.output else results.verdict
    np.testing.assert_array_equal([module["predict"](row) for row in rows.tolist()], expected)


def main():
    import atheris

    with atheris.instrument_imports(include=["rulestand"]):
        for text in seed_texts():
            examine(text)
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, text in enumerate(seed_texts()):
        (corpus / f"seed{number}").write_bytes(text.encode())

    def mutate(data, most, seed):
        generator = random.Random(seed)
        if generator.random() < 0.1:
            return atheris.Mutate(data, most)
        text = data.decode(errors="replace")
        change = mutated if generator.random() < 0.5 else mutated_validly
        return change(text, generator).encode()[:most]

    atheris.Setup(sys.argv, lambda d: examine(d.decode(errors="replace")), custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

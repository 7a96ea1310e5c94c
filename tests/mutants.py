"""Small wrong edits of artifacts."""

import re

import numpy as np
import onnx

# Narrow corners on purpose: random rows would reach few of these conditions.
MODELS = {
    "first": """
        input a valid -50 to 900; input b; input c optional; input d; input g one of p, q, r
        let ratio = a / b
        verdicts good, bad; decide first
        rule one: if a outside 10.5 to 10.75 then bad
        rule two: if b outside 3.25 to 3.5 then bad
        rule three: if ratio > 3.125 and c <= 0.001 and g in (p, r) then bad
        rule four: if 7 <= c < 7.001 and d < c then bad
        rule five: if c >= 1e6 then undecided
        otherwise good""",
    "score": """
        input a; input b; input c
        verdicts good, bad; decide score; start good +7
        rule one: if 1.5 < a <= 1.625 then bad +3
        rule two: if b >= 2e-9 and b < 3e-9 then bad +3
        rule three: if c > 12345.5 then bad +2, good -1""",
    "strongest": """
        input a; input b optional
        term a is low = falling(2, 10); term a is high = trapezoid(4, 8, 12, 13)
        verdicts good, bad; decide strongest
        rule one: if a is low then good
        rule two: if a is high weight 0.5 and b > 0.25 then bad certainty 0.75""",
}
NUMBER = r"-?\d[\d.]*(?:e-?\d+)?"
FLIPS = {"<": ("<=", ">"), "<=": ("<", ">="), ">": (">=", "<"), ">=": (">", "<=")}
ONNX_NAMES = {"<": "Less", "<=": "LessOrEqual", ">": "Greater", ">=": "GreaterOrEqual"}


def steps_from(value):
    return [float(np.nextafter(np.float32(value), np.float32(to))) for to in (-np.inf, np.inf)]


def text_mutants(text, is_c):
    """Flips, steps and dropped rules, in the code under each rule, range and term."""
    subject = r"(?P<kind>rule|term|input(?=.* valid))"
    note = (
        rf"/\* {subject} [^*]*\*/\n(static.*\n{{\n)?"
        if is_c
        else rf"# {subject} .*\n( *#.*\n|def.*\n)*"
    )
    for section in re.finditer(
        rf"(?<=\n)(?P<indent> *){note}(?P<code>((?=(?P=indent)) +\S.*\n)+)", text
    ):
        start, end = section.span("code")

        def edits(pattern, replacements, start=start, end=end):
            for match in re.compile(pattern).finditer(text, start, end):
                for new in replacements(match[0]):
                    yield text[: match.start()] + str(new) + text[match.end() :]

        # A flank meets its plateau and its foot exactly, so flipping a comparison there changes
        # nothing. Moving the corner in its arithmetic does.
        if section["kind"] == "term":
            yield from edits(rf"(?<=x - ){NUMBER}|{NUMBER}(?=f? - x)", steps_from)
            continue
        if "_degree" in section["code"]:
            start = text.find("b > 0.25", start, end)
            end = start + len("b > 0.25") if start > 0 else start
        elif section["kind"] == "rule":
            yield text[:start] + text[end:]
        yield from edits(r"(?<= )[<>]=?(?= )", FLIPS.get, start, end)
        compared = rf"(?:(?<=[<>] )|(?<=[<>]= )){NUMBER}|{NUMBER}(?=f? <)"
        yield from edits(rf"(?<=is_within\(a, ){NUMBER}|900\.0(?=f?\))", steps_from, start, end)
        yield from edits(compared, steps_from, start, end)


def onnx_mutants(content, rules):
    """The same edits, wherever the graph uses one of the rules' own numbers."""
    graph = onnx.load_from_string(content).graph
    written = {np.float32(n) for n in re.findall(NUMBER, str(rules).partition("model")[2])}
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    numbers = {n for n, v in constants.items() if v.dtype.kind == "f" and v.item() in written}
    signs = {name: sign for sign, name in ONNX_NAMES.items()}
    is_fuzzy = rules.policy == "strongest"

    def mutant(nodes, operator=None, old=None, new=None):
        model = onnx.load_from_string(content)
        if old:
            model.graph.initializer.append(onnx.numpy_helper.from_array(new, "changed"))
        for node in (node for node in model.graph.node if node in nodes):
            node.op_type = operator or node.op_type
            node.input[:] = ["changed" if name == old else name for name in node.input]
        return (nodes[0].output[0], operator, old, new), model.SerializeToString()

    for node in graph.node:
        is_flank = node.op_type == "Sub" and not numbers.issuperset(node.input)
        is_mutable = is_flank if is_fuzzy else node.op_type in signs
        for number in sorted(numbers.intersection(node.input)) if is_mutable else ():
            for value in steps_from(constants[number]):
                yield mutant([node], old=number, new=np.array(value, np.float32))
            for flip in FLIPS.get(signs.get(node.op_type), ()):
                yield mutant([node], operator=ONNX_NAMES[flip])
    choices = [node for node in graph.node if node.op_type == "Where" and not is_fuzzy]
    for condition in sorted({node.input[0] for node in choices}):
        users = [node for node in choices if node.input[0] == condition]
        yield mutant(users, old=condition, new=np.array(False))


def changed_lines(old, new):
    return set(new.splitlines()) ^ set(old.splitlines())


def mutants_of(path, rules):
    """Each with a description, as bytes."""
    if path.suffix == ".onnx":
        return list(onnx_mutants(path.read_bytes(), rules))
    text = path.read_text("utf-8")
    return [(changed_lines(text, m), m.encode()) for m in text_mutants(text, path.suffix == ".c")]

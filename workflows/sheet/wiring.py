"""A network's `let` lines as a diagram: inputs on the left, and each neuron after all it reads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...rulelang import RuleSet
from ...rulelang.analysis import names_in, walk
from ...rulelang.model import Arithmetic, Call, Excerpt, Expression, Let, Negation
from .charts import FULL_WIDTH
from .words import Wording, is_guard

_ACTIVATIONS = ("relu", "sigmoid", "tanh")
_LEFT, _RIGHT, _ROW_HEIGHT = 165, FULL_WIDTH - 150, 30
_MOST_NODES, _MOST_WIRES = 100, 600


class Node(NamedTuple):
    name: str
    function: str
    x: float
    y: float
    side: str
    """Where its name goes: "left" for an input, "right" for a result, and else "above"."""


@dataclass(frozen=True)
class Wiring:
    nodes: list[Node]
    wires: list[tuple[Node, Node, bool]]
    """From, to, and whether the weight is negative."""
    height: int


def wiring(rules: RuleSet, wording: Wording, method: str) -> Wiring | None:
    """None if the rules are no network, or one too large to follow by eye."""
    lets = [let for let in rules.lets if not is_guard(let)]
    has_neurons = any(_function(let) in _ACTIVATIONS for let in lets)
    sources = {let.name: dict(_signs(let.expression)) for let in lets}
    read = {name for own in sources.values() for name in own}
    depths = {item.name: 0 for item in rules.inputs if item.name in read}
    for name, own in sources.items():
        depths[name] = 1 + max((depths.get(source, 0) for source in own), default=0)
    is_too_large = len(depths) > _MOST_NODES or sum(map(len, sources.values())) > _MOST_WIRES
    if not read or is_too_large or not (has_neurons or method == "network"):
        return None
    last = max(depths.values())
    depths |= dict.fromkeys(sources.keys() - read, last)
    sizes, placed, nodes = Counter(depths.values()), Counter[int](), {}
    height = _ROW_HEIGHT * (max(*sizes.values(), 4) + 1)
    functions = {let.name: _function(let) for let in lets}
    for name, depth in depths.items():
        # Neighbouring columns are staggered, or a wire that skips one would run through its neuron.
        shift = 0.5 if depth in (0, last) else (0.25, 0.75, 0.4, 0.9, 0.1)[depth % 5]
        x = _LEFT + (_RIGHT - _LEFT) * depth / last
        y = _ROW_HEIGHT / 2 + (height - _ROW_HEIGHT) * (placed[depth] + shift) / sizes[depth]
        side = "left" if depth == 0 else "right" if depth == last else "above"
        nodes[name] = Node(wording.title(name), functions.get(name, ""), round(x), round(y), side)
        placed[depth] += 1
    wires = [
        (nodes[source], nodes[name], is_negative)
        for name, own in sources.items()
        for source, is_negative in own.items()
        if source in nodes
    ]
    return Wiring(list(nodes.values()), wires, height)


def _function(let: Let) -> str:
    return let.expression.function if isinstance(let.expression, Call) else ""


def _signs(expression: Expression, is_negative: bool = False) -> Iterator[tuple[str, bool]]:
    """Each value that it reads, and whether that is taken away or divided by."""
    match expression:
        case Negation(operand):
            yield from _signs(operand, not is_negative)
        case Call(_, arguments):
            for argument in arguments:
                yield from _signs(argument, is_negative)
        case Arithmetic(first, steps):
            terms = [("+", first), *steps]
            if steps[0][0] in "*/":
                is_negative ^= sum(isinstance(x, float) and x < 0 for _, x in terms) % 2 == 1
            for sign, operand in terms:
                yield from _signs(operand, is_negative ^ (sign in "-/"))
        case _:
            excerpts = [part.subject for part in walk(expression) if isinstance(part, Excerpt)]
            yield from ((name, is_negative) for name in [*names_in(expression), *excerpts])

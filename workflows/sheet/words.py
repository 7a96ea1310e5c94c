"""Rules in plain English, with the table's own column names. Every name is escaped here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from ...rulelang import UNDECIDED, RuleSet
from ...rulelang.formulas import SHAPES
from ...rulelang.model import (
    Arithmetic,
    Band,
    Call,
    Chain,
    Comparison,
    Condition,
    Count,
    Element,
    Expression,
    Input,
    Is,
    IsMissing,
    Junction,
    Let,
    Negation,
    Operand,
    Outside,
    Previous,
    Rule,
    Term,
    Weighted,
)
from ...rulelang.numbers import format_number
from ...rulelang.printer import format_expression
from ...rulelang.visible import visible
from ..phrases import counted

_RELATIONS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least", "==": "equal to"}
_MIRRORED = str.maketrans("<>", "><")
_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷"}
_FOLDS = {"sum": "the sum", "mean": "the mean", "min": "the lowest", "max": "the highest"}


def named(name: str) -> Markup:
    """Isolated, so that a name written from right to left cannot reorder the words around it."""
    return Markup("<bdi>{}</bdi>").format(visible(name))


def listed(items: Iterable[Any], word: str = "and") -> Markup:
    *others, last = items
    return Markup(f" {word} ").join(filter(None, [Markup(", ").join(others), last]))


def is_guard(let: Let) -> bool:
    """The learner's `1 / relu(...)`, which has no use but to be infinite when a signal is lost."""
    match let.expression:
        case Arithmetic(1.0, (("/", Call("relu")),)):
            return "_check" in let.name
    return False


def _extent(term: Term) -> str:
    rising, falling = (list(map(format_number, term.corners[at])) for at in SHAPES[term.shape])
    low, high = rising[1:], falling[:1]
    ends = [*(f"from {x}" for x in low), *(f"up to {x}" for x in high)]
    plateau = f"at {low[0]}" if low == high else " ".join(ends)
    return f" (fully {plateau}, fading out at {' and '.join(rising[:1] + falling[1:])})"


class Wording:
    def __init__(self, rules: RuleSet, lines: Mapping[str, Sequence[str]]) -> None:
        """`lines` has the columns of each array, if a table has shown them."""
        self._rules, self._lines = rules, lines
        self._inputs = {item.name: item for item in rules.inputs}
        self._titles = {item.name: item.column for item in rules.inputs}
        for let in rules.lets:
            match let.expression:
                case Arithmetic(str(a), ((sign, str(b)),)) if let.name.startswith(f"{a}_"):
                    if let.name.endswith(f"_{b}"):
                        self._titles[let.name] = f" {_SIGNS[sign]} ".join(
                            map(self._as_operand, (a, b))
                        )

    def title(self, name: str) -> str:
        """An input's column, or a computed value's name unless that only spells out its formula."""
        return self._titles.get(name, name)

    def _as_operand(self, name: str) -> str:
        is_formula = name in self._titles and name not in self._inputs
        return f"({self.title(name)})" if is_formula else self.title(name)

    def unit(self, name: str) -> str:
        return (self._inputs[name].unit or "") if name in self._inputs else ""

    def rule(self, rule: Rule) -> Markup:
        if rule.verdict is None:
            awards = (
                Markup("{} {} {}").format(
                    named(verdict), "loses" if n < 0 else "gains", counted(abs(n), "point")
                )
                for verdict, n in rule.points
            )
            outcome = listed(awards)
        else:
            outcome = self.verdict(rule.verdict)
        if rule.certainty not in (None, 1):
            outcome += f", with certainty {format_number(rule.certainty)}"
        return Markup("If {}, then {}.").format(self.condition(rule.condition), outcome)

    def verdict(self, verdict: str | None) -> Markup:
        if verdict in (None, UNDECIDED):
            return Markup("the part is left <b>undecided</b>")
        return Markup("the verdict is {}").format(named(verdict))

    def condition(self, condition: Condition) -> Markup:
        match condition:
            case Junction(word, parts):
                texts = (
                    Markup("({})" if isinstance(part, Junction) else "{}").format(
                        self.condition(part)
                    )
                    for part in parts
                )
                return Markup(f", <em>{word}</em> ").join(texts)
            case Weighted(inner, weight):
                return self.condition(inner) + f" (weight {format_number(weight)})"
            case Chain((Comparison(low, sign, str(name)), Comparison(_, other, high))):
                ends = [(sign.translate(_MIRRORED), low), (other, high)]
                return self._is(name, listed(self._relation(name, *end) for end in ends))
            case Chain(links):
                return listed(map(self.condition, links))
            case Comparison(str(name), sign, other):
                return self._is(name, self._relation(name, sign, other))
            case Comparison(number, sign, name):
                return self.condition(Comparison(name, sign.translate(_MIRRORED), number))
            case Outside(name, low, high):
                ends = self._relation(name, "<", low), self._relation(name, ">", high)
                return self._is(name, listed(ends, "or"))
            case Is(name, (label,)) if term := self._rules.term_of(condition):
                return self._is(name, named(label) + _extent(term))
            case Is(name, labels, negated):
                lead = ("neither " if len(labels) > 1 else "not ") * negated
                return self._is(name, lead + listed(map(named, labels), "nor" if negated else "or"))
            case IsMissing(name, negated):
                return self._is(name, "present" if negated else "missing")

    def formula(self, let: Let) -> Markup:
        match let.expression:
            case Arithmetic(_, ((_, Call(_, (margin,))),)) if is_guard(let):
                text = "A guard against a lost signal. The part is undecided unless {} is above 0."
                return Markup(text).format(self._expression(margin))
            case Count(conditions) if len(conditions) > 1:
                items = (Markup("<li>{}</li>").format(self.condition(c)) for c in conditions)
                return Markup("How many of these hold:<ul>{}</ul>").format(Markup().join(items))
            case Band() | Previous() | Count():
                return self._expression(let.expression)[1:-1]
        return self._expression(let.expression)

    def element(self, array: Input, index: int) -> str:
        if array.name in self._lines:
            return self._lines[array.name][index]
        return f"{array.column}[{index}]"

    def _is(self, name: str, what: str) -> Markup:
        return Markup("{} is {}").format(named(self.title(name)), what)

    def _relation(self, name: str, sign: str, other: Operand) -> Markup:
        if isinstance(other, str):
            return Markup("{} {}").format(_RELATIONS[sign], named(self.title(other)))
        amount = f"{format_number(other)}\N{NO-BREAK SPACE}{visible(self.unit(name))}".strip()
        return Markup("{} {}").format(_RELATIONS[sign], amount)

    def _expression(self, expression: Expression) -> Markup:
        """The printer sets the brackets. Its own signs need no escaping."""
        return Markup(format_expression(self._with_words(expression)))

    def _with_words(self, expression: Expression) -> Expression:
        """With escaped words in the place of every name."""
        match expression:
            case str(name):
                return str(named(self._as_operand(name)))
            case Arithmetic(first, steps):
                steps = tuple((sign, self._with_words(operand)) for sign, operand in steps)
                return Arithmetic(self._with_words(first), steps)
            case Negation(operand):
                return Negation(self._with_words(operand))
            case Call(_, arguments):
                return replace(expression, arguments=tuple(map(self._with_words, arguments)))
            case Count((condition,)):
                return f"(1 if {self.condition(condition)}, else 0)"
            case Count(conditions):
                return f"(how many of these hold: {'; '.join(map(self.condition, conditions))})"
            case Band(function, name, start, stop):
                first, last = (self.element(self._inputs[name], at) for at in (start, stop - 1))
                return f"({_FOLDS[function]} of {named(first)} to {named(last)})"
            case Element(name, index):
                return str(named(self.element(self._inputs[name], index)))
            case Previous(name, steps):
                return f"({named(self.title(name))} {counted(steps, 'row')} earlier)"
            case _:
                return expression

"""The small form of the C: range checks and rules as tables, with a few lines to walk them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from ..rulelang.model import Input
from ..rulelang.printer import format_statement
from ..runtime.evaluator import input_range
from .c_code import RowCode, comment
from .program import (
    Branch,
    Constant,
    Define,
    Finish,
    Node,
    Note,
    Operation,
    Reading,
    Step,
    Update,
    Variable,
    Verbatim,
    name_first,
    operation,
    without_dead_steps,
)

_SHORTEST_LOOP = 3
_NO_MORE = -1
_KINDS = {">": "ABOVE", "<=": "ABOVE", "<": "BELOW", ">=": "BELOW", "==": "EQUAL"}


@dataclass(frozen=True, eq=False)
class _Test:
    subject: Node
    kind: str
    limit: Constant
    yes: "_Test | int"
    """The next test, a rule's index, or `_NO_MORE`."""
    no: "_Test | int"


class Tables:
    """Rewrites steps to use tables. `facts` then describes those for `templates/tables.c.jinja`."""

    def __init__(self, code: RowCode) -> None:
        self.code, self.program = code, code.program
        self.rules = code.program.rules
        self.facts: dict[str, Any] = {}
        self._tests: list[_Test] = []
        self._order: dict[_Test, int] = {}
        self._resume: dict[int, _Test | int] = {}

    def rewrite(self, steps: Sequence[Step]) -> tuple[Step, ...]:
        rule_steps = [i for i, step in enumerate(steps) if _is_rule(step)]
        if rule_steps:
            start, end = rule_steps[0], rule_steps[-1] + 1 + isinstance(steps[rule_steps[-1]], Note)
            rest = [] if self.rules.policy == "first" else steps[end:]
            steps = [*steps[:start], *self._walk(steps[start:end], steps[:start]), *rest]
        return without_dead_steps(list(self._with_looped_checks(steps)))

    def _with_looped_checks(self, steps: Sequence[Step]) -> Iterator[Step]:
        """One loop for each run of inputs that are plain required numbers."""
        loops: dict[int, list[Step]] = {}
        for is_plain, group in groupby(enumerate(self.rules.values), lambda v: _is_plain(v[1])):
            slots = [slot for slot, _ in group]
            if is_plain and len(slots) >= _SHORTEST_LOOP:
                loops |= {slot: [] for slot in slots} | {slots[0]: self._check_loop(slots)}
        for step in steps:
            match step:
                case Finish(_, [(Variable(name="fault"), Constant(_, slot))]) if slot in loops:
                    yield from loops[int(slot)]
                case _:
                    yield step

    def _check_loop(self, slots: list[int]) -> list[Step]:
        code, rules = self.code, self.rules
        items: list[Any] = [rules.values[slot] for slot in slots]
        first = rules.inputs.index(items[0])
        shift = rules.positions[items[0].name] - first
        reading = f"inputs[input + {shift}]" if shift else "inputs[input]"
        if any(item.valid for item in items):
            self.facts["ranges"] = [
                (*(code.constant(code.number(end)) for end in input_range(rules, item)), item.name)
                for item in rules.inputs
            ]
            sound = code.call("is_within", reading, "ranges[input].low", "ranges[input].high")
        else:
            sound = code.call("is_finite", reading)
        fault = "input" if slots[0] == first else f"input + {slots[0] - first}"
        lines = (
            f"for (int32_t input = {first}; input < {first + len(items)}; input++) {{",
            f"    if (!{sound}) {{",
            f"        result->fault = {fault};",
            "        return;",
            "    }",
            "}",
        )
        return [Note("\n".join(map(format_statement, items))), Verbatim(lines)]

    def _walk(self, rule_steps: Sequence[Step], earlier: Sequence[Step]) -> list[Step]:
        code, rules = self.code, self.rules
        start = self._link(rule_steps, _NO_MORE)
        self._order = {test: index for index, test in enumerate(reversed(self._tests))}
        defined = {step.variable: step.value for step in earlier if isinstance(step, Define)}
        array, lines, reads = self._test_table(defined)
        first = f"walk({array}, {self._place(start)})"
        if rules.policy == "first":
            self._verdict_table()
            lines += [
                f"const int32_t rule = {first};",
                "result->verdict = verdict_of[rule];",
                f"result->rule = (rule < OUTCOME_COUNT) ? rule : (int32_t){code.prefix}_RULE_NONE;",
            ]
        else:
            self._award_table()
            totals = [variable for variable in defined if variable.mutable]
            reads += totals
            lines += [
                f"int32_t award = {first};",
                "while (award < OUTCOME_COUNT) {",
                "    result->scores[awards[award].verdict] += awards[award].points;",
                f"    award = walk({array}, (int32_t)awards[award].next);",
                "}",
                *(f"{total.name} += result->scores[{i}];" for i, total in enumerate(totals)),
            ]
        self.facts["place_type"] = _unsigned(len(self._order) + len(self.facts["outcomes"]))
        return [Note("The rules, from the tables above"), Verbatim(tuple(lines), tuple(reads))]

    def _test_table(self, defined: dict[Variable, Node]) -> tuple[str, list[str], list[Node]]:
        """The array that the tests look at, the lines that fill it, and what those read."""
        code = self.code
        subjects = list(dict.fromkeys(test.subject for test in self._order))
        positions: dict[Node, str] = {
            variable: code.constant(value.position)
            for variable, value in defined.items()
            if isinstance(value, Reading)
        }
        array, lines, reads = "inputs", [], []
        if not all(subject in positions for subject in subjects):
            array, reads = "compared", subjects
            positions = {subject: str(index) for index, subject in enumerate(subjects)}
            lines = [f"{code.real} compared[{len(subjects)}];"]
            lines += [f"compared[{positions[s]}] = {code.expression(s)};" for s in subjects]
        self.facts["tests"] = [
            {
                "limit": code.constant(test.limit),
                "value": positions[test.subject],
                "kind": test.kind,
                "yes": self._place(test.yes),
                "no": self._place(test.no),
                "remark": comment(f"{index}: {getattr(test.subject, 'name', 'see decide')}"),
            }
            for test, index in self._order.items()
        ]
        kinds = sorted({test.kind for test in self._order})
        self.facts["kinds"] = {kind: self._question(kind) for kind in kinds}
        self.facts["value_type"] = _unsigned(max(len(subjects), self.rules.width))
        return array, lines, reads

    def _verdict_table(self) -> None:
        rules = self.rules
        self.facts |= {
            "outcomes": [(format_statement(r), self._verdict(r.verdict)) for r in rules.rules],
            "otherwise": self._verdict(rules.otherwise),
            "outcome_type": _signed(len(rules.verdicts)),
        }

    def _award_table(self) -> None:
        """A rule's first award stands at its own index, and leads on to its others at the end."""
        rules = self.rules.rules
        firsts: list[tuple[str, str]] = []
        others: list[tuple[str, str]] = []
        for index, rule in enumerate(rules):
            then = self._place(self._resume[index])
            for number, (verdict, points) in reversed(list(enumerate(rule.points))):
                entry = f"{{ {points}, {self._verdict(verdict)}, {then} }}"
                then = f"FIRES({len(rules) + len(others)})"
                if number:
                    others.append((f"{len(rules) + len(others)}: rule {rule.name}", entry))
                else:
                    firsts.append((format_statement(rule), entry))
        self.facts |= {
            "outcomes": firsts + others,
            "outcome_type": _signed(max(abs(points) for r in rules for _, points in r.points)),
            "verdict_type": _unsigned(len(self.rules.verdicts)),
        }

    def _place(self, target: _Test | int) -> str:
        if isinstance(target, _Test):
            return str(self._order[target])
        rules = self.program.symbols.rules
        return "NO_MORE" if target == _NO_MORE else f"FIRES({self.code.prefix}_{rules[target]})"

    def _question(self, kind: str) -> str:
        x, limit = Variable("real", "x"), Variable("real", "limit")
        if kind == "MISSING":
            return self.code.expression(operation("is_missing", x))
        sign = next(sign for sign, name in _KINDS.items() if name == kind)
        return self.code.expression(operation(sign, x, limit))

    def _verdict(self, verdict: str | None) -> str:
        symbols = (*self.program.symbols.verdicts, "UNDECIDED")
        return f"{self.code.prefix}_{symbols[self.rules.verdict_index(verdict)]}"

    def _link(self, steps: Sequence[Step], after: _Test | int) -> _Test | int:
        """Where to start for these steps, given where to go once they are done."""
        for pair in reversed(list(pairwise([None, *steps]))):
            match pair:
                case _, Branch(condition, when_true, when_false):
                    no, yes = self._link(when_false, after), self._link(when_true, after)
                    after = self._ask(condition, yes, no)
                case Note(_, int(rule)), Finish(condition) | Update(condition):
                    self._resume[rule] = after
                    after = self._ask(condition, rule, after) if condition else rule
        return after

    def _ask(self, condition: Node, yes: _Test | int, no: _Test | int) -> _Test | int:
        zero = self.code.number(0)
        match condition:
            case Operation(_, "not", [inner]):
                return self._ask(inner, no, yes)
            case Operation(_, "and", parts):
                for part in reversed(parts):
                    yes = self._ask(part, yes, no)
                return yes
            case Operation(_, "or", parts):
                for part in reversed(parts):
                    no = self._ask(part, yes, no)
                return no
            case Operation(_, "is_missing", [subject]):
                return self._add(_Test(subject, "MISSING", zero, yes, no))
            case Operation(_, str(operator), [left, right]):
                sign, subject, limit = name_first(operator, left, right)
                if isinstance(limit, Constant) and isinstance(subject, Variable):
                    exits = (no, yes) if sign in ("<=", ">=") else (yes, no)
                    test = self._add(_Test(subject, _KINDS[sign], limit, *exits))
                    if subject.may_be_missing:
                        return self._add(_Test(subject, "MISSING", zero, no, test))
                    return test
        # Two values are compared before the walk, which then looks at the answer.
        answer = operation("select", condition, self.code.number(1), zero)
        return self._add(_Test(answer, "ABOVE", zero, yes, no))

    def _add(self, test: _Test) -> _Test:
        self._tests.append(test)
        return test


def _is_rule(step: Step) -> bool:
    return isinstance(step, Branch) or (isinstance(step, Note) and step.rule is not None)


def _is_plain(value: object) -> bool:
    if not isinstance(value, Input):
        return False
    return not (value.categories or value.optional or value.is_window) and value.default is None


def _unsigned(most: int) -> str:
    return f"uint{next(bits for bits in (8, 16, 32) if most < 2**bits)}_t"


def _signed(most: int) -> str:
    return _unsigned(2 * most).removeprefix("u")

"""Hypothesis strategies for whole rule files."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from support import EFFORT

from rulestand.rulelang.model import (
    Arithmetic,
    Band,
    Call,
    Chain,
    Comparison,
    Count,
    Element,
    Input,
    Is,
    IsMissing,
    Let,
    Negation,
    Outside,
    Previous,
    Rule,
    RuleSet,
    Term,
    Weighted,
    join,
)


def seeded(examples):
    return settings(
        max_examples=examples * EFFORT,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


AWKWARD_NAMES = """
    a b x y if int class is in not to rule weight missing count min tanh result verdict zero lane
    len math A a_ _a тиск दबाव 压力 int32_t a_part smaller is_finite m_predict None input unit
""".split()  # noqa: SIM905
names = st.sampled_from(AWKWARD_NAMES)
WINDOW_NAMES = st.sampled_from(["max", "sum_of", "history", "run", "previous", "push", "state"])
texts = st.text(max_size=6) | st.sampled_from(['a*/b "c"', "/*", "??/", "\\", "#", "(", "7", "and"])
labels = names | texts.map(str.strip).filter(bool)
operators = st.sampled_from(["<", "<=", ">", ">=", "=="])
fractions = st.sampled_from([1.0, 0.5, 0.1, 0.3, 0.75, 1e-30])


def numbers(precision):
    extremes = [1e30, -3e37, 1e-40, 1e8] + [1e300, 1e-310] * (precision == "float64")
    ordinary = st.integers(-3, 3).map(float) | st.integers(-999, 999).map(lambda n: n / 100)
    return st.one_of(ordinary, ordinary, st.sampled_from(extremes))


def distinct(items, least, most):
    return st.lists(items, min_size=least, max_size=most, unique=True).map(tuple)


def several(items, least, most):
    return st.lists(items, min_size=least, max_size=most).map(tuple)


def ascending(number, count):
    return st.lists(number, min_size=count, max_size=count).map(lambda n: tuple(sorted(n)))


@st.composite
def inputs(draw, name, number, numeric):
    categories = () if numeric else draw(st.just(()) | distinct(labels, 1, 4))
    valid = None if categories else draw(st.none() | st.none() | ascending(number, 2))
    gaps = draw(st.sampled_from(["none", "none", "optional", "default"]))
    stand_ins = st.sampled_from(categories or valid) if categories or valid else number
    column = draw(st.just(name) | texts.map(lambda text: f"{text} {name}."))
    default = draw(stand_ins) if gaps == "default" else None
    return Input(
        name, column, draw(st.none() | texts), valid, categories, gaps == "optional", default
    )


@st.composite
def windows(draw, name, number):
    """An array, or an input with a history."""
    size = (
        {"length": draw(st.sampled_from([1, 2, 7, 40]))}
        if draw(st.booleans())
        else {"history": draw(st.integers(1, 4))}
    )
    return Input(name, f"{name}.", valid=draw(st.none() | ascending(number, 2)), **size)


def excerpts(item):
    if item.history:
        return st.builds(Previous, st.just(item.name), st.integers(1, item.history))
    ends = distinct(st.integers(0, item.length), 2, 2).map(sorted)
    functions = st.sampled_from(["sum", "mean", "min", "max"])
    bands = st.builds(lambda function, ends: Band(function, item.name, *ends), functions, ends)
    return st.one_of(bands, st.builds(Element, st.just(item.name), st.integers(0, item.length - 1)))


def singles(values):
    return [value for value in values if not getattr(value, "length", 0)]


def numeric_names(values):
    return st.sampled_from([v.name for v in singles(values) if not getattr(v, "categories", ())])


def crisp_tests(values, number, absence):
    numeric, values = numeric_names(values), singles(values)
    tests = [
        st.builds(Comparison, numeric, operators, number | numeric),
        st.builds(Comparison, number, operators, numeric),
        st.builds(lambda name, ends: Outside(name, *ends), numeric, ascending(number, 2)),
        st.builds(
            lambda n, ends, a, b: Chain((Comparison(ends[0], a, n), Comparison(n, b, ends[1]))),
            numeric,
            ascending(number, 2),
            *[st.sampled_from(["<", "<="])] * 2,
        ),
    ]
    tests += [
        st.builds(Is, st.just(v.name), distinct(st.sampled_from(v.categories), 1, 3), st.booleans())
        for v in values
        if getattr(v, "categories", ())
    ]
    if absence:
        tests.append(st.builds(IsMissing, st.sampled_from([v.name for v in values]), st.booleans()))
    return st.one_of(tests)


def conditions(values, number, absence):
    def joined(inner):
        return st.builds(join, st.sampled_from(["and", "or"]), several(inner, 2, 3))

    return st.recursive(crisp_tests(values, number, absence), joined, max_leaves=4)


def expressions(values, number):
    numeric = numeric_names(values)
    parts = [excerpts(v) for v in values if isinstance(v, Input) and (v.length or v.history)]
    counts = st.builds(Count, several(conditions(values, number, absence=False), 1, 2))

    def combined(inner):
        def steps(signs):
            return several(st.tuples(st.sampled_from(signs), inner), 1, 3)

        return st.one_of(
            st.builds(Arithmetic, inner, steps("+-")),
            st.builds(Arithmetic, inner, steps("*/")),
            st.builds(Negation, inner.filter(lambda operand: not isinstance(operand, float))),
            st.builds(Call, st.sampled_from(["abs", "relu", "sigmoid", "tanh"]), st.tuples(inner)),
            st.builds(Call, st.sampled_from(["min", "max"]), several(inner, 2, 3)),
        )

    return st.recursive(st.one_of(*parts, numeric, numeric, number, counts), combined, max_leaves=8)


@st.composite
def rule_sets(
    draw,
    policies=("first", "score", "strongest", None),
    precisions=("float32", "float64"),
    with_windows=False,
):
    precision, policy = draw(st.sampled_from(precisions)), draw(st.sampled_from(policies))
    number = numbers(precision)
    first, *others = draw(distinct(names, 2, 7))
    values = [draw(inputs(first, number, numeric=True))]
    if with_windows:
        values += [draw(windows(name, number)) for name in draw(distinct(WINDOW_NAMES, 1, 2))]
        values += [Let(f"of_{v.name}", draw(excerpts(v))) for v in values[1:]]
        values = [*values[1:], values[0]] if draw(st.booleans()) else values
    for name in others:
        is_output = policy is None and name == others[-1]
        if is_output or draw(st.integers(0, 2)) == 0:
            values.append(Let(name, draw(expressions(values, number)), is_output))
        else:
            values.append(draw(inputs(name, number, numeric=False)))
    common = {"name": draw(st.sampled_from(["m", "стенд", "int"])), "precision": precision}
    common["run_column"] = draw(st.none() | labels) if with_windows else None
    if policy is None:
        return RuleSet(values=tuple(values), **common)
    verdicts = draw(distinct(labels, 1, 3))
    verdict = st.sampled_from([*verdicts, *verdicts, "undecided"])
    points = st.dictionaries(st.sampled_from(verdicts), st.integers(-3, 3), min_size=1)
    points = points.map(lambda award: tuple(award.items()))
    condition, terms = conditions(values, number, absence=True), []
    if policy == "strongest":
        shapes = {"rising": 2, "falling": 2, "triangle": 3, "trapezoid": 4}
        subjects = numeric_names(values)
        for label in draw(distinct(labels, 1, 4)):
            shape = draw(st.sampled_from(list(shapes)))
            terms.append(Term(draw(subjects), label, shape, draw(ascending(number, shapes[shape]))))
        fuzzy = st.sampled_from([Is(term.subject, (term.label,)) for term in terms])
        part = st.one_of(fuzzy, fuzzy, crisp_tests(values, number, absence=False))
        parts = several(part | st.builds(Weighted, part, fractions), 1, 3)
        condition = st.builds(join, st.just("and"), parts)
    rules = [
        Rule(name, draw(condition), points=draw(points))
        if policy == "score"
        else Rule(
            name, draw(condition), draw(verdict), (), draw(st.none() | fractions) if terms else None
        )
        for name in draw(distinct(names, 1, 5))
    ]
    return RuleSet(
        values=tuple(values),
        verdicts=verdicts,
        policy=policy,
        rules=tuple(rules),
        otherwise=None if policy == "score" else draw(st.none() | verdict),
        start=draw(st.just(()) | points) if policy == "score" else (),
        terms=tuple(terms),
        **common,
    )

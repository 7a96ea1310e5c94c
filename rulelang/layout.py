"""Where the elements of arrays and the earlier readings lie in a row of inputs."""

from .analysis import names_in, walk
from .model import Band, Element, Excerpt, Input, Previous, RuleSet


def span(rules: RuleSet, excerpt: Excerpt) -> range:
    """The positions that it reads."""
    first = rules.positions[excerpt.subject]
    match excerpt:
        case Band(_, _, start, stop):
            return range(first + start, first + stop)
        case Element(_, offset) | Previous(_, offset):
            return range(first + offset, first + offset + 1)


def excerpts(rules: RuleSet) -> list[Excerpt]:
    """Every band, element and earlier reading that a `let` takes, each once."""
    parts = (part for let in rules.lets for part in walk(let.expression))
    return list(dict.fromkeys(part for part in parts if isinstance(part, Excerpt)))


def checked_spans(rules: RuleSet) -> dict[str, list[range]]:
    """What must be sound of each array, and of each input with a history, in rising order."""
    spans: dict[str, list[range]] = {item.name: [] for item in rules.inputs if item.length}
    for excerpt in sorted(excerpts(rules), key=lambda excerpt: span(rules, excerpt).start):
        if excerpt.subject in spans:
            merged, new = spans[excerpt.subject], span(rules, excerpt)
            if merged and new.start <= merged[-1].stop:
                merged[-1] = range(merged[-1].start, max(merged[-1].stop, new.stop))
            else:
                merged.append(new)
    return spans | {item.name: [rules.span_of(item)] for item in rules.inputs if item.history}


def lines_read(rules: RuleSet) -> int:
    """How many readings the loops of one evaluation go through."""
    checked = (read for spans in checked_spans(rules).values() for read in spans)
    return sum(map(len, checked)) + sum(len(span(rules, part)) for part in excerpts(rules))


def source_spans(rules: RuleSet) -> dict[str, frozenset[range]]:
    """For each value, the positions that it is computed from."""
    sources: dict[str, frozenset[range]] = {}
    for value in rules.values:
        if isinstance(value, Input):
            sources[value.name] = frozenset([rules.span_of(value)[:1]])
            continue
        own = {span(rules, part) for part in walk(value.expression) if isinstance(part, Excerpt)}
        named = (sources[name] for name in names_in(value.expression))
        sources[value.name] = frozenset(own).union(*named)
    return sources

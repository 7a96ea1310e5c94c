"""Point out columns that give the label away, as one filled in after the verdict would."""

from collections.abc import Sequence

import numpy as np

from .features import Feature, listed
from .labels import Labels

_FEWEST_ROWS, _FEWEST_RARER = 20, 5
# A number with more different values is a measurement, which may well separate the classes.
_MOST_CODES = 16
_GLANCE, _SAMPLE = 64, 2_000
_ALWAYS, _MOST_MISFITS = 0.99, 0.05
# What a flag must mark of its class. Many a true setting, such as a line, has had no defect.
_LEAST_MARKED, _LEAST_MARKED_OF_COMMONEST = 0.05, 0.9
_CHANCE = 1e-8
_SAME_NUMBER = 0.99999

_COPY = "the label can be read off {}"
_GROUP = "{} has one label for each value, as a lot or recording has (see --group)"


@np.errstate(all="ignore")
def leak_notes(features: Sequence[Feature], labels: Labels) -> list[str]:
    sizes = np.bincount(labels.classes)
    if len(labels.classes) < _FEWEST_ROWS or np.count_nonzero(sizes) < 2:
        return []
    found: dict[tuple[str, str], list[Feature]] = {}
    for feature in (feature.present() for feature in features if not feature.is_array):
        if finding := _finding(feature, labels, sizes):
            found.setdefault(finding, []).append(feature)
    return [
        f"WARNING: {listed(suspects)} may give the label away: "
        f"{how.format('it' if len(suspects) == 1 else 'each', verdict)}. Unless it is known before "
        "the verdict, the figures are too good; leave it out with --ignore."
        for (how, verdict), suspects in found.items()
    ]


def _finding(feature: Feature, labels: Labels, sizes: np.ndarray) -> tuple[str, str] | None:
    """A wording, with places for the column and for the class that comes with it."""
    if labels.numbers is not None:
        return (_COPY, "") if _is_rescaled(feature, labels.numbers) else None
    counts = _counts_by_value(feature, labels.classes, len(sizes))
    classes = np.count_nonzero(sizes)
    is_short = counts is not None and (feature.categories or len(counts) <= classes)
    if counts is not None and is_short and _tells_every_class(counts, sizes):
        return _GROUP if len(counts) > max(_MOST_CODES, classes) else _COPY, ""
    splits = []
    if (gaps := np.isnan(feature.values)).any():
        missing = np.bincount(labels.classes[gaps], minlength=len(sizes))
        splits += [("{} is empty", missing), ("{} is filled in", sizes - missing)]
    if counts is not None:
        usual = counts[counts.sum(axis=1).argmax()]
        splits += [("{} leaves its usual value", sizes - usual), ("{} has its usual value", usual)]
    for when, marked in splits:
        if _marks_a_class(marked, sizes):
            return f"when {when}, the label is {{!r}}", labels.verdicts[marked.argmax()]
    return None


def _counts_by_value(feature: Feature, classes: np.ndarray, width: int) -> np.ndarray | None:
    """The rows of each value and class, with gaps as one more value. None for a measurement."""
    values = feature.values
    if not feature.categories and len(np.unique(values[:_GLANCE])) > max(_MOST_CODES, width):
        return None
    distinct = np.unique(values)
    if len(distinct) > (len(values) / 5 if feature.categories else max(_MOST_CODES, width)):
        return None
    cells = np.searchsorted(distinct, values) * width + classes
    return np.bincount(cells, minlength=len(distinct) * width).reshape(-1, width)


def _tells_every_class(counts: np.ndarray, sizes: np.ndarray) -> bool:
    """Measured against the rarer classes, since any value is mostly of the commonest."""
    misfits, rarer = sizes.sum() - counts.max(axis=1).sum(), sizes.sum() - sizes.max()
    return rarer >= _FEWEST_RARER and misfits <= _MOST_MISFITS * rarer


def _marks_a_class(marked: np.ndarray, sizes: np.ndarray) -> bool:
    kind = marked.argmax()
    least = _LEAST_MARKED_OF_COMMONEST if sizes[kind] > sizes.sum() / 2 else _LEAST_MARKED
    others_marked, others = marked.sum() - marked[kind], sizes.sum() - sizes[kind]
    return (
        marked[kind] >= max(_ALWAYS * marked.sum(), least * sizes[kind])
        and others_marked <= (1 - _ALWAYS) * others
        and (sizes[kind] / sizes.sum()) ** marked[kind] < _CHANCE
    )


def _is_rescaled(feature: Feature, numbers: np.ndarray) -> bool:
    step = len(numbers) // _SAMPLE + 1
    pairs = np.array([feature.values[::step], numbers[::step]])
    pairs = pairs[:, np.isfinite(pairs[0])]
    return pairs.shape[1] >= _FEWEST_ROWS and abs(np.corrcoef(pairs)[0, 1]) > _SAME_NUMBER

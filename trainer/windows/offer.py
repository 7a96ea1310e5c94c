"""A lesson in which windows stand as inputs, and the way back from its rules to real ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ...rulelang import RuleSet
from ...rulelang.errors import listing
from ...rulelang.model import Comment, Input, Let
from ...rulelang.printer import anchor_of
from ..features import Feature
from ..interface import declared_like
from ..lessons import Lesson, Proposal
from ..names import Names
from ..strays import broken_sensor_notes
from . import guards
from .centring import centred
from .changes import Change
from .contrasts import Contrast
from .sources import Source
from .window import Window

_ROOM_BEFORE_SHAPE_GUARDS = 4


@dataclass(frozen=True)
class _Flat(Lesson):
    real: Sequence[Input] = ()
    """The inputs of the finished file, whose names the learner must not give to a `let`."""

    @property
    def inputs(self) -> Sequence[Input | Feature]:
        return [*self.real, *super().inputs]


class Offer:
    def __init__(
        self,
        lesson: Lesson,
        plain: Sequence[Feature],
        sources: Mapping[str, Source],
        windows: Sequence[Window],
        budget: int,
    ) -> None:
        """`budget` is what the windows were chosen for."""
        self._real, self._plain, self._sources = lesson, plain, sources
        taken = [Input(item.name, item.column) for item in lesson.inputs]
        names, settings = Names(item.name for item in taken), lesson.settings
        self._windows = {names.take(window.name): window for window in windows}
        derived = {name: sources[w.subject].derived(w, name) for name, w in self._windows.items()}
        self._features = {name: feature for name, (feature, _) in derived.items()}
        self._too_fine = {name for name, (_, is_fine) in derived.items() if is_fine}
        self._found: dict[tuple[str, ...], list[tuple[str, guards.Guard]]] = {}

        self.cost = sum(window.cost for window in windows)
        arrays = {window.subject for window in windows if isinstance(window, Contrast)}
        # The guards give way before the rules are left with no interval or second condition.
        self._level_guards = min(max(budget - self.cost - 2, 0), len(arrays))
        self.cost += guards.LEVEL_COST * self._level_guards
        spare = max(budget - self.cost - _ROOM_BEFORE_SHAPE_GUARDS, 0)
        self._shape_guards = min(spare // guards.SHAPE_COST, len(arrays))
        self.cost += guards.SHAPE_COST * self._shape_guards
        settings = replace(settings, max_conditions=settings.max_conditions - self.cost)
        if len(plain) + len(arrays) <= (settings.max_inputs or 0):
            settings = replace(settings, max_inputs=None)
        flash, like = lesson.flash, lesson.like
        if like:
            singles = (replace(item, history=0) for item in like.inputs if not item.length)
            like = replace(like, values=(*singles, *(Input(name, name) for name in self._windows)))
        if limit := flash:
            flash = limit._replace(measure=lambda rules: limit.measure(self._written(rules)))
        changed = {"features": [*plain, *self._features.values()], "settings": settings}
        kept = {field.name: getattr(lesson, field.name) for field in fields(lesson)}
        self.lesson = _Flat(**kept | changed | {"like": like, "flash": flash}, real=taken)

    def finished(self, proposal: Proposal) -> Proposal:
        written = proposal.rewritten(self._written)
        stale = [*broken_sensor_notes(self.lesson.features)]
        notes = [*broken_sensor_notes(self._plain), *(n for n in proposal.notes if n not in stale)]
        return written._replace(notes=[*notes, *self._notes(proposal.rules, written.rules)])

    def _used(self, rules: RuleSet) -> dict[str, Window]:
        read = {item.name for item in rules.inputs}
        return {name: window for name, window in self._windows.items() if name in read}

    def _written(self, rules: RuleSet) -> RuleSet:
        used, like = self._used(rules), self._real.like
        inputs = {item.name: item for item in rules.inputs}
        for name in {window.subject for window in used.values()}:
            steps = (w.steps for w in used.values() if isinstance(w, Change) and w.subject == name)
            inputs[name] = replace(self._sources[name].input, history=max(steps, default=0))
        declared = [inputs[item.name] for item in self._real.inputs if item.name in inputs]
        lets = [Let(name, window.expression) for name, window in used.items()]
        precision = "float64" if self._too_fine & used.keys() and not like else rules.precision
        rules = replace(rules, values=(*declared, *lets, *rules.lets), precision=precision)
        powers = [name for name, w in used.items() if isinstance(w, Contrast) and w.in_ratios]
        rules = centred(rules, {name: self._features[name].values for name in powers})
        rules = self._guarded(rules, self._guards(tuple(used)))
        return declared_like(rules, like) if like else rules

    def _guards(self, used: tuple[str, ...]) -> list[tuple[str, guards.Guard]]:
        if used not in self._found:
            self._found[used] = self._find_guards(used)
        return self._found[used]

    def _find_guards(self, used: tuple[str, ...]) -> list[tuple[str, guards.Guard]]:
        """As many as there is room for, each with the name that it would like."""
        contrasts = [w for name in used if isinstance(w := self._windows[name], Contrast)]
        found = []
        for kind, find, most in (
            ("check", guards.level_guard, self._level_guards),
            ("flat check", guards.shape_guard, self._shape_guards),
        ):
            some = []
            for name, source in self._sources.items():
                own = [contrast for contrast in contrasts if contrast.subject == name]
                if guard := find(own, source.feature.values, self._real.labels):
                    some.append((f"{name} {kind}", guard))
            found += some[:most]
        return found

    def _guarded(self, rules: RuleSet, found: Sequence[tuple[str, guards.Guard]]) -> RuleSet:
        """Each guard stands before the other lets, so that it is the fault that is named."""
        names = Names(item.name for item in (*self._real.inputs, *rules.lets))
        checks = {Let(names.take(wish), guard.expression): guard.comment for wish, guard in found}
        comments = (*rules.comments, *(Comment(anchor_of(c), text) for c, text in checks.items()))
        return replace(rules, values=(*rules.inputs, *checks, *rules.lets), comments=comments)

    def _notes(self, learned: RuleSet, rules: RuleSet) -> Iterator[str]:
        used = self._used(learned)

        def columns(names: Iterator[str]) -> str:
            return listing(
                dict.fromkeys(self._sources[used[n].subject].input.column for n in names)
            )

        bad = {name: np.isinf(self._features[name].values) for name in used}
        if culprits := columns(name for name in used if bad[name].any()):
            rows = np.logical_or.reduce(list(bad.values())).sum()
            yield f"Gaps or bad readings in {culprits} leave {rows:,} of the rows undecided."
        if rules.precision != learned.precision:
            fine = columns(name for name in used if name in self._too_fine)
            yield f"The rules use float64: float32 would merge or overflow readings of {fine}."
        arrays = [source.input for source in self._sources.values() if source.input.length]
        read = {window.subject for window in used.values()}
        if unread := [item.column for item in arrays if item.name not in read]:
            yield f"No band of {listing(unread)} was found that pays within the size limit."
        found = [guard for _, guard in self._guards(tuple(used))]
        if len(found) < 2 * (len(arrays) - len(unread)):
            yield "WARNING: The rules do not check that each spectrum has both a level and a shape."
        if rows := np.logical_or.reduce([guard.failing for guard in found]).sum():
            yield f"Rows whose spectrum holds no signal are left undecided: {rows:,}."
        if len(arrays) < len(self._sources) and not any(
            isinstance(w, Change) for w in used.values()
        ):
            yield "No earlier reading was found that pays within the size limit."

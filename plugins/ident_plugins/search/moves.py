"""Which candidates to try: a spread of openings, then the neighbours of the best."""

from collections.abc import Iterator, Sequence

import attrs

from ident_engine.toolkit import Family, SizesItself, has_units, offers
from ident_plugins.search.candidate import Candidate
from ident_plugins.search.layouts import Basis, Layout
from ident_plugins.search.plan import Plan

_ORDERS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_MOST_UNITS = 32
_DECAY_STEP = 8.0
_BASES: tuple[Basis, ...] = ("lags", "pooled", "increments", "whitened", "integrating")
_OPENINGS: tuple[tuple[Basis, int, int], ...] = (
    ("lags", 2, 2),
    ("pooled", 8, 16),
    ("lags", 4, 6),
    ("pooled", 32, 32),
    ("integrating", 2, 2),
    ("lags", 4, 24),
    ("lags", 8, 12),
    ("whitened", 6, 24),
)
_FEEDBACK_OPENINGS: tuple[tuple[Basis, int, int], ...] = (
    ("increments", 2, 1),
    ("integrating", 2, 1),
    ("lags", 1, 1),
    ("lags", 3, 3),
)


@attrs.frozen(kw_only=True)
class Moves:
    """Proposes candidates of `families`."""

    families: Sequence[Family]
    plan: Plan

    def of(self, family: Family, layout: Layout) -> Candidate:
        """A first candidate of one family."""
        plan = self.plan
        units = 0 if not has_units(family) else None if offers(family, SizesItself) else plan.units
        first = Candidate(family, layout, units, rows=plan.rows)
        return attrs.evolve(
            first,
            decay=plan.decay if first.can_decay else 1.0,
            members=plan.members if first.can_average else 1,
        )

    def openings(self) -> list[Candidate]:
        """Each family on a spread of layouts, in the order in which they are worth trying."""
        if self.plan.data.static:
            layouts = [Layout("columns", 0, 1, narrow=False), Layout("selected")]
            return [self.of(family, layout) for layout in layouts for family in self.families]
        layouts = [
            Layout(basis, outputs, inputs, narrow=False)
            for basis, outputs, inputs in (_FEEDBACK_OPENINGS if self.plan.feedback else _OPENINGS)
        ]
        layouts.insert(2, Layout("selected"))
        # Of families that differ only in their options, the first is enough to start with.
        distinct = {type(family): family for family in reversed(self.families)}.values()
        cheapest_first = sorted(distinct, key=lambda f: (has_units(f), offers(f, SizesItself)))
        candidates = [self.of(family, layout) for layout in layouts for family in cheapest_first]
        return [each for each in candidates if _suits(each)]

    def around(self, candidate: Candidate) -> Iterator[tuple[str, Candidate]]:
        """The candidates that differ in one respect, by the name of that move, the more promising
        first."""
        for name, change in self._changes(candidate):
            if isinstance(change, Layout):
                change = attrs.evolve(candidate, layout=change)
            if _suits(change):
                yield name, change

    def _changes(self, candidate: Candidate) -> Iterator[tuple[str, Candidate | Layout]]:
        layout, units, evolve = candidate.layout, candidate.units, attrs.evolve
        lagged = layout.basis not in ("selected", "columns")
        if units:
            yield "more units", evolve(candidate, units=min(2 * units, _MOST_UNITS))
        if lagged:
            yield "many more inputs", evolve(layout, inputs=self.next_order(layout.inputs, 2))
            yield "more outputs", evolve(layout, outputs=self.next_order(layout.outputs, 1))
            yield "fewer outputs", evolve(layout, outputs=self.next_order(layout.outputs, -1))
            yield "coupling", evolve(layout, coupled=not layout.coupled)
        if candidate.can_decay:
            yield "more decay", evolve(candidate, decay=candidate.decay * _DECAY_STEP)
        if candidate.can_decay and candidate.decay > 1:
            yield "less decay", evolve(candidate, decay=candidate.decay / _DECAY_STEP)
        yield from ((repr(family), self.of(family, layout)) for family in self.families)
        if layout.basis != "selected":
            yield "channels", evolve(layout, narrow=not layout.narrow)
        if lagged:
            yield "fewer inputs", evolve(layout, inputs=self.next_order(layout.inputs, -1))
            yield "more inputs", evolve(layout, inputs=self.next_order(layout.inputs, 1))
            yield from ((basis, evolve(layout, basis=basis)) for basis in _BASES)
            yield "many more outputs", evolve(layout, outputs=self.next_order(layout.outputs, 3))
        if units:
            yield "fewer units", evolve(candidate, units=max(units // 2, 1))

    def next_order(self, order: int, by: int) -> int:
        """The order that lies `by` rungs up the ladder."""
        rung = sum(each < order for each in _ORDERS)
        return min(_ORDERS[min(max(rung + by, 0), len(_ORDERS) - 1)], self.plan.most_order)


def _suits(candidate: Candidate) -> bool:
    """Only a network gains from whitening; products of principal components are not sparse."""
    return candidate.is_network or candidate.layout.basis != "whitened"

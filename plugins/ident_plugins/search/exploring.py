"""Spending a budget of work on candidates, in waves that can run in parallel."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import attrs
import numpy as np

from ident_engine.toolkit import Context, has_units
from ident_plugins.search.blending import can_blend
from ident_plugins.search.candidate import Candidate
from ident_plugins.search.judging import Judge
from ident_plugins.search.moves import Moves
from ident_plugins.search.outcome import Outcome
from ident_plugins.search.work import iteration_work, run_work

_WAVE = 6
_WAVE_SHARE = 0.06  # of the budget, at least, unless the candidates are very many
_LARGEST_SHARE = 0.1  # of the budget, for one candidate while exploring
_MOST_CANDIDATES = 300
_FAIR_TRIAL = 3  # candidates of a family
_OUTCLASSED = 2.0  # times the best error
_LEADERS = 5
_FAR_BEHIND = 0.35  # in score
_RANK_CHARGE = 0.005  # in score, per place in the order of the moves
_FINALISTS = 2
_FINALIST_MEMBERS = 5
_BLENDS = (2, 3, 6, 10)


@attrs.define(kw_only=True)
class Explorer:
    """The outcomes so far, and the work that they have cost."""

    judge: Judge
    moves: Moves
    context: Context
    budget: float
    spent: float = 0.0
    outcomes: list[Outcome] = attrs.field(factory=list)
    _tried: set[Hashable] = attrs.field(factory=set)
    _promise: dict[Hashable, float] = attrs.field(factory=dict)  # what each move has gained

    def ranked(self) -> list[Outcome]:
        """Each candidate's best outcome, the best first."""
        best: dict[Candidate, Outcome] = {}
        for outcome in sorted(self.outcomes, key=lambda each: each.score):
            best.setdefault(outcome.candidate, outcome)
        return list(best.values())

    def networks(self) -> list[Outcome]:
        """The best of each line of networks of a stated size, the best first."""
        best: dict[Candidate, Outcome] = {}
        for outcome in self.ranked():
            if outcome.candidate.is_network and outcome.candidate.units:
                best.setdefault(outcome.origin, outcome)
        return list(best.values())

    def left(self, share: float) -> float:
        """The work that remains of a `share` of the budget."""
        return share * self.budget - self.spent

    def run(
        self, function: Callable[..., list[Outcome]], tasks: Sequence[tuple[Any, ...]], what: str
    ) -> list[Outcome]:
        """Run a method of the judge on each task, and keep the outcomes."""
        complete = [(self.judge, *task) for task in tasks]
        outcomes = list(chain(*self.context.map(function, complete, what)))
        self.spent += sum(outcome.spent for outcome in outcomes) + 1e-3 * len(tasks)
        self.outcomes += outcomes
        return outcomes

    def tried(self, candidates: Iterable[Candidate], what: str) -> list[Outcome]:
        """Try the candidates, whatever they cost."""
        dearest_first = sorted(candidates, key=self.estimate, reverse=True)
        tasks = [(each, self._to_beat(each), self.context.rng()) for each in dearest_first]
        return self.run(Judge.tried, tasks, what)

    def try_new(self, candidates: Iterable[Candidate], allowance: float) -> list[Outcome]:
        """Try one wave of the candidates that are new, for about `allowance` of work."""
        taken: dict[Candidate, float] = {}
        for candidate in candidates:
            if (key := self._key(candidate)) in self._tried:
                continue
            self._tried.add(key)
            if (cost := self.estimate(candidate)) <= max(_LARGEST_SHARE * self.budget, 0.7):
                taken[candidate] = cost
                if _is_full(list(taken.values()), allowance, self.budget):
                    break
        return self.tried(taken, "trying candidates")

    def try_all(self, candidates: Sequence[Candidate], share: float) -> None:
        """Try the candidates in order, until `share` of the budget is spent."""
        self._in_waves(lambda left: self.try_new(filter(self.has_chance, candidates), left), share)

    def has_chance(self, candidate: Candidate) -> bool:
        """Whether its family has come near the best, or has had too few tries to tell."""
        ranked = self.ranked()
        own = [o.error for o in ranked if str(o.candidate) == str(candidate)]
        return len(own) < _FAIR_TRIAL or min(own) < _OUTCLASSED * min(o.error for o in ranked)

    def climb(self, share: float, *, linear: bool = False) -> None:
        """Try the neighbours of the best candidates until `share` of the budget is spent.

        Moves that have gained before come first.
        """

        def wave(allowance: float) -> None:
            steps = sorted(self._steps(linear), key=lambda step: step[0])
            outcomes = self.try_new((candidate for *_, candidate in steps), allowance)
            scores = {o.candidate: o.score for o in sorted(outcomes, key=lambda o: -o.score)}
            for _, move, parent, candidate in steps:
                if candidate in scores:
                    gain = float(np.clip(parent.score - scores.pop(candidate), -0.15, 0.3))
                    self._promise[move] = (self._promise.get(move, 0.0) + gain) / 2

        self._in_waves(wave, share)

    def _in_waves(self, wave: Callable[[float], object], share: float) -> None:
        before = -1
        while self.left(share) > 0 and before < len(self._tried) < _MOST_CANDIDATES:
            before = len(self._tried)
            wave(self.left(share))

    def _steps(self, linear: bool) -> Iterator[tuple[float, Hashable, Outcome, Candidate]]:
        """For each neighbour of a leader: the score to hope for, the move, the leader, itself."""

        def wanted(candidate: Candidate) -> bool:
            return not (linear and has_units(candidate.family))

        ranked = [each for each in self.ranked() if wanted(each.candidate)]
        if self.judge.plan.patient:
            ranked = [each for each in ranked if each.candidate.starts_cold]
        near = (each for each in ranked if each.score < ranked[0].score + _FAR_BEHIND)
        for leader in [each for each in near if each.candidate.starts_cold][:_LEADERS]:
            for rank, (name, candidate) in enumerate(self.moves.around(leader.candidate)):
                move = name, str(leader.candidate)
                hope = leader.score - self._promise.get(move, 0.0) + _RANK_CHARGE * rank
                if wanted(candidate):
                    yield hope, move, leader, candidate

    def average(self, share: float) -> None:
        """Try the best networks as averages of more members, and as one average of them all."""
        finalists, allowance, larger = self.networks(), self.left(share), []
        for outcome in finalists[:_FINALISTS]:
            candidate = outcome.candidate
            members = max(_FINALIST_MEMBERS, 2 * candidate.members)
            allowance -= outcome.work * members * len(self.judge.folds)
            if allowance >= 0 and candidate.can_average and candidate.starts_cold:
                larger.append(attrs.evolve(candidate, members=members, horizon=outcome.horizon))
        self.tried(larger, "averaging the best")
        able = [each for each in finalists if can_blend(each.fits[0]) and each.fragility < 0.3]
        blends = [(able[:count],) for count in reversed(_BLENDS) if count <= len(able)]
        self.run(Judge.blend, blends, "averaging across regressors")

    def _key(self, candidate: Candidate) -> Hashable:
        """What makes two candidates the same model, whatever their layouts are called."""
        regressors = self.judge.workshop.regressors(candidate)
        size = None if candidate.as_selected else (repr(candidate.family), candidate.units)
        return size, round(candidate.decay, 3), *regressors

    def _to_beat(self, candidate: Candidate) -> float:
        """The best error so far. A linear model races only its like, as it is the yardstick."""
        curved = has_units(candidate.family)
        rivals = (o.error for o in self.outcomes if (curved or not o.is_curved) and o.fragility < 1)
        return min(rivals, default=np.inf)

    def estimate(self, candidate: Candidate) -> float:
        """The work of trying a candidate."""
        judge = self.judge
        rows, stages = min(candidate.rows, len(judge.folds[0].train)), judge.horizons_of(candidate)
        size, targets = judge.workshop.size(candidate), len(judge.spreads)
        each = iteration_work(size, rows, targets, free_run=len(stages) > 1)
        iterations = (
            candidate.iterations * min(len(stages) + 1, 4) * (1.0 if candidate.is_network else 0.7)
        )
        runs = 4 * len(stages) * run_work(size, rows, len(judge.judged))
        return (each * iterations + runs) * len(judge.folds) * candidate.members


def _is_full(costs: list[float], allowance: float, budget: float) -> bool:
    """Whether a wave is large enough, and has no candidate that the other cores would wait for."""
    total = sum(costs)
    enough = total > allowance or (len(costs) >= _WAVE and total > _WAVE_SHARE * budget)
    return len(costs) >= 2 * _WAVE or (enough and total > 2.2 * max(costs))

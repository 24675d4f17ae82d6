"""Where data is plenty: more rows, units, lags and iterations for the best candidates."""

from collections.abc import Iterator

import attrs

from ident_engine.toolkit import Reframes, ResizesUnits, limits, offers
from ident_plugins.search.candidate import Candidate
from ident_plugins.search.exploring import Explorer
from ident_plugins.search.judging import Judge
from ident_plugins.search.layouts import Layout
from ident_plugins.search.outcome import Outcome
from ident_plugins.search.work import iteration_work

_MORE_ROWS = 5
_ROWS_PER_PARAMETER = 30
_FEWEST_ITERATIONS, _MOST_ITERATIONS = 15, 200
_LINES = 3
_ROOM_TO_GROW = 1.5  # held-out error over training error, where there are no more rows
_PROGRESS = 0.015  # in score
_DECAY_STEP = 18.0
# The gains in score that each change is first expected to bring.
_FIRST_PROMISE = {"decay": 0.3, "units": 0.25, "inputs": 0.15, "outputs": 0.1, "training": 0.08}


def choose_terms_again(explorer: Explorer, share: float) -> None:
    """Let the leaders that choose their own terms do so on more rows."""
    most = len(explorer.judge.folds[0].train)
    sparse = [
        attrs.evolve(o.candidate, rows=_MORE_ROWS * o.candidate.rows, horizon=o.horizon)
        for o in explorer.ranked()[:3]
        if o.candidate.units is None and not o.candidate.as_selected and o.candidate.rows < most
        if 2 * _MORE_ROWS * o.work < explorer.left(share)
    ]
    explorer.tried(sparse[:2], "choosing terms on more rows")


def deepen(explorer: Explorer, share: float) -> None:
    """Train the best networks further, two at a time, for as long as that pays.

    The changes that have gained the most so far are made first.
    """
    promise, done = dict(_FIRST_PROMISE), set[tuple[Outcome, str]]()
    while (left := explorer.left(share)) > 0.03 * explorer.budget:
        lines = [each for each in explorer.networks() if each.candidate.members == 1][:_LINES]
        allowance = max(explorer.spent / 8, 0.5)
        allowance = left / 2 if left < 3 * allowance else allowance
        steps = [
            (parent.score - promise[move], parent, move, planned)
            for parent in lines
            for move, changed in _changes(explorer, parent).items()
            if (parent, move) not in done
            if parent.score - promise[move] < lines[0].score - _PROGRESS
            if (planned := _affordable(explorer, parent, changed, allowance))
        ]
        if not (steps := sorted(steps, key=lambda step: step[0])[:2]):
            return
        tasks = [(parent, planned, explorer.context.rng()) for _, parent, _, planned in steps]
        outcomes = explorer.run(Judge.continued, tasks, "training the best further")
        for (_, parent, move, _), outcome in zip(steps, outcomes, strict=True):
            done.add((parent, move))
            gain = max(parent.score - outcome.score, 0.0)
            promise[move] += 0.6 * (gain - promise[move])
            if gain < _PROGRESS:  # it is its parent over again
                done |= {(outcome, each) for other, each in done if other is parent}


def _changes(explorer: Explorer, parent: Outcome) -> dict[str, Candidate]:
    """By move, the structures that can start from a trained network: its own, and larger ones."""
    candidate, workshop = attrs.evolve(parent.candidate, as_selected=False), explorer.judge.workshop
    if not explorer.judge.plan.long and parent.error > _ROOM_TO_GROW * parent.training:
        return {}
    changes = {"training": candidate}
    if candidate.decay > 1:
        changes["decay"] = attrs.evolve(candidate, decay=max(candidate.decay / _DECAY_STEP, 1.0))
    if offers(candidate.family, ResizesUnits):
        changes["units"] = attrs.evolve(candidate, units=(candidate.units or 0) * 3 // 2 + 1)
    if offers(candidate.family, Reframes):
        for move, layout in _longer(explorer, parent):
            changed = attrs.evolve(candidate, layout=layout)
            lags = {
                (target, lag)
                for target, (regressors, _) in zip(
                    workshop.targets, workshop.regressors(changed), strict=True
                )
                for lag in regressors
            }
            if lags > parent.lags:
                changes.setdefault(move, changed)
    return changes


def _longer(explorer: Explorer, parent: Outcome) -> Iterator[tuple[str, Layout]]:
    """Plain lags that fill the parent's gaps, if it has any, and those that reach farther."""
    layout, longer = parent.candidate.layout, explorer.moves.next_order
    if layout.basis != "lags":
        targets = explorer.judge.workshop.targets
        outputs = max((lag.lag for _, lag in parent.lags if lag.channel in targets), default=0)
        inputs = max(
            (lag.lag + 1 for _, lag in parent.lags if lag.channel not in targets), default=0
        )
        layout = Layout("lags", outputs, inputs, narrow=False)
        yield "inputs", layout
    yield "inputs", attrs.evolve(layout, inputs=longer(layout.inputs, 1))
    yield "outputs", attrs.evolve(layout, outputs=longer(layout.outputs, 1))


def _affordable(
    explorer: Explorer, parent: Outcome, candidate: Candidate, allowance: float
) -> Candidate | None:
    """The candidate with rows to suit its size, and the iterations that `allowance` pays for."""
    judge, horizon = explorer.judge, _best_horizon(explorer, parent)
    size = judge.workshop.size(candidate)
    rows = max(candidate.rows * (3 if parent.is_overfitted else 2) // 2, _ROWS_PER_PARAMETER * size)
    rows = min(rows, len(judge.folds[0].train))
    each = iteration_work(size, rows, len(judge.spreads), free_run=horizon > 1)
    iterations = min(int(allowance / each / len(judge.folds)), _MOST_ITERATIONS)
    if iterations < _FEWEST_ITERATIONS or size > limits.PARAMETERS // 4:
        return None
    return attrs.evolve(candidate, rows=rows, iterations=iterations, horizon=horizon)


def _best_horizon(explorer: Explorer, parent: Outcome) -> int:
    """Where the parent's candidate had the least error, though it may have been fragile there."""
    stages = (each for each in explorer.outcomes if each.candidate == parent.candidate)
    return max(parent.horizon, min(stages, key=lambda each: each.error).horizon)

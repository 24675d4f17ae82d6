"""Where independent tasks run."""

from collections.abc import Callable, Sequence
from typing import Any

from ident_engine.procedure.parcels import Call, with_own_generators

type Tick = Callable[[int], None]

TICK_SECONDS = 0.1


class Workers:
    """Runs tasks one after another, in this process. Subclasses spread them."""

    def __init__(self) -> None:
        self._busy = False

    def map[Outcome](
        self, function: Callable[..., Outcome], tasks: Sequence[tuple[Any, ...]], tick: Tick
    ) -> list[Outcome]:
        """`function(*task)` for each task, in order.

        `tick` is told now and then how many are done, on the calling thread, and may raise.
        """
        calls = [(function, with_own_generators(tuple(task))) for task in tasks]
        if self._busy:  # a task's own tasks
            return in_turn(calls, tick)
        self._busy = True
        try:
            return self._run(calls, tick)
        finally:
            self._busy = False

    def _run(self, calls: Sequence[Call], tick: Tick) -> list[Any]:
        return in_turn(calls, tick)

    def close(self) -> None:
        """End all work, and let go of processes and connections."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, ()


def in_turn(calls: Sequence[Call], tick: Tick) -> list[Any]:
    """The outcomes of the calls, made here and now."""
    outcomes = []
    for function, task in calls:
        outcomes.append(function(*task))
        tick(len(outcomes))
    return outcomes

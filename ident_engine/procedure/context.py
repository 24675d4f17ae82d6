"""What a running step may use beside the study: randomness, progress and workers."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator, SeedSequence

from ident_engine.errors import CancelledError
from ident_engine.procedure.workers import Workers


@attrs.frozen
class Progress:
    """Step `number` (from 1) of `total`, called `step`, is doing what `message` says."""

    step: str
    number: int
    total: int
    message: str = ""


type ProgressCallback = Callable[[Progress], bool | None]


@attrs.frozen(kw_only=True)
class Context:
    """One step's context. Its seeds depend on the run's seed and the step's place alone."""

    seeds: SeedSequence
    position: Progress = Progress("", 1, 1)
    callback: ProgressCallback | None = None
    workers: Workers = attrs.field(factory=Workers)

    def rng(self) -> Generator:
        """A new, independent random generator."""
        return np.random.default_rng(self.seeds.spawn(1)[0])

    def report(self, message: str) -> None:
        """Tell the caller what is going on; raises CancelledError if it answers False."""
        if self.callback and self.callback(attrs.evolve(self.position, message=message)) is False:
            raise CancelledError(f"Cancelled in the step {self.position.step!r}.")

    def map[Outcome](
        self, function: Callable[..., Outcome], tasks: Sequence[tuple[Any, ...]], what: str
    ) -> list[Outcome]:
        """`function(*task)` for each task, in order, possibly in other processes.

        So `function` changes none of its arguments, and each task has its own generator, of
        which it gets a copy. Tasks are begun in order: put the longest first.
        """
        self.report(what)
        return self.workers.map(
            function, tasks, lambda done: self.report(f"{what}, {done} of {len(tasks)}")
        )

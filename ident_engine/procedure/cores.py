"""Tasks on this machine's cores.

The calling thread works through a list of tasks from the start. Once the work has proved long
enough, helper processes start, and each takes tasks from the same list as soon as it is ready.
So nothing waits for a process to start, and a small job starts none. A task that fails in a
helper for any reason is run again by the caller, which raises its error if it has one.

Threads would share the data, but fits of a few thousand rows hold the GIL too much of the time.
"""

import multiprocessing
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import attrs

from ident_engine.procedure.parcels import Call, Packing
from ident_engine.procedure.workers import TICK_SECONDS, Tick, Workers, in_turn

if TYPE_CHECKING:
    from ident_engine.procedure.helper import Helper

_WORTHWHILE_SECONDS = 0.8  # since the first batch; a helper takes about as long to start
_COPIES_BYTES = 40_000_000  # of data in all helpers; each needs about ten times its copy


@attrs.define
class _Batch:
    """The calls of one `map`. Anyone may take those `waiting`; the caller, those `returned`."""

    calls: Sequence[Call]
    waiting: deque[int]
    returned: list[int] = attrs.field(factory=list)
    outcomes: dict[int, Any] = attrs.field(factory=dict)


class Cores(Workers):
    """Runs tasks on at most `jobs` cores; None is all that data of `data_bytes` leaves room for."""

    def __init__(
        self, jobs: int | None, data_bytes: int = 1, *, worthwhile: float = _WORTHWHILE_SECONDS
    ) -> None:
        super().__init__()
        self._room = 1 + max(1, _COPIES_BYTES // data_bytes)
        self._jobs, self._worthwhile = jobs, worthwhile
        self._packing = Packing()
        self._changed = threading.Condition()  # guards all below
        self._batch = _Batch((), deque())
        self._widest = 0  # the most tasks that one batch has had
        self._closed = False
        self._helpers: list[Helper] = []
        self._threads: list[threading.Thread] = []

    def _run(self, calls: Sequence[Call], tick: Tick) -> list[Any]:
        if len(calls) < 2:
            return in_turn(calls, tick)
        batch = _Batch(calls, deque(range(len(calls))))
        with self._changed:
            self._batch, self._widest = batch, max(self._widest, len(calls))
            if not self._threads:
                self._start_thread(self._recruit)
            self._changed.notify_all()
        try:
            while len(batch.outcomes) < len(calls):
                self._take_turn(batch)
                tick(len(batch.outcomes))
        finally:
            with self._changed:
                self._batch = _Batch((), deque())
        return [batch.outcomes[index] for index in range(len(calls))]

    def _take_turn(self, batch: _Batch) -> None:
        """Run one task in this process, or else wait a little for the helpers."""
        with self._changed:
            if not (batch.returned or batch.waiting):
                if len(batch.outcomes) < len(batch.calls):
                    self._changed.wait(TICK_SECONDS)
                return
            index = batch.returned.pop(0) if batch.returned else batch.waiting.popleft()
        function, task = batch.calls[index]
        batch.outcomes[index] = function(*task)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for helper in self._helpers:
            helper.kill()
        for thread in self._threads:
            thread.join()

    def _start_thread(self, target: Any, *arguments: Any) -> None:
        thread = threading.Thread(target=target, args=arguments, name="ident-engine", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _recruit(self) -> None:
        """Start helpers when the work asks for them. Where none can start, the caller does all."""
        began, served = time.monotonic(), 0
        with self._changed:
            while not self._closed:
                if self._widest > served and time.monotonic() - began >= self._worthwhile:
                    served = self._widest
                    with suppress(Exception):
                        self._add_helpers()
                self._changed.wait(TICK_SECONDS / 2)

    def _add_helpers(self) -> None:
        from joblib import cpu_count

        from ident_engine.procedure.helper import Helper

        # In someone else's worker process, the other cores are already taken.
        alone = multiprocessing.current_process().name == "MainProcess"
        jobs = self._jobs or (min(cpu_count(), self._room) if alone else 1)
        while len(self._helpers) < min(jobs, self._widest) - 1:
            self._helpers.append(Helper())
            self._start_thread(self._serve, self._helpers[-1])

    def _serve(self, helper: Helper) -> None:
        """Feed one helper, until the run ends or the helper dies."""
        with suppress(Exception):
            helper.start()
            while taken := self._next_task():
                self._delegate(helper, *taken)

    def _next_task(self) -> tuple[_Batch, int] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._batch.waiting)
            return None if self._closed else (self._batch, self._batch.waiting.popleft())

    def _delegate(self, helper: Helper, batch: _Batch, index: int) -> None:
        try:
            batch.outcomes[index] = helper.run(self._packing.parcel(batch.calls[index]))
        except BaseException:  # a task's SystemExit too
            batch.returned.append(index)
            helper.require_alive()
        finally:
            with self._changed:
                self._changed.notify_all()

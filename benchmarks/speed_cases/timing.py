"""How work is timed, and how a comparison is printed."""

import math
import time
import tracemalloc
from collections.abc import Callable, Mapping

import attrs
import numpy as np
from scipy.linalg.blas import dsyrk

type Work = Callable[[], object]

_ENOUGH_SECONDS = 0.5


@attrs.frozen
class Stopwatch:
    clock: Callable[[], float]

    @property
    def counts_cpu(self) -> bool:
        return self.clock is time.process_time

    def seconds(self, work: Work) -> float:
        """The least time of as many runs as fill half a second; at least two, unless slow."""
        times: list[float] = []
        while sum(times) < _ENOUGH_SECONDS or (len(times) < 2 and times[0] < 3 * _ENOUGH_SECONDS):
            began = self.clock()
            work()
            times.append(self.clock() - began)
        return min(times)

    def ours(self, work: Work) -> float:
        """The same, after a run that loads the compiled code."""
        work()
        return self.seconds(work)

    def fastest(self, peers: Mapping[str, Work]) -> tuple[str, float]:
        """The name and the time of the fastest peer."""
        return min(((name, self.seconds(work)) for name, work in peers.items()), key=lambda p: p[1])

    def syrk(self, rows: int, columns: int) -> float:
        """A bare float64 J'J, in the faster of the two memory orders."""
        tall = np.random.default_rng(0).normal(size=(columns, rows)).T
        wide = np.asfortranarray(tall.T)
        return min(
            self.seconds(lambda: dsyrk(1.0, tall, trans=1, lower=1)),
            self.seconds(lambda: dsyrk(1.0, wide, lower=1)),
        )


@attrs.frozen
class Row:
    """A comparison. Its ratio is theirs over ours; under `at_most`, ours over theirs."""

    work: str
    ours: float
    against: str
    theirs: float
    target: float
    limit: float | None = None
    at_most: bool = False
    in_bytes: bool = False

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.at_most else self.theirs / self.ours

    @property
    def met(self) -> bool:
        return self.ratio <= self.target if self.at_most else self.ratio >= self.target

    def _amount(self, value: float | None) -> str:
        if value is None:
            return ""
        if self.in_bytes:
            return f"{_rounded(value / 2**20)} MiB"
        return f"{_rounded(value)} s" if value >= 1 else f"{_rounded(1000 * value)} ms"

    def __str__(self) -> str:
        cells = [
            *(self.work, self._amount(self.ours), self.against, self._amount(self.theirs)),
            *(self._amount(self.limit), _rounded(self.ratio)),
            f"{'at most' if self.at_most else 'at least'} {self.target:g}",
            "yes" if self.met else "no",
        ]
        return f"| {' | '.join(cells)} |"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def extra_memory(work: Work) -> int:
    """The peak of the bytes that `work` allocates."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def least_effort(sse_after: Callable[[int], float], target: float, most: int = 512) -> int:
    """The fewest iterations after which the SSE is down to `target`."""
    low, high = 0, 1
    while sse_after(high) > target:
        low, high = high, 2 * high
        if high > most:
            raise SystemExit(f"An SSE of {target:g} was not reached in {most} iterations.")
    while high - low > 1:
        middle = math.ceil((low + high) / 2)
        low, high = (middle, high) if sse_after(middle) > target else (low, middle)
    return high

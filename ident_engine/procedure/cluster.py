"""Tasks on a Dask cluster that the user has started."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any
from weakref import WeakKeyDictionary

from ident_engine.data.dataset import Dataset
from ident_engine.errors import InputError, JobError, PluginError
from ident_engine.procedure.parcels import (
    Call,
    Packing,
    Parcel,
    UnloadableError,
    packed,
    run_parcel,
    unpacked,
)
from ident_engine.procedure.workers import TICK_SECONDS, Tick, Workers, in_turn

_PATIENCE_SECONDS = 3  # for the scheduler to answer, and for a first worker to join it
_PROJECT = "ident-engine"


class Cluster(Workers):
    """Sends every task to the workers of the scheduler at `address`, which must have `parts`.

    Dask gives a dead worker's tasks to the others. A task that fails on the cluster, or that no
    worker is left for, is run in this process, which raises its error if it has one.
    """

    def __init__(self, address: str, parts: object) -> None:
        super().__init__()
        self._address = address
        self._packing = Packing()
        self._sent: WeakKeyDictionary[Dataset, Any] = WeakKeyDictionary()
        self._client = _connected(address)
        try:
            self._require_able_workers(parts)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._client.close()

    def _require_able_workers(self, parts: object) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The cluster at {self._address} has no workers. "
                f"Start some with: dask worker {self._address}"
            ) from None
        versions = self._client.run(version, _PROJECT, on_error="return")
        versions[self._address] = None
        with suppress(ImportError):
            versions[self._address] = self._client.run_on_scheduler(version, _PROJECT)
        for node, found in versions.items():
            if found != version(_PROJECT) and not isinstance(found, OSError):
                raise PluginError(
                    f"{node} needs {_PROJECT} {version(_PROJECT)}, and has "
                    f"{found if isinstance(found, str) else 'none'}. "
                    "Install the same version on the scheduler and on every worker."
                )
        try:
            content = packed(parts)
        except Exception as error:
            raise PluginError(f"A part cannot be sent to the cluster: {error}.") from error
        for worker, failure in self._client.run(_load, content, on_error="return").items():
            if isinstance(failure, UnloadableError):
                raise _lacking(f"The worker {worker}", failure)

    def _run(self, calls: Sequence[Call], tick: Tick) -> list[Any]:
        parcels = [self._packing.parcel(call) for call in calls]
        try:
            futures = [self._submitted(parcel) for parcel in parcels]
        except Exception:  # Dask has many errors for a worker that dies as it is sent data
            self._count_workers()
            return in_turn(calls, tick)
        ended: SimpleQueue[int] = SimpleQueue()
        for index, future in enumerate(futures):
            future.add_done_callback(lambda _, index=index: ended.put(index))
        outcomes: dict[int, Any] = {}
        while left := [index for index in range(len(calls)) if index not in outcomes]:
            try:
                index = ended.get(timeout=TICK_SECONDS)
            except Empty:
                index = -1 if self._count_workers() else left[0]
            if index in left:
                outcomes[index] = self._outcome(futures[index], parcels[index], calls[index])
            tick(len(outcomes))
        return [outcomes[index] for index in range(len(calls))]

    def _submitted(self, parcel: Parcel) -> Any:
        for data in parcel.datasets.values():
            if data not in self._sent or self._sent[data].status != "finished":
                self._sent[data] = self._client.scatter(
                    packed(data), broadcast=True, hash=False, timeout=TICK_SECONDS
                )
        sent = [self._sent[data] for data in parcel.datasets.values()]
        return self._client.submit(_run, parcel.content, list(parcel.datasets), sent, pure=False)

    def _outcome(self, future: Any, parcel: Parcel, call: Call) -> Any:
        try:
            if future.done():
                return parcel.opened(future.result(timeout=10 * _PATIENCE_SECONDS))
            future.cancel()
        except UnloadableError as error:
            raise _lacking("A worker", error) from None
        except Exception:  # running it here tells the task's own errors from the cluster's
            self._count_workers()
        function, task = call
        return function(*task)

    def _count_workers(self) -> int:
        """The scheduler's workers; an error if it is gone."""
        if self._client.status == "running":
            with suppress(OSError):
                return len(self._client.nthreads())
        raise JobError(
            f"The scheduler at {self._address} stopped answering. Start it and run again; "
            "--checkpoint keeps the finished steps of a run."
        )


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'ident-engine[cluster]'") from None
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("The cluster's address is empty. Write it as tcp://HOST:8786.")
    # Left to the garbage collector, a client that failed can deadlock the next one's start.
    client = Client.__new__(Client)
    try:
        Client.__init__(client, address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        client.close()
        client._loop_runner.stop()  # `close` leaves the thread of an unanswered client running
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Check the address (tcp://HOST:8786), and that `dask scheduler` runs there."
        ) from None
    return client


def _lacking(who: str, error: Exception) -> PluginError:
    return PluginError(
        f"{who} lacks a plugin that this procedure uses: {error}. Install it on every worker."
    )


def _load(parts: bytes) -> None:
    unpacked(parts, {})


def _run(content: bytes, names: list[str], datasets: list[bytes]) -> bytes:
    held = {name: unpacked(data, {}) for name, data in zip(names, datasets, strict=True)}
    return run_parcel(content, held)

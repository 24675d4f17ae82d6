"""Tasks and outcomes as bytes, such that a task gives the same bits wherever it runs."""

import copy
import io
import pickle
import uuid
from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

import attrs
import cloudpickle  # type: ignore[import-untyped]
import numpy as np
from numpy.random import Generator, SeedSequence

from ident_engine.data.dataset import Dataset
from ident_engine.fitting.fit import Fit
from ident_engine.fitting.problem import Problem
from ident_engine.numerics.threads import one_blas_thread

type Call = tuple[Callable[..., Any], tuple[Any, ...]]

_ALIGNMENT = 16  # of NumPy's own allocations, in bytes


class UnloadableError(Exception):
    """A worker cannot import something that a task needs."""


def with_own_generators(value: Any) -> Any:
    """`value` with copies of the random generators in it, as another process would get them."""
    if isinstance(value, Generator | SeedSequence):
        return copy.deepcopy(value)
    if type(value) in (tuple, list):
        items = [with_own_generators(item) for item in value]
        return value if list(map(id, items)) == list(map(id, value)) else type(value)(items)
    if attrs.has(type(value)) and not isinstance(value, Fit | Problem | Dataset):
        original = value
        for name in attrs.fields_dict(type(value)):
            field = getattr(original, name, None)
            if (own := with_own_generators(field)) is not field:
                value = copy.copy(value)
                object.__setattr__(value, name, own)
    return value


@attrs.frozen(eq=False)
class Parcel:
    """A packed call. It names its `datasets`, which travel apart, and only once.

    An outcome refers back to the call's classes and problems (`known`) instead of copying them.
    """

    content: bytes
    datasets: Mapping[str, Dataset]
    known: list[Any]

    def opened(self, reply: bytes) -> Any:
        """The outcome in a worker's reply."""
        return _Unpacker(reply, {**self.datasets, **dict(enumerate(self.known))}).load()


class Packing:
    """Packs the calls of one run, and gives each data set one name throughout."""

    def __init__(self) -> None:
        self._names: WeakKeyDictionary[Dataset, str] = WeakKeyDictionary()

    def parcel(self, call: Call) -> Parcel:
        """The call as bytes."""
        datasets: dict[str, Dataset] = {}
        known: dict[int, Any] = {}

        def reference(value: Any) -> str | None:
            if isinstance(value, type | Problem):
                known[id(value)] = value
            if not isinstance(value, Dataset):
                return None
            name = self._names.setdefault(value, f"dataset-{uuid.uuid4().hex}")
            datasets[name] = value
            return name

        # The list is filled while the call is written, and is read only after that.
        listed = _Later(lambda: list(known.values()))
        content = packed((call, listed), reference)
        return Parcel(content, datasets, listed.items)


def packed(value: Any, reference: Callable[[Any], object] = lambda _: None) -> bytes:
    """`value` as bytes, without the objects for which `reference` gives a name."""
    stream = io.BytesIO()
    _Packer(stream, reference).dump(value)
    return stream.getvalue()


def unpacked(content: bytes, datasets: Mapping[str, Dataset]) -> Any:
    """What `packed` was given."""
    try:
        return _Unpacker(content, datasets).load()
    except (ImportError, AttributeError) as error:
        raise UnloadableError(str(error)) from None


def run_parcel(content: bytes, datasets: Mapping[str, Dataset]) -> bytes:
    """On a worker: make the call, and pack its outcome."""
    (function, task), known = unpacked(content, datasets)
    with one_blas_thread():
        outcome = function(*task)
    names = {id(value): name for name, value in [*datasets.items(), *enumerate(known)]}
    return packed(outcome, lambda value: names.get(id(value)))


class _Later:
    """A list that is made when the pickler reaches it."""

    def __init__(self, make: Callable[[], list[Any]]) -> None:
        self._make = make
        self.items: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        self.items = self._make()
        return list, (self.items,)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, reference: Callable[[Any], object]) -> None:
        super().__init__(stream, protocol=5)
        self._reference = reference

    def persistent_id(self, value: Any) -> object:
        return self._reference(value)

    def reducer_override(self, value: Any) -> Any:
        """Pickle would make a view contiguous, and BLAS would then sum it in another order."""
        if type(value) is np.ndarray and value.size and value.dtype.kind == "f":
            shift = value.ctypes.data % _ALIGNMENT
            if shift or not value.flags.forc:
                return _laid_out, (value.copy("K"), value.strides, shift)
        return super().reducer_override(value)


class _Unpacker(pickle.Unpickler):
    def __init__(self, content: bytes, named: Mapping[Any, Any]) -> None:
        super().__init__(io.BytesIO(content))
        self._named = named

    def persistent_load(self, name: Any) -> Any:
        return self._named[name]


def _laid_out(values: Any, strides: tuple[int, ...], shift: int) -> Any:
    """`values` at the given strides, starting `shift` bytes past an aligned address."""
    reaches = [stride * (length - 1) for stride, length in zip(strides, values.shape, strict=True)]
    memory = np.empty(sum(map(abs, reaches)) + values.itemsize + _ALIGNMENT, dtype=np.uint8)
    first = -sum(reach for reach in reaches if reach < 0)
    first += (shift - memory.ctypes.data - first) % _ALIGNMENT
    view: Any = np.ndarray(values.shape, values.dtype, memory, first, strides)
    view[...] = values
    return view

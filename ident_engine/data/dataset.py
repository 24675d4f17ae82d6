"""Named channels in one or more records."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ident_engine.arrays import Array, IntArray, Mask
from ident_engine.data.names import matches
from ident_engine.errors import DataError, suggestion

if TYPE_CHECKING:
    import pandas as pd


def same_sample_time(first: float | None, second: float | None) -> bool:
    """Whether two sample times agree within a clock's jitter (2%). An unknown one agrees."""
    return first is None or second is None or math.isclose(first, second, rel_tol=0.02)


@attrs.frozen(kw_only=True, eq=False)
class Record:
    """One experiment, regularly sampled.

    `values` is (samples, channels) with NaN for a gap. `time` is (samples,). Where the source
    skipped samples, they are rows of NaN here and `present` is False for them.
    """

    name: str
    values: Array = attrs.field(repr=False)
    time: Array | None = attrs.field(default=None, repr=False)
    present: Mask | None = attrs.field(default=None, repr=False)


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Dataset:
    """Measurements: which channels to explain (`targets`) and with which others (`inputs`).

    `sample_time` and each record's `time` are in seconds if `time_unit` is 's', and otherwise in
    the time column's own, unknown unit. `notes` tells what reading guessed or set aside.
    """

    channels: tuple[str, ...]
    records: tuple[Record, ...]
    targets: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    static: bool = False
    sample_time: float | None = None
    time_unit: str = ""
    units: Mapping[str, str] = attrs.field(factory=dict)
    notes: tuple[str, ...] = ()

    @staticmethod
    def from_arrays(
        arrays: Mapping[str, ArrayLike] | Sequence[Mapping[str, ArrayLike]],
        *,
        targets: str | Sequence[str] = (),
        inputs: str | Sequence[str] | None = None,
        optional: str | Sequence[str] = (),
        static: bool = False,
        time: str | None = None,
        sample_time: float | str | None = None,
        rows: str | slice | None = None,
        missing: float | str | Sequence[float | str] = (),
        resample: float | str | None = None,
    ) -> Dataset:
        """A copy of named arrays, each (samples,) or (samples, 1); a list gives several records.

        The options are those of `read`.
        """
        from ident_engine.reading import assembly, memory, request

        asked = request.Request(
            targets, inputs, optional, static, time, sample_time, rows, missing, resample
        )
        return assembly.assemble(memory.array_tables(arrays), asked)

    @staticmethod
    def from_frame(
        frames: pd.DataFrame | Sequence[pd.DataFrame],
        *,
        targets: str | Sequence[str] = (),
        inputs: str | Sequence[str] | None = None,
        optional: str | Sequence[str] = (),
        static: bool = False,
        time: str | None = None,
        sample_time: float | str | None = None,
        rows: str | slice | None = None,
        missing: float | str | Sequence[float | str] = (),
        resample: float | str | None = None,
    ) -> Dataset:
        """A copy of a pandas frame; a list gives several records. The index may be the time.

        The options are those of `read`.
        """
        from ident_engine.reading import assembly, memory, request

        asked = request.Request(
            targets, inputs, optional, static, time, sample_time, rows, missing, resample
        )
        return assembly.assemble(memory.frame_tables(frames), asked)

    def __len__(self) -> int:
        return sum(len(record.values) for record in self.records)

    @cached_property
    def values(self) -> Array:
        """All records end to end: (rows, channels). A row number is an index into this."""
        if len(self.records) == 1:
            return self.records[0].values
        return np.concatenate([record.values for record in self.records])

    @cached_property
    def bounds(self) -> tuple[tuple[int, int], ...]:
        """The first row of each record and the row after its last."""
        stops = np.cumsum([len(record.values) for record in self.records]).tolist()
        return tuple(zip([0, *stops[:-1]], stops, strict=True))

    @cached_property
    def position(self) -> IntArray:
        """For each row, how many rows of its own record come before it."""
        return np.concatenate([np.arange(stop - start) for start, stop in self.bounds])

    def find(self, name: str) -> str | None:
        """The channel that `name` stands for, in any letter case and with or without its unit."""
        found = matches(name, self.channels)
        return found[0] if len(found) == 1 else None

    def resolve(self, name: str) -> str:
        """The channel that `name` stands for; an error if there is none."""
        channel = self.find(name)
        if channel is None:
            raise DataError(f"The data has no column {name!r}. {suggestion(name, self.channels)}")
        return channel

    def column(self, name: str) -> Array:
        """One channel over all rows."""
        return self.values[:, self.channels.index(self.resolve(name))]

"""Tables from arrays, pandas frames and data sets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ident_engine.data.dataset import Dataset
from ident_engine.data.names import matches
from ident_engine.errors import DataError
from ident_engine.reading.sample_time import SampleTime, stated_step
from ident_engine.reading.table import COLUMNS, Column, Table, named_columns
from ident_engine.text import listing

if TYPE_CHECKING:
    import pandas as pd


def array_tables(records: Any) -> list[Table]:
    """A table for a mapping of names to vectors, or for each in a list."""
    tables = []
    for name, arrays in _records(records, Mapping, "a mapping of names to arrays"):
        vectors = {str(key): _vector(key, array) for key, array in arrays.items()}
        if len({len(vector) for vector in vectors.values()}) > 1:
            lengths = listing(f"{key!r} has {len(vector):,}" for key, vector in vectors.items())
            raise DataError(f"{name}: the arrays must have one length, but {lengths}.")
        tables.append(Table(name=name, columns=named_columns(vectors, vectors.values())))
    return tables


def frame_tables(records: Any) -> list[Table]:
    """A table for a frame, or for each in a list."""
    import pandas as pd

    frames = _records(records, pd.DataFrame, "a pandas DataFrame")
    return [frame_table(name, frame) for name, frame in frames]


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    """The frame's columns, after its index if that has a name, holds times or skips rows."""
    import pandas as pd

    names = [" ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in frame]
    cells = [series_cells(series) for _, series in frame.items()]
    index = frame.index
    values = series_cells(pd.Series(index.to_flat_index()))
    label = "" if index.name is None or str(index.name) in names else str(index.name)
    timed = values.dtype.kind in "mM"
    counts = values.dtype.kind in "iuf" and not isinstance(index, pd.RangeIndex)
    if not (label or timed or (counts and index.is_monotonic_increasing and index.is_unique)):
        return Table(name=name, columns=named_columns(names, cells))
    first, *rest = named_columns([label or "(index)", *names], [values, *cells])
    return Table(name=name, columns=(attrs.evolve(first, named=bool(label)), *rest))


def dataset_tables(data: Dataset) -> list[Table]:
    """A table for each record of a data set."""
    step = SampleTime(data.sample_time, data.time_unit) if data.sample_time else None
    units = [data.units.get(name, "") for name in data.channels]
    return [
        Table(
            name=item.name,
            columns=tuple(map(Column, data.channels, item.values.T, units, strict=True)),
            step=step,
        )
        for item in data.records
    ]


def variable_table(
    name: str, variables: Mapping[str, NDArray[Any]], wanted: Sequence[str]
) -> Table:
    """A file's arrays of one length as columns: that of the first `wanted`, or of most samples."""
    vectors, notes = _channel_vectors(variables)
    if not vectors:
        raise DataError(
            f"{name} holds no vectors or matrices of numbers. Save the channels as such."
        )
    lengths = {key: len(vector) for key, vector in vectors}
    sizes = Counter(len(vector) for _, vector in vectors)
    asked = (lengths[found[0]] for item in wanted if (found := matches(item, lengths)))
    length = next(asked, max(sizes, key=lambda size: size * sizes[size]))
    aside = [f"{key!r} ({size:,} samples)" for key, size in lengths.items() if size != length]
    aside += [
        f"{key!r} ({'a single value' if array.ndim == 0 else 'no vector or matrix'})"
        for key, array in variables.items()
        if array.ndim not in (1, 2)
    ]
    scalars = {k: float(a) for k, a in variables.items() if a.ndim == 0 and a.dtype.kind in "iuf"}
    kept = [item for item in vectors if len(item[1]) == length]
    return Table(
        name=name,
        columns=named_columns((key for key, _ in kept), (vector for _, vector in kept)),
        step=stated_step({key.rpartition(".")[2]: value for key, value in scalars.items()}),
        notes=(*notes, *([f"Set aside {listing(aside)}."] if aside else [])),
    )


def _channel_vectors(
    variables: Mapping[str, NDArray[Any]],
) -> tuple[list[tuple[str, NDArray[Any]]], list[str]]:
    """Each vector and each channel of a matrix, whose longer side is its samples; and notes."""
    vectors, notes = [], []
    for key, array in variables.items():
        if array.ndim == 1 and len(array):
            vectors.append((key, array))
        elif array.ndim == 2 and 0 < min(array.shape) <= COLUMNS:
            columns = array.T if array.shape[0] >= array.shape[1] else array
            vectors += [(f"{key}{at}" if key else "", c) for at, c in enumerate(columns, 1)]
            if columns is array:
                notes.append(
                    f"{key or 'The array'} is {array.shape}: each row is taken as a channel."
                )
    return vectors, notes


def _records(records: Any, kind: type, description: str) -> list[tuple[str, Any]]:
    several = records if isinstance(records, list | tuple) else [records]
    if not several or not all(isinstance(record, kind) for record in several):
        raise DataError(f"The data must be {description}, or a list with one for each record.")
    return [(f"record {number}", record) for number, record in enumerate(several, 1)]


def _vector(name: object, array: Any) -> NDArray[Any]:
    try:
        vector = np.asarray(array)
    except ValueError:
        raise DataError(
            f"{name!r} is ragged. Give several records as a list of mappings."
        ) from None
    if np.ma.is_masked(array):
        vector = np.where(array.mask, np.nan, vector)
    if vector.ndim == 0 or vector.shape[1:] not in ((), (1,)):
        raise DataError(
            f"{name!r} has shape {vector.shape}. "
            "Give each channel its own array, of shape (samples,) or (samples, 1)."
        )
    return vector.reshape(-1)


def series_cells(series: pd.Series[Any]) -> NDArray[Any]:
    """A pandas column as a NumPy array, with NaN or NaT for whatever is missing."""
    import pandas as pd

    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_convert(None)
    if series.dtype.kind in "biuf" and not isinstance(series.dtype, np.dtype):
        return series.to_numpy(dtype=float, na_value=np.nan)
    if series.dtype.kind == "O":
        return series.to_numpy(dtype=object, na_value=np.nan)
    return series.to_numpy()

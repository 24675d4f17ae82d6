"""Files as tables: the format is told by the first bytes, and a library reads it."""

import gzip
import io
import mmap
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import attrs
from numpy.typing import NDArray

from ident_engine.errors import DataError, IdentError
from ident_engine.files import PathLike, read_limited, read_stream
from ident_engine.quiet import ignoring
from ident_engine.reading.memory import frame_table, variable_table
from ident_engine.reading.request import Dialect
from ident_engine.reading.table import Content, Table
from ident_engine.reading.variables import HDF5, mat_variables, numpy_variables
from ident_engine.reading.workbook import sheet_text

DATA_FILE_BYTES = 2_000_000_000

_LARGE_BYTES = 1 << 22


def load_tables(
    paths: Sequence[PathLike], dialect: Dialect, wanted: Sequence[str]
) -> Iterator[Table]:
    """A table for each path. Of arrays with several lengths, it has those like the `wanted`."""
    if not paths:
        raise DataError("There is no file to read. Give one for each record.")
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise DataError(
                f"Give each file's path as its own argument, not a {type(path).__name__}. "
                "For data in memory, use Dataset.from_frame or Dataset.from_arrays."
            )
        if path == "-" or path == Path("-"):
            name, file = "standard input", None
            data: Content = read_stream(sys.stdin.buffer, name, DATA_FILE_BYTES, DataError)
        else:
            name, (data, file) = os.fspath(path), _content(Path(path))
        yield attrs.evolve(_table(name, data, file, dialect, wanted), day_first=dialect.day_first)


def _content(path: Path) -> tuple[Content, Path | None]:
    """A file's bytes. A large one is mapped and not copied, and then its path is given too."""
    with suppress(OSError, ValueError):
        if path.is_file() and _LARGE_BYTES < path.stat().st_size <= DATA_FILE_BYTES:
            with path.open("rb") as stream:
                return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), path.resolve()
    return read_limited(path, DATA_FILE_BYTES, DataError), None


def _table(
    name: str, data: Content, file: Path | None, dialect: Dialect, wanted: Sequence[str]
) -> Table:
    if data[:8].startswith(b"\x1f\x8b"):
        file = None
        with _library(name, "gzip"), gzip.open(io.BytesIO(data)) as stream:
            data = stream.read(DATA_FILE_BYTES + 1)
        if len(data) > DATA_FILE_BYTES:
            raise DataError(f"{name} unpacks to more than {DATA_FILE_BYTES:,} bytes. Split it.")
    if not re.search(rb"\S", data):
        raise DataError(f"{name} is empty.")
    if data[:8].startswith(b"PAR1"):
        with _library(name, "Parquet"):
            import pandas as pd

            return frame_table(name, pd.read_parquet(io.BytesIO(data), engine="pyarrow"))
    if (variables := _variables(name, data)) is not None:
        return variable_table(name, variables, wanted)
    from ident_engine.reading.delimited import read_delimited

    if not data[:8].startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_delimited(name, data, dialect, wanted, file)
    with _library(name, "workbook"):
        sheet, text, notes = sheet_text(name, data, dialect.sheet)
    as_text = attrs.evolve(dialect, separator="\t", encoding="utf-8")
    table = read_delimited(f"{name} (sheet {sheet!r})", text.encode(), as_text, wanted)
    return attrs.evolve(table, notes=notes + table.notes)


@contextmanager
def _library(name: str, form: str) -> Iterator[None]:
    """Word whatever a format's library raises; a panic in Rust is no `Exception`."""
    try:
        with ignoring():
            yield
    except IdentError, KeyboardInterrupt, SystemExit:
        raise
    except ImportError:
        raise DataError(
            f"Reading {name} needs the {form} reader: pip install 'ident-engine[files]'."
        ) from None
    except BaseException as error:
        raise DataError(
            f"{name} is not a readable {form} file ({str(error)[:200] or type(error).__name__}). "
            "Save it again, or export it as CSV."
        ) from None


def _variables(name: str, data: Content) -> dict[str, NDArray[Any]] | None:
    """The arrays of a NumPy, MAT or HDF5 file by name; None for any other file."""
    start = data[:520]
    if start.startswith(b"\x93NUMPY") or (start.startswith(b"PK") and b".npy" in start):
        with _library(name, "NumPy"):
            return numpy_variables(data[:])
    version_4 = name.lower().endswith(".mat") and 0 in start[:4]  # it has no signature
    if HDF5 in (start[:8], start[512:]) or start[124:128] in (b"\0\1IM", b"\1\0MI") or version_4:
        with _library(name, "MAT"):
            return mat_variables(data[:])
    return None

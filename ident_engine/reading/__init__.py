"""Reading measurements: file -> `Table` of cells -> `Channels` of numbers -> `Dataset`.

`formats` and `memory` make tables, text through `delimited`. `channels` picks the columns,
`timing` puts their rows on a grid, and `assembly` joins the records.
"""

from collections.abc import Sequence

from ident_engine.data.dataset import Dataset
from ident_engine.files import PathLike
from ident_engine.reading.assembly import assemble
from ident_engine.reading.formats import load_tables
from ident_engine.reading.inspection import Inspection, inspect
from ident_engine.reading.request import Dialect, Request

__all__ = ["Inspection", "inspect", "read"]


def read(
    *paths: PathLike,
    targets: str | Sequence[str] = (),
    inputs: str | Sequence[str] | None = None,
    optional: str | Sequence[str] = (),
    static: bool = False,
    time: str | None = None,
    sample_time: float | str | None = None,
    rows: str | slice | None = None,
    missing: float | str | Sequence[float | str] = (),
    resample: float | str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read text, workbook, Parquet, NumPy or MAT files, each as a record; '-' is standard input.

    Args:
        targets: The columns to explain.
        inputs: The columns to explain them with; None for every other numeric one but time.
        optional: Columns to read if they are there. Any text in them is a gap.
        static: Rows are independent cases, and nothing is taken for time.
        time: The time column, or 'none' to take the rows as evenly spaced.
        sample_time: For data with no time column: a number, or text such as '100ms'.
        rows: The data rows to take from each file, as a slice or 'FROM:TO'.
        missing: Numbers or words that mark a bad sample; 'none' guesses no marker.
        resample: A new sample time, or 'auto' for the data's typical one.
        separator: The character between cells, or 'tab' or 'space'.
        decimal: The decimal mark, '.' or ','.
        header: The line of column names, counted from 1; 0 if there is none.
        sheet: A workbook's sheet, by name or by number from 1.
        day_first: Whether 01/02/2024 is in February.
        encoding: The encoding of text files.
    """
    request = Request(targets, inputs, optional, static, time, sample_time, rows, missing, resample)
    dialect = Dialect(
        separator=separator,
        decimal=decimal,
        header=header,
        sheet=sheet,
        day_first=day_first,
        encoding=encoding,
    )
    return assemble(load_tables(paths, dialect, request.required + request.optional), request)

"""What every format is read into: named columns of cells, which give numbers on demand."""

import mmap
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any, SupportsInt

import attrs
import numpy as np
from numpy.typing import NDArray

from ident_engine.arrays import Array
from ident_engine.errors import DataError
from ident_engine.reading.cells import Kind, column_kind, decimal_mark, number
from ident_engine.reading.sample_time import SampleTime

COLUMNS = 10_000

type Content = bytes | mmap.mmap


@attrs.frozen(eq=False)
class Column:
    """`cells` is (rows,) of numbers, dates or text. `named` is False if the name was made up.

    `kind` is what the whole column holds, also after only some of its rows were taken.
    """

    name: str
    cells: NDArray[Any]
    unit: str = ""
    named: bool = True
    kind: Kind = attrs.Factory(lambda self: column_kind(self.cells), takes_self=True)


def _row_number(row: int) -> str:
    return f"row {row} (counted from 0)"


@attrs.frozen(kw_only=True, eq=False)
class Table:
    """One record as its source holds it.

    `place` words where a row is in the source, for messages. `decimal` and `day_first` say how
    its text is spelled, where that is known. `step` is a sample time that the source states.
    In a `padded` table, such as a sheet, an empty row may be layout and no sample.
    """

    name: str
    columns: tuple[Column, ...]
    place: Callable[[int], str] = _row_number
    decimal: str | None = None
    decimal_is_given: bool = False
    day_first: bool | None = None
    step: SampleTime | None = None
    padded: bool = False
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """The columns' names, in order."""
        return [column.name for column in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    def column(self, name: str) -> Column:
        """The column of exactly this name."""
        return next(column for column in self.columns if column.name == name)

    def where(self, row: SupportsInt) -> str:
        """The source and the place of a row in it."""
        return f"{self.name}, {self.place(int(row))}"

    def take(self, rows: slice | NDArray[Any]) -> Table:
        """Some rows, by a slice or by their numbers. Messages still name their first places."""
        taken = range(len(self))[rows] if isinstance(rows, slice) else rows
        return attrs.evolve(
            self,
            columns=tuple(attrs.evolve(item, cells=item.cells[rows]) for item in self.columns),
            place=lambda row: self.place(int(taken[row])),
        )


def named_columns(
    names: Iterable[str], cells: Iterable[NDArray[Any]], units: Iterable[str] = ()
) -> tuple[Column, ...]:
    """Columns with distinct names: 'column3' for a third without one, 'u#1' and 'u#2' for twins."""
    given = [" ".join(name.split()) for name in names]
    counts, seen, unit = Counter(given), Counter[str](), iter(units)
    columns: dict[str, Column] = {}
    for at, (name, values) in enumerate(zip(given, cells, strict=True), 1):
        seen[name] += 1
        label = name if counts[name] == 1 else f"{name}#{seen[name]}"
        label = label if name else f"column{at}"
        while label in columns:
            label += "#"
        columns[label] = Column(label, values, next(unit, ""), bool(name))
    return tuple(columns.values())


def numbers(
    table: Table, column: Column, missing: Collection[str] = (), *, strict: bool = True
) -> Array:
    """A column as floats, (rows,), which may share its memory. The words in `missing` are NaN.

    Other text is an error if `strict`, and otherwise NaN as well.
    """
    if column.cells.dtype.kind in "biuf":
        return column.cells.astype(float, copy=False)
    cells = column.cells.tolist() if column.cells.dtype.kind == "O" else column.cells.astype(str)
    texts = {cell for cell in cells if isinstance(cell, str)}
    mark = _column_mark(table, column, texts, strict)
    known = {text: number(text, mark) for text in texts}
    gaps = {word.casefold() for word in missing}
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if isinstance(cell, str):
            value = known[cell]
        else:
            value = cell if isinstance(cell, float) else number(str(cell), ".")
        if value is not None:
            values[row] = value
        elif strict and (text := str(cell).strip()).casefold() not in gaps:
            raise DataError(
                f"{table.where(row)}: column {column.name!r} holds {text[:60]!r}, which is not a "
                f"number. Correct it, or if it marks a bad sample add --missing {text[:60]!r}."
            )
    return values


def _column_mark(table: Table, column: Column, texts: Collection[str], strict: bool) -> str:
    """The column's decimal mark: as the user said, or as its cells or else the file's show."""
    if table.decimal_is_given and table.decimal:
        return table.decimal
    if mark := decimal_mark(text for text in texts if "," in text or "." in text) or table.decimal:
        return mark
    doubtful = {text for text in texts if "," in text and number(text, ",") is not None}
    if doubtful and strict:
        row, text = next(item for item in enumerate(column.cells) if str(item[1]) in doubtful)
        raise DataError(
            f"{table.where(row)}: the comma in {str(text)!r} (column {column.name!r}) may mark "
            "decimals or thousands. Say which with --decimal ',' or --decimal '.'."
        )
    return "."

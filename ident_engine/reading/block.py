"""The data rows of a delimited text, parsed by pandas."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ident_engine.errors import DataError
from ident_engine.quiet import ignoring
from ident_engine.reading.cells import (
    cell_kind,
    filled,
)
from ident_engine.reading.dates import FIXED_WIDTH, fixed_width_stamps
from ident_engine.reading.layout import Layout
from ident_engine.reading.lines import (
    SPACES,
    Row,
    split,
)
from ident_engine.reading.memory import series_cells
from ident_engine.reading.table import Content
from ident_engine.text import counted

HEAD_BYTES = 1 << 15
TAIL_BYTES = 1 << 11

_COMMON_GAPS = ["-", "--", "?", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "NAN"]


@attrs.frozen(eq=False)
class Block:
    """The data rows: `data` from `offset` on. `path` is a file of just `data`, if there is one.

    `comments` are the blank lines, from 0 at `offset`, that are no gaps because they held one.
    """

    data: Content
    offset: int
    encoding: str
    layout: Layout
    comments: frozenset[int] = frozenset()
    path: Path | None = None

    def text(self, most: int | None = None) -> str:
        """The rows as text, from at `most` so many bytes."""
        end = None if most is None else self.offset + most
        return self.data[self.offset : end].decode(self.encoding, "replace")

    @property
    def blank_is_gap(self) -> bool:
        """In a single column a blank line is an empty cell, unless the text is double-spaced."""
        lines = self.text(TAIL_BYTES).split("\n")
        return self.layout.width == 1 and any(line.strip() for line in lines[1::2])

    def parse(self, widths: dict[int, int]) -> list[NDArray[Any]]:
        """The cells of each column; those in `widths` as that many bytes."""
        layout = self.layout
        with ignoring(pd.errors.DtypeWarning):
            frame = pd.read_csv(
                self.path or io.BytesIO(self.data[self.offset :]),  # a path is read in parallel
                skiprows=layout.start if self.path else sorted(self.comments) or 0,
                compression=None,
                sep=r"\s+" if layout.separator == SPACES else layout.separator,
                decimal="," if layout.decimal == "," != layout.separator else ".",
                header=None,
                names=range(layout.width),
                dtype={at: f"S{width}" for at, width in widths.items()},
                na_values=_COMMON_GAPS,
                skipinitialspace=' "' in self.text(HEAD_BYTES),
                skip_blank_lines=not self.blank_is_gap,
                encoding=self.encoding,
                encoding_errors="replace",
            )
        if not isinstance(frame.index, pd.RangeIndex):
            raise ValueError("the first row has too many cells")
        return [series_cells(series) for _, series in frame.items()]

    def rows(self) -> Iterator[tuple[int, Row]]:
        """The line number, from 1, and the cells of each row that `parse` gives."""
        separator, keep_blank = self.layout.separator, self.blank_is_gap
        lines = io.StringIO(self.text(), newline="")
        texts = (" ".join(line.split()) if separator == SPACES else line for line in lines)
        reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
        try:
            for row in reader:
                is_gap = keep_blank and reader.line_num - 1 not in self.comments
                if is_gap or row not in ([], [""]):
                    yield self.layout.start + reader.line_num, row
        except csv.Error:
            return

    def place(self, row: int) -> str:
        """Where a row is in the file, for messages."""
        found = next(itertools.islice(self.rows(), row, None), None)
        return f"line {found[0]} (data row {row + 1})" if found else f"data row {row + 1}"


def read_cells(name: str, block: Block, day_first: bool | None) -> list[NDArray[Any]]:
    """The cells of each column; an error if a row does not fit the table."""
    layout = block.layout
    try:
        cells = _with_stamps(block, day_first)
    except (ValueError, OverflowError) as error:
        _require_even_rows(name, block)
        reason = " ".join(str(error).split())
        raise DataError(f"{name} cannot be read as a table: {reason}. Check its quotes.") from None
    spilled = any(filled(column).any() for column in cells[layout.named_width :])
    if spilled or (layout.separator == SPACES and not filled(cells[layout.last_value]).all()):
        _require_even_rows(name, block)
    return cells


def _with_stamps(block: Block, day_first: bool | None) -> list[NDArray[Any]]:
    """The parsed cells. A long log's time stamps never become a million strings."""
    first = split(block.text(HEAD_BYTES).partition("\n")[0], block.layout.separator)
    widths = {at: len(cell) + 1 for at, cell in enumerate(first) if FIXED_WIDTH.fullmatch(cell)}
    if widths and len(block.data) > HEAD_BYTES:
        cells = block.parse(widths)
        for at, width in widths.items():
            stamps = fixed_width_stamps(np.asarray(cells[at], dtype=f"S{width}"), day_first)
            if stamps is None:
                break
            cells[at] = stamps
        else:
            return cells
    return block.parse({})


def _require_even_rows(name: str, block: Block) -> None:
    """Refuse a row whose cells may have slipped into other columns."""
    layout = block.layout
    for line, row in block.rows():
        short = layout.separator == SPACES and len(row) <= layout.last_value
        spills = "number" in map(cell_kind, row[layout.named_width :])
        if short or spills or len(row) > layout.width:
            raise DataError(
                f"{name}, line {line}: the row has {counted(len(row), 'cell')} and the table "
                f"{layout.named_width}, so its values cannot be given to columns. "
                "Correct or remove the line; write NaN for a missing value."
            )

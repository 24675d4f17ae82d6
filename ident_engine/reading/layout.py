"""Finds the block of numbers in the first lines of a text, with its names and units."""

import re
from collections import Counter
from collections.abc import Sequence

import attrs

from ident_engine.errors import DataError
from ident_engine.reading.cells import GAP, lone_number
from ident_engine.reading.header import (
    first_data_line,
    fitted_names,
    header_line,
    is_units,
    regrouped,
)
from ident_engine.reading.lines import (
    COMMENT,
    SPACES,
    TYPICAL_ROWS,
    Row,
    Shape,
    find_decimal,
    find_separator,
    given_separator,
    has_values,
    is_data,
    shape_of,
    split,
)
from ident_engine.reading.request import Dialect
from ident_engine.reading.sample_time import SampleTime, stated_step
from ident_engine.reading.table import COLUMNS

_SAMPLE_ROWS = 40


@attrs.frozen(kw_only=True)
class Layout:
    """Where a table's data starts (`start`, a line from 0) and what its columns are.

    `headers` are the split lines of names, units and descriptions. `shape` is what each cell of
    a typical row holds. `step` is a sample time stated above the table.
    """

    separator: str
    decimal: str | None
    start: int
    names: Row
    units: Row
    headers: list[Row]
    shape: Shape
    step: SampleTime | None

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def named_width(self) -> int:
        """How many cells the line of names, or else a typical row, accounts for."""
        return max(len(self.shape), len(self.headers[0]) if self.headers else 0)

    @property
    def last_value(self) -> int:
        """The last column that holds numbers or dates."""
        return max(at for at, kind in enumerate(self.shape) if kind in ("number", "date"))


def find_layout(name: str, lines: Sequence[str], dialect: Dialect, wanted: Sequence[str]) -> Layout:
    """The layout of a text that begins with `lines`. The last of them show what data looks like."""
    body = [at for at in range(dialect.header or 0, len(lines)) if not re.match(COMMENT, lines[at])]
    if dialect.separator is None:
        separator = find_separator([lines[at] for at in body])
    else:
        separator = given_separator(dialect.separator)
    texts = [re.sub(rf"^{COMMENT}[#%]*", "", line) for line in lines]
    rows = [split(text, separator) for text in texts]
    shape = _typical_shape(name, [rows[at] for at in body if re.search(r"\d", lines[at])])
    if separator == SPACES:
        rows = [regrouped(text, row, shape) for text, row in zip(texts, rows, strict=True)]
    if dialect.header is None:
        header = header_line(rows, body, shape, wanted, spaced=separator == SPACES)
        _require_one_table(name, rows, body, shape, header or 0)
    else:
        header = dialect.header - 1 if dialect.header else None
    start = first_data_line(rows, body, shape, header)
    data = [rows[at] for at in body if at >= start]
    headers = [] if header is None else [row for row in rows[header:start] if any(row)]
    names = [] if header is None else fitted_names(name, rows[header], header, data, shape)
    width = max(len(names), len(shape), *map(len, data))
    # Settings above the names, such as LabVIEW's: a label, then a value for each column.
    settings = {row[0]: row[1:] for row in rows[: header or start] if len(row) > 1}
    units = next((row for row in headers[1:] if is_units(row)), [])
    units = ["", *settings["Y_Unit_Label"]] if "Y_Unit_Label" in settings else units
    return Layout(
        separator=separator,
        decimal=dialect.decimal or find_decimal(name, data[-_SAMPLE_ROWS:], separator),
        start=start,
        names=names + [""] * (width - len(names)),
        units=["" if GAP.fullmatch(unit) else unit.strip("()[]") for unit in units],
        headers=headers,
        shape=shape,
        step=stated_step({key: lone_number(row[0]) or 0 for key, row in settings.items()}),
    )


def _typical_shape(name: str, rows: list[Row]) -> Shape:
    """The commonest shape among the last of `rows`."""
    shapes = Counter(shape_of(row) for row in reversed(rows[-TYPICAL_ROWS:]) if has_values(row))
    if not shapes:
        raise DataError(
            f"{name} has no rows of numbers. If it seems to, give the character between them with "
            "--separator, and remove any text or unit from the cells."
        )
    shape = shapes.most_common(1)[0][0]
    if len(shape) > COLUMNS:
        raise DataError(f"{name} has more than {COLUMNS:,} columns. Save each sample as a row.")
    return shape


def _require_one_table(
    name: str, rows: list[Row], body: list[int], shape: Shape, header: int
) -> None:
    above = [rows[at] for at in body if at < header]
    if sum(is_data(row, shape) and has_values(row[1:]) for row in above) > 2:
        raise DataError(
            f"{name}, line {header + 1}: a second table seems to begin here. Put each "
            "in its own file, or give the line of names with --header LINE."
        )

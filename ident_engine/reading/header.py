"""The lines above the data: which one holds the names, and where the data starts."""

import re
from collections.abc import Sequence

from ident_engine.data.names import matches, split_unit
from ident_engine.errors import DataError
from ident_engine.reading.cells import GAP
from ident_engine.reading.lines import Row, Shape, has_values, is_data, shape_of
from ident_engine.reading.sample_time import SECONDS

_UNIT = re.compile(
    r"-|[(\[].*[)\]]|\S*[%\u00b0]\S*|\S{1,6}/\S{1,6}"
    r"|[mk\u00b5\u03bc]?(V|A|W|N|Pa|Hz|Nm|m|g|bar)|[KCF]"
    r"|(?i:deg ?\w?|volts?|amps?|amperes?|rpm|psi[ag]?|pp[mb]|rad|ohms?|kelvin|celsius|percent|mol)"
)


def header_line(
    rows: list[Row], body: list[int], shape: Shape, wanted: Sequence[str], *, spaced: bool
) -> int | None:
    """The line of names: the likeliest of the lines just above the data that span its columns."""
    typical = next(at for at in body if shape_of(rows[at]) == shape)
    used = [at for at, kind in enumerate(shape) if kind != "empty"]

    def coverage(row: Row) -> int:
        return sum(bool(row[at]) and not GAP.fullmatch(row[at]) for at in used if at < len(row))

    def is_labels(row: Row) -> bool:
        """Channels may be called 1 and 2, but not 0.5."""
        spans = 2 * coverage(row) + (row[:1] == [""]) > len(used)
        spans &= not spaced or len(row) == len(shape)
        whole = all(cell.isdigit() for cell in row if has_values([cell]))
        indexed = shape[0] != "empty" and row[:1] == [""] and _counts_columns(row[1:])
        return spans and whole and (indexed or not is_data(row, shape))

    def merit(at: int) -> tuple[int, ...]:
        row = rows[at]
        return (
            any(matches(name, row) for name in wanted) and row[0].lower() not in SECONDS,
            not is_units(row),
            not has_values(row),
            at in body,
            coverage(row),
            len(shape_of(row)) <= len(shape) + 1,
            any(split_unit(cell)[1] or cell.lower() in ("t", "time") for cell in row),
            # Names are terser than titles and descriptions, but settings come in pairs.
            -len("".join(row)) if len(used) > 2 else at,
        )

    block: list[int] = []
    for at in reversed(range(typical)):
        if is_labels(rows[at]):
            block.append(at)
        elif any(not is_units(rows[line]) and not has_values(rows[line]) for line in block):
            break
    if block:
        return max(block, key=merit)
    if typical - 1 in body and shape_of(rows[typical - 1]).count("text") > 1 and not spaced:
        return typical - 1  # names, but too few of them
    below = [cell for row in rows[typical + 1 : typical + 6] for cell in row]
    counted = _counts_columns(rows[typical]) and below and not any(map(str.isdigit, below))
    return typical if counted else None


def first_data_line(rows: list[Row], body: list[int], shape: Shape, header: int | None) -> int:
    """The first line below the names with a value or only NaN; without names, past any title."""
    for at in body:
        row = rows[at]
        if header is None:
            is_first = has_values(row) and len(row) == len(shape) > 2
        else:  # 1 is also the unit of a ratio
            is_first = has_values([cell for cell in row if cell != "1" or not is_units(row)])
        only_gaps = set(shape_of(row)) == {"empty"} and any(map(str.isalpha, "".join(row)))
        if (header is None or at > header) and (is_first or only_gaps or is_data(row, shape)):
            return at
    return len(rows)


def fitted_names(name: str, names: Row, line: int, data: list[Row], shape: Shape) -> Row:
    """The names, if there is one for each column of numbers."""
    if "number" not in shape[len(names) :]:
        return names
    if len(names) + 1 == len(shape) and [row[:1] for row in data[:2]] == [["1"], ["2"]]:
        return ["", *names]  # R leaves the row numbers unnamed
    raise DataError(
        f"{name}, line {line + 1}: there are {len(names)} names, but the rows below have "
        f"{len(shape)} cells. Give the line of names with --header LINE (0 if there is none), or "
        "the character between cells with --separator. Decimal commas need another separator."
    )


def regrouped(line: str, row: Row, shape: Shape) -> Row:
    """A line of names that hold spaces themselves: they stand wider apart, or end in a unit."""
    if "text" not in shape_of(row) or shape_of(row) == shape:
        return row
    wide = re.split(r"\s*[,\t]\s*|\s{2,}", line.strip())
    united = re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", line)
    return next((option for option in (wide, row, united) if len(option) == len(shape)), row)


def is_units(row: Row) -> bool:
    """Whether a row is mostly units, or begins with one of time."""
    cells = [cell for cell in row if cell]
    known = sum(bool(_UNIT.fullmatch(cell)) or cell.lower() in SECONDS for cell in cells)
    return bool(cells) and (2 * known >= len(cells) or row[0].lower() in SECONDS)


def _counts_columns(row: Row) -> bool:
    """Whether a row is 0,1,2 or 1,2,3, as frames name their columns by default."""
    counts = ([str(at + base) for at in range(len(row))] for base in (0, 1))
    return len(row) > 1 and row in counts

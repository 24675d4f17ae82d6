"""Lines of text as rows of cells: the separator, the decimal mark, and what a row holds."""

import csv
import re

from ident_engine.errors import DataError
from ident_engine.reading.cells import (
    Kind,
    cell_kind,
    decimal_mark,
    number,
)

type Row = list[str]
type Shape = tuple[Kind, ...]

# A line may also begin with a spreadsheet's #N/A or #DIV/0!, or with the unit %.
COMMENT = r"[ \t]*(?:#(?![^\W\d][\w/]*[!?]|N/?[AVBD]\b|#+[,;\t])|%(?![,;\t])|//)"
SPACES = " "
TYPICAL_ROWS = 11

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}


def split(line: str, separator: str) -> Row:
    """The cells of one line, without their quotes and the spaces around them."""
    line = line.strip().replace("\t", " ") if separator == SPACES else line.rstrip("\r\n")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        cells = [line]
    return [cell.strip() for cell in cells]


def shape_of(row: Row) -> Shape:
    """What each cell holds, up to the last that is not blank."""
    length = max((at + 1 for at, cell in enumerate(row) if cell), default=0)
    return tuple(map(cell_kind, row[:length]))


def has_values(row: Row) -> bool:
    """Whether a row holds a number or a date, spelled in digits."""
    return any(cell_kind(cell) in ("number", "date") and re.search(r"\d", cell) for cell in row)


def is_data(row: Row, shape: Shape) -> bool:
    """Whether a row has values, and no word where a typical row has none."""
    kinds = {kind for kind, usual in zip(shape_of(row), shape, strict=False) if usual != "text"}
    return "text" not in kinds and has_values(row)


def given_separator(text: str) -> str:
    """The character that the value of --separator stands for."""
    separator = _SEPARATOR_NAMES.get(text, text)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise DataError(f"--separator takes one character, 'tab' or 'space', not {separator!r}.")
    return separator


def find_separator(lines: list[str]) -> str:
    """The first separator that splits most of the last lines into values."""
    tail = [line for line in lines if re.search(r"\d", line)][-2 * TYPICAL_ROWS :]
    tail = tail[len(tail) // 2 :]  # in a short file, the first of them may be titles
    rows = {separator: [split(line, separator) for line in tail] for separator in "\t;|, "}

    def splits(separator: str) -> bool:
        return 2 * sum(len(row) > 1 and has_values(row) for row in rows[separator]) > len(tail)

    def is_even(separator: str) -> bool:
        return len({len(row) for row in rows[separator]}) == 1

    def is_wordless(separator: str) -> bool:
        return not any("text" in shape_of(row) for row in rows[separator])

    spaced = splits(SPACES) and is_wordless(SPACES) and is_even(SPACES)
    if splits("\t"):
        return SPACES if spaced and not (is_even("\t") and is_wordless("\t")) else "\t"
    for separator in ";|":
        if splits(separator):
            return separator
    if splits(",") and not (spaced and not is_wordless(",")):
        # A single column with decimal commas has a name without a comma.
        words = (line for line in reversed(lines) if "text" in shape_of(split(line, ",")))
        return "\t" if is_wordless("\t") and "," not in next(words, ",") else ","
    dated = all(shape_of(row) == ("date",) for row in rows["\t"])
    if splits(SPACES) and not dated:
        return SPACES
    return "\t" if is_wordless("\t") or not any("," in line for line in tail) else ","


def find_decimal(name: str, rows: list[Row], separator: str) -> str | None:
    """The decimal mark that the data `rows` show, if they do; an error if they mislead."""
    cells = [cell for row in rows for cell in row if "," in cell or "." in cell]
    if mark := decimal_mark(cells[:: len(cells) // 500 + 1]):
        return mark
    for column in zip(*rows, strict=False) if separator == ";" else ():
        pointed = [cell for cell in column if number(cell, ",") and "." in cell]
        if len(pointed) > 1 and any(re.fullmatch(r"-?\d{3}", cell) for cell in column):
            raise DataError(
                f"{name}: the point in {pointed[0]!r} may mark decimals or thousands. "
                "Say which with --decimal '.' or --decimal ','."
            )
    # Semicolons separate cells where the comma is taken; between commas, 1,234 is a thousand.
    doubtful = any("," in cell and cell_kind(cell) == "number" for cell in cells)
    return {";": ",", ",": "."}.get(separator) if doubtful else None

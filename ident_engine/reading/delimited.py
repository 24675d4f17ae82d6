"""Delimited text as a table, without its titles, comments and closing remarks."""

import codecs
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from ident_engine.errors import DataError
from ident_engine.reading.block import HEAD_BYTES, TAIL_BYTES, Block, read_cells
from ident_engine.reading.cells import cell_kind
from ident_engine.reading.layout import Layout, find_layout
from ident_engine.reading.lines import COMMENT, split
from ident_engine.reading.request import Dialect
from ident_engine.reading.table import Content, Table, named_columns
from ident_engine.text import counted

_HEAD_LINES = 2000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|std\.? ?(dev)?|stdev|standard deviation):?",
    re.IGNORECASE,
)


def read_delimited(
    name: str, content: Content, dialect: Dialect, wanted: Sequence[str], path: Path | None = None
) -> Table:
    """The table in the bytes of a text file. The `wanted` names help to find its header.

    `path` is a large file that holds just these bytes, if there is one.
    """
    data, encoding = _normalised(name, content, dialect.encoding)
    head = _head(data)
    lines = [line.decode(encoding, "replace").lstrip("\ufeff") for line in head]
    layout = find_layout(name, lines, dialect, wanted)
    offset = sum(map(len, head[: layout.start])) or 3 * (data[:3] == codecs.BOM_UTF8)
    block, notes = _without_footer(_without_comments(Block(data, offset, encoding, layout)))
    if block.data is content and all(line.count(b'"') % 2 == 0 for line in head[: layout.start]):
        block = attrs.evolve(block, path=path)
    cells = read_cells(name, block, dialect.day_first)
    if (count := len(layout.headers)) != 1:
        found = f"The header has {count} lines" if count else "There is no header"
        notes.append(f"{found}; the data starts in line {layout.start + 1}.")
    notes += _blank_repeated_headers(cells, layout)
    return Table(
        name=name,
        columns=named_columns(layout.names, cells, layout.units),
        place=block.place,
        decimal=layout.decimal,
        decimal_is_given=dialect.decimal is not None,
        step=layout.step,
        padded=True,
        notes=tuple(notes),
    )


def _normalised(name: str, data: Content, encoding: str | None) -> tuple[Content, str]:
    """The text in an encoding that agrees with ASCII, with no lone CR and no NUL."""
    if encoding is None:
        cut = re.compile(rb"\n[\0-\x7f]").search(data, HEAD_BYTES)
        start = data[: cut.end() // 2 * 2 if cut else None]
        found = from_bytes(start, cp_isolation=_ENCODINGS, threshold=1)
        fitting = {item for match in found for item in match.could_be_from_charset}
        encoding = next((item for item in _ENCODINGS if item in fitting), None)
        if encoding is None:
            raise DataError(
                f"{name} is not UTF-8, UTF-16 or Windows-1252 text, nor a workbook, Parquet, NumPy "
                "or MAT file. If it is text, name its encoding with --encoding."
            )
    try:
        if "\n,1".encode(encoding) != b"\n,1":
            data, encoding = str(data, encoding, "replace").encode(errors="replace"), "utf-8"
    except LookupError, ValueError:
        raise DataError(f"--encoding {encoding!r} is unknown. Try utf-8 or cp1251.") from None
    if b"\0" in data[:8]:
        raise DataError(f"{name} is not text. If it is UTF-16, add --encoding utf-16-le.")
    if data.find(b"\0") >= 0:
        data = data[:].replace(b"\0", b" ")
    if re.search(rb"\r[^\n]", data[:HEAD_BYTES]):
        data = re.sub(rb"\r*\n|\r", b"\n", data)
    return data, encoding


def _head(data: Content) -> list[bytes]:
    """Enough lines to reach well into the data: up to 100 in a row that begin with a digit."""
    lines: list[bytes] = []
    run = 0
    for line in itertools.islice(re.finditer(rb".*\n|.+", data), _HEAD_LINES):
        lines.append(line[0])
        run = run + 1 if re.match(rb"[\s\"',;|+.-]*\d", line[0]) else 0
        if run == 100:
            break
    return lines


def _without_comments(block: Block) -> Block:
    """The block with its comments blanked, so that every line keeps its number."""
    data, offset = block.data, block.offset
    if (
        data.find(b"#", offset) < 0
        and data.find(b"%", offset) < 0
        and not _has_two_slashes(data, offset)
    ):
        return block
    comment, rows = re.compile(f"(?m)^{COMMENT}.*".encode()), data[offset:]
    lines = rows.split(b"\n") if block.layout.width == 1 else []
    comments = frozenset(at for at, line in enumerate(lines) if comment.match(line))
    return attrs.evolve(block, data=data[:offset] + comment.sub(b"", rows), comments=comments)


def _has_two_slashes(data: Content, offset: int) -> bool:
    """`b"//" in data[offset:]`, but quick: `find` is slow for more than one byte."""
    first = data.find(b"/", offset)
    return first >= 0 and any(
        (np.frombuffer(data, np.uint16, (len(data) - start) // 2, start) == 0x2F2F).any()
        for start in (first, first + 1)
    )


def _without_footer(block: Block) -> tuple[Block, list[str]]:
    """The block without closing remarks, totals, or a last line that was cut short."""
    data, layout = block.data, block.layout
    reach = TAIL_BYTES + 50 * layout.width
    start = max(block.offset, data.rfind(b"\n", 0, max(0, len(data) - reach)) + 1)
    lines = data[start:].splitlines(keepends=True)
    rows = [split(line.decode(block.encoding, "replace"), layout.separator) for line in lines]
    labels = [next(filter(None, row), "") for row in rows]
    keep, notes = len(lines), []
    for at in reversed(range(1, len(lines))):
        kinds = set(map(cell_kind, rows[at]))
        remark = "text" in kinds and not kinds & {"number", "date"} and layout.width > 1
        total = _SUMMARY.fullmatch(labels[at]) and labels.count(labels[at]) == 1
        unfinished = not lines[at].endswith(b"\n") and len(rows[at]) < len(rows[at - 1])
        if remark or total or (unfinished and labels[at]):
            keep = at
            notes = [f"Left out the end of the file, from {' '.join(rows[at]).strip()[:40]!r}."]
        elif layout.width == 1 and keep == at + 1 and not lines[at].strip():
            keep = at
        elif labels[at]:
            break
    if keep < len(lines):
        block = attrs.evolve(block, data=data[:start] + b"".join(lines[:keep]))
    return block, notes


def _blank_repeated_headers(cells: list[NDArray[Any]], layout: Layout) -> list[str]:
    """Empty the rows in which a logger wrote its header again, and say so."""
    at = layout.last_value
    labels = [row[at] for row in layout.headers if at < len(row) and cell_kind(row[at]) == "text"]
    if cells[at].dtype != object or not labels:
        return []
    repeated = np.array([str(cell).strip() in labels for cell in cells[at]])
    if not repeated.any():
        return []
    cells[:] = [np.where(repeated, np.nan, column.astype(object)) for column in cells]
    return [f"The header is repeated in {counted(int(repeated.sum()), 'row')}: read as empty."]

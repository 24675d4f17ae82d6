"""Plain-text tables and numbers."""

import re
from collections.abc import Iterable, Sequence

type Cell = str | int | float | None

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a name cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def cell_text(cell: Cell) -> str:
    """A table cell as text; numbers to four significant digits."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e4 <= abs(cell) < 1e7 else f"{cell:.4g}"
    return "" if cell is None else str(cell)


def table(columns: Sequence[str], rows: Iterable[Sequence[Cell]], indent: str = "") -> str:
    """Aligned columns under a header."""
    lines = [list(columns), *([cell_text(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (map(str.ljust, line, widths, strict=True) for line in lines)
    return "\n".join(indent + "  ".join(cells).rstrip() for cells in padded)


def listing(items: Iterable[object], most: int = 24) -> str:
    """Items joined by commas, cut short after `most`."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest if texts else "none"


def counted(count: int, noun: str) -> str:
    """'1 unit', '3 units'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

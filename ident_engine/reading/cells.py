"""Cells as numbers: their spellings, the words for a gap, and what a column holds."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable
from numbers import Number
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ident_engine.reading.dates import STAMP

type Kind = Literal["number", "date", "text", "empty"]

GAP = re.compile(
    r"|[-\u2013\u2014?.*]{1,4}|[-+]?(nan(\(ind\))?|inf(inity)?|\u221e|1\.#[a-z]+0*)|n[/.]?a\.?|<na>"
    r"|nat|null|none|missing|#+|#(n/?[avb]|n/d|[^\W\d][\w/]*[!?])|err:\d+",
    re.IGNORECASE,
)
_SWITCH = {"true": 1.0, "on": 1.0, "yes": 1.0, "false": 0.0, "off": 0.0, "no": 0.0}
_SPELLING = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([ed][-+]?\d+)?( ?%)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
# 1.5 V, (1.5), <0.1: no number, but meant as one.
_SPOILT = re.compile(r"[^\w]{0,3}\d+[.,]\d+\D{0,8}")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019", "--'")
_PLAIN = {
    ".": str.maketrans("d", "e", ", '%"),
    ",": str.maketrans("d,", "e.", ". '%"),
}
_SAMPLE = 400
_SPREAD = np.sort(np.arange(_SAMPLE) * (math.sqrt(5) - 1) / 2 % 1)


def number(text: str, decimal: str) -> float | None:
    """The value that `text` spells with this decimal mark; NaN for a gap, None for other text."""
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).strip().lower()
    if _SPELLING[decimal].fullmatch(text):
        return float(text.translate(_PLAIN[decimal]))
    return math.nan if GAP.fullmatch(text) else _SWITCH.get(text)


@functools.lru_cache(maxsize=4096)
def _text_kind(text: str) -> Kind:
    if GAP.fullmatch(text):
        return "empty"
    if number(text, ".") is not None or number(text, ",") is not None:
        return "number"
    return "date" if STAMP.fullmatch(text) else "text"


def cell_kind(cell: object) -> Kind:
    """What one cell holds, with either decimal mark."""
    if isinstance(cell, str) or not isinstance(cell, Number):
        return _text_kind(str(cell).strip())
    return "text" if isinstance(cell, complex) else "number"


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that more of `texts` can only be read with; None if they do not tell."""
    votes = sum((number(text, ",") is None) - (number(text, ".") is None) for text in texts)
    return None if votes == 0 else "." if votes > 0 else ","


def lone_number(text: str) -> float | None:
    """The `number` of a text that has no column to show its decimal mark."""
    return number(text, decimal_mark([text]) or ".")


def filled(cells: NDArray[Any]) -> NDArray[np.bool_]:
    """Which cells are not NaN or NaT."""
    return np.asarray(cells == cells)


def sample(cells: NDArray[Any]) -> NDArray[Any]:
    """A few hundred cells from all over a column, at no fixed period and none of them NaN."""
    if len(cells) > _SAMPLE and filled(some := cells[(_SPREAD * len(cells)).astype(int)]).all():
        return np.asarray(some)
    cells = cells[filled(cells)]
    return sample(cells) if len(cells) > _SAMPLE else cells


def column_kind(cells: NDArray[Any]) -> Kind:
    """What a column is meant to hold. A few words, however often repeated, do not make it text."""
    if cells.dtype.kind in "cV":
        return "text"
    cells = sample(cells)
    if cells.dtype.kind not in "OUST" and len(cells):
        return "date" if cells.dtype.kind in "mM" else "number"
    kinds = [cell_kind(cell) for cell in cells]
    numbers, dates = kinds.count("number"), kinds.count("date")
    words = {str(cell) for cell, kind in zip(cells, kinds, strict=True) if kind == "text"}
    if dates > max(numbers, len(words)):
        return "date"
    spoilt = sum(bool(_SPOILT.fullmatch(word)) for word in words)
    if numbers + spoilt >= max(1, len(words) - spoilt):
        return "number"
    return "text" if words or dates else "empty"

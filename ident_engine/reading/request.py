"""What the caller asks of the reader, checked before any file is opened."""

import re
from collections.abc import Iterable
from typing import Any

import attrs

from ident_engine.errors import DataError
from ident_engine.reading.sample_time import SampleTime, given_step


def _new_step(value: Any) -> SampleTime | str | None:
    return "auto" if value == "auto" else given_step(value)


def _names(value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    items = value if several else [] if value is None else [value]
    return tuple(dict.fromkeys(map(str, items)))


def _inputs(value: Any) -> tuple[str, ...] | None:
    return None if value is None else _names(value)


def _rows(value: str | slice | None) -> slice:
    if value is None:
        return slice(None)
    if isinstance(value, slice) and value.step in (None, 1):
        return value
    if match := re.fullmatch(r"\s*(-?\d{1,18})?\s*:\s*(-?\d{1,18})?\s*", str(value)):
        return slice(*(int(end) if end else None for end in match.groups()))
    raise DataError(
        f"--rows takes FROM:TO, such as 0:500, 500: or :-10, not {value!r}. "
        "For a slower rate, use --resample."
    )


@attrs.frozen
class Request:
    """Which columns to take and how to treat them; see `read`."""

    targets: tuple[str, ...] = attrs.field(default=(), converter=_names)
    inputs: tuple[str, ...] | None = attrs.field(default=None, converter=_inputs)
    optional: tuple[str, ...] = attrs.field(default=(), converter=_names)
    static: bool = False
    time: str | None = None
    sample_time: SampleTime | None = attrs.field(default=None, converter=given_step)
    rows: slice = attrs.field(default=None, converter=_rows)
    missing: tuple[str, ...] = attrs.field(default=(), converter=_names)
    resample: SampleTime | str | None = attrs.field(default=None, converter=_new_step)

    def __attrs_post_init__(self) -> None:
        if self.static and self.resample:
            raise DataError("Static data has no time to resample. Drop --resample or --static.")

    @property
    def required(self) -> tuple[str, ...]:
        """The names that every record must have."""
        return self.targets + (self.inputs or ())


@attrs.frozen(kw_only=True)
class Dialect:
    """How a file is written; None leaves a choice to the reader. See `read`."""

    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    sheet: str | int | None = None
    day_first: bool | None = None
    encoding: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise DataError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.header is not None and self.header < 0:
            raise DataError("--header takes a line number from 1, or 0 if there are no names.")

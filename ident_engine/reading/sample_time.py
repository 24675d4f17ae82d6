"""Sample times: their units, as a user writes them and as a file states them."""

import math
import re
from collections.abc import Mapping
from typing import Any

import attrs

from ident_engine.data.names import split_unit
from ident_engine.errors import DataError

SECONDS = {
    spelling: seconds
    for spellings, seconds in {
        "ns nanos nanosecond nanoseconds": 1e-9,
        "us \u00b5s \u03bcs usec micros microsecond microseconds": 1e-6,
        "ms msec millis millisecond milliseconds": 1e-3,
        "s sec secs second seconds sek sekunden": 1.0,
        "min mins minute minutes minuten": 60.0,
        "h hr hrs hour hours": 3600.0,
        "d day days": 86400.0,
    }.items()
    for spelling in spellings.split()
}


@attrs.frozen
class SampleTime:
    """A sample time: in seconds if `unit` is 's', and in the data's own unit if it is ''."""

    size: float
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.size:.6g} {self.unit}".strip()


def stated_step(scalars: Mapping[str, float]) -> SampleTime | None:
    """The sample time that a file states beside its channels, as Ts, dt, Delta_X or fs."""
    for name, value in scalars.items():
        stem, unit = split_unit(name)
        key, scale = re.sub(r"[\W_]", "", stem.lower()), SECONDS.get(unit.lower())
        if not 1e-30 < value < 1e30:
            continue
        if re.fullmatch(r"ts|dt|delta[xt]|sampl(e|ing)(time|period|interval)", key):
            return SampleTime(value * (scale or 1.0), "s" if scale else "")
        if re.fullmatch(r"fs|sampl(e|ing)(rate|frequency)", key) and unit.lower() in ("", "hz"):
            return SampleTime(1 / value, "s" if unit else "")
    return None


def given_step(value: Any) -> SampleTime | None:
    """A number, a duration, or text such as '100ms'."""
    if value is None:
        return None
    if hasattr(value, "total_seconds"):
        value = f"{value.total_seconds()}s"
    match = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(\w*)", str(value).strip().lower())
    if match and (not match[2] or match[2] in SECONDS):
        size = float(match[1]) * SECONDS.get(match[2], 1.0)
        if 0 < size < math.inf:
            return SampleTime(size, "s" if match[2] else "")
    raise DataError(f"{value!r} is not a sample time. Write a positive one, as 0.5, 100ms or 5min.")

"""What was read, what was set aside, and what will hurt identification."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from ident_engine.arrays import Array
from ident_engine.data.dataset import Dataset
from ident_engine.errors import DataError
from ident_engine.files import PathLike
from ident_engine.reading.assembly import record_notes
from ident_engine.reading.channels import Channels, extract
from ident_engine.reading.formats import load_tables
from ident_engine.reading.health import find_warnings
from ident_engine.reading.memory import dataset_tables
from ident_engine.reading.request import Dialect, Request
from ident_engine.reading.roles import COUNTER
from ident_engine.reading.sample_time import SampleTime
from ident_engine.reading.table import Table, numbers
from ident_engine.reading.timing import Timed, on_grid, shared_step
from ident_engine.text import counted, table


@attrs.frozen(kw_only=True)
class ChannelSummary:
    """One channel over the data rows. Its figures leave out the `missing` samples."""

    role: str
    unit: str
    minimum: float
    maximum: float
    mean: float
    sd: float
    missing: int


@attrs.frozen(kw_only=True)
class RecordSummary:
    """One record: its data `rows`, the samples that its `time` column `skipped`, and its rate."""

    name: str
    rows: int
    time: str | None
    skipped: int
    sample_time: float | None
    time_unit: str


@attrs.frozen(kw_only=True)
class Inspection:
    """A description of data, which prints as a report. `sample_time` is None unless it is one."""

    rows: int
    sample_time: float | None
    time_unit: str
    records: tuple[RecordSummary, ...]
    channels: Mapping[str, ChannelSummary]
    set_aside: Mapping[str, str]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The same in plain lists and dictionaries."""
        return attrs.asdict(self)

    def __str__(self) -> str:
        lines = []
        for item in self.records:
            line = f"{item.name}: {counted(item.rows, 'row')}"
            if item.sample_time:
                line += f", sample time {SampleTime(item.sample_time, item.time_unit)}"
            lines.append(f"{line} (from {item.time!r})" if item.time else line)
        columns = ["channel", *attrs.fields_dict(ChannelSummary)]
        rows = [(name, *attrs.astuple(item)) for name, item in self.channels.items()]
        lines += ["", table(columns, rows), ""]
        lines += [f"Note: {text}" for text in self.notes]
        lines += [f"Warning: {text}" for text in self.warnings]
        return "\n".join(lines).rstrip()


@np.errstate(all="ignore")
def inspect(*sources: PathLike | Dataset, **options: Any) -> Inspection:
    """Describe files, read with the `options` of `read`, or one data set.

    Odd timing and records that do not match are reported, not refused.
    """
    tables, request = _tables(sources, options)
    parts = [extract(item, request) for item in tables]
    if not any(part.values for part in parts):
        raise DataError(f"{parts[0].table.name} has no column of numbers.")
    warnings, records, notes, gridded = [], [], [], []
    for part in parts:
        columns = list(part.values.values())
        try:
            timed = on_grid(part, columns, request)
        except DataError as error:
            warnings.append(str(error))
            timed = on_grid(part, columns, attrs.evolve(request, static=True, resample=None))
        records.append(timed)
        notes += record_notes(part, parts, *timed.notes)
        gridded.append(dict(zip(part.values, timed.record.values.T, strict=True)))
        if lacking := [name for other in parts for name in other.values if name not in part.values]:
            warnings.append(f"{part.table.name} has no {lacking[0]!r}, which another record has.")
    try:
        step = shared_step(records)
    except DataError as error:
        step = None
        warnings.append(str(error))
    targets = [parts[0].found[name] for name in request.targets]
    sample_time = step.size if step else None
    warnings += find_warnings(
        gridded, targets=targets, static=request.static, sample_time=sample_time
    )
    return Inspection(
        rows=sum(len(part.table) for part in parts),
        sample_time=sample_time,
        time_unit=step.unit if step else "",
        records=tuple(map(_record_summary, parts, records, strict=True)),
        channels=_channel_summaries(parts, targets),
        set_aside={name: why for part in parts for name, why in part.set_aside.items()},
        notes=tuple(notes),
        warnings=tuple(warnings),
    )


def _tables(
    sources: tuple[Any, ...], options: Mapping[str, Any]
) -> tuple[Iterable[Table], Request]:
    spelling = attrs.fields_dict(Dialect)
    asked = {key: value for key, value in options.items() if key not in spelling}
    if len(sources) == 1 and isinstance(data := sources[0], Dataset):
        settled = {"targets": data.targets, "inputs": data.inputs, "static": data.static}
        return dataset_tables(data), Request(**{**settled, "missing": "none", **asked})
    request = Request(**asked)
    dialect = Dialect(**{key: value for key, value in options.items() if key in spelling})
    return load_tables(sources, dialect, request.required + request.optional), request


def _record_summary(part: Channels, timed: Timed) -> RecordSummary:
    present = timed.record.present
    return RecordSummary(
        name=part.table.name,
        rows=len(part.table),
        time=timed.column,
        skipped=0 if present is None else int(np.count_nonzero(~present)),
        sample_time=timed.step.size if timed.step else None,
        time_unit=timed.step.unit if timed.step else "",
    )


def _channel_summaries(parts: list[Channels], targets: list[str]) -> dict[str, ChannelSummary]:
    """Every channel that was read, and any row counter, in the order of the columns."""
    pieces: dict[str, list[Array]] = {}
    roles = dict.fromkeys(targets, "target")
    for part in parts:
        for column in part.table.columns:
            if part.set_aside.get(column.name) == COUNTER:
                roles[column.name] = "counter"
                pieces.setdefault(column.name, []).append(numbers(part.table, column, strict=False))
            elif column.name in part.values:
                pieces.setdefault(column.name, []).append(part.values[column.name])
    summaries = {}
    for name, arrays in pieces.items():
        values = np.concatenate(arrays)
        gaps = np.isnan(values)
        known = values if gaps.all() else values[~gaps]
        summaries[name] = ChannelSummary(
            role=roles.get(name, "input" if targets else "channel"),
            unit=next((part.units[name] for part in parts if name in part.units), ""),
            minimum=float(known.min()),
            maximum=float(known.max()),
            mean=float(known.mean()),
            sd=float(known.std()),
            missing=int(gaps.sum()),
        )
    return summaries

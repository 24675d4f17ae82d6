"""Tables become the records of one data set."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from ident_engine.data.dataset import Dataset
from ident_engine.data.names import matches
from ident_engine.errors import DataError
from ident_engine.reading.channels import Channels, extract
from ident_engine.reading.request import Request
from ident_engine.reading.table import Table
from ident_engine.reading.timing import on_grid, shared_step
from ident_engine.text import listing


@np.errstate(all="ignore")  # a file may hold numbers whose differences overflow
def assemble(tables: Iterable[Table], request: Request) -> Dataset:
    """The data set that `request` asks for, with a record for each table."""
    parts: list[Channels] = []
    for table in tables:
        parts.append(extract(table, request))
        request = attrs.evolve(request, inputs=parts[0].inputs)
    names = _channel_names(parts, request)
    notes: list[str] = []
    records = []
    for part in parts:
        absent = np.broadcast_to(np.nan, len(part.table))
        columns = [
            part.values[part.found[n]] if n in part.found else absent for n in names.values()
        ]
        records.append(on_grid(part, columns, request))
        notes += record_notes(part, parts, *_gaps(part, request), *records[-1].notes)
    step = shared_step(records)
    found = parts[0].found
    return Dataset(
        channels=tuple(names),
        records=tuple(item.record for item in records),
        targets=tuple(dict.fromkeys(found[name] for name in request.targets)),
        inputs=tuple(dict.fromkeys(found[name] for name in parts[0].inputs)),
        static=request.static,
        sample_time=step.size if step else None,
        time_unit=step.unit if step else "",
        units={name: unit for name in names if (unit := _unit(parts, names[name]))},
        notes=tuple(notes),
    )


def record_notes(part: Channels, parts: Sequence[Channels], *later: str) -> list[str]:
    """A record's own notes and the `later` ones. Among several `parts`, each names it."""
    prefix = f"{part.table.name}: " if len(parts) > 1 else ""
    return [prefix + note for note in (*part.notes, *later)]


def _channel_names(parts: Sequence[Channels], request: Request) -> dict[str, str]:
    """Each channel's name, which the first record that has it gives, and the name asked for."""
    names: dict[str, str] = {}
    for part in parts:
        asked = {column: name for name, column in part.found.items()}
        for column in part.values:
            if asked[column] not in names.values():
                names.setdefault(column, asked[column])
    # An absent 'Y' is kept as an empty channel, or a look-up would take 'y' for it.
    absent = [name for name in request.optional if not any(name in part.found for part in parts)]
    names |= {name: name for name in absent if matches(name, names)}
    if not names and not request.optional:
        raise DataError(f"{parts[0].table.name} has no column of numbers to use.")
    return names


def _unit(parts: Sequence[Channels], name: str) -> str:
    """The unit that the records give a channel; an error if they differ."""
    stated = {part.units.get(part.found.get(name, ""), ""): part.table.name for part in parts}
    stated.pop("", None)
    if len({unit.casefold() for unit in stated}) > 1:
        units = " but ".join(f"in {unit} in {source}" for unit, source in stated.items())
        raise DataError(f"{name!r} is {units}. Convert the records to one unit.")
    return next(iter(stated), "")


def _gaps(part: Channels, request: Request) -> list[str]:
    """A note on the bad samples of the targets and inputs."""
    used = dict.fromkeys(part.found[name] for name in request.required)
    counts = {name: np.count_nonzero(np.isnan(part.values[name])) for name in used}
    gaps = [f"{count:,} of {name!r}" for name, count in counts.items() if count]
    return [f"Missing samples, kept as gaps: {listing(gaps)}."] if gaps else []

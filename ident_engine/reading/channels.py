"""From a table's columns to the channels that were asked for."""

import re
from collections.abc import Collection, Mapping

import attrs
import numpy as np

from ident_engine.arrays import Array
from ident_engine.data.names import matches, split_unit
from ident_engine.errors import DataError, suggestion
from ident_engine.reading import roles
from ident_engine.reading.cells import filled, sample
from ident_engine.reading.markers import without_markers
from ident_engine.reading.request import Request
from ident_engine.reading.sample_time import SampleTime, stated_step
from ident_engine.reading.table import Column, Table, numbers
from ident_engine.text import counted, listing


@attrs.frozen(kw_only=True, eq=False)
class Channels:
    """One record's channels, each (rows,) with NaN for a gap, before time is looked at.

    `found` maps each name that was asked for, and each default input, to its key in `values`.
    `set_aside` gives the reason for each column that is no default input.
    """

    table: Table
    values: Mapping[str, Array]
    found: Mapping[str, str]
    inputs: tuple[str, ...]
    units: Mapping[str, str]
    time_columns: list[Column]
    counter: Column | None
    set_aside: Mapping[str, str]
    notes: tuple[str, ...]


def extract(table: Table, request: Request) -> Channels:
    """The channels of `table` that `request` asks for, with bad samples as NaN."""
    timing = _time_names(table, request)
    found = _resolve(table, request, timing)
    table = attrs.evolve(table, step=table.step or _step_in_column(table, found.values()))
    table = _data_rows(table, request, found, timing)
    taken = {*timing, *found.values()}
    rest = [column for column in table.columns if column.name not in taken]
    reasons = {item.name: roles.objection(table, item, static=request.static) for item in rest}
    aside = {name: reason for name, reason in reasons.items() if reason}
    inputs, notes = request.inputs, list(table.notes)
    if inputs is None:
        inputs = tuple(name for name in reasons if name not in aside)
        found |= {name: name for name in inputs}
        told = [c.name for c in rest if c.name in aside and (c.named or c.kind != "empty")]
        if told:
            notes.append(f"Set aside {listing(f'{name!r} ({aside[name]})' for name in told)}.")
    strict = {found[name] for name in (*request.targets, *inputs)}
    used = [column for column in table.columns if column.name in found.values()]
    values = {}
    for column in used:
        raw = numbers(table, column, request.missing, strict=column.name in strict)
        others = (c.cells for c in table.columns if c is not column and c.cells.dtype.kind in "iuf")
        values[column.name], guesses = without_markers(column.name, raw, request.missing, others)
        notes += guesses
    timed = not (request.static or _time_is_off(table, request))
    counters = [column for column in rest if aside.get(column.name) == roles.COUNTER]
    return Channels(
        table=table,
        values=values,
        found=found,
        inputs=inputs,
        units={column.name: unit for column in used if (unit := _unit(column))},
        time_columns=_clock_columns(table, timing, request) if timed else [],
        counter=counters[0] if counters and timed else None,
        set_aside=aside,
        notes=tuple(notes),
    )


def _time_is_off(table: Table, request: Request) -> bool:
    return request.time == "none" and "none" not in table.names


def _time_names(table: Table, request: Request) -> list[str]:
    """The columns that are time and so no input; the one that the user named comes first."""
    named = []
    if request.time is not None and not _time_is_off(table, request):
        named = [_only_match(table, str(request.time), table.names)]
    if request.static:
        return named
    taken = {*request.required, *request.optional, *named}
    others = (column for column in table.columns if column.name not in taken)
    return named + [column.name for column in others if roles.tells_time(table, column)]


def _clock_columns(table: Table, timing: list[str], request: Request) -> list[Column]:
    """The time columns to choose the clock from. One that never changes tells nothing."""
    columns = [table.column(name) for name in timing]
    if request.time is None:
        return [item for item in columns if len(set(map(str, sample(item.cells)))) > 1]
    # A date and a time of day belong together, whichever of them was named.
    named, *others = columns
    dated = [item for item in others if item.kind == named.kind == "date"]
    return [named, *(c for c in dated if roles.is_time_of_day(c) != roles.is_time_of_day(named))]


def _resolve(table: Table, request: Request, timing: Collection[str]) -> dict[str, str]:
    """The column for each name that was asked for and is there."""
    asked = (*request.required, *request.optional)
    every = table.names
    loose = [name for name in every if name not in asked and name not in timing]
    found = {}
    for name in asked:
        known = [name] if name in every else loose
        if name in request.required or matches(name, known):
            found[name] = _only_match(table, name, known)
    both = {found[name] for name in request.targets} & {found[n] for n in request.inputs or ()}
    if both:
        raise DataError(
            f"{min(both)!r} is given both as a target and as an input. "
            "Leave it out of the inputs: a target's own past is always a candidate."
        )
    return found


def _only_match(table: Table, name: str, known: Collection[str]) -> str:
    found = matches(name, known) or [other for other in known if other.startswith(f"{name}#")]
    if len(found) == 1:
        return found[0]
    if found:
        raise DataError(
            f"{table.name}: {name!r} could be {' or '.join(map(repr, found))}. Give one of these."
        )
    raise DataError(f"{table.name} has no column {name!r}. {suggestion(name, table.names)}")


def _data_rows(
    table: Table, request: Request, found: Mapping[str, str], timing: Collection[str]
) -> Table:
    """The rows that were asked for, after the empty rows that are only layout have gone."""
    if table.padded:
        empty = np.flatnonzero(~filled(table.columns[0].cells))
        for column in table.columns[1:]:
            empty = empty[~filled(column.cells[empty])]
        if not (timing or request.static):
            # Without time, an empty row is a sample: a gap, or at the end a target to forecast.
            targets = {found.get(name) for name in (*request.targets, *request.optional)}
            trailing = empty == np.arange(len(table) - len(empty), len(table))
            empty = empty[trailing & (not targets.issuperset(table.names))]
        if len(empty):
            table = table.take(np.delete(np.arange(len(table)), empty))
    part = table.take(request.rows)
    if not len(part):
        whole = request.rows == slice(None)
        hint = "it is empty" if whole else f"--rows takes none of its {counted(len(table), 'row')}"
        raise DataError(f"{table.name} has no data rows: {hint}.")
    return part


def _step_in_column(table: Table, used: Collection[str]) -> SampleTime | None:
    """The sample time in a column such as Ts that holds one value, in its first row."""
    return stated_step(
        {
            column.name: float(numbers(table, column, strict=False)[0])
            for column in table.columns
            if column.kind == "number" and column.name not in used and roles.is_sparse(column)
        }
    )


def _unit(column: Column) -> str:
    """Its own, or that in 'Flow (l/s)' or 'U(V)'. The brackets of 'CO(GT)' and 'x(1)' hold none."""
    labelled = re.search(r"\S\(([A-Z][A-Z\d]+x?|\d+)\)$", column.name)
    return column.unit or ("" if labelled else split_unit(column.name)[1])

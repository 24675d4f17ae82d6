"""The options of every command that reads data, declared once."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import attrs
import typer

from ident_engine.cli.terminal import notes
from ident_engine.files import PathLike

if TYPE_CHECKING:
    from ident_engine.data.dataset import Dataset

# Keyword of `read`: its type on the command line, its flag, its value's name, its help.
_OPTIONS: dict[str, tuple[Any, str, str | None, str]] = {
    "time": (str, "--time", "COLUMN", "The time column; 'none' takes rows as evenly spaced."),
    "rows": (str, "--rows", "FROM:TO", "Data rows of each file, from 0 and without TO."),
    "missing": (
        list[str],
        "--missing",
        "VALUE",
        "A number or word that marks a bad sample; 'none' guesses no marker. Repeatable.",
    ),
    "resample": (str, "--resample", "STEP", "Filter and resample: 0.5, 100ms, 5min or auto."),
    "sample_time": (str, "--sample-time", "STEP", "The sample time of data with no time column."),
    "separator": (str, "--separator", "CHAR", "Between cells: a character, 'tab' or 'space'."),
    "decimal": (str, "--decimal", "CHAR", "The decimal mark: '.' or ','."),
    "header": (int, "--header", "LINE", "The line of column names, from 1; 0 if there is none."),
    "sheet": (str, "--sheet", "NAME", "A workbook's sheet, by name or by number from 1."),
    "day_first": (bool, "--day-first/--month-first", None, "How to read 01/02/2024."),
    "encoding": (str, "--encoding", "NAME", "The encoding of text files, such as cp1251."),
}


@attrs.frozen
class Reader:
    """Reads data with the `options` that the user gave, and prints what reading noted."""

    options: Mapping[str, Any] = attrs.field(factory=dict)

    def __call__(
        self,
        paths: Sequence[PathLike] | PathLike,
        *,
        targets: str | Sequence[str] = (),
        inputs: str | Sequence[str] | None = None,
        optional: str | Sequence[str] = (),
        static: bool = False,
    ) -> Dataset:
        from ident_engine.reading import read

        dataset = read(
            *(paths if isinstance(paths, list | tuple) else [paths]),
            targets=targets,
            inputs=inputs,
            optional=optional,
            static=static,
            **self.options,
        )
        notes(dataset.notes)
        return dataset


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Swap the command's keyword `reader` for the data options, and build it from them."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        options = {name: value for name, value in given.items() if value is not None}
        command(**arguments, reader=Reader(options))

    signature = inspect.signature(command, eval_str=True)
    parameters = [item for item in signature.parameters.values() if item.name != "reader"]
    for name, (kind, flag, metavar, text) in _OPTIONS.items():
        option = typer.Option(flag, metavar=metavar, help=text, show_default=False)
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind | None, option],
            )
        )
    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {item.name: item.annotation for item in parameters}
    return wrapper

"""`ident-engine inspect`."""

from typing import Annotated

from typer import Option

from ident_engine.cli.data_options import Reader, with_data_options
from ident_engine.cli.parameters import AsJson, DataFiles, Inputs, Static
from ident_engine.cli.terminal import say_result


@with_data_options
def inspect(
    data: DataFiles,
    targets: Annotated[
        list[str] | None,
        Option("-y", "--target", metavar="COLUMN", help="What to model. Repeatable."),
    ] = None,
    inputs: Inputs = None,
    static: Static = False,
    as_json: AsJson = False,
    *,
    reader: Reader,
) -> None:
    """Show how data is read, and what in it will hurt identification."""
    from ident_engine import reading

    found = reading.inspect(
        *data, targets=targets or (), inputs=inputs or None, static=static, **reader.options
    )
    say_result(found, as_json=as_json)

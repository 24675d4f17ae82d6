"""`ident-engine export`."""

from typing import Annotated

from typer import Option

from ident_engine.cli.parameters import ModelFile
from ident_engine.files import check_output, write_atomically


def export(
    model: ModelFile,
    exporter: Annotated[
        str, Option("--format", metavar="NAME", help="c, python, casadi or a plugin's exporter.")
    ],
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="key=value", help="An exporter's option, such as prefix=tank."),
    ] = None,
    output: Annotated[
        str, Option("-o", "--output", metavar="FILE", help="Where to write; - is standard output.")
    ] = "-",
) -> None:
    """Write a model as source code that runs without ident-engine."""
    check_output(output, inputs=[model])
    from ident_engine.registry.specification import parse_assignment
    from ident_engine.shortcuts import load

    options = dict(map(parse_assignment, assignments or []))
    write_atomically(output, load(model).export({**options, "name": exporter}))

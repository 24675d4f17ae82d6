"""`ident-engine linearize`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ident_engine.cli.parameters import AsJson, ModelFile
from ident_engine.cli.terminal import notes, say_result
from ident_engine.cli.values import by_name
from ident_engine.files import check_output, write_atomically


def linearize(
    model: ModelFile,
    at: Annotated[
        list[str] | None,
        Option(metavar="u=1.5", help="An input's level. Repeatable. Default: its training mean."),
    ] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE.png", help="Write the Bode plot: .png, .svg or .pdf.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the equilibrium at an operating point, with its gain, poles and matrices (--json)."""
    point = by_name(at, float, "--at", "u=1.5")
    if plot:
        check_output(plot, inputs=[model])
    from ident_engine.shortcuts import load

    linear = load(model).linearize(point)
    if plot:
        write_atomically(plot, linear.plot().rendered(Path(plot).suffix[1:].lower()))
    say_result(linear, as_json=as_json)
    notes(linear.notes)

"""`ident-engine validate`."""

from typing import Annotated

from typer import Argument, Option

from ident_engine.cli.data_options import Reader, with_data_options
from ident_engine.cli.parameters import AsJson, ModelFile, Warmup
from ident_engine.cli.terminal import command_line, note, notes, say_result
from ident_engine.errors import JobError
from ident_engine.files import check_output


@with_data_options
def validate(
    model: ModelFile,
    data: Annotated[list[str], Argument(metavar="DATA...", help="Files that the fit did not see.")],
    warmup: Warmup = None,
    horizon: Annotated[int, Option(metavar="K", help="Steps of the k-step score.")] = 10,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    as_json: AsJson = False,
    *,
    reader: Reader,
) -> None:
    """Score a model on measured data, and check what is left in its errors."""
    if report:
        check_output(report, inputs=[model, *data])
    from ident_engine.shortcuts import load

    loaded = load(model)
    optional = (*loaded.targets, *loaded.unused_inputs)
    dataset = reader(data, inputs=loaded.inputs, optional=optional, static=loaded.static)
    validation = loaded.validate(dataset, warmup=warmup, horizon=horizon)
    say_result(validation, as_json=as_json)
    notes(validation.notes)
    if report:
        validation.report(report, command_line())
        note(f"Wrote the report in {report}.")
    if validation.failure:
        raise JobError(validation.failure)

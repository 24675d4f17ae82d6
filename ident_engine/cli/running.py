"""What `simulate` and `predict` share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ident_engine.cli.data_options import Reader
from ident_engine.cli.terminal import note, notes
from ident_engine.files import check_output, write_atomically

if TYPE_CHECKING:
    from ident_engine.data.dataset import Dataset
    from ident_engine.model.model import Model
    from ident_engine.model.outputs import Outputs


def run_model(
    model_file: str,
    data_file: str,
    output: str,
    reader: Reader,
    run: Callable[[Model, Dataset], Outputs],
) -> None:
    """Load, read, `run`, write the CSV, and say how close it came to any measured target."""
    check_output(output, inputs=[model_file, data_file])
    from ident_engine.shortcuts import load

    model = load(model_file)
    data = reader(data_file, inputs=model.inputs, optional=model.targets, static=model.static)
    outputs = run(model, data)
    write_atomically(output, outputs.to_csv())
    notes(outputs.notes)
    for target, score in outputs.scores().items():
        text = f"{target}: RMSE {score.rmse:.4g}, fit {score.fit:.1f}% over {score.rows:,} rows"
        note(f"{text}, {outputs.coverage(target):.1%} in the interval" if outputs.level else text)

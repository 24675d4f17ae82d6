"""`ident-engine predict`."""

from typing import Annotated

from typer import Option

from ident_engine.cli.data_options import Reader, with_data_options
from ident_engine.cli.parameters import CsvFile, DataFile, Interval, ModelFile
from ident_engine.cli.running import run_model


@with_data_options
def predict(
    model: ModelFile,
    data: DataFile,
    horizon: Annotated[int, Option(metavar="K", help="Steps ahead of the measurements.")] = 1,
    interval: Interval = None,
    output: CsvFile = "-",
    *,
    reader: Reader,
) -> None:
    """Predict each row from measured history, or from the inputs of a static model."""
    run_model(
        model, data, output, reader, lambda m, d: m.predict(d, horizon=horizon, interval=interval)
    )

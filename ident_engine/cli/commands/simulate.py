"""`ident-engine simulate`."""

from ident_engine.cli.data_options import Reader, with_data_options
from ident_engine.cli.parameters import CsvFile, DataFile, Interval, ModelFile, Warmup
from ident_engine.cli.running import run_model


@with_data_options
def simulate(
    model: ModelFile,
    data: DataFile,
    warmup: Warmup = None,
    interval: Interval = None,
    output: CsvFile = "-",
    *,
    reader: Reader,
) -> None:
    """Run a model freely on the inputs of a file."""
    run_model(
        model, data, output, reader, lambda m, d: m.simulate(d, warmup=warmup, interval=interval)
    )

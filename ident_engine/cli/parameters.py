"""The arguments and options that several commands have, declared once."""

from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model file from `fit -o`.")]
DataFile = Annotated[str, Argument(metavar="DATA", help="A file with the model's inputs.")]
DataFiles = Annotated[
    list[str], Argument(metavar="DATA...", help="Files, one per experiment; - is standard input.")
]
Inputs = Annotated[
    list[str] | None,
    Option("-u", "--input", metavar="COLUMN", help="A candidate input. Default: all others."),
]
Static = Annotated[bool, Option("--static", help="Rows are independent: no lags.")]
CsvFile = Annotated[
    str, Option("-o", "--output", metavar="OUT.csv", help="Where to write; - is standard output.")
]
Interval = Annotated[
    float | None, Option(metavar="0.95", help="Add TARGET_low and TARGET_high at this level.")
]
Warmup = Annotated[
    int | None,
    Option(metavar="K", help="Rows of measured targets to start from. Default: the fewest."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]

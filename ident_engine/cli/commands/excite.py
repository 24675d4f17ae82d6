"""`ident-engine excite`."""

import math
from typing import Annotated, Any, cast

from typer import Argument, Option

from ident_engine.cli.parameters import CsvFile
from ident_engine.cli.values import by_name, parsed, span
from ident_engine.errors import InputError
from ident_engine.files import check_output, write_atomically


def excite(
    kind: Annotated[str, Argument(metavar="KIND", help="steps, prbs, multisine or small-signal.")],
    inputs: Annotated[
        list[str],
        Option("-u", "--input", metavar="'u=0..5'", help="An input and its limits. Repeatable."),
    ],
    rows: Annotated[int, Option(metavar="N", help="The number of samples.")] = 1000,
    hold: Annotated[
        str | None,
        Option(metavar="K|MIN..MAX", help="Samples per level. Default: 1..20 for steps, else 1."),
    ] = None,
    band: Annotated[
        str, Option(metavar="LOW..HIGH", help="A multisine's frequencies, in cycles per sample.")
    ] = "0..0.1",
    at: Annotated[
        list[str] | None,
        Option(metavar="'u=1,2.5'", help="Small signals' operating points, taken in turn."),
    ] = None,
    amplitude: Annotated[
        float, Option(metavar="SHARE", help="Small signals' reach, as a share of the range.")
    ] = 0.02,
    sample_time: Annotated[float, Option(metavar="STEP", help="The time column's step.")] = 1.0,
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same signal.")] = 0,
    output: CsvFile = "-",
) -> None:
    """Write input signals to run on the plant, within given limits."""
    check_output(output)
    ranges = by_name(inputs, span, "-u", "u=0..5")
    if not 0 < sample_time < math.inf or "time" in ranges:
        raise InputError("The sample time must be positive, and no input may be called 'time'.")
    import numpy as np

    from ident_engine.analysis import excitation
    from ident_engine.model.csv_text import csv_text

    signals = excitation.excite(
        cast(Any, kind),  # `excite` checks it
        ranges,
        rows=rows,
        hold=parsed(hold, _holds, "--hold", "5..40") if hold else None,
        band=parsed(band, span, "--band", "0.01..0.2"),
        at=by_name(at, lambda text: [float(each) for each in text.split(",")], "--at", "u=1,2.5"),
        amplitude=amplitude,
        seed=seed,
    )
    time = np.round(np.arange(rows) * sample_time, 9 - math.floor(math.log10(sample_time)))
    write_atomically(
        output, csv_text(["time", *signals], np.column_stack([time, *signals.values()]))
    )


def _holds(text: str) -> tuple[int, int]:
    shortest, _, longest = text.partition("..")
    return int(shortest), int(longest or shortest)

"""`ident-engine fit`."""

from typing import Annotated, Any, cast

from typer import Option

from ident_engine.cli.data_options import Reader, with_data_options
from ident_engine.cli.parameters import AsJson, DataFiles, Inputs, Static
from ident_engine.cli.progress import shown_progress
from ident_engine.cli.terminal import command_line, note, notes, say, say_json
from ident_engine.errors import InputError
from ident_engine.files import check_output
from ident_engine.text import counted

Texts = list[str] | None


@with_data_options
def fit(
    data: DataFiles,
    targets: Annotated[
        list[str], Option("-y", "--target", metavar="COLUMN", help="What to model. Repeatable.")
    ],
    inputs: Inputs = None,
    static: Static = False,
    max_lag: Annotated[int | None, Option(metavar="K", help="A cap on the lags tried.")] = None,
    lags: Annotated[
        Texts, Option(metavar="'u=3..6'", help="One channel's candidate lags. Repeatable.")
    ] = None,
    keep: Annotated[
        Texts, Option(metavar="'u(t-3)'", help="A regressor that must stay. Repeatable.")
    ] = None,
    small_signal: Annotated[
        Texts, Option(metavar="FILE", help="An experiment at one operating point. Repeatable.")
    ] = None,
    procedure: Annotated[
        str | None, Option(metavar="NAME|FILE.toml", help="The recipe to run. Default: auto.")
    ] = None,
    steps: Annotated[
        Texts, Option("--step", metavar="'NAME:key=value,...'", help="Compose a procedure.")
    ] = None,
    assignments: Annotated[
        Texts, Option("--set", metavar="STEP.key=value", help="Change an option. Repeatable.")
    ] = None,
    effort: Annotated[
        str, Option(metavar="quick|normal|thorough", help="How much work the search may do.")
    ] = "normal",
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same model.")] = 0,
    jobs: Annotated[
        int | None, Option(metavar="N", help="The most cores to use. Default: all.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to send the fits to.")
    ] = None,
    checkpoint: Annotated[
        str | None, Option(metavar="DIR", help="Keep finished steps here, and go on from them.")
    ] = None,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="MODEL.json", help="Save the model.")
    ] = None,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="Write a report with plots.")
    ] = None,
    as_json: AsJson = False,
    *,
    reader: Reader,
) -> None:
    """Choose and train a model, and show the evidence for each choice."""
    used = [*data, *(small_signal or []), *([procedure] if procedure else [])]
    for path in filter(None, [output, report]):
        check_output(path, inputs=used)
        used.append(path)
    from ident_engine.engine import Engine
    from ident_engine.registry.specification import parse_assignment

    engine = Engine()
    notes(engine.registry.broken)
    dataset = reader(data, targets=targets, inputs=inputs or None, static=static)
    experiments = [
        reader(path, targets=dataset.targets, inputs=dataset.inputs, static=static)
        for path in small_signal or []
    ]
    with shown_progress() as progress:
        result = engine.identify(
            dataset,
            procedure,
            steps=steps or (),
            options=[parse_assignment(text) for text in assignments or []],
            max_lag=max_lag,
            lags=_lag_ranges(lags or []),
            keep=keep or (),
            small_signal=experiments,
            effort=cast(Any, effort),  # the engine checks it
            seed=seed,
            jobs=jobs,
            cluster=cluster,
            checkpoint=checkpoint,
            progress=progress,
        )
    if result.resumed:
        note(f"Resumed from {checkpoint}, which had {counted(result.resumed, 'finished step')}.")
    if output:
        result.model.save(output)
    if as_json:
        say_json(result.to_dict())
    else:
        say(f"{result.trail}\n\n{result.model}")
    note(f"Saved the model in {output}." if output else "Add -o MODEL.json to save the model.")
    if report:
        result.report(report, command=command_line())
        note(f"Wrote the report to {report}.")


def _lag_ranges(texts: list[str]) -> dict[str, str]:
    ranges: dict[str, str] = {}
    for text in texts:
        name, equals, lags = text.rpartition("=")
        if not equals:
            raise InputError(f"Cannot read --lags {text!r}. Write it as 'u=3..6'.")
        name = name.strip()
        ranges[name] = f"{ranges[name]},{lags}" if name in ranges else lags
    return ranges

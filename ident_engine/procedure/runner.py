"""Runs configured steps on a study."""

from collections.abc import Sequence

import attrs
import numpy as np

from ident_engine import limits
from ident_engine.contracts import Step, Verdict, missing_methods
from ident_engine.data.dataset import Dataset, same_sample_time
from ident_engine.errors import DataError, PluginError
from ident_engine.procedure.checkpoint import Checkpoint
from ident_engine.procedure.context import Context, Progress, ProgressCallback
from ident_engine.procedure.settings import Settings
from ident_engine.procedure.snapshot import parts_in
from ident_engine.procedure.study import Study, TargetState
from ident_engine.procedure.workers import Workers

FEWEST_ROWS = 10
_PLAIN_VALUES = (int, float, np.generic, tuple, dict, type(None))


def first_study(data: Dataset, settings: Settings, small_signal: Sequence[Dataset]) -> Study:
    """The study before any step; an error if the data allows none."""
    if not data.targets:
        raise DataError("The data has no target. Name the column to model with -y or targets=.")
    for target in data.targets:
        measured = np.count_nonzero(~np.isnan(data.column(target)))
        if measured < FEWEST_ROWS:
            raise DataError(
                f"Too few rows: a fit needs at least {FEWEST_ROWS} with a value of {target!r}, "
                f"and there are {measured}."
            )
    for each in (data, *small_signal):
        _require_workable_units(each)
    for experiment in small_signal:
        if not same_sample_time(data.sample_time, experiment.sample_time):
            raise DataError(
                f"{experiment.records[0].name} has a sample time of {experiment.sample_time:g}, "
                f"and the main data of {data.sample_time:g}. Use --resample."
            )
    states = dict.fromkeys(data.targets, TargetState())
    return Study(data=data, settings=settings, states=states, small_signal=tuple(small_signal))


def _require_workable_units(data: Dataset) -> None:
    for name in (*data.targets, *data.inputs):
        column = data.column(name)
        low, high = (
            float(extreme.reduce(column, initial=np.nan)) for extreme in (np.fmin, np.fmax)
        )
        if (size := max(-low, high)) > limits.MAGNITUDE:
            fault = f"reaches {size:.3g} in size, and the limit is {limits.MAGNITUDE:g}"
        elif 0 < high - low < 1 / limits.MAGNITUDE:
            fault = f"varies by only {high - low:.3g}, and the limit is {1 / limits.MAGNITUDE:g}"
        else:
            continue
        raise DataError(f"The column {name!r} {fault}. Give it in other units.")


def run_steps(
    study: Study,
    steps: Sequence[tuple[str, Step]],
    *,
    seed: int,
    workers: Workers,
    progress: ProgressCallback | None,
    checkpoint: Checkpoint | None = None,
) -> Study:
    """The study after all steps, going on from those that the checkpoint has."""
    finished, study = checkpoint.resume() if checkpoint else (0, study)
    for number, (name, step) in enumerate(steps[finished:], start=finished + 1):
        context = Context(
            seeds=np.random.SeedSequence([seed, number]),
            position=Progress(name, number, len(steps)),
            callback=progress,
            workers=workers,
        )
        context.report("")
        study = _run(step, attrs.evolve(study, step=name), context)
        if checkpoint:
            checkpoint.save(number, study)
    return study


def _run(step: Step, study: Study, context: Context) -> Study:
    """The next study. Any step may call a test, so a missing verdict is caught here."""
    try:
        after = step.run(study, context)
    except AttributeError as error:
        parts = [each for each in parts_in(step) if not missing_methods(each, "test")]
        wanted_verdict = error.name in attrs.fields_dict(Verdict)
        if not (parts and wanted_verdict and isinstance(error.obj, _PLAIN_VALUES)):
            raise
        tests = " or ".join(dict.fromkeys(type(each).__name__ for each in parts))
        raise PluginError(
            f"The test {tests} is broken: compare must return a Verdict, "
            f"not {type(error.obj).__name__}."
        ) from error
    if not isinstance(after, Study):
        raise PluginError(f"The step {study.step!r} is broken: it must return the next study.")
    return after

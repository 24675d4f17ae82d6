"""How well a model does on a data set, and whether anything is left in its errors."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ident_engine.analysis.grading import COLUMNS, Scores, TargetValidation
from ident_engine.analysis.residuals import Check, residual_checks
from ident_engine.arrays import Mask
from ident_engine.data.dataset import Dataset
from ident_engine.errors import DataError, InputError, JobError
from ident_engine.files import PathLike, write_atomically
from ident_engine.model.columns import model_columns
from ident_engine.model.extrapolation import Extrapolation
from ident_engine.model.facts import TargetFacts
from ident_engine.model.model import Model
from ident_engine.model.outputs import Outputs
from ident_engine.model.running import require_horizon
from ident_engine.model.scores import score
from ident_engine.numerics.threads import one_blas_thread
from ident_engine.report import notebook
from ident_engine.text import counted, listing, table

if TYPE_CHECKING:
    from ident_engine.report.canvas import Picture

LEVEL = 0.95
_MUCH_OUTSIDE = 0.05


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Validation:
    """The findings for each target. `run` is the free run, or None with the reason in `failure`.

    `unseen` is False when the data is what the model was trained on.
    """

    model: Model
    data: Dataset
    targets: Mapping[str, TargetValidation]
    extrapolation: Extrapolation
    run: Outputs | None
    one_step: Outputs
    failure: str | None
    notes: tuple[str, ...]
    unseen: bool

    @property
    def passed(self) -> bool:
        """Whether the free run stays bounded and no residual check fails."""
        return self.run is not None and not any(each.failed for each in self.targets.values())

    @property
    def shows_run(self) -> bool:
        """Whether there is a free run worth plotting: bounded, and driven by an input."""
        return self.run is not None and bool(self.model.inputs) and not self.model.static

    @property
    def extrapolates_much(self) -> bool:
        """Whether so many rows lie outside the training range that the scores suffer."""
        return self.extrapolation.share > _MUCH_OUTSIDE

    def to_dict(self) -> dict[str, Any]:
        """What `validate --json` prints."""
        targets = {
            name: {
                "grade": each.grade,
                "verdict": each.verdict,
                "scores": {kind: attrs.asdict(scores) for kind, scores in each.scores.items()},
                "checks": [check.to_dict() for check in each.checks],
            }
            for name, each in self.targets.items()
        }
        return {
            "passed": self.passed,
            "targets": targets,
            "outside_training_range": self.extrapolation.share,
            "failure": self.failure,
            "notes": list(self.notes),
        }

    def plot(self, target: str | None = None) -> Picture:
        """The free run against the measurements, or else the one-step prediction."""
        return (self.run if self.run is not None and self.shows_run else self.one_step).plot(target)

    def plot_checks(self, target: str | None = None) -> Picture:
        """The correlations of each residual check, in their bands."""
        from ident_engine.report import plots

        return plots.checks(self.targets[self.model.predictor(target).target].checks)

    def report(self, path: PathLike, command: str | None = None) -> None:
        """Write one self-contained HTML page. `command` is shown as the way to reproduce it."""
        from ident_engine.report.page import page

        write_atomically(path, page(self, command))

    def __str__(self) -> str:
        parts = []
        for name, each in self.targets.items():
            lines = [f"  {c.status:<8}{c.name}, {c.correlates}: {c.verdict}" for c in each.checks]
            lines += [f"  To try for {c.name}: {c.advice}" for c in each.checks if c.advice]
            scores = table(COLUMNS, each.rows, indent="  ")
            parts += [f"{name}: {each.grade}. {each.verdict}", scores, "\n".join(lines)]
        return "\n\n".join([*parts, str(self.extrapolation)])

    def __repr__(self) -> str:
        grades = listing(f"{name}: {each.grade}" for name, each in self.targets.items())
        return f"<Validation on {counted(len(self.data), 'row')}; {grades}>"

    def _repr_html_(self) -> str:
        return "".join(
            notebook.preformatted(f"{name}: {each.grade}. {each.verdict}")
            + notebook.table(COLUMNS, each.rows)
            + notebook.table(
                ("check", "status", "finding", "to try"),
                [(c.name, c.status, c.verdict, c.advice) for c in each.checks],
            )
            for name, each in self.targets.items()
        ) + notebook.preformatted(str(self.extrapolation))


def validate(
    model: Model,
    data: Dataset,
    *,
    warmup: int | None = None,
    horizon: int = 10,
    unseen: bool = True,
) -> Validation:
    """See `Model.validate`. No score counts the rows of the warm-up."""
    require_horizon(horizon)
    warmup_rows = 0 if model.static else warmup or 0
    with one_blas_thread():
        runs, failure = _runs(model, data, warmup, horizon, LEVEL if model.uncertainty else None)
        linear, _ = _runs(_baseline(model), data, warmup, horizon, None)
        kinds, scored = list(runs), data.position >= warmup_rows
        first, last = runs[kinds[0]], runs[kinds[-1]]
        if first is None:
            raise JobError(f"{failure}")
        targets = {
            name: TargetValidation(
                scores={kind: _scores(name, runs[kind], linear[kind], scored) for kind in kinds},
                judged=kinds[-1 if model.inputs else 0],
                checks=_checks(model, name, first, warmup_rows, unseen),
            )
            for name in model.targets
        }
    return Validation(
        model=model,
        data=data,
        targets=targets,
        extrapolation=Extrapolation.of(model.channels, model_columns(model, data)),
        run=last,
        one_step=first,
        failure=failure if last is None else None,
        notes=() if last is None else tuple(n for n in last.notes if n != str(last.extrapolation)),
        unseen=unseen,
    )


def _runs(
    model: Model, data: Dataset, warmup: int | None, horizon: int, level: float | None
) -> tuple[dict[str, Outputs | None], str | None]:
    """Each way of running, with None for one that diverges; and the last such failure."""
    ways: dict[str, Callable[[], Outputs]] = {
        "prediction" if model.static else "one-step": lambda: model.predict(data, interval=level)
    }
    if model.fed_back and 1 < horizon <= data.position.max() - model.memory:
        ways[f"{horizon}-step"] = lambda: model.predict(data, horizon=horizon, interval=level)
    if not model.static:
        ways["free-run"] = lambda: model.simulate(data, warmup=warmup, interval=level)
    runs: dict[str, Outputs | None] = {}
    failure = None
    for name, way in ways.items():
        try:
            runs[name] = way()
        except JobError as error:
            runs[name], failure = None, str(error)
    return runs, failure


def _baseline(model: Model) -> Model:
    predictors = []
    for predictor in model.predictors:
        baseline = model.facts[predictor.target].baseline
        if baseline is None:
            raise InputError("This model holds no linear baseline. Fit it again.")
        predictors.append(baseline.in_place_of(predictor))
    return attrs.evolve(model, predictors=tuple(predictors), uncertainty={})


def _scores(target: str, run: Outputs | None, linear: Outputs | None, scored: Mask) -> Scores:
    own, other = (
        None if each is None else score(each.data.column(target)[scored], each[target][scored])
        for each in (run, linear)
    )
    coverage = run.coverage(target, scored) if run is not None and run.level else None
    return Scores(model=own, linear=other, coverage=coverage)


def _checks(
    model: Model, target: str, one_step: Outputs, warmup: int, unseen: bool
) -> tuple[Check, ...]:
    data = one_step.data
    errors = np.where(data.position >= warmup, data.column(target) - one_step[target], np.nan)
    if np.isnan(errors).all():
        raise DataError(
            f"No row of the data can be scored for {target!r}: it needs measured values "
            f"beyond the first {counted(max(warmup, model.memory), 'row')}."
        )
    predictor, coloured = model.predictor(target), _noise_is_on_output(model.facts[target])
    return residual_checks(model, predictor, data, errors, coloured=coloured, unseen=unseen)


def _noise_is_on_output(facts: TargetFacts) -> bool:
    """Whether one-step errors are coloured by nature: the model was trained on free runs, or does
    better without the measured past than with it."""
    one_step, free_run = (facts.rmse.get(f"{kind}, training") for kind in ("one-step", "free-run"))
    return facts.horizon > 1 or bool(one_step and free_run and free_run < 0.98 * one_step)

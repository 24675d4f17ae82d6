"""Train one model."""

import attrs
from attrs.validators import ge, optional

from ident_engine.errors import DataError
from ident_engine.toolkit import (
    Context,
    Fitter,
    ModelStep,
    Problem,
    Study,
    current_problem,
    names,
    size_text,
)


@attrs.frozen(kw_only=True)
class Train(ModelStep):
    """Trains `family` on the current regressors, from a cold start.

    With no `units`, a family that can choose its size does, and any other gets 5. A size that
    would leave under two rows per parameter is reduced.
    """

    units: int | None = attrs.field(default=None, validator=optional(ge(0)))

    def run_target(self, study: Study, target: str, context: Context) -> Study:
        problem, fitter = current_problem(study, target, self.family), self.fitter(context)
        units = _affordable_units(problem, self.units, fitter)
        if units != self.units:
            study = study.remarking(target, "The size is capped: there are too few rows.")
        fit = fitter.cold(problem, units)
        if redundant := len(fit.net.parameters) - fit.freedom:
            study = study.remarking(
                target, f"{redundant} of the terms depend on the others, and share their weight."
            )
        decision = f"trained on {names(study, problem.regressors)}: {size_text(fit)}"
        row = {"rows": fit.rows, "SSE": fit.sse, "iterations": fit.iterations, "status": fit.status}
        return study.with_fit(fit).noting(target, decision, [row])


def _affordable_units(problem: Problem, units: int | None, fitter: Fitter) -> int | None:
    """`units`, or fewer if its start would have under two rows per parameter."""
    rows = len(problem.y)
    if rows >= 4 * ((units or 10) + 1) * (len(problem.regressors) + 1):
        return units  # so many rows that no start need be tried
    untrained = attrs.evolve(fitter, trainer=None)
    start = untrained.cold(problem, units).net
    while start.units and 2 * len(start.parameters) > rows:
        units = start.units * rows // (2 * len(start.parameters))
        start = untrained.cold(problem, units).net
    if len(start.parameters) >= rows:
        raise DataError(f"Too few rows: {len(start.parameters)} parameters need more.")
    return units

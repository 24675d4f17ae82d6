"""Variable selection of Zapranis and Alexandridis (2009), section 4."""

import attrs
import numpy as np
from attrs.validators import gt, lt

from ident_engine.errors import RecipeError
from ident_engine.toolkit import (
    Array,
    Blinds,
    Cell,
    Context,
    Fit,
    Fitter,
    ModelStep,
    Problem,
    Scheme,
    Sensitivity,
    Split,
    Step,
    Study,
    current_problem,
    names,
    offers,
    part,
    part_name,
    row_losses,
    run_on,
    splits_of,
)
from ident_plugins.steps.significance import Resampled, rise_p_value

_ALL_NINE = ("maxd", "mind", "maxdm", "mindm", "avgd", "avgdm", "avgl", "avglm", "sbp")


@attrs.frozen(kw_only=True)
class SelectInputs(ModelStep):
    """Removes the input with the largest p-value by `sensitivity`, until all are below `level`.

    The p-values come from refits on the splits of `scheme`. The step `size` runs first, and again
    after each removal. Then the prediction risk and adjusted R^2 are checked: the input is put
    back if both are worse, and the rise in risk is significant at `check_level`. The trail
    tabulates the measures in `report` for each model.
    """

    sensitivity: Sensitivity = part("sbp")
    scheme: Scheme = part({"name": "v-fold", "folds": 50})
    level: float = attrs.field(default=0.1, validator=[gt(0), lt(1)])
    check_level: float = attrs.field(default=0.01, validator=[gt(0), lt(1)])
    size: Step | None = part("choose-size")
    report: tuple[Sensitivity, ...] = part(_ALL_NINE)

    def run_target(self, study: Study, target: str, context: Context) -> Study:
        fitter = self.fitter(context)
        self._require_p_values(current_problem(study, target, self.family), fitter)
        study, fit = self._sized(study, self.current_fit(study, target, fitter), context)
        splits = list(splits_of(self.scheme, fit, fitter))
        current = self._resampled(fit, splits, fitter, context)
        while True:
            regressors = current.fit.problem.regressors
            p_values = self._p_values(current)
            table = self._table(current, p_values)
            free = [k for k, each in enumerate(regressors) if each not in study.settings.keep]
            weakest = max(free, key=lambda index: p_values[0, index], default=None)
            if weakest is None or p_values[0, weakest] < self.level:
                decision = f"{part_name(self.sensitivity)} keeps {names(study, regressors)}"
                study = study.noting(target, decision, table, topic="sensitivity")
                break
            name = names(study, [regressors[weakest]])
            decision = f"{part_name(self.sensitivity)} drops {name}: p = {p_values[0, weakest]:.3g}"
            study = study.noting(target, decision, table, topic="sensitivity")
            study, fit = self._sized(study, fitter.without_input(current.fit, weakest), context)
            reduced = self._resampled(fit, splits, fitter, context)
            study, confirmed = self._checked(study, current, reduced, name)
            if not confirmed:
                break
            current = reduced
        return study.with_fit(fitter.on_all_rows(current.fit))

    def _require_p_values(self, problem: Problem, fitter: Fitter) -> None:
        if (
            not offers(self.sensitivity, Blinds)
            and len(self.scheme.splits(problem, fitter.rng)) < 2
        ):
            raise RecipeError(
                f"{part_name(self.sensitivity)} takes its p-value from the spread over several "
                f"splits, and {part_name(self.scheme)} makes one. Use v-fold, or decide by sbp."
            )

    def _sized(self, study: Study, fit: Fit, context: Context) -> tuple[Study, Fit]:
        """The fit after the `size` step, which sees this target alone, on the same rows."""
        if self.size is None:
            return study, fit
        target = fit.problem.target
        sized = run_on(attrs.evolve(study.with_fit(fit), step="size"), target, [self.size], context)
        study = attrs.evolve(sized, step=study.step)
        chosen = study.states[target].fit or fit
        if chosen.rows != fit.rows:
            chosen = chosen.on(chosen.problem.on_rows(fit.problem.rows))
        return study, chosen

    @property
    def _measures(self) -> list[Sensitivity]:
        """The one that decides, then the others."""
        return [self.sensitivity, *(each for each in self.report if each != self.sensitivity)]

    def _resampled(
        self, fit: Fit, splits: list[Split], fitter: Fitter, context: Context
    ) -> Resampled:
        return Resampled.of(fit, splits, self._measures, fitter, context)

    def _p_values(self, resampled: Resampled) -> Array:
        """(measures, regressors)."""
        fit, problem = resampled.fit, resampled.fit.problem
        p_values, seeing = resampled.spread_p_values(), resampled.held_out_losses(problem, fit)
        for place, measure in enumerate(self._measures):
            if offers(measure, Blinds):
                for index in range(len(problem.regressors)):
                    blind = resampled.held_out_losses(measure.blinded(problem, index), fit)
                    p_values[place, index] = rise_p_value(blind - seeing, problem)
        return p_values

    def _table(self, resampled: Resampled, p_values: Array) -> list[dict[str, Cell]]:
        several = len(resampled.splits) > 1
        return [
            {
                "input": label,
                "measure": part_name(measure),
                "value": measure.measure(resampled.fit, index),
                "mean": resampled.values[:, place, index].mean(),
                "spread": resampled.values[:, place, index].std(ddof=1) if several else None,
                "p": None if np.isnan(p_values[place, index]) else p_values[place, index],
            }
            for index, label in enumerate(resampled.fit.problem.labels)
            for place, measure in enumerate(self._measures)
        ]

    def _checked(
        self, study: Study, full: Resampled, reduced: Resampled, name: str
    ) -> tuple[Study, bool]:
        """The study with the paper's check of a removal, and whether the removal stands."""
        pair = (full, reduced)
        risks = [
            self.scheme.risk(row_losses(each.fit, each.fit.residuals), each.splits, each.losses())
            for each in pair
        ]
        fitness = [_adjusted_r_squared(each.fit) for each in pair]
        before, after = (each.held_out_losses(each.fit.problem, full.fit) for each in pair)
        p_value = rise_p_value(after - before, full.fit.problem)
        harmed = risks[1] > risks[0] and fitness[1] < fitness[0] and p_value < self.check_level
        table = [
            {"model": model, "units": each.fit.net.units, "risk": risk, "adjusted R^2": r2, "p": p}
            for model, each, risk, r2, p in zip(
                (f"with {name}", "without"), pair, risks, fitness, (None, p_value), strict=True
            )
        ]
        decision = f"{name} is put back: the risk rose" if harmed else f"{name} stays out"
        return study.noting(full.fit.problem.target, decision, table, topic="models"), not harmed


def _adjusted_r_squared(fit: Fit) -> float:
    """`1 - (SSE / (N - M)) / (SST / (N - 1))`. Under a robust loss, both sums weigh the rows as
    the loss does, so that outliers decide neither."""
    weights, y = fit.loss.weights(fit.residuals), fit.problem.y
    total = weights @ (y - np.average(y, weights=weights)) ** 2
    unexplained = weights @ fit.residuals**2 / total if total else 0.0
    return float(1 - unexplained * (fit.rows - 1) / max(fit.rows - fit.freedom, 1))
